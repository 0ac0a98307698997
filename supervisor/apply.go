package supervisor

import (
	"context"
	"errors"
	"time"

	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// carryOut applies the plan. After a step that only clears the way, such as accepting
// a task, it looks again and goes on, so that a pass still types one message at most.
func (j *job) carryOut(ctx context.Context) error {
	const mostSteps = 24 // panes that share a list may each have to try several tasks
	j.saveMeter()        // what the look has learnt about the clock must outlive a kill
	j.awaitRequest(ctx)
	for range mostSteps {
		err := j.apply(ctx)
		takenByAnother := errors.Is(err, tasks.ErrNotFree)
		if !takenByAnother && (err != nil || !j.plan.Step.ClearsTheWay()) {
			return err
		}
		if err == nil {
			j.earlier = new(j.plan)
		}
		if err := j.reconsider(ctx); err != nil {
			return err
		}
	}
	j.plan = rules.Plan{Step: rules.Nothing, Soon: true}
	return nil
}

// awaitRequest gives a hook some seconds to offer the dialog that is about to be told. Otherwise
// the owner would get one alert that cannot be answered, and then one that can.
func (j *job) awaitRequest(ctx context.Context) {
	deadline := time.Now().Add(clock.Shorten(j.watcher.settings.CallTimeout.Duration / 6))
	for j.tellsOfUnofferedDialog() {
		time.Sleep(time.Second)
		err := j.reconsider(ctx) // if the pane cannot be seen again, the last plan stands
		if err != nil || time.Now().After(deadline) {
			return
		}
	}
}

func (j *job) tellsOfUnofferedDialog() bool {
	open := rules.DialogOf(j.ledger, j.seen)
	return j.plan.Step == rules.Tell && j.seen.Hooked && open != nil && !open.Answerable
}

// apply takes the plan's step. The pass posts the alerts of all panes together.
func (j *job) apply(ctx context.Context) error {
	switch j.plan.Step {
	case rules.Nothing, rules.Tell, rules.Release: // a release waits until its notice is out
		return nil
	case rules.TakeBack:
		j.sender().TakeBack()
		return nil
	case rules.Hint:
		return j.hint(ctx, panenote.Handover)
	case rules.HintWindDown:
		return j.hint(ctx, panenote.WindDown)
	case rules.CloseMenu:
		return j.closeMenu(ctx)
	case rules.CancelWait:
		return j.cancelWait(ctx)
	case rules.Decline:
		return j.escape(ctx, j.sender().Decline, j.plan.Answer.Words.Receipt)
	case rules.Answer:
		return j.answerRequest(ctx)
	case rules.GiveTask, rules.Reword:
		return j.giveTask(ctx)
	case rules.StartCheck:
		return j.noteFailure(j.startCheck(ctx))
	case rules.Accept:
		return j.noteFailure(j.accept(ctx))
	case rules.SetAside:
		return j.noteFailure(j.setAside(ctx))
	case rules.HandOver:
		return j.handOver(ctx)
	case rules.Revive:
		return j.revive(ctx)
	case rules.Hold:
		return j.relabel(ctx, rules.Held, rules.Waits)
	case rules.EndWait:
		return j.relabel(ctx, rules.WaitEnded, rules.On)
	default:
		return j.send(ctx, 0)
	}
}

func (j *job) relabel(ctx context.Context, what rules.Happening, label rules.Label) error {
	return j.recordAndSave(ctx, rules.Outcome{What: what}, terminal.SetLabel(j.pane(), string(label)))
}

// hint leaves the message for a hook. It counts only once a later look finds it delivered.
func (j *job) hint(ctx context.Context, topic panenote.Topic) error {
	if err := j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToHint}); err != nil {
		return err
	}
	return topic.Ask(j.server.Socket, j.pane().ID, j.view.Session.ID, j.plan.Message.Text)
}

// withdrawHints takes back what the hooks should no longer carry.
func (j *job) withdrawHints() {
	if j.seen.Project == nil {
		return
	}
	handover, windDown := rules.HintsWanted(j.ledger, j.seen, j.watcher.policy, j.now)
	if !handover && j.seen.HandoverHint != panenote.NotAsked {
		panenote.Handover.Withdraw(j.view.Session.ID)
	}
	if !windDown && j.seen.WindDownHint != panenote.NotAsked {
		panenote.WindDown.Withdraw(j.view.Session.ID)
	}
}

func (j *job) sender() nudge.Sender {
	return nudge.Sender{Server: j.server, Known: j.known(), Seen: j.view}
}

// send types the plan's message, or finishes the one that is in the box. grace
// is extra time for an agent that has only just started.
func (j *job) send(ctx context.Context, grace time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, j.watcher.sendTimeout())
	defer cancel()
	sender := j.sender()
	sender.Grace = grace
	if j.plan.Step == rules.Finish {
		return j.recordSend(sender.Finish(ctx, j.ledger.Delivery.Sending.Intent))
	}
	// The last paste may have been read only a moment ago, and a second would join it in the box.
	if late := j.plan.LatePaste; late != nil {
		if shown, _ := sender.Shows(ctx, late.Intent); shown { // if tmux fails, Send will say so
			j.record(rules.Outcome{What: rules.LatePasteShown})
			return j.recordSend(sender.Finish(ctx, late.Intent))
		}
	}
	send := sender.Send
	if j.plan.Message.IsCommand {
		send = sender.SendCommand
	}
	return j.recordSend(send(ctx, j.plan.Message.Text, func(in message.Intent) error {
		defer j.noteForRestore(ctx)
		return j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToPaste, Intent: in})
	}))
}

// noteForRestore puts the ledger on disk now, so that no message goes twice if tmux or the machine
// is lost before the pass ends. The end of the pass does it again, and reports a failure.
func (j *job) noteForRestore(ctx context.Context) {
	if j.ledger.Orders.Revive {
		_ = j.enrol(ctx, rosterOf(j.server.Socket), nil)
	}
}

// recordSend records how a send went, and passes its error on.
func (j *job) recordSend(err error) error {
	switch {
	case err == nil:
		j.record(rules.Outcome{What: rules.Taken})
	case errors.As(err, &nudge.Declined{}):
	case errors.Is(err, nudge.ErrStuck):
		j.record(rules.Outcome{What: rules.TextStuck, Why: err.Error()})
	default:
		j.record(rules.Outcome{What: rules.NotTaken, Why: err.Error()})
	}
	return err
}

func (j *job) closeMenu(ctx context.Context) error {
	if err := j.escape(ctx, j.sender().CloseMenu, j.ledger.Limit.Deadline.Receipt()); err != nil {
		return err
	}
	return j.send(ctx, 0)
}

// cancelWait first makes sure that the fallback could be started.
func (j *job) cancelWait(ctx context.Context) error {
	if _, err := j.successorProgram(ctx); err != nil {
		return j.abandon(err)
	}
	return j.escape(ctx, j.sender().CancelWait, j.ledger.Limit.Deadline.CancelReceipt())
}

func (j *job) escape(ctx context.Context, press func(context.Context, string) (witness.View, error), receipt string) error {
	// The ledger is stored first, so that after a kill the next pass knows the receipt.
	if err := j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToEscape}); err != nil {
		return err
	}
	after, err := press(ctx, receipt)
	switch {
	case errors.Is(err, nudge.ErrNoEffect):
		j.record(rules.Outcome{What: rules.EscapeFailed, Why: err.Error()})
		return err
	case err != nil:
		return j.recordSend(err)
	}
	j.record(rules.Outcome{What: rules.Escaped})
	j.view = after
	return nil
}
