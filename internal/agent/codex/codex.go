// Package codex reads OpenAI's Codex CLI: its screen, its rollouts and its command line.
package codex

import "github.com/practice-watch/practice-watch/internal/agent"

// Agent is Codex. The zero value is ready to use.
type Agent struct{}

var _ agent.Agent = Agent{}

// Name is what --agent takes.
func (Agent) Name() agent.Name { return "codex" }

// Known lists the versions whose source or screens the readers were checked against.
func (Agent) Known() []string {
	return []string{"0.125.0", "0.162.1", "0.164.0", "0.166.0", "0.169.0", "0.177.4"}
}
