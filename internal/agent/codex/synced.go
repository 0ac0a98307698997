package codex

import "github.com/practice-watch/practice-watch/internal/agent"

// Synced lists the settings that are worth having on every machine.
func (Agent) Synced() agent.Synced {
	return agent.Synced{
		Usual: []string{"config.toml", "AGENTS.md", "hooks.json", "prompts", "rules", "skills"},
		// Each release of Codex unpacks its own skills here.
		Generated: []string{"skills/.system"},
	}
}
