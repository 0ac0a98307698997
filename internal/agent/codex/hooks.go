package codex

import (
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

const questionTool = "request_user_input"

// Hooks describes Codex's hooks.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			// Codex gives this event one second, and allows three at most.
			{Hook: agent.SessionEndHook, Event: "SessionEnd", Timeout: 3 * time.Second},
			{Hook: agent.PermissionHook, Event: "PermissionRequest"},
			{Hook: agent.PermissionHook, Event: "PreToolUse", Matcher: questionTool},
		},
		File:         "hooks.json",
		Next:         "start Codex and trust them in /hooks, or it will not run them",
		Block:        "block",
		SwitchedOff:  hooksSwitchedOff,
		SharedServer: true,
		Dialogs:      hookDialogs,
		Detached:     true,
	}
}

func hooksSwitchedOff(folder string) (setting, path string) {
	path = filepath.Join(folder, "config.toml")
	if on := readConfig(path).Features.Hooks; on != nil && !*on {
		return "features.hooks", path
	}
	return "", ""
}
