package codex

import (
	"maps"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// A command that takes more than a moment outlives its call. Later calls poll
// its terminal, or wait for the cell of the script that started it.

// command is one that was started and may not have ended.
type command struct {
	callID string
	// scripted counts the commands that a script spelled out, if one started it.
	scripted int
	// output is the end of what it has printed so far.
	output string
}

// keptOutput is enough for a runner's closing verdict and the failures before it.
const keptOutput = 16 << 10

// running finds a command by a call that is waiting for it, its terminal or its cell.
type running struct {
	byCall, byTerminal, byCell map[string]*command
}

func newRunning() running {
	return running{byCall: map[string]*command{}, byTerminal: map[string]*command{}, byCell: map[string]*command{}}
}

// expect notes that a call's output will be about a command, if that is known.
func (r running) expect(callID string, c *command) {
	if c != nil {
		r.byCall[strings.Clone(callID)] = c
	}
}

// settle turns a call's output into the result of the command that it is about.
// It reports false while a poll finds the command still running.
func (r running) settle(callID string, said report) (agent.Event, bool) {
	c, known := r.byCall[callID]
	delete(r.byCall, callID)
	if !known {
		c = &command{callID: strings.Clone(callID)}
	}
	polled := c.callID != callID
	if polled && said.header == "" {
		// The poll itself went wrong, which says nothing of the command.
		return agent.Event{}, false
	}
	outcome := said.outcome()
	if c.scripted > 0 && strings.HasPrefix(said.header, "Script ") {
		said, outcome = scriptedOutcome(c, said)
	}
	result := agent.Event{Kind: agent.ToolResult, Text: c.output + said.output, Tool: agent.Tool{ID: c.callID, Outcome: outcome}}
	c.output = transcript.End(result.Text, keptOutput)
	switch {
	case said.cell != "":
		r.byCell[strings.Clone(said.cell)] = c
	case said.terminal != "":
		r.byTerminal[strings.Clone(said.terminal)] = c
	case polled && said.exitCode == "":
		// Nothing says that the command has ended, so it may be polled again.
		return result, outcome == agent.Finished
	default:
		isThis := func(_ string, other *command) bool { return other == c }
		maps.DeleteFunc(r.byCell, isThis)
		maps.DeleteFunc(r.byTerminal, isThis)
		return result, true
	}
	return agent.Event{Kind: agent.ToolResult, Tool: agent.Tool{ID: c.callID, Outcome: agent.Unsettled}}, !polled
}

// scriptedOutcome goes by what a script printed. The script itself completes
// whether or not its commands succeed.
func scriptedOutcome(c *command, said report) (report, agent.Outcome) {
	printed := readPrinted(said.output)
	printed.cell = said.cell
	if printed.exitCode == "" || c.scripted > 1 {
		return printed, agent.Finished
	}
	return printed, printed.outcome()
}
