package claude

import "github.com/practice-watch/practice-watch/internal/agent"

// Synced lists the settings that are worth having on every machine.
func (Agent) Synced() agent.Synced {
	return agent.Synced{
		Usual: []string{"settings.json", "CLAUDE.md", "keybindings.json", "agents", "commands", "hooks", "output-styles", "rules", "skills"},
	}
}
