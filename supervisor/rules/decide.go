// Package rules holds every rule of the watcher, as pure functions:
//
//   - Advance brings a pane's ledger up to date with a look at the pane.
//   - Decide says what to do. It is everything that the watcher can do to a terminal.
//   - Record says what doing it changed.
//
// commands.go has the same for the commands that a person runs.
package rules

import (
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Decide plans the one thing to do to a pane. The ledger must have been advanced with the same observation.
func Decide(ledger Ledger, seen Observation, policy Policy, now time.Time) Plan {
	d := decision{ledger, seen, policy, now}
	plan := d.withExtraNotices(d.sparingTypist(d.firstRow()))
	plan.Turn, plan.NeedsPerson = seen.Turn, d.needsPerson()
	return plan
}

type decision struct {
	ledger Ledger
	seen   Observation
	policy Policy
	now    time.Time
}

// firstRow goes through the stages in order. The first row that fits wins.
func (d decision) firstRow() Plan {
	for _, stage := range []func(decision) Plan{
		decision.noAgentToTalkTo, decision.boxNotEmpty, decision.lastWords, decision.contextAndBells,
	} {
		if plan := stage(d); plan.Row != "" {
			return plan
		}
	}
	return d.nudges()
}

// noAgentToTalkTo types nothing into this pane.
func (d decision) noAgentToTalkTo() Plan {
	ledger, seen := d.ledger, d.seen
	switch {
	case ledger.Watch.Damaged:
		return d.tell(RowDamaged, d.alert(damaged))
	case ledger.Handover.UnderWay != nil:
		return d.handOver(RowHandingOver, "a handover is under way")
	case seen.State == agent.Ended && (d.revivable() || d.reviving()):
		return d.revive(RowCrashed)
	case seen.State == agent.Ended:
		return d.tell(RowEnded, d.endedAlert())
	case ledger.Watch.Label == Waits && d.isNew(d.waitsAlert(ledger.Watch.Why)):
		return d.tell(RowSetToWait, d.waitsAlert(ledger.Watch.Why))
	case seen.State == agent.Working && d.mayAskForHandoff() && seen.Hooked && !ledger.Handover.Hinted:
		return d.askForHandoff(RowFullInTurn, Hint)
	case seen.State == agent.Working:
		return d.ifKeptGoing(d.tell(RowWorking, d.alert(stalled, span(d.now.Sub(ledger.Turn.Moved)))))
	}
	return Plan{}
}

// boxNotEmpty has the only keys that do not go to an empty box: one Escape on a
// usage-limit menu after its reset, and Enter after our own text.
func (d decision) boxNotEmpty() Plan {
	switch seen := d.seen; {
	case seen.State == agent.Blocked && d.menuClosable():
		return d.at(d.resumeAt(), d.say(RowLimitMenu, CloseMenu, "the usage limit has reset", d.words().Resume()))
	case seen.State == agent.Blocked:
		return d.tell(RowBlocked, d.blockedAlert())
	case d.unfinished():
		return do(RowUnfinished, Finish, "our last message is still in the box")
	case d.ledger.stuck():
		return do(RowStuck, Nothing, d.ledger.Alerts.Trouble.What)
	case !seen.State.Typable():
		return d.ifKeptGoing(d.tell(RowHeld, d.heldAlert()))
	}
	return Plan{}
}

// lastWords heeds what the agent or a person said last. From here on the box is empty.
func (d decision) lastWords() Plan {
	ledger, seen := d.ledger, d.seen
	switch answer, why := d.answer(); {
	case answer == message.Done:
		return announce(RowSaidDone, Release, d.alert(done))
	case answer == message.Waits && ledger.Watch.Label == On:
		plan := announce(RowSaidWaits, Hold, d.waitsAlert(why))
		plan.Why = why
		return plan
	case answer == message.Handover && ledger.Handover.File != "":
		return d.handOver(RowSaidHandover, "the agent has written its handoff")
	case seen.Interrupted && seen.Turn != ledger.Turn.Overruled:
		return d.ifKeptGoing(d.tell(RowInterrupted, d.alert(interrupted)))
	case ledger.Delivery.resting(d.now):
		return do(RowResting, Nothing, fmt.Sprintf("%d messages in a row were not submitted", ledger.Delivery.Failures))
	}
	return Plan{}
}

// contextAndBells has the messages that do not wait for the quiet time, and are not nudges.
func (d decision) contextAndBells() Plan {
	ledger, seen, project := d.ledger, d.seen, d.seen.Project
	mark := d.contextMark()
	idleMarkAt := ledger.Turn.Since.Add(project.Bells.IdleAfter)
	switch {
	case seen.State == agent.Idle && d.mayAskForHandoff():
		return d.askForHandoff(RowFull, Ask)
	case seen.State == agent.Idle && d.keptGoing() && d.full() && ledger.Handover.Count >= maxHandovers && d.isNew(d.alert(fullAgain)):
		return d.tell(RowFullAgain, d.alert(fullAgain))
	case !d.receptive():
	case project.Poll.Rings > 0 && !d.now.Before(d.ringAt()):
		plan := d.say(RowDoorbell, Ring, fmt.Sprintf("%d of its watched files grew", project.Poll.Rings), message.Rings(project.Poll.Message))
		plan.Message.Bookmarks = project.Poll.Rung
		return plan
	case mark.tokens > ledger.Bells.ReportedTokens:
		text := message.ContextMark(mark.percent, seen.Record.Context, mark.window, mark.assumed)
		plan := d.say(RowContextMark, ContextMark, fmt.Sprintf("the context has passed %d%%", mark.percent), text)
		plan.Message.ReportedTokens = mark.tokens
		return plan
	// A pane that gets nudges looks further down until the mark is due.
	case project.Bells.IdleAfter > 0 && ledger.Bells.IdleArmed && (!d.now.Before(idleMarkAt) || ledger.Watch.Label != On):
		text := message.IdleMark(d.idle(), project.Bells.RetireStep)
		return d.at(idleMarkAt, d.say(RowIdleMark, IdleMark, "it has reached the project's idle mark", text))
	}
	return Plan{}
}

// nudges is the last stage, so it always has a row.
func (d decision) nudges() Plan {
	ledger, seen, most := d.ledger, d.seen, d.policy.MaxNudges
	switch {
	case ledger.Watch.Label == Waits:
		return do(RowNotNudged, Nothing, d.waitsAlert(ledger.Watch.Why).What)
	case ledger.Watch.Label != On:
		return do(RowNotNudged, Nothing, "it gets doorbells and marks, but no nudges")
	case d.late():
		return d.tell(RowTooLate, d.alert(tooLate, d.clock(ledger.Orders.Until)))
	case seen.State == agent.Limited:
		return d.at(d.resumeAt(), d.say(RowLimited, Resume, "the usage limit should have reset", d.words().Resume()))
	case ledger.Nudges.Count >= most:
		return d.tell(RowOutOfNudges, d.alert(outOfNudges, ledger.Nudges.Count, most))
	case seen.State == agent.Error:
		return d.at(d.nudgeAt(), d.say(RowError, Retry, seen.Reason, d.words().Retry(ledger.Nudges.Count+1, most)))
	case seen.Project.Circling && d.isNew(d.alert(circling)):
		return d.tell(RowCircling, d.alert(circling))
	}
	return d.at(d.nudgeAt(), d.say(RowIdle, Nudge, "idle for longer than the quiet time", d.words().Nudge(d.idle(), ledger.Nudges.Count+1, most)))
}

func (d decision) sparingTypist(plan Plan) Plan {
	if wait := d.seen.Pane.Typist; plan.Step.types() && wait > 0 {
		return Plan{Row: plan.Row, Step: Nothing, Reason: "someone typed in the pane in the last minute", Next: plan.Step, At: d.now.Add(wait)}
	}
	return plan
}

// needsPerson asks whether the row would be an alert, if none had been given yet.
func (d decision) needsPerson() bool {
	d.ledger.Alerts.Alerted = nil
	ledger, row := d.ledger, d.firstRow()
	troubled := ledger.Alerts.Trouble != nil && (ledger.Handover.UnderWay != nil || ledger.Delivery.Failures >= maxFailures)
	stillWorking := ledger.Watch.Label == Waits && d.seen.State == agent.Working
	return row.Step == Hold || ledger.stuck() || troubled || row.Step == Tell && !stillWorking
}
