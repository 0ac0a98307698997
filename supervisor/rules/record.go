package rules

import (
	"cmp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Outcome is how far a plan has come. Each "about to" is stored before the deed,
// so that a pass which is killed there leaves enough for the next to go on.
type Outcome struct {
	What Happening
	// Why words a failure.
	Why string
	// Intent goes with AboutToPaste.
	Intent message.Intent
	// Dialog goes with SuccessorWaits, if that is what it waits on. Another dialog is another alert.
	Dialog string
	// OnlySlow goes with SuccessorWaits, if nothing in its pane needs a person.
	OnlySlow bool
}

// Happening is one step of carrying out a plan.
type Happening uint8

// The happenings.
const (
	AboutToPaste   Happening = iota
	LatePasteShown           // Plan.LatePaste is in the box
	Taken                    // the agent has the message
	NotTaken                 // it was not submitted
	TextStuck                // it stands in the box, for a person to deal with
	AboutToHint              // a hook is to carry the message
	Held                     // the label is now waits
	WaitEnded                // it is on again

	AboutToEscape
	Escaped
	EscapeFailed // the key was sent, and had no effect
	Answered     // through the agent's own channel

	TaskTaken
	AboutToCheck
	TreeChanged // since the check passed
	TreeUnread  // in the time that a pass has
	Accepted
	WorkFailed // the list or a job could not be written

	AboutToHandOver
	SuccessorLaunched
	SuccessorWaits // it has not taken its handoff yet
	HandoverFailed
	CalledOff // Why names the successor's pane, if one was opened
	PassedOn  // another pane has the work now

	AboutToRevive
	Relaunching // from here on, even a failure counts as a revival
	NotRevived
	ReviveFailed

	Alerted  // what was owed has gone out
	Panicked // the work on the pane met a bug
)

// Record says what carrying out a plan has changed.
func Record(ledger Ledger, plan Plan, outcome Outcome, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, Observation{Reading: agent.Reading{State: ledger.Turn.State}}, now)
	u.recordMessage(plan, outcome)
	u.recordEscape(plan, outcome)
	u.recordWork(plan, outcome)
	u.recordLaunch(plan, outcome)
	l := &u.ledger
	switch outcome.What {
	case Held:
		u.setLabel(Waits)
		l.Watch.Why, l.Watch.ByAgent, l.Turn.Overruled = plan.Why, plan.ByAgent, plan.Turn
		l.Work.Said, l.Work.Task.Checking = message.NoAnswer, false
		u.logTask(plan.Report)
	case WaitEnded:
		u.setLabel(On)
	case Alerted:
		for _, alert := range ledger.Owed(plan) {
			u.alerted(alert, plan)
		}
		l.Alerts.News = nil
	case Panicked:
		l.Alerts.Trouble = new(bug.about(fingerprint.Of(outcome.Why), outcome.Why))
	default:
	}
	return u.ledger, u.events
}

func (u *update) alerted(alert Alert, plan Plan) {
	l := &u.ledger
	u.log(history.Alerted, alert.What)
	if alert.Topic != aboutNews {
		l.Alerts.Alerted[alert.Topic] = alert.Key
	}
	switch alert.Topic {
	case aboutRequest:
		l.Alerts.Alerted[aboutDialog] = plan.Turn // the dialog may outlast its request
	case aboutWaits:
		l.Watch.Why = cmp.Or(l.Watch.Why, plan.Why)
	default:
	}
}

// recordMessage leaves a message that failed in the ledger. The next pass finds out from the pane what became of it.
func (u *update) recordMessage(plan Plan, outcome Outcome) {
	l, delivery := &u.ledger, &u.ledger.Delivery
	if plan.Step.Action() == ActionAsk {
		l.Handover.File, l.Handover.InReply = plan.Handoff, plan.Handoff == ""
	}
	switch outcome.What {
	case AboutToPaste:
		delivery.Sending = new(plan.Message)
		delivery.Sending.Intent = outcome.Intent
		// If this pass is killed, the next cannot know a message that held a key, and leaves it to a person.
		if mask.Holds(outcome.Intent.Text) {
			delivery.Sending.Text = mask.Secrets(outcome.Intent.Text)
		}
	case LatePasteShown:
		delivery.Sending, delivery.LatePaste = delivery.LatePaste, nil
	case Taken:
		u.taken()
	case TextStuck:
		delivery.Failures, delivery.FailedAt = delivery.Failures+1, u.now
		l.Alerts.Trouble = new(textStuck.about(delivery.Sending.Token, outcome.Why))
	case NotTaken:
		delivery.Failures, delivery.FailedAt = delivery.Failures+1, u.now
		if delivery.Failures == maxFailures {
			l.Alerts.Trouble = new(notSubmitted.about(timeKey(u.now), maxFailures, outcome.Why))
		}
	default:
	}
}

func (u *update) recordEscape(plan Plan, outcome Outcome) {
	l := &u.ledger
	if outcome.What == AboutToEscape && plan.Step == Decline {
		l.Answers.Words = new(plan.Answer.Words)
	}
	if outcome.What == Answered {
		u.answered(plan.Answer.Words)
	}
	if outcome.What != Escaped && outcome.What != EscapeFailed {
		return
	}
	switch plan.Step {
	case CloseMenu:
		l.Limit.Deadline.Escaped = true
	case CancelWait:
		l.Limit.Deadline.Cancelled = true
	default:
		u.escapedDialog()
	}
	if outcome.What == EscapeFailed {
		l.Alerts.Trouble = new(escapeFailed.about(timeKey(u.now), outcome.Why))
		l.Alerts.Alerted[aboutDialog] = plan.Turn // one alert is enough for what is on the screen
	}
}

func (u *update) recordLaunch(plan Plan, outcome Outcome) {
	l, tag := &u.ledger, plan.Successor.Tag
	switch outcome.What {
	case AboutToHandOver:
		l.Handover.UnderWay = new(plan.Successor)
		if !plan.MovedOn {
			l.Turn.Overruled = plan.Turn
		}
	case SuccessorLaunched:
		next := l.Handover.UnderWay
		next.Launched, next.Since = true, cmp.Or(next.Since, u.now)
	case SuccessorWaits:
		if outcome.OnlySlow && l.Handover.UnderWay.mayBeStarting(u.now) {
			return
		}
		if key := tag + outcome.Dialog; l.Alerts.Trouble == nil || !strings.HasPrefix(l.Alerts.Trouble.Key, key) {
			l.Alerts.Trouble = new(successorWaits.about(key, outcome.Why))
		}
	case HandoverFailed:
		l.Handover.UnderWay, l.Alerts.Trouble = nil, new(handoverFailed.about("failed"+tag, outcome.Why))
		if shift := plan.Successor.Shift; shift != nil {
			l.Fallback.markOut(shift.To, u.now.Add(night), false)
		}
	case CalledOff:
		l.Handover.UnderWay, l.Alerts.Trouble = nil, nil
		if outcome.Why != "" {
			u.report(calledOff.about("", plan.CallOff, outcome.Why))
		}
	case PassedOn:
		l.Alerts.Trouble, l.Alerts.News = nil, nil
	case AboutToRevive:
		// Counted first, so that neither a kill nor a failure can pass the cap.
		l.Agent.Revivals, l.Agent.Respawning = append(l.Agent.Revivals, u.now), plan.Revival.PanePID
	case Relaunching:
		u.relaunched(plan.Revival.InPlace, plan.Reason)
	case ReviveFailed:
		l.Alerts.Trouble = new(reviveFailed.about(fingerprint.Of(outcome.Why), outcome.Why))
	case NotRevived:
		l.Turn.Since = u.now // it is no longer being revived, so the next pass tells the owner
	default:
	}
}
