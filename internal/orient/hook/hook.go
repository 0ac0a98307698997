// Package hook answers an agent's hooks: a clock line on a prompt, the state of
// the repository at the start, a reminder at a stop, and the watcher's request
// after a tool. No hook fails; whatever goes wrong shortens its answer.
package hook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook/gate"
	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

// Name is a hook, or a part of one that can be switched off.
type Name string

// The hooks, then the parts of SessionStart.
const (
	Prompt       Name = "prompt"
	SessionStart Name = "session-start"
	Stop         Name = "stop"
	Tool         Name = "tool"
	SessionEnd   Name = "session-end"

	GitState Name = "git-state"
	TechDebt Name = "tech-debt"
	Wake     Name = "wake"
)

// Names lists the hooks.
func Names() []Name { return []Name{Prompt, SessionStart, Stop, Tool, SessionEnd} }

// The agents whose hooks differ from Claude Code's.
const (
	Codex    agent.Name = "codex"
	Gemini   agent.Name = "gemini"
	Opencode agent.Name = "opencode"
)

// Event is what an agent calls the point at which a hook runs.
func (n Name) Event(a agent.Name) string {
	if event := map[Name]string{Prompt: "BeforeAgent", Stop: "AfterAgent", Tool: "AfterTool"}[n]; event != "" && a == Gemini {
		return event
	}
	return map[Name]string{
		Prompt: "UserPromptSubmit", SessionStart: "SessionStart", Stop: "Stop", Tool: "PostToolUse", SessionEnd: "SessionEnd",
	}[n]
}

// ParseOff reads WATCH_HOOKS_OFF. unknown are its words that name nothing.
func ParseOff(setting string) (off []Name, unknown []string) {
	all := append(Names(), GitState, TechDebt, Wake)
	for _, word := range strings.Fields(strings.NewReplacer(",", " ", ";", " ", "_", "-").Replace(strings.ToLower(setting))) {
		switch {
		case word == "all":
			off = append(off, all...)
		case slices.Contains(all, Name(word)):
			off = append(off, Name(word))
		default:
			unknown = append(unknown, word)
		}
	}
	return off, unknown
}

// Input is what a hook uses of the JSON that it is given. All agents spell these alike.
type Input struct {
	SessionID, Transcript, Dir string
	// Subagent is set when the hook fired inside one.
	Subagent bool
	// Compacted is set when a session starts again after a compaction.
	Compacted bool
	// Continuing is set when a stop hook has already kept this turn going.
	Continuing bool
}

// ParseInput never fails: a field that is missing or of another type is empty.
func ParseInput(fields gate.Fields) Input {
	text := func(key string) (value string) {
		_ = json.Unmarshal([]byte(fields[key]), &value)
		return value
	}
	in := Input{
		SessionID: text("session_id"), Transcript: text("transcript_path"), Dir: text("cwd"),
		Subagent: text("agent_id") != "", Compacted: text("source") == "compact", Continuing: fields["stop_hook_active"] == "true",
	}
	in.Dir, _ = filepath.Abs(in.Dir)
	return in
}

// Runner is what the hooks need from outside.
type Runner struct {
	Agent agent.Name
	Off   []Name
	Now   time.Time

	Battery func(context.Context) machine.Battery
	Gateway func(context.Context) machine.Gateway
	// IsAgent reports whether a command line runs a coding agent.
	IsAgent func(argv []string) bool
	// Watched reports whether this process's pane is watched.
	Watched func(context.Context) (bool, error)
	// Held reports whether any watched pane may hold a session.
	Held func(context.Context, Input) (bool, error)
	// Summary is what a session is told after a compaction.
	Summary      func(context.Context, Input) (string, error)
	SyncConflict func() (path string, stuck bool)
	StartSync    func() error
}

type answer struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Specific struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// Run runs a hook and returns what to print, which is often nothing.
func (r Runner) Run(name Name, in Input) string {
	if !r.on(name) || in.Subagent {
		return ""
	}
	reported := in
	if r.Agent == Gemini {
		in.SessionID = gate.RecordedID(in.Transcript, in.SessionID)
	}
	noted := probe(func(context.Context) error { return r.notePane(name, in) })
	defer func() { _ = noted() }()
	var a answer
	switch name {
	case Prompt:
		a.Specific.Context = r.stamp(in)
	case SessionStart:
		a.Specific.Context = r.briefing(in)
	case Stop:
		a.Reason = r.reminder(in)
	case Tool:
		if r.Agent != Gemini || !geminiSubagentRuns(reported) {
			a.Specific.Context = panenote.Take(in.SessionID)
		}
	case SessionEnd:
		panenote.WithdrawAll(in.SessionID)
		_ = probe(func(context.Context) error { return r.StartSync() })()
	default:
	}
	switch {
	case a.Specific.Context != "":
		a.Specific.Event = name.Event(r.Agent)
	case a.Reason != "" && r.Agent == Gemini:
		a.Decision = "deny"
	case a.Reason != "":
		a.Decision = "block"
	default:
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(a) // strings always encode
	return out.String()
}

func (r Runner) on(name Name) bool { return !slices.Contains(r.Off, name) }

// geminiSubagentRuns tells a subagent's tool call, which Gemini CLI reports as
// the main thread's: while one works, its record is newer than its parent's.
func geminiSubagentRuns(in Input) bool {
	parent, err := os.Stat(in.Transcript)
	if err != nil {
		return true
	}
	records, _ := os.ReadDir(filepath.Join(filepath.Dir(in.Transcript), filepath.Base(in.SessionID)))
	return slices.ContainsFunc(records, func(record os.DirEntry) bool {
		info, err := record.Info()
		return err != nil || !info.ModTime().Before(parent.ModTime())
	})
}

// probe starts read, and returns a function that waits for its result, once.
// The result is the zero value if read panics or outlasts its context.
func probe[T any](read func(context.Context) T) (wait func() T) {
	// A probe that heeds its context gets this long to return what it has.
	const grace = 100 * time.Millisecond
	deadline := time.Now().Add(gate.Patience)
	done := make(chan T, 1)
	go func() {
		var result T
		defer func() { _ = recover(); done <- result }()
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		result = read(ctx)
	}()
	return func() (result T) {
		select {
		case result = <-done:
		case <-time.After(max(time.Until(deadline.Add(grace)), time.Millisecond)):
		}
		return result
	}
}
