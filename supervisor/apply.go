package supervisor

import (
	"context"
	"errors"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// apply carries out the plan, but for its alerts, which the pass posts together.
func (j *job) apply(ctx context.Context) error {
	switch j.plan.Step {
	case rules.Nothing, rules.Tell, rules.Release: // a release waits until its notice is out
		return nil
	case rules.CloseMenu:
		return j.closeMenu(ctx)
	case rules.Hint:
		j.record(rules.Outcome{What: rules.HintLeft})
		return panenote.Ask(j.server.Socket, j.pane().ID, j.view.Session.ID, j.plan.Message.Text)
	case rules.HandOver:
		return j.handOver(ctx)
	case rules.Revive:
		return j.revive(ctx)
	case rules.Hold:
		return j.recordAndSave(ctx, rules.Outcome{What: rules.Held}, terminal.SetLabel(j.pane(), string(rules.Waits)))
	default:
		return j.send(ctx, 0)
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
	return j.recordSend(sender.Send(ctx, j.plan.Message.Text, func(in message.Intent) error {
		return j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToPaste, Intent: in})
	}))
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
	// The ledger is stored first, so that after a kill the next pass knows the receipt.
	if err := j.save(ctx); err != nil {
		return err
	}
	opened, err := j.sender().CloseMenu(ctx, j.ledger.Limit.Deadline.Receipt())
	switch {
	case errors.Is(err, nudge.ErrMenuStays):
		j.record(rules.Outcome{What: rules.MenuStayed, Why: err.Error()})
		return err
	case err != nil:
		return j.recordSend(err)
	}
	j.record(rules.Outcome{What: rules.MenuClosed})
	j.view = opened.Seen
	return j.send(ctx, 0)
}
