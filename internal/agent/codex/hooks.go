package codex

import (
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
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

// hooksSwitchedOff passes over a missing or broken file: Codex reports those itself.
func hooksSwitchedOff(folder string) (setting, path string) {
	var file struct {
		Features struct {
			Hooks *bool `toml:"hooks"`
		} `toml:"features"`
	}
	path = filepath.Join(folder, "config.toml")
	text, _ := textfile.Read(path)
	_ = toml.Unmarshal([]byte(text), &file)
	if on := file.Features.Hooks; on != nil && !*on {
		return "features.hooks", path
	}
	return "", ""
}
