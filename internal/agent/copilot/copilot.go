// Package copilot reads GitHub Copilot CLI: its screen, its event logs and its command line.
package copilot

import (
	"path/filepath"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Agent is Copilot CLI. The zero value is ready to use.
type Agent struct{}

var (
	_ agent.Hooked    = Agent{}
	_ agent.Metered   = Agent{}
	_ agent.Scrolling = Agent{}
)

// Name is what --agent takes.
func (Agent) Name() agent.Name { return "copilot" }

// Known lists the versions whose screens and records the readers were checked against.
func (Agent) Known() []string { return []string{"1.0.102"} }

// Hooks names the events in PascalCase, for which Copilot CLI spells a hook's input as the
// other agents do. Its permission hook runs before any dialog is shown, so it is not used.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
		},
		File:        "hooks/practice-watch.json",
		SwitchedOff: hooksSwitchedOff,
		Block:       "block",
		BareContext: true,
	}
}

func hooksSwitchedOff(folder string) (setting, path string) {
	setting, path = "disableAllHooks", filepath.Join(folder, "settings.json")
	if agent.ReadJSON(path).Get(setting).Bool() {
		return setting, path
	}
	return "", ""
}

// Synced lists the settings that are worth having on every machine. config.json is left out, since it holds the login.
func (Agent) Synced() agent.Synced {
	return agent.Synced{Usual: []string{"settings.json", "copilot-instructions.md", "agents", "hooks", "instructions", "skills"}}
}
