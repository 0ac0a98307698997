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
	// Permits says what the agent may be asked for, beyond words, without opening a dialog.
	Permits agent.Permits
	// Say is the owner's addition to each nudge, and Task the title of the task in hand.
	Say, Task string
}

func say(format string, args ...any) string { return agent.Prefix + " " + fmt.Sprintf(format, args...) }

const (
	takeDefault = "take the default on any reversible question, and say which you took"
	inWords     = "make `" + agent.Prefix + " waits: REASON` the last line of your reply"
	doneInWords = "make `" + agent.Prefix + " done` the last line"
)

func (m Messages) choices() string {
	text := "If work remains, carry on: " + takeDefault + ". "
	if m.Say != "" {
		text = m.Say + " " + text
	}
	switch {
	case m.Task != "":
		return fmt.Sprintf("Your task is: %s. %s%s", strings.TrimSuffix(m.Task, "."), text, taskEndings)
	case !m.Permits.Commands:
		return text + "If only the owner can decide, " + inWords + ". If the work is finished, " + doneInWords + "."
	}
	return text + fmt.Sprintf("If only the owner can decide, say why and run `%[1]s waits %[2]s`. If the work is finished, run `%[1]s off %[2]s`. "+
		"If you may not run commands, make `%[3]s waits: REASON` or `%[3]s done` the last line of your reply.",
		shellquote.Join(m.Program), m.Pane, agent.Prefix)
}

// Nudge is for an agent that has stopped.
func (m Messages) Nudge(idle time.Duration, n, most int) string {
	what := "been idle for " + minutes(idle)
	if idle < time.Minute {
		what = "stopped"
	}
	return say("You have %s (nudge %d of %d). %s", what, n, most, m.choices())
}

// Retry is for a turn that an API error ended.
func (m Messages) Retry(n, most int) string {
	return say("An API error ended your last turn (nudge %d of %d). %s", n, most, m.choices())
}

// Resume is for a turn that a usage limit ended.
func (m Messages) Resume() string {
	return say("The usage limit should have reset. Resume where you stopped. %s", m.choices())
}

// Revived is for an agent that was started again on its own session. why is what ended it.
func (m Messages) Revived(why string) string {
	return say("Your session was cut off, because %s, and has been resumed. Whatever you had running has stopped, "+
		"so check the state of the folder. %s", why, m.choices())
}

// WindDown asks for a safe point. why is what is about to stop the work.
func WindDown(why string) string {
	return say("Wind down: %s. Reach a safe point, begin nothing new, and end your turn with a note of what is done and what is left. "+
		"Only if the work is finished, %s of your reply.", why, doneInWords)
}

// AskHandover asks for a handoff, in file if the agent may write one, and then for a handover.
func (m Messages) AskHandover(tokens int, file string) string {
	const contents = "with the task, what is done, what is left and what you learned"
	text := say("Your context is at %d tokens, so it is time for a handover to a fresh session. "+
		"First cancel any loop or wake-up that you have scheduled. ", tokens)
	ending := "make `" + agent.Prefix + " handover` the last line of your reply."
	switch {
	case file == "":
		return text + "Give a handoff in your reply, " + contents + ". Use no tool for it, and " + ending
	case !m.Permits.Commands:
		return text + fmt.Sprintf("Write a handoff to %s %s. Then %s", shellquote.Join(file), contents, ending)
	}
	return text + fmt.Sprintf("Write a handoff to %s %s. Then run `%s handover %[1]s %[4]s --apply` and stop. If you may not run commands, write the file and %s",
		shellquote.Join(file), contents, shellquote.Join(m.Program), m.Pane, ending)
}

// Briefing is a successor's first message. Any part may be empty.
type Briefing struct {
	// Why says why another agent takes over, and LastWords is the old one's last reply.
	Why, LastWords   string
	Handoff, Summary string
	// Finished are the titles of the tasks that are done.
	Finished []string
	Task     *Task
}

func (b Briefing) String() string {
	parts := []string{say("Handover: you take over from an earlier session in this folder. Read what it left, then carry on with its work.")}
	for _, part := range [][2]string{
		{"The agent has changed, because ", b.Why}, {"", b.Handoff}, {"Its last words:\n", b.LastWords},
		{"Tasks that are finished: ", strings.Join(b.Finished, "; ")}, {agent.SummaryCaption, b.Summary},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	if b.Task != nil {
		parts = append(parts, "Your task now: "+b.Task.body())
	}
	return strings.Join(parts, "\n\n")
}

// What an agent is told when its dialog is declined.
const (
	OwnerAway = "The owner is away, so this was declined. Do not reach the same end another way. Go on with other work. " +
		"If none is left, " + inWords + "."
	NobodyToAsk = "The owner is away. Take the reversible default and say which you took."
	OwnerSaidNo = "The owner has declined this. Do not reach the same end another way."
)

// Declined tells an agent why its dialog was closed.
func Declined(words string) string { return say("Your request was not approved. %s", words) }

// OwnersAnswer carries the owner's words. It has no prefix, since they are a person's prompt.
func OwnersAnswer(words string) string { return "The owner answers: " + words }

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
