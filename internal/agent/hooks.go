package agent

// Hook is one of the watcher's hooks, by the name that `practice-watch hook` takes.
type Hook string

// The hooks.
const (
	PromptHook       Hook = "prompt"
	SessionStartHook Hook = "session-start"
	StopHook         Hook = "stop"
	ToolHook         Hook = "tool"
	SessionEndHook   Hook = "session-end"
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
	// Next is what the user must do after installing, if a restart is not enough.
	Next string
	// SwitchedOff names a setting that turns every hook off, and its file. It may be nil.
	SwitchedOff func(folder string) (setting, path string)

	// Block is the decision with which a stop hook keeps a turn going.
	Block string
	// SharedServer is set if one server may run the hooks of all the agent's
	// sessions. Its $TMUX_PANE is then that of whichever session came first.
	SharedServer bool
	// SessionID corrects the id that the agent reported to a hook. It may be nil.
	SessionID func(reported, transcript string) string
	// SubagentRuns is for an agent that does not mark a subagent's tool calls. It may be nil.
	SubagentRuns func(reported, transcript string) bool
}

// HookPoint is an event at which an agent runs a hook.
type HookPoint struct {
	Hook  Hook
	Event string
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
