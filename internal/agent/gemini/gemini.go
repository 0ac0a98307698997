// Package gemini reads Gemini CLI: its screen, its chat recordings and its
// command line.
package gemini

import "github.com/practice-watch/practice-watch/internal/agent"

// Agent is Gemini CLI. The zero value is ready to use.
type Agent struct{}

var _ agent.Agent = Agent{}

// Name is "gemini".
func (Agent) Name() agent.Name { return "gemini" }

// Known lists the versions whose source or screens the readers were checked against.
func (Agent) Known() []string { return []string{"0.20.0", "0.30.0", "0.61.0", "0.72.0"} }
