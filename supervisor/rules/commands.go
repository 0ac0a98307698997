package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// The rules for what a person asks for, and for a pane that takes another's place.

// PutOnWatch is `on`. It starts the counts again.
func PutOnWatch(ledger Ledger, seen Observation, want Request, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, seen, now)
	u.startOver()
	l := &u.ledger
	l.Orders = want.over(l.Orders, now)
	if l.Orders.Tasks != ledger.Orders.Tasks || !l.Orders.Paced() {
		l.Work.Task = Task{}
	}
	if !l.Orders.CountedFrom.Equal(ledger.Orders.CountedFrom) && l.Work.Task.Run != "" {
		l.Work.Task.TokensBefore -= seen.Project.Used.Tokens // the count starts again, and the task's own goes on
	}
	if l.Orders.Check != "" && l.Orders.Tasks == "" && l.Work.Task.Run == "" {
		l.Work.Task = Task{Run: seen.NewID, Began: now, Given: true}
	}
	u.trackAgent()
	u.setLabel(want.Label)
	return u.ledger, u.events
}

// Tighten is `on` from a watched agent with nobody at its keys. It takes only an
// earlier --until and a lower limit, and resets nothing.
func Tighten(ledger Ledger, want Request) Ledger {
	orders := &ledger.Orders
	if until := want.Until; until != nil && !until.IsZero() && (orders.Until.IsZero() || until.Before(orders.Until)) {
		orders.Until = *until
	}
	if limit, old := want.Budget, orders.Budget; limit != nil && (limit.Tokens > 0 && limit.Tokens < old.Tokens || limit.USD > 0 && limit.USD < old.USD) {
		orders.Budget = *limit
	}
	if share := want.WeekCap; share != nil && *share > 0 && *share < orders.WeekCap {
		orders.WeekCap = *share
	}
	return ledger
}

// AgentSays is `off` or `waits` from the pane's own agent. Either may be only a
// claim, which is heard when the turn ends.
func AgentSays(ledger Ledger, seen Observation, answer message.Answer, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, seen, now)
	l := &u.ledger
	switch {
	case answer == message.Done || l.Orders.Tasks != "":
		l.Work.Said, l.Turn.Overruled = answer, ""
		l.Watch.Since = now
	case l.Watch.Label != Waits: // the owner's own hold does not become the agent's
		u.setLabel(Waits)
		l.Watch.ByAgent = true
	}
	return u.ledger, u.events
}

// OnlyClaims reports whether the agent's `off` is a claim that has yet to be accepted.
func (l Ledger) OnlyClaims() bool { return l.Orders.Paced() && l.Watch.Label != Info }

// PlanDone takes a pane off the watch for an agent that has run `off`, where nothing is left to check.
func PlanDone(ledger Ledger, seen Observation, now time.Time) Plan {
	return announce(RowSaidDone, Release, newDecision(ledger, seen, Policy{}, now).doneAlert())
}

// PlanTakenOff tells the owner of an `off` from another pane's agent, with nobody at its keys.
func PlanTakenOff(byPane string) Plan { return announce("", Tell, takenOff.about("", byPane)) }

// PlanSend is `send`: a person's own text, which is not a nudge.
func PlanSend(ledger Ledger, seen Observation, policy Policy, text string, now time.Time) (Plan, error) {
	d := newDecision(ledger, seen, policy, now)
	switch {
	case !seen.State.Typable():
		return Plan{}, fmt.Errorf("the pane is %s: %s", seen.State, cmp.Or(seen.Question, seen.Reason))
	case seen.Pane.Typist > 0:
		return Plan{}, errors.New(message.TypedLately)
	case seen.State == agent.Limited && now.Before(d.resumeAt()) && (seen.Limit.Continues || !ledger.Limit.Deadline.ResetsAt.IsZero()):
		return Plan{}, fmt.Errorf("the pane is limited until %s", d.clock(d.resumeAt()))
	}
	plan := d.say("", Send, "", text)
	plan.LatePaste = nil // an earlier `send` had other words
	return plan, nil
}

// PlanHandover is `handover`, with the handoff in file. Past the cap, its plan is an alert.
func PlanHandover(ledger Ledger, seen Observation, policy Policy, file string, now time.Time) (Plan, error) {
	d := newDecision(ledger, seen, policy, now)
	if ledger.Handover.Count >= maxHandovers {
		return d.tell(RowFullAgain, d.alert(fullAgain)), fmt.Errorf("there have been %d handovers in a row; `on` starts the count again", maxHandovers)
	}
	plan := d.handOver(RowHandingOver, "")
	plan.Successor.File, plan.Successor.InReply, plan.Turn = file, false, seen.Turn
	return plan, nil
}

// Settle is the part of Advance that applies to a successor, which is not on the
// watch yet: what became of the message that it was sent.
func Settle(ledger Ledger, seen Observation, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, seen, now)
	u.clampToNow()
	u.trackDelivery()
	return u.ledger, u.events
}

// AwaitsBriefing reports whether a successor's first message is still to be pasted.
func (l Ledger) AwaitsBriefing(now time.Time) bool {
	return l.Delivery.Sent.IsZero() && l.Delivery.Sending == nil && !l.Delivery.resting(now)
}

// BriefingWaitsForTypist leaves a successor alone while a person is at it. One that
// this pass has opened always looks as if it had had input, so that says nothing.
func BriefingWaitsForTypist(ledger Ledger, seen Observation, openedEarlier bool) bool {
	return openedEarlier && seen.Pane.Typist > 0 && ledger.Delivery.Sent.IsZero()
}

// SuccessorIsOnlySlow reports whether a successor that has not taken its first message shows nothing that needs a person.
func SuccessorIsOnlySlow(ledger Ledger, seen Observation) bool {
	if seen.State == agent.Draft {
		sending := ledger.Delivery.Sending
		// An agent that is starting may read its Enters long after they were pressed.
		return sending != nil && slices.Contains([]message.Fate{message.InBox, message.Refused}, seen.Traces[sending.Token].Fate)
	}
	return seen.State == agent.Idle || seen.State == agent.Working || seen.State == agent.Unknown
}

// mayBeStarting is true for as long as a slow successor is no cause for an alert.
func (s *Successor) mayBeStarting(now time.Time) bool {
	const slowStart = 3 * time.Minute
	return s != nil && now.Sub(s.Since).Abs() < slowStart
}

// PlanBriefing gives a successor its first message, unless it has had it. The
// ledger and the observation are the successor's, and the caller fills in the text.
func PlanBriefing(ledger Ledger, seen Observation, now time.Time) (Plan, error) {
	switch {
	case !ledger.Delivery.Sent.IsZero():
		return do("", Nothing, ""), nil
	case ledger.Delivery.Sending != nil:
		return do("", Finish, ""), nil
	case ledger.Delivery.LatePaste != nil && seen.Traces[ledger.Delivery.LatePaste.Token].Entered:
		return Plan{}, errors.New("its box has emptied, and it has yet to record the message")
	case ledger.Delivery.resting(now):
		return Plan{}, fmt.Errorf("it was not submitted %d times", maxFailures)
	case seen.State == agent.Blocked:
		return Plan{}, fmt.Errorf(`it is blocked on a dialog: "%s"`, cmp.Or(seen.Question, seen.Reason))
	case !seen.State.Typable():
		return Plan{}, fmt.Errorf("it is %s: %s", seen.State, seen.Reason)
	}
	return decision{ledger: ledger, seen: seen, now: now}.say("", Send, "", ""), nil
}

// Succeed is the ledger of a successor that has taken its handoff. It starts with no nudges used.
func Succeed(old, next Ledger, seen Observation, oldPane string, now time.Time) (Ledger, []Event) {
	seen.State = agent.Working
	u := newUpdate(next, seen, now)
	u.inherit(old)
	l, shift := &u.ledger, old.Handover.UnderWay.Shift
	l.Handover.Count++
	l.Agent.Process, l.Orders.Named = old.SuccessorProcess(shift)
	l.Agent.Process.Launched, l.Work.Task.Forgotten = true, false
	u.trackAgent()
	u.log(history.HandedOver, "from "+oldPane)
	if shift != nil {
		u.shifted(old, *shift)
	}
	if task := l.Work.Task; task.ID != "" && !task.Given {
		u.taskGiven()
	}
	return u.ledger, u.events
}

// Revived is the ledger of an agent that was started again in another pane, on the same session.
func Revived(old Ledger, seen Observation, now time.Time) Ledger {
	u := newUpdate(Ledger{}, seen, now)
	u.inherit(old)
	l := &u.ledger
	l.Agent = Agent{Process: old.Agent.Process, Revivals: old.Agent.Revivals, CutOffBy: crash}
	l.Agent.Process.ID = agent.Identity{}
	l.Nudges.Count, l.Bells.ReportedTokens, l.Work.Said = old.Nudges.Count, old.Bells.ReportedTokens, old.Work.Said
	l.Delivery, l.Turn.Overruled = old.Lasting().Delivery, old.Turn.Overruled
	return u.ledger
}

// inherit takes over what belongs to the line of work, and not to one pane.
func (u *update) inherit(old Ledger) {
	l := &u.ledger
	l.Orders, l.Handover.Count = old.Orders, old.Handover.Count
	l.Orders.WorkID = cmp.Or(l.Orders.WorkID, u.seen.NewID)
	l.Bells.Bookmarks, l.Bells.Rings = old.Bells.Bookmarks, old.Bells.Rings
	l.Work = Work{Task: old.Work.Task, AsideInARow: old.Work.AsideInARow, WoundDown: old.Work.WoundDown}
	l.Work.Task.Checking = false
	l.Answers.Declines, l.Fallback, l.Alerts.News = old.Answers.Declines, old.clone().Fallback, old.Alerts.News
	l.Answers.Words, l.Watch.Label = old.Answers.Words.lasting(), On
	if old.Watch.Label == Info {
		l.Watch.Label = Info
	}
	for topic, key := range old.Alerts.Alerted {
		if topic.isConf() {
			l.Alerts.Alerted[topic] = key
		}
	}
}
