package claude

import (
	"path/filepath"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Hooks describes Claude Code's hooks.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
		},
		File:        "settings.json",
		Default:     true,
		SwitchedOff: hooksSwitchedOff,
		Block:       "block",
	}
}

func hooksSwitchedOff(folder string) (setting, path string) {
	path = filepath.Join(folder, "settings.json")
	if agent.ReadJSON(path).Get("disableAllHooks").Bool() {
		return "disableAllHooks", path
	}
	return "", ""
}
