package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
)

// The rules for what a person asks for, and for a pane that takes another's place.

// Request is what `on` and `start` ask for.
type Request struct {
	Label  Label
	Agent  agent.Name
	Until  time.Time
	Revive bool
	// Keep takes Revive, and an Until that is still to come, from the pane.
	Keep bool
}

// PutOnWatch is `on`. It starts the counts again.
func PutOnWatch(ledger Ledger, seen Observation, want Request, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, seen, now)
	u.startOver()
	if !want.Keep {
		u.ledger.Orders.Until, u.ledger.Orders.Revive = want.Until, want.Revive
	}
	u.trackAgent()
	u.setLabel(want.Label)
	return u.ledger, u.events
}

// PlanSend is `send`: a person's own text, which is not a nudge.
func PlanSend(ledger Ledger, seen Observation, policy Policy, text string, now time.Time) (Plan, error) {
	d := decision{ledger, seen, policy, now}
	switch {
	case !seen.State.Typable():
		return Plan{}, fmt.Errorf("the pane is %s: %s", seen.State, cmp.Or(seen.Question, seen.Reason))
	case seen.State == agent.Limited && now.Before(d.resumeAt()) && (seen.Limit.Continues || !ledger.Limit.Deadline.ResetsAt.IsZero()):
		return Plan{}, fmt.Errorf("the pane is limited until %s", d.clock(d.resumeAt()))
	}
	plan := d.say("", Send, "", text)
	plan.LatePaste = nil // an earlier `send` had other words
	return plan, nil
}

// PlanHandover is `handover`, with the handoff in file. Past the cap, its plan is an alert.
func PlanHandover(ledger Ledger, seen Observation, policy Policy, file string, now time.Time) (Plan, error) {
	d := decision{ledger, seen, policy, now}
	if ledger.Handover.Count >= maxHandovers {
		return d.tell(RowFullAgain, d.alert(fullAgain)), fmt.Errorf("there have been %d handovers in a row; `on` starts the count again", maxHandovers)
	}
	plan := d.handOver(RowHandingOver, "")
	plan.Successor.File, plan.Turn = file, seen.Turn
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

// PlanBriefing gives a successor its first message, unless it has had it. The
// ledger and the observation are the successor's, and the caller fills in the text.
func PlanBriefing(ledger Ledger, seen Observation, now time.Time) (Plan, error) {
	switch {
	case !ledger.Delivery.Sent.IsZero():
		return do("", Nothing, ""), nil
	case ledger.Delivery.Sending != nil:
		return do("", Finish, ""), nil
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
	u := newUpdate(next, seen, now)
	u.inherit(old)
	u.ledger.Handover.Count++
	u.ledger.Agent.Process = AgentProcess{Dir: old.Agent.Process.Dir, Command: old.Agent.Process.Command}
	u.trackAgent()
	return u.ledger, []Event{{At: now, Kind: history.HandedOver, State: agent.Working, Text: "from " + oldPane}}
}

// Revived is the ledger of an agent that was started again in another pane, on the same session.
func Revived(old Ledger, seen Observation, now time.Time) Ledger {
	u := newUpdate(Ledger{}, seen, now)
	u.inherit(old)
	l := &u.ledger
	l.Agent = Agent{Process: old.Agent.Process, Revivals: old.Agent.Revivals}
	l.Agent.Process.ID = agent.Identity{}
	l.Nudges.Count, l.Bells.ReportedTokens = old.Nudges.Count, old.Bells.ReportedTokens
	return u.ledger
}

// inherit takes over what belongs to the line of work, and not to one pane.
func (u *update) inherit(old Ledger) {
	l := &u.ledger
	l.Orders, l.Handover.Count = old.Orders, old.Handover.Count
	l.Orders.WorkID = cmp.Or(l.Orders.WorkID, u.seen.NewID)
	l.Bells.Bookmarks, l.Bells.Rings = old.Bells.Bookmarks, old.Bells.Rings
	l.Watch.Label = On
	if old.Watch.Label == Info {
		l.Watch.Label = Info
	}
	for topic, key := range old.Alerts.Alerted {
		if topic.isConf() {
			l.Alerts.Alerted[topic] = key
		}
	}
}
