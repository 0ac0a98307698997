package gemini

import "github.com/practice-watch/practice-watch/internal/agent"

// Synced lists the settings that are worth having on every machine.
func (Agent) Synced() agent.Synced {
	return agent.Synced{
		Usual: []string{"settings.json", "GEMINI.md", "commands", "policies", "skills"},
	}
}
