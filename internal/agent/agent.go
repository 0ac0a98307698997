// Package agent says what the watcher needs to know about a coding agent: how
// to read its screen, its records and its command line. Each sub-package
// answers for one agent. Nothing here knows tmux or decides anything.
package agent

import (
	"iter"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Name is what a user passes to --agent.
type Name string

// Prefix starts every message that the watcher itself sends, and every answer
// that an agent gives it in words.
const Prefix = "[practice-watch]"

// HandoffPrefix starts the name of the file that the watcher asks a full session to write.
const HandoffPrefix = ".handoff-"

// SummaryCaption stands between the handoff and the wake summary in a successor's first message.
const SummaryCaption = "What its transcript and git show:\n"

// Agent is one kind of coding agent. Its methods are safe for concurrent use.
type Agent interface {
	Name() Name
	// Known lists the versions that the readers were checked against, oldest first.
	Known() []string
	Screens
	Records
	Commands
	Settings
}

// Screens reads what an agent draws.
type Screens interface {
	// Read names the state. now dates a usage limit, and its location stands in
	// where the banner names no zone.
	Read(s screen.Screen, now time.Time) Reading
	// Holds reports whether a box that was empty before text was pasted now
	// holds that text and nothing else: spelled out, or folded into the
	// placeholder that this agent would show for it.
	Holds(box Box, text string) bool
}

// Records reads what an agent writes to disk.
type Records interface {
	// Locate finds the session that p writes. rivals are the live processes
	// of this agent, which may include p. It is slow, so it is called only when needed.
	// Where two could own a session, there is no answer.
	Locate(p Process, rivals func() []Process) (Session, bool)
	// Sessions yields the primary sessions, never a subagent's, whose own
	// recorded working directory passes inRepo, last written first. roots are
	// folders of that repository, a hint for where to look. A record that had to
	// be opened to rule it out is yielded too, with false, so that a caller who
	// has a later session from elsewhere can stop there.
	Sessions(env Env, roots []string, inRepo func(dir string) bool) iter.Seq2[Session, bool]
	// Events calls yield for each event of the main thread until it returns
	// false. It reads no more of the record than that takes, and returns how
	// many records it could not make sense of.
	Events(s Session, order Order, yield func(Event) bool) (skipped int, err error)
}

// Commands reads and writes an agent's command line.
type Commands interface {
	// Runs reports whether argv, as the process table has it, is this agent's
	// interactive program, bare or under its interpreter.
	Runs(argv []string) bool
	// Fresh is argv less its prompt and any option that resumes or names a
	// session, or makes a worktree. It is run in the folder that SuccessorDir gives.
	Fresh(argv []string) []string
	// Resume is Fresh plus the option that continues the given session.
	Resume(argv []string, sessionID string) []string
	// WithMode changes the result of Fresh or Resume so that the new agent starts
	// in the permission mode that the old one's screen, records or hooks last named. An
	// empty mode changes nothing. One that is not known counts as the strictest
	// in which the agent can still work.
	WithMode(argv []string, mode string) []string
}

// Settings reads an agent's settings files and environment.
type Settings interface {
	// Folder is where the agent keeps its settings, or "" if env does not say.
	Folder(env Env) string
	// Permits says what p may do without opening a dialog. mode is the one that
	// its screen, records or hooks last named. With none, its command line and settings decide.
	Permits(p Process, mode string) Permits
	// Asks reports whether p will stop for permission in ordinary work, and what to do about it.
	Asks(p Process) (asks bool, fix string)
	// Window is the context window in tokens that p has with a model, or 0 if it is not known.
	Window(p Process, model string) int
	// StartEnv lists the KEY=value entries to add when the watcher starts this agent.
	StartEnv() []string
	// Variables names the agent's own variables that Storable does not know by their endings.
	Variables() []string
}

// Permits is what an agent may do without opening a dialog.
type Permits struct {
	// Commands means any shell command, outside a sandbox that would hide tmux from it.
	Commands bool
	// Files means writing a file in its own folder.
	Files bool
}

// Modal is an Agent whose box may be in vim's normal mode with no sign of it.
type Modal interface {
	// VimKeys reports whether p's settings turn vim keys on.
	VimKeys(p Process) bool
}

// Relocating is an Agent that can work in a worktree while the process that was started stays behind.
type Relocating interface {
	// SuccessorDir is described at the function of that name.
	SuccessorDir(p Process, recorded string) string
}

// Announcing is an Agent that tells the commands that it runs which session they belong to.
type Announcing interface {
	// SessionVariable names the variable that holds the session's id.
	SessionVariable() string
}

// Scrolling is an Agent whose box scrolls a paste that is too tall for it, and
// too short to be folded into a placeholder.
type Scrolling interface {
	Room(width, height int) Room
}

// Room is what a box can show at once, in a pane of some size.
type Room struct {
	Columns, Rows int
	// A paste is folded if it has more characters than FoldChars, or more line
	// breaks than FoldBreaks. One of the two may be 0, which means no such limit.
	FoldChars, FoldBreaks int
}

// Offering is an Agent that opens a menu unasked, unless a setting forbids it.
type Offering interface {
	// Offer describes that menu and the setting, or is empty if p will not open it.
	Offer(p Process) (menu, fix string)
}

// Env looks up an environment variable. Readers take HOME and each agent's
// config-folder setting from it, never from the watcher's own environment.
type Env func(key string) string

// Get is a variable's value. An environment that could not be read is nil, and has none.
func (e Env) Get(key string) string {
	if e == nil {
		return ""
	}
	return e(key)
}

// Folder is the folder that a variable names, or else a folder in the home. It is "" if there is no home.
func (e Env) Folder(key, inHome string) string {
	if e.Get(key) != "" || e.Get("HOME") == "" {
		return e.Get(key)
	}
	return filepath.Join(e.Get("HOME"), inHome)
}

// Process is a running agent.
type Process struct {
	// PID is the process that was started, and Workers are its descendants that
	// also run this agent: a launcher's native binary, a relaunched child.
	PID     int
	Workers []int
	Argv    []string
	Dir     string
	// Root is where the machine's own settings for the agent are, or "" behind a wrapper.
	Root string
	// WorkerDir is the working directory of the last of the Workers, or "".
	WorkerDir string
	Started   time.Time
	Env       Env
	// OpenFiles lists the paths that it and its workers hold open. It is slow.
	OpenFiles func() []string
}

// Session is one conversation's record.
type Session struct {
	Agent Name
	ID    string
	// Path is the transcript, or the database that holds it.
	Path string
	// Written is when the record last changed.
	Written time.Time
	// Live is what the agent's status file says, where it keeps one: Working,
	// Blocked or Idle. Unknown means that it says nothing.
	Live State
	// Guessed means that only the times speak for it: another agent in the
	// same folder, which has since exited, may have written it.
	Guessed bool
	// Version is the agent's version, where finding the session revealed it.
	Version string
}

// LateLoading is an agent that draws its box before it has loaded the session that it resumes.
// A message that is sent then reaches the model with none of the conversation.
type LateLoading interface {
	// ShowsNothingResumed reports whether p was told to resume a session, and none of a conversation is in view.
	ShowsNothingResumed(p Process, s screen.Screen) bool
}

// Retitled is an agent that replaces its command line in the process table, which then shows none of its options.
type Retitled interface {
	WipesOptions()
}
