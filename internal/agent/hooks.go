package agent

import (
	"context"
	"time"

	"github.com/tidwall/gjson"
)

// Hook is one of the watcher's hooks, by the name that `practice-watch hook` takes.
type Hook string

// The hooks.
const (
	PromptHook       Hook = "prompt"
	SessionStartHook Hook = "session-start"
	StopHook         Hook = "stop"
	ToolHook         Hook = "tool"
	SessionEndHook   Hook = "session-end"
	PermissionHook   Hook = "permission"
	// UsageHook runs in the status line, and at no event.
	UsageHook Hook = "usage"
)

// Hooked is an Agent that can run the watcher's hooks.
type Hooked interface {
	Agent
	Hooks() Hooks
}

// Hooks says how the hooks are installed in one agent, and how it differs from
// the others in running them.
type Hooks struct {
	// Points are the agent's events, each with the hook that it runs.
	Points []HookPoint
	// File is where the hooks are installed, relative to the agent's Folder.
	File string
	// Plugin is the whole text of File, for an agent that has plugins in place of
	// hook settings. "PROGRAM" in it, with the quotes, stands for this program's path.
	Plugin string
	// Comments is set if File may hold comments.
	Comments bool
	// Default marks the agent whose hooks run with no --agent flag.
	Default bool
	// MustSucceed is set if a hook command that fails would block the prompt.
	MustSucceed bool
	// StatusLine is set if File can name a status-line command, which is told the session's cost.
	StatusLine bool
	// Next is what the user must do after installing, if a restart is not enough.
	Next string
	// SwitchedOff names a setting that turns every hook off, and its file. It may be nil.
	SwitchedOff func(folder string) (setting, path string)

	// Block is the decision with which a stop hook keeps a turn going, if it can.
	Block string
	// BareContext is set if a hook's text for the model stands at the top of its answer.
	BareContext bool
	// SharedServer is set if one server may run the hooks of all the agent's
	// sessions. Its $TMUX_PANE is then that of whichever session came first.
	SharedServer bool
	// SessionID corrects the id that the agent reported to a hook. It may be nil.
	SessionID func(reported, transcript string) string
	// SubagentRuns is for an agent that does not mark a subagent's tool calls. It may be nil.
	SubagentRuns func(reported, transcript string) bool
	// Facts reads what a hook's input says about the session. It may be nil.
	Facts func(input gjson.Result) HookFacts

	// Dialogs is the permission hook's work: it offers each dialog that the call
	// stands for, and returns when they have closed. It is nil if the agent has no
	// channel for an answer.
	Dialogs func(ctx context.Context, call HookCall, offer Offer) error
	// Detached is set if the agent shows no dialog while a hook runs. The hook then
	// returns at once, and runs Dialogs in a process of its own.
	Detached bool
	// Call names the tool call in a hook's input. It is for an agent that leaves the
	// permission hook running after an answer at the keyboard, and is otherwise nil.
	Call func(input gjson.Result) string
}

// HookPoint is an event at which an agent runs a hook.
type HookPoint struct {
	Hook  Hook
	Event string
	// Matcher limits the hook to the tool of that name.
	Matcher string
	// Timeout replaces the agent's own time limit for the hook, if it is set.
	Timeout time.Duration
}

// HookFacts is what one hook's input says about a session. What it does not say is empty.
type HookFacts struct {
	PermissionMode, Model string
	Window                int
	// Delegating is set if subagents or workflows still run.
	Delegating bool
	// WakeUps has the next time of each pending wake-up or loop, or zero where none is given.
	WakeUps []time.Time
}

// HookTime reads a time that is given as RFC 3339 text, or as Unix seconds or milliseconds.
func HookTime(value gjson.Result) time.Time {
	const mostSeconds = 100_000_000_000 // about the year 5100, and 1973 in milliseconds
	switch n := value.Int(); {
	case value.Type != gjson.Number:
		return value.Time()
	case n <= 0 || n >= mostSeconds*1000:
		return time.Time{}
	case n >= mostSeconds:
		return time.UnixMilli(n)
	default:
		return time.Unix(n, 0)
	}
}

// Event is the agent's name for the event that runs a hook.
func (h Hooks) Event(hook Hook) string {
	for _, point := range h.Points {
		if point.Hook == hook {
			return point.Event
		}
	}
	return ""
}
