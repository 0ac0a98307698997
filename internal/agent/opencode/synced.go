package opencode

import "github.com/practice-watch/practice-watch/internal/agent"

// Synced lists the settings that are worth having on every machine.
func (Agent) Synced() agent.Synced {
	return agent.Synced{
		Usual: []string{"opencode.json", "opencode.jsonc", "AGENTS.md", "agent", "agents", "command", "commands", "skills"},
	}
}
