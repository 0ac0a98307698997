package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// The conditions that Decide's rows are written in.

func (d decision) idle() time.Duration { return d.now.Sub(d.ledger.Turn.Since) }

func (d decision) late() bool {
	until := d.ledger.Orders.Until
	return !until.IsZero() && !d.now.Before(until)
}

// keptGoing means that the owner wants the agent kept at work.
func (d decision) keptGoing() bool {
	return d.ledger.Watch.Label == On && !d.late() && d.withinBudget() && !d.ledger.Work.WoundDown
}

// interrupted means that a person has stopped the agent. An Escape of ours looks the same on the screen.
func (d decision) interrupted() bool {
	deadline := d.ledger.Limit.Deadline
	ours := deadline != nil && deadline.Cancelled
	return d.seen.Interrupted && d.seen.Turn != d.ledger.Turn.Overruled && !ours
}

// unreadPaste means that a message of several lines waits in the terminal, where a shell could read it next.
func (d decision) unreadPaste() bool {
	sending := d.ledger.Delivery.Sending
	return sending != nil && sending.HasLines() && d.seen.Traces[sending.Token].Unread
}

func (d decision) mayHint(progress panenote.Progress) bool {
	return d.seen.Hooked && progress == panenote.NotAsked
}

// wakesItself passes over a wake-up that is overdue, and over one so far off that the night would be lost.
func (d decision) wakesItself() bool {
	at := d.seen.Past.WakesAt
	return d.now.Before(at.Add(overdue)) && at.Sub(d.now) < longWait
}

func (d decision) didNoWork() bool { return !d.ledger.Delivery.Sent.IsZero() && !d.seen.Project.Worked }

func (d decision) replyPrint() string {
	if reply := d.seen.Record.Reply; reply != "" {
		return fingerprint.Of(reply)
	}
	return ""
}

// repeats means that two nudges running got the same reply, with no work between.
func (d decision) repeats() bool {
	return d.didNoWork() && d.replyPrint() != "" && d.replyPrint() == d.ledger.Nudges.Reply
}

// receptive means that the pane can take a ring or a mark. Where no nudge will
// lift an error or a limit, it can once a nudge would have been due.
func (d decision) receptive() bool {
	switch state := d.seen.State; {
	case state == agent.Idle:
		return true
	case d.keptGoing():
		return false
	case state == agent.Limited:
		return !d.now.Before(d.resumeAt())
	}
	return !d.now.Before(d.nudgeAt())
}

// resting lasts for a while after too many messages in a row were not submitted.
func (d Delivery) resting(now time.Time) bool {
	return d.Failures >= maxFailures && now.Before(d.FailedAt.Add(rest))
}

// unfinished means that the box holds a message of ours and nothing else, and that it is still wanted.
func (d decision) unfinished() bool {
	sending := d.ledger.Delivery.Sending
	if sending == nil || d.seen.Traces[sending.Token].Fate != message.InBox {
		return false
	}
	wanted := d.ledger.Watch.Label == On || sending.Step.Action() == ActionRing || sending.Step == Relay
	affordable := d.share() < 1 || sending.Step == Relay
	return wanted && affordable && d.seen.State == agent.Draft && d.seen.Pane.Barred == ""
}

// answer is what the agent said in the last line of its reply, or with a command, unless the owner has overruled that.
func (d decision) answer() (message.Answer, string) {
	if d.seen.State != agent.Idle || d.seen.Turn == d.ledger.Turn.Overruled || d.ledger.Watch.Label == Info {
		return message.NoAnswer, ""
	}
	// A transcript may lag, or lose its end in a power cut. What it said before our last message does not answer that.
	if record := d.seen.Record; record.Known && record.Fingerprint == d.ledger.Delivery.Record {
		return d.ledger.Work.Said, ""
	}
	answer, why := message.ReadAnswer(d.seen.LastWords)
	return cmp.Or(answer, d.ledger.Work.Said), why
}

// nudgeAt is the end of the quiet time, or after an error 1, 2, 4… minutes up to it.
// Under --tasks or --check it is at once, unless the last turn did no work or ended on an error.
func (d decision) nudgeAt() time.Time {
	wait := d.policy.Quiet
	switch nudges := d.ledger.Nudges; {
	case d.seen.State == agent.Error && d.ledger.Orders.Paced():
		wait = min(wait, firstRetry<<min(nudges.Retries, 20))
	case d.seen.State == agent.Error:
		wait = min(wait, time.Minute<<min(nudges.Retries, 20))
	case d.ledger.Orders.Paced() && d.didNoWork():
		wait = min(wait, firstBackOff<<min(nudges.Fruitless, 20))
	case d.ledger.Orders.Paced():
		wait = 0
	}
	return d.ledger.Turn.Since.Add(wait)
}

// outlastedResume means that a limit is back after a resume, with no time to go by.
// One that had passed when we resumed was wrong, or is not this limit's.
func (d decision) outlastedResume() bool {
	limit := d.ledger.Limit
	return limit.Resumes > 0 && !limit.Deadline.ResetsAt.After(d.ledger.Delivery.Sent)
}

// resumeAt is when a usage limit is worth trying.
func (d decision) resumeAt() time.Time {
	deadline, resumes := d.ledger.Limit.Deadline, d.ledger.Limit.Resumes
	at := deadline.ResetsAt
	if at.IsZero() || d.outlastedResume() {
		wait := d.policy.Quiet
		if resumes > 0 {
			doubled := min(wait, mostBackOff) << min(resumes, 10)
			wait = min(max(doubled, leastBackOff), mostBackOff)
		}
		at = deadline.Seen.Add(wait)
	}
	if d.seen.Limit.Continues {
		return at.Add(overdue)
	}
	return at
}

func (d decision) menuClosable() bool {
	limit, deadline := d.seen.Limit, d.ledger.Limit.Deadline
	return limit != nil && limit.Escapable && d.keptGoing() && !deadline.ResetsAt.IsZero() && !deadline.Escaped
}

// window is the context window. Where nothing gives it, it is assumed to be the smallest common one that fits.
func (p Policy) window(seen Observation) (tokens int, assumed bool) {
	record := seen.Record
	if known := cmp.Or(record.Window, p.Window); known > 0 {
		return known, false
	}
	if record.ModelWindow > 0 && record.ModelWindow >= record.Context {
		return record.ModelWindow, false
	}
	if record.Context > 200_000 {
		return 1_000_000, true
	}
	return 200_000, true
}

// HandoverAt is the context at which a handover is asked for.
func (p Policy) HandoverAt(seen Observation) int {
	window, _ := p.window(seen)
	return min(p.HandoverTokens, window*3/4)
}

func (d decision) full() bool { return d.seen.Record.Context >= d.policy.HandoverAt(d.seen) }

func (d decision) mayAskForHandoff() bool {
	handover := d.ledger.Handover
	return d.keptGoing() && d.full() && !handover.Asked && handover.Count < maxHandovers
}

type mark struct {
	percent, tokens, window int
	assumed                 bool
}

// contextMark is the highest of the project's marks that the context has passed.
func (d decision) contextMark() (m mark) {
	context := d.seen.Record.Context
	m.window, m.assumed = d.policy.window(d.seen)
	for _, percent := range d.seen.Project.Bells.ContextPercents {
		if tokens := m.window * percent / 100; context >= tokens {
			m.percent, m.tokens = percent, tokens
		}
	}
	return m
}

// ringAt is when the hourly cap next allows a ring.
func (d decision) ringAt() time.Time {
	if rings, most := d.ledger.Bells.Rings, d.policy.RingsPerHour; len(rings) >= most {
		return rings[len(rings)-most].Add(time.Hour)
	}
	return time.Time{}
}

// crashed goes by how the process ended, where tmux saw that. A person's Ctrl-C
// is a clean exit. A shell keeps the status to itself, so there it takes a
// transcript that was cut off in mid-turn.
func (d decision) crashed() bool {
	if pane := d.seen.Pane; pane.Dead {
		const sigint = 2
		return !slices.Contains([]int{0, 128 + sigint}, pane.ExitStatus) || !slices.Contains([]int{0, sigint}, pane.Signal)
	}
	return d.seen.Project.CutOff
}

// whyNotRevived is empty if a crashed agent can be started again.
func (d decision) whyNotRevived() string {
	switch process := d.ledger.Agent.Process; {
	case len(d.ledger.Agent.Revivals) >= maxRevivals:
		return fmt.Sprintf("it has been revived %d times already", maxRevivals)
	case process.SessionID == "" || len(process.Command) == 0:
		return "it cannot be revived, because its session or its command is not known"
	case slices.ContainsFunc(slices.Concat(process.Launcher, process.Command), IsMasked):
		return "it cannot be revived, because its command line held a key, which is never stored"
	}
	return ""
}

func (d decision) revivable() bool {
	return d.ledger.Orders.Revive && d.keptGoing() && d.crashed() && d.whyNotRevived() == ""
}

// reviving means that a revival beside a shell was counted, and the watch has not
// moved. The transcript no longer shows the crash if the new agent has written to it.
func (d decision) reviving() bool {
	revivals := d.ledger.Agent.Revivals
	return !d.seen.Pane.Dead && len(revivals) > 0 && !revivals[len(revivals)-1].Before(d.ledger.Turn.Since)
}

// IsMasked reports whether a word of a stored command has had a key taken out.
func IsMasked(word string) bool { return strings.Contains(word, mask.Mark) }
