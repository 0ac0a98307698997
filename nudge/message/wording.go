package message

import (
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Messages words what the watcher says to the agent in one pane. None ends on a
// line that ReadAnswer would accept.
type Messages struct {
	// Program is how the agent's shell reaches practice-watch.
	Program string
	Pane    string
}

func say(format string, args ...any) string { return agent.Prefix + " " + fmt.Sprintf(format, args...) }

func (m Messages) choices() string {
	return fmt.Sprintf("If work remains, carry on: take the default on any reversible question, and say which you took. "+
		"If only the owner can decide, say why and run `%[1]s waits %[2]s`. If the work is finished, run `%[1]s off %[2]s`. "+
		"If you may not run commands, make `%[3]s waits: REASON` or `%[3]s done` the last line of your reply.",
		shellquote.Join(m.Program), m.Pane, agent.Prefix)
}

// Nudge is for an agent that has stopped.
func (m Messages) Nudge(idle time.Duration, n, most int) string {
	return say("You have been idle for %s (nudge %d of %d). %s", minutes(idle), n, most, m.choices())
}

// Retry is for a turn that an API error ended.
func (m Messages) Retry(n, most int) string {
	return say("An API error ended your last turn (nudge %d of %d). %s", n, most, m.choices())
}

// Resume is for a turn that a usage limit ended.
func (m Messages) Resume() string {
	return say("The usage limit should have reset. Resume where you stopped. %s", m.choices())
}

// AskHandover asks for a handoff in file, then a handover.
func (m Messages) AskHandover(tokens int, file string) string {
	return say("Your context is at %d tokens, so it is time for a handover to a fresh session. Write a handoff to %s with the task, "+
		"what is done, what is left and what you learned. Then run `%s handover %[2]s %[4]s --apply` and stop. "+
		"If you may not run commands, write the file and make `%s handover` the last line of your reply.",
		tokens, shellquote.Join(file), shellquote.Join(m.Program), m.Pane, agent.Prefix)
}

// Handoff is a successor's first message. Either part may be empty.
func Handoff(handoff, summary string) string {
	parts := []string{say("Handover: you take over from an earlier session in this folder. Read what it left, then carry on with its work.")}
	if handoff != "" {
		parts = append(parts, handoff)
	}
	if summary != "" {
		parts = append(parts, agent.SummaryCaption+summary)
	}
	return strings.Join(parts, "\n\n")
}

// Rings carries a poll's doorbells.
func Rings(message string) string { return say("%s", message) }

// IdleMark reports how long a session has been idle.
func IdleMark(idle time.Duration, step string) string {
	if step != "" {
		step = ` The project's step for this is: "` + step + `".`
	}
	return say("[watch] This session has been idle for %s.%s", minutes(idle), step)
}

// ContextMark reports how full a session is.
func ContextMark(percent, tokens, window int, assumed bool) string {
	basis := ""
	if assumed {
		basis = " (assumed: the transcript does not give it)"
	}
	return say("[watch] The context has passed %d%%: %d tokens in a window of %d%s.", percent, tokens, window, basis)
}

func minutes(d time.Duration) string {
	if n := int(d.Minutes()); n != 1 {
		return fmt.Sprint(n, " minutes")
	}
	return "1 minute"
}
