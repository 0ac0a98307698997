package opencode

import (
	_ "embed"

	"github.com/practice-watch/practice-watch/internal/agent"
)

//go:embed hooks.js
var hooksPlugin string

// Hooks describes the plugin that runs the hooks in opencode. A plugin cannot block a stop.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
			{Hook: agent.PermissionHook, Event: "PermissionRequest"},
		},
		File:    "plugins/practice-watch.js",
		Plugin:  hooksPlugin,
		Dialogs: hookDialogs,
	}
}
