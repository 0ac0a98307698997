// Package pi reads the pi coding agent: its screen, its session files and its command line.
package pi

import (
	_ "embed"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Agent is pi. The zero value is ready to use.
type Agent struct{}

var (
	_ agent.Hooked    = Agent{}
	_ agent.Metered   = Agent{}
	_ agent.Scrolling = Agent{}
)

// Name is what --agent takes.
func (Agent) Name() agent.Name { return "pi" }

// Known lists the versions whose screens and records the readers were checked against.
func (Agent) Known() []string { return []string{"1.11.0"} }

//go:embed hooks.js
var hooksExtension string

// Hooks describes the extension that runs the hooks in pi.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "before_agent_start"},
			{Hook: agent.SessionStartHook, Event: "session_start"},
			{Hook: agent.ToolHook, Event: "tool_result"},
			{Hook: agent.SessionEndHook, Event: "session_shutdown"},
		},
		File:   "extensions/practice-watch.js",
		Plugin: hooksExtension,
		Next:   "type /reload in sessions that are running now",
	}
}

// Synced lists the settings that are worth having on every machine. models.json is left out, since it may hold keys.
func (Agent) Synced() agent.Synced {
	return agent.Synced{Usual: []string{"settings.json", "keybindings.json", "AGENTS.md", "prompts", "skills", "themes"}}
}
