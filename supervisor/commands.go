package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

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
		err = cmp.Or(err, j.enrol(roster, names))
		if j.ledger.Orders.WorkID != "" {
			_ = history.Append(j.logged()) // the command has done its work, log or no log
		}
	}
	return cmp.Or(err, touch(statePath(changedFile), time.Now()))
}

// Watch puts a pane on the watch, and starts its counts again.
func (w *Watcher) Watch(ctx context.Context, pane string, want rules.Request) (Entry, error) {
	return w.watch(ctx, pane, want, nil)
}

// watch is given what is known of the agent, if we have just launched it.
func (w *Watcher) watch(ctx context.Context, pane string, want rules.Request, launched *rules.AgentProcess) (e Entry, err error) {
	err = w.with(ctx, pane, want.Agent, func(j *job) error {
		if launched != nil {
			j.ledger.Agent.Process = *launched
		}
		if j.seen.State == agent.Ended && !j.pane().Dead {
			// Whatever has the pane now is what the owner means, however it was started.
			j.observe(witness.At(w.Server.Socket, j.now).Observe(j.pane(), witness.Known{Named: j.ledger.Orders.Named}))
		}
		j.keep(rules.PutOnWatch(j.ledger, j.seen, want, j.now))
		j.plan = rules.Plan{Step: rules.Nothing, Reason: j.seen.Reason}
		e = j.entry()
		return j.save(ctx, terminal.Keep(j.pane()), terminal.SetLabel(j.pane(), string(want.Label)))
	})
	return e, err
}

// Start opens a command in a new window beside a pane, or with no pane in a new
// session, and watches it. fresh is the command less its prompt, if that is known.
func (w *Watcher) Start(ctx context.Context, argv, fresh []string, beside string, want rules.Request) (Entry, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Entry{}, err
	}
	program := terminal.Program{Argv: argv, Dir: dir, Env: os.Environ()}
	var pane string
	if beside != "" {
		pane, err = w.Server.Beside(ctx, beside, program)
	} else {
		pane, err = w.Server.NewSession(ctx, program)
	}
	if err != nil {
		return Entry{}, err
	}
	e, err := w.watch(ctx, pane, want, &rules.AgentProcess{Dir: dir, Command: fresh})
	if errors.Is(err, terminal.ErrNoPane) || errors.Is(err, terminal.ErrDown) {
		err = fmt.Errorf("%s exited at once", argv[0])
	}
	return e, err
}

// Hold holds a pane's nudges until the next Watch.
func (w *Watcher) Hold(ctx context.Context, pane string) error {
	if err := w.labelNow(ctx, pane, rules.Waits); err != nil {
		return err
	}
	return w.with(ctx, pane, "", func(j *job) error {
		j.advance()
		return j.save(ctx, terminal.Keep(j.pane()))
	})
}

// Release takes a pane off the watch.
func (w *Watcher) Release(ctx context.Context, pane string) error {
	if err := w.labelNow(ctx, pane, rules.Off); err != nil {
		return err
	}
	return w.with(ctx, pane, "", func(j *job) error { return j.release(ctx, "the off command") })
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
	return w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		plan, err := rules.PlanSend(j.ledger, j.seen, w.policy, text, j.now)
		if err != nil {
			return fmt.Errorf("not sent: %w", err)
		}
		j.plan = plan
		if err = j.send(ctx, 0); err != nil {
			err = fmt.Errorf("not sent: %w", err)
		}
		return cmp.Or(err, j.leave(ctx))
	})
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
	j.advance()
	text, err := j.firstMessage(ctx, file)
	if err != nil {
		return h, err
	}
	program, err := j.successorProgram()
	h = Handover{Command: program.Argv, Dir: program.Dir, Bytes: len(text)}
	if err != nil || !apply {
		return h, err
	}
	err = w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		j.plan, j.err = rules.PlanHandover(j.ledger, j.seen, w.policy, file, j.now)
		if j.err == nil {
			j.err = j.handOver(ctx)
		}
		if j.successor != nil {
			h.Successor = j.successor.pane().ID
			return nil
		}
		s := &survey{server: w.Server, jobs: []*job{j}, roster: rosterOf(w.Server.Socket)}
		problems := w.conclude(ctx, []*survey{s}, clock.Now())
		j.events = nil
		return errors.Join(append([]error{j.err}, problems...)...)
	})
	return h, err
}
