package codex

import (
	"github.com/practice-watch/practice-watch/internal/agent"
)

// Hooks describes Codex's hooks.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
		},
		File:         "hooks.json",
		Next:         "start Codex and trust them in /hooks, or it will not run them",
		Block:        "block",
		SharedServer: true,
	}
}
