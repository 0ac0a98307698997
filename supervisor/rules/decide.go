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
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Decide plans the one thing to do to a pane. The ledger must have been advanced with the same observation.
func Decide(ledger Ledger, seen Observation, policy Policy, now time.Time) Plan {
	d := newDecision(ledger, seen, policy, now)
	plan := d.withExtraNotices(d.sparingTypist(d.firstRow()))
	plan.Turn, plan.Soon = seen.Turn, d.soon()
	plan.Standing, plan.NeedsPerson = d.standing()
	return plan
}

// firstRow goes through the stages in order. The first row that fits wins.
func (d decision) firstRow() Plan {
	for _, stage := range []func(decision) Plan{
		decision.noAgentToTalkTo, decision.anotherAgent, decision.boxNotEmpty, decision.lastWords,
		decision.claims, decision.budget, decision.contextAndBells, decision.nextWork,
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
	case d.unreadPaste():
		return do(RowUnreadPaste, TakeBack, "the agent has not read our last message")
	case ledger.Handover.UnderWay != nil:
		return d.handOver(RowHandingOver, "a handover is under way")
	case seen.State == agent.Ended && (d.revivable() || d.reviving()):
		return d.revive(RowCrashed)
	case seen.State == agent.Ended:
		return d.tell(RowEnded, d.endedAlert())
	case ledger.Watch.Label == Waits && ledger.Watch.ByAgent && seen.Project.Replied:
		return do(RowReplied, EndWait, "a person has replied")
	case ledger.Watch.Label == Waits && d.isNew(d.waitsAlert("")):
		return d.tellWaits(RowSetToWait)
	case ledger.Watch.Label == On && d.declinedTooOften():
		return d.hold(RowManyDeclines, fmt.Sprintf("%d of its dialogs were declined, since nobody answered", maxDeclines))
	case seen.State == agent.Working && d.mayAskToWindDown() && d.mayHint(seen.WindDownHint):
		return d.askToWindDown(RowWindDownInTurn, HintWindDown)
	case seen.State == agent.Working && d.mayAskForHandoff() && d.mayHint(seen.HandoverHint) && !ledger.Handover.Hinted:
		return d.askForHandoff(RowFullInTurn, Hint)
	case seen.State == agent.Working:
		return d.ifKeptGoing(d.tell(RowWorking, d.alert(stalled, span(d.now.Sub(ledger.Turn.Moved)))))
	}
	return Plan{}
}

// anotherAgent moves the work to a --fallback. An agent that would continue by itself first gets one Escape.
func (d decision) anotherAgent() Plan {
	switch shift := d.fallBack(); {
	case shift == nil:
	case d.cancellable():
		return d.shift(RowCancelWait, CancelWait, shift)
	case !d.continuesByItself() && d.seen.Pane.Typist == 0:
		return d.shift(RowFallBack, HandOver, shift)
	}
	return Plan{}
}

// boxNotEmpty has the other keys that do not go to an empty box: one Escape on a usage-limit
// menu after its reset, one Escape to decline a dialog, and Enter after our own text.
func (d decision) boxNotEmpty() Plan {
	switch seen := d.seen; {
	case seen.State == agent.Blocked && d.menuClosable():
		return d.at(d.resumeAt(), d.resume(RowLimitMenu, CloseMenu, "the usage limit has reset"))
	case seen.State == agent.Blocked && d.declinable() && !d.isNew(d.blockedAlert()):
		return d.at(d.ledger.Turn.Since.Add(*d.ledger.Orders.DeclineAfter), d.decline(RowUnanswered))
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
	ledger := d.ledger
	resting := ledger.Delivery.resting(d.now)
	switch answer, why := d.answer(); {
	case ledger.Answers.Words != nil && d.seen.State != agent.Limited && !resting:
		return d.say(RowWordsDue, Relay, "an answer waits to be passed on", ledger.Answers.Words.Text)
	case answer == message.Done && !ledger.Orders.Paced() || ledger.Work.Accepted:
		return announce(RowSaidDone, Release, d.doneAlert())
	case answer == message.Waits && ledger.Watch.Label == On && ledger.Orders.Tasks == "":
		return d.waitForReply(RowSaidWaits, why)
	case answer == message.Handover && (ledger.Handover.File != "" || ledger.Handover.InReply) && !d.windingDown():
		return d.handOver(RowSaidHandover, "the agent has written its handoff")
	case d.interrupted():
		return d.ifKeptGoing(d.tell(RowInterrupted, d.alert(interrupted)))
	case resting:
		return do(RowResting, Nothing, fmt.Sprintf("%d messages in a row were not submitted", ledger.Delivery.Failures))
	}
	return Plan{}
}

// claims is for --tasks and --check, under which "done" is only a claim.
func (d decision) claims() Plan {
	if d.ledger.Watch.Label != On || !d.ledger.Orders.Paced() {
		return Plan{}
	}
	work, task, result := d.ledger.Work, d.ledger.Work.Task, d.seen.Project.Jobs[CheckJob]
	switch answer, why := d.answer(); {
	case d.listProblem() != "":
		return d.tell(RowListUnreadable, d.alert(listUnreadable, d.listProblem()))
	case work.AsideInARow >= maxAsideInARow:
		return d.hold(RowManyAside, fmt.Sprintf("%d tasks in a row were set aside", work.AsideInARow))
	case d.listEnded():
		return d.endList(RowListEnded)
	case answer == message.Waits && task.Given:
		return d.setAside(RowTaskWaits, "it waits for you: "+d.question(why))
	case d.mustRetell():
		return d.giveTask(RowReworded, Reword)
	case task.Losses >= maxTries:
		return d.giveUp(RowNoVerdict, fmt.Sprintf("its check gave no result %d times: %s", maxTries, task.LastLoss))
	case !task.Checking && d.claimsDone():
		return d.onTask(RowClaimed, StartCheck, "the agent says that it is done")
	case !task.Checking:
	case result.State == check.Running:
		return do(RowChecking, Nothing, "its check is running")
	case result.State == check.Passed:
		return d.accept(RowPassed)
	case task.SentBack >= maxTries:
		return d.giveUp(RowKeepsFailing, fmt.Sprintf("its check still fails, with %s, after it was sent back %d times", verdict(result), maxTries))
	case d.keptGoing() && !d.mayAskToWindDown():
		return d.sendBack(RowFailed, result)
	}
	return Plan{}
}

// budget holds back every message that follows.
func (d decision) budget() Plan {
	switch gauge := d.gauge(); {
	case gauge.State == budget.Unmeasurable:
		return d.at(d.unmeasuredAt(), d.tell(RowUnmeasured, d.alert(unmeasured, gauge.Why, gauge.Fix)))
	case d.share() >= 1:
		return d.tell(RowSpent, d.alert(spent, d.spending()))
	case d.seen.State == agent.Idle && d.mayAskToWindDown():
		return d.askToWindDown(RowWindDown, WindDown)
	case d.ledger.Work.WoundDown && !d.late():
		return d.tell(RowWoundDown, d.alert(woundDown, d.spending()))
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

// nextWork lifts a usage limit, and begins the next task.
func (d decision) nextWork() Plan {
	ledger, seen := d.ledger, d.seen
	betweenTasks := ledger.Orders.Tasks != "" && !ledger.Work.Task.Given
	switch {
	case ledger.Watch.Label == Waits:
		return do(RowNotNudged, Nothing, d.waitsAlert(ledger.Watch.Why).What)
	case ledger.Watch.Label != On:
		return do(RowNotNudged, Nothing, "it gets doorbells and marks, but no nudges")
	case d.late():
		return d.tell(RowTooLate, d.alert(tooLate, d.clock(ledger.Orders.Until)))
	case seen.State == agent.Limited:
		return d.at(d.resumeAt(), d.resume(RowLimited, Resume, "the usage limit should have reset"))
	case betweenTasks && (d.inHand() == nil || d.inHand().Claim != tasks.NoClaim):
		return do(RowNoFreeTask, Nothing, "no task is free just now")
	case betweenTasks && d.goBack() != nil && seen.Pane.Typist == 0:
		return d.shift(RowGoBack, HandOver, d.goBack())
	case betweenTasks:
		return d.giveTask(RowNextTask, GiveTask)
	case ledger.Agent.CutOffBy != "":
		return d.say(RowRevived, CarryOn, "it has been started again", d.words().Revived(ledger.Agent.CutOffBy))
	}
	return Plan{}
}

// nudges is the last stage, so it always has a row.
func (d decision) nudges() Plan {
	ledger, seen, most := d.ledger, d.seen, d.policy.MaxNudges
	switch idle := seen.State == agent.Idle; {
	case idle && seen.Record.Blank && ledger.Delivery.Sent.IsZero():
		return d.tell(RowNeverAsked, d.alert(neverAsked))
	case idle && d.wakesItself():
		return d.at(seen.Past.WakesAt.Add(overdue), do(RowWakesItself, Nudge, ""))
	case idle && seen.Driven:
		return d.tell(RowDriven, d.alert(driverStalled, span(d.idle())))
	case idle && d.repeats():
		return d.tellOrSetAside(RowRepeating, d.alert(repeating, closingWords(seen.Record.Reply)))
	case ledger.Nudges.Count >= most:
		return d.tellOrSetAside(RowOutOfNudges, d.alert(outOfNudges, ledger.Nudges.Count, most))
	case seen.State == agent.Error:
		return d.at(d.nudgeAt(), d.say(RowError, Retry, seen.Reason, d.words().Retry(ledger.Nudges.Count+1, most)))
	case seen.Project.Circling && d.isNew(d.alert(circling)):
		return d.tell(RowCircling, d.alert(circling))
	}
	return d.at(d.nudgeAt(), d.nudge(RowIdle))
}

// sparingTypist holds back any key, and any refusal, while a person is at the pane.
func (d decision) sparingTypist(plan Plan) Plan {
	if wait := d.seen.Pane.Typist; (plan.Step.types() || plan.Step == Answer) && wait > 0 {
		return Plan{Row: plan.Row, Step: Nothing, Reason: message.TypedLately, Next: plan.Step, At: d.now.Add(wait)}
	}
	return plan
}
