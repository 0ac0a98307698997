package agent

import "time"

// Order is the direction in which a record is read.
type Order uint8

// The watcher reads from the end; wake reads from the start.
const (
	OldestFirst Order = iota
	NewestFirst
	// Skim is OldestFirst for a reader that judges commands and shows no output.
	// A command's output is whole and not masked. The output of any other tool,
	// which is most of a record, may be left out, as may a limit's reset. The
	// calls and results of the session's subagents are woven in, and marked as Delegated.
	Skim
	// SkimAlone is a Skim without the subagents.
	SkimAlone
	// Survey is OldestFirst, plus an Unfamiliar event for each record whose type
	// the parser does not know.
	Survey
)

// Skims reports whether the reader shows no output.
func (o Order) Skims() bool { return o == Skim || o == SkimAlone }

// Kind is what an Event records.
type Kind uint8

// The kinds of event.
const (
	// Note carries the fields that any event may have. If it has a Tool, it tells
	// how a command that was sent to the background ended.
	Note Kind = iota
	// Prompt is a message typed into the box, by a person or by the watcher. It
	// is never a tool result, a hook's text, a command wrapper or a summary.
	Prompt
	// Command is something a person ran that starts no turn, such as /model.
	Command
	// Reply is the agent's own words, never its thinking.
	Reply
	// ToolCall and ToolResult share a Tool.ID.
	ToolCall
	ToolResult
	// TurnEnd is written where the record says outright that a turn is over.
	TurnEnd
	// Interrupt is a person stopping a turn, or refusing a tool.
	Interrupt
	// Failure is an error that ended a turn, not one that is being retried.
	Failure
	// Compaction holds the summary in Text, where the record has it.
	Compaction
	// Unfamiliar holds a record's type in Text. Only a Survey has these.
	Unfamiliar
)

// Event is one thing that happened on a session's main thread, in a form that
// is the same for every agent.
type Event struct {
	Kind Kind
	At   time.Time
	// Text is the prompt, reply, error or summary, or a tool's output. Output
	// longer than MaxOutput is masked and then cut to its end.
	Text string
	Tool Tool
	// Delegated marks a subagent's call or result. Only a Skim has these.
	Delegated bool
	// Belated marks a call and its result that are recorded once the command has ended,
	// which may be long after its turn. They are no sign that the agent is at work.
	Belated bool
	// Cause and ResetsAt describe a Failure. ResetsAt is zero if the record has none.
	Cause    Cause
	ResetsAt time.Time

	// WakesAt is set on the call or result by which the agent arranges to start a
	// turn by itself. If that repeats, WakesAt is the first time and WakesEvery
	// the gap to the next. CancelsWake is set where the agent calls it off. The
	// newest event with WakesAt or CancelsWake decides.
	WakesAt     time.Time
	WakesEvery  time.Duration
	CancelsWake bool

	// Any event may have these.

	// Context is a response's input tokens, cache included. Output is its output
	// tokens. Events of one response repeat both and share a Response id.
	Context, Output int
	Response        string
	// Window is the model's context window, where it is known for certain.
	Window int
	// Model and Mode, the permission mode, are in the agent's own words.
	Model, Mode string
	// Dir is where the agent works at that moment, which may be a worktree that it moved into.
	Dir, Branch, Version string
}

// MaxOutput is how many bytes from the end of a tool's output an Event keeps.
const MaxOutput = 2048

// Tool describes a ToolCall or a ToolResult.
type Tool struct {
	ID, Name string
	// Command is the shell command that a call runs, if it runs one.
	Command string
	// Dir is where the call asks to run it, if it does: absolute, or relative to the session's folder.
	Dir string
	// Files are the paths that a call edits, creates or deletes. Deleted repeats those that it deletes.
	Files, Deleted []string
	// Delegates means that the call starts a subagent.
	Delegates bool
	// Outcome is how a ToolResult says that the call went.
	Outcome Outcome
	// Commit, a hash, and Pushed are the agent's own notes of what a command did in git.
	Commit string
	Pushed bool
}

// Outcome is how a tool call went.
type Outcome uint8

// A command that was sent to the background is Unsettled. One that has Finished
// left its output in the record, but not its exit status.
const (
	Unsettled Outcome = iota
	Succeeded
	Failed
	Finished
)

// Cause is why a turn failed.
type Cause uint8

// Only a person can mend a Fatal failure, such as an expired login.
const (
	Passing Cause = iota
	UsageLimit
	Fatal
)
