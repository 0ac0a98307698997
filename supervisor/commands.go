package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// recordError is a failure that came after a command had done what it was asked.
type recordError struct{ error }

func (e recordError) Unwrap() error { return e.error }

func notRecorded(err error) error {
	if err == nil {
		return nil
	}
	return recordError{err}
}

// unlessDone drops an error that came only in recording a command, since a caller who saw it
// would run the command again. The next pass finds out from the pane what happened.
func unlessDone(err error) error {
	if errors.As(err, &recordError{}) {
		return nil
	}
	return err
}

// with runs a command on one pane, under the pass's lock, and records what came of it.
func (w *Watcher) with(ctx context.Context, pane string, named agent.Name, command func(*job) error) error {
	unlock, err := lock(ctx, passLock, 2*w.sendTimeout())
	if err != nil {
		return err
	}
	defer unlock()
	j, err := w.open(ctx, w.Server, pane, named)
	if err != nil {
		return err
	}
	err = command(j)
	roster := rosterOf(w.Server.Socket)
	names := roster.names()
	for ; j != nil; j = j.successor {
		err = cmp.Or(err, notRecorded(j.enrol(ctx, roster, names)))
		if j.ledger.Orders.WorkID != "" {
			_ = history.Append(j.logged()) // the command has done its work, log or no log
		}
	}
	return cmp.Or(err, notRecorded(touch(dirs.Changed(), time.Now())))
}

// Hold holds a pane's nudges. From the pane's own agent it is that agent's `waits`, and the result is true.
func (w *Watcher) Hold(ctx context.Context, pane string) (byAgent bool, err error) {
	if w.caller(ctx, pane).is(pane) {
		return true, w.with(ctx, pane, "", func(j *job) error {
			if _, retired := j.retiredNote(); retired {
				return errors.New("this session is off the watch, so put your question in your reply")
			}
			j.advance()
			j.keep(rules.AgentSays(j.ledger, j.seen, message.Waits, clock.Now()))
			return j.save(ctx, terminal.Keep(j.pane()), terminal.SetLabel(j.pane(), string(j.ledger.Watch.Label)))
		})
	}
	if err := w.labelNow(ctx, pane, rules.Waits); err != nil {
		return false, err
	}
	return false, w.with(ctx, pane, "", func(j *job) error {
		j.advance()
		return j.save(ctx, terminal.Keep(j.pane()))
	})
}

// Release takes a pane off the watch. From the pane's own agent it is "done". Under
// --tasks or --check that is only a claim, so the pane stays, and the result is true.
func (w *Watcher) Release(ctx context.Context, pane string) (claimed bool, err error) {
	caller := w.caller(ctx, pane)
	// No agent with a list is told to run `off`, so with somebody at its keys that is the owner's.
	byOwner := caller.attended && caller.hasList
	if caller.is(pane) && !byOwner {
		err := w.with(ctx, pane, "", func(j *job) error {
			if _, retired := j.retiredNote(); retired {
				return nil // its word is not about the work any more
			}
			claimed = j.ledger.OnlyClaims()
			return j.agentIsDone(ctx)
		})
		return claimed, err
	}
	if err := w.labelNow(ctx, pane, rules.Off); err != nil {
		return false, err
	}
	return false, w.with(ctx, pane, "", func(j *job) error {
		if caller.unattended() && j.ledger.Watch.Label != rules.Off {
			j.retire(j.stored)
			j.plan = rules.PlanTakenOff(caller.pane)
			j.conclude(ctx) // an alert that waits in the outbox is no failure of the command
		}
		return j.release(ctx, "the off command")
	})
}

func (j *job) agentIsDone(ctx context.Context) error {
	j.advance()
	before, err := j.ledger.Encode()
	if err != nil {
		return err
	}
	_ = panenote.MarkDone(j.view.Session.ID) // without it the stop hook only asks once more
	j.keep(rules.AgentSays(j.ledger, j.seen, message.Done, clock.Now()))
	if j.ledger.OnlyClaims() {
		return j.save(ctx)
	}
	j.retire(before)
	j.seen.Past.Unmended = j.unmended()
	j.plan = rules.PlanDone(j.ledger, j.seen, j.now)
	if problems := j.conclude(ctx); !j.released {
		return errors.Join(problems...)
	}
	return nil // an alert that waits in the outbox is no failure of the command
}

// conclude gives a command's alerts, and records them.
func (j *job) conclude(ctx context.Context) []error {
	s := &survey{server: j.server, jobs: []*job{j}, roster: rosterOf(j.server.Socket)}
	problems := j.watcher.conclude(ctx, []*survey{s}, clock.Now())
	j.events = nil
	return problems
}

// labelNow does not wait for the lock, so that it stops a send that is under way.
func (w *Watcher) labelNow(ctx context.Context, id string, label rules.Label) error {
	pane, err := w.Server.LookAt(ctx, id)
	if err != nil {
		return err
	}
	return w.Server.Save(ctx, terminal.SetLabel(pane, string(label)))
}

// Send sends one message, by the same steps as a nudge.
func (w *Watcher) Send(ctx context.Context, pane string, named agent.Name, text string) error {
	if _, err := message.Clean(text); err != nil {
		return err
	}
	err := w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		plan, err := rules.PlanSend(j.ledger, j.seen, w.policy, text, j.now)
		if err == nil {
			j.plan = plan
			err = j.send(ctx, 0)
		}
		if err != nil {
			err = fmt.Errorf("not sent: %w", err)
		}
		return cmp.Or(err, notRecorded(j.leave(ctx)))
	})
	return unlessDone(err)
}

// leave stores the ledger, or removes it from a pane that is not watched.
func (j *job) leave(ctx context.Context) error {
	if j.ledger.Watch.Label == rules.Off {
		j.events = nil
		return j.release(ctx, "")
	}
	return j.save(ctx, terminal.Keep(j.pane()))
}

// Handover is the plan for a handover, or what was done.
type Handover struct {
	Command []string
	Dir     string
	// Bytes is the size of the first message.
	Bytes     int
	Successor string
}

// HandOver opens a fresh agent beside a pane, with the handoff in file as its
// first message. With no file, the wake summary stands alone.
func (w *Watcher) HandOver(ctx context.Context, pane string, named agent.Name, file string, apply bool) (h Handover, err error) {
	j, err := w.open(ctx, w.Server, pane, named)
	if err != nil {
		return h, err
	}
	j.consider()
	j.lookBack()
	if w.caller(ctx, pane).unattended() {
		if err := rules.MayHandOverItself(j.ledger, j.seen, j.now); err != nil {
			return h, err
		}
	}
	j.plan, _ = rules.PlanHandover(j.ledger, j.seen, w.policy, file, j.now) // past the cap, applying it says so
	j.plan.Successor.File = file
	text, err := j.firstMessage(ctx, j.plan.Successor)
	if err != nil {
		return h, err
	}
	program, err := j.successorProgram(ctx)
	h = Handover{Command: mask.Argv(program.Argv), Dir: program.Dir, Bytes: len(text)}
	if err != nil || !apply {
		return h, err
	}
	err = w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		j.lookBack()
		j.plan, j.err = rules.PlanHandover(j.ledger, j.seen, w.policy, file, j.now)
		if j.err == nil {
			j.err = j.handOver(ctx)
		}
		if j.successor != nil {
			h.Successor = j.successor.pane().ID
			return nil
		}
		return errors.Join(append([]error{j.err}, j.conclude(ctx)...)...)
	})
	return h, unlessDone(err)
}
