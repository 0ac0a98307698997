// Package claude reads Claude Code: its screen, its transcripts and its
// command line.
package claude

import "github.com/practice-watch/practice-watch/internal/agent"

// Agent is Claude Code. The zero value is ready to use.
type Agent struct{}

var _ agent.Agent = Agent{}

const name agent.Name = "claude"

// Name is what a user passes to --agent.
func (Agent) Name() agent.Name { return name }

// Known lists the versions whose real screens or transcripts were read.
func (Agent) Known() []string {
	return []string{"2.1.19", "2.1.23", "2.1.29", "2.1.201", "2.1.210", "2.1.233", "2.1.278", "2.1.301", "2.1.314", "2.1.328", "2.1.358"}
}
