// Package opencode reads opencode's screen, its database and its command line.
package opencode

import "github.com/practice-watch/practice-watch/internal/agent"

// Agent is opencode. The zero value is ready to use.
type Agent struct{}

var _ agent.Agent = Agent{}

// Name is what --agent takes.
func (Agent) Name() agent.Name { return "opencode" }

// Known lists the versions whose screens or source the readers were written from.
func (Agent) Known() []string {
	return []string{"1.0.98", "1.1.8", "1.18.4", "1.18.32", "1.18.33", "1.19.5"}
}
