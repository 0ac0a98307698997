// Package all lists the agents that the watcher knows.
package all

import (
	"fmt"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/agent/copilot"
	"github.com/practice-watch/practice-watch/internal/agent/gemini"
	"github.com/practice-watch/practice-watch/internal/agent/opencode"
	"github.com/practice-watch/practice-watch/internal/agent/pi"
)

// Agents is every agent, one line each.
func Agents() []agent.Agent {
	return []agent.Agent{
		claude.Agent{},
		codex.Agent{},
		gemini.Agent{},
		opencode.Agent{},
		pi.Agent{},
		copilot.Agent{},
	}
}

// Named finds an agent by the name that --agent takes.
func Named(name agent.Name) (agent.Agent, error) {
	var names []string
	for _, a := range Agents() {
		if strings.EqualFold(string(a.Name()), string(name)) {
			return a, nil
		}
		names = append(names, string(a.Name()))
	}
	return nil, fmt.Errorf("no agent is called %q: want one of %s", name, strings.Join(names, ", "))
}

// Running finds the agent that a command line runs, or nil.
func Running(argv []string) agent.Agent {
	for _, a := range Agents() {
		if a.Runs(argv) {
			return a
		}
	}
	return nil
}
