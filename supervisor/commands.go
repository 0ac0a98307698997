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
	"github.com/practice-watch/practice-watch/nudge"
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
		if j.Ledger.Line != "" {
			_ = history.Append(j.logged()) // the command has done its work, log or no log
		}
	}
	return cmp.Or(err, touch(statePath(changedFile), time.Now()))
}

// Watch is what `on` and `start` ask for.
type Watch struct {
	Label  Label
	Agent  agent.Name
	Until  time.Time
	Revive bool
	// Keep takes Revive, and an Until that is still to come, from the pane.
	Keep bool
}

// Watch puts a pane on the watch, and starts its counts again.
func (w *Watcher) Watch(ctx context.Context, pane string, want Watch) (Entry, error) {
	return w.watch(ctx, pane, want, nil)
}

func (w *Watcher) watch(ctx context.Context, pane string, want Watch, launched *Tenant) (e Entry, err error) {
	err = w.with(ctx, pane, want.Agent, func(j *job) error {
		l := j.Ledger
		if launched != nil {
			l.Tenant = *launched
		}
		l.Label, l.Why, l.Line = want.Label, "", cmp.Or(l.Line, newID())
		if j.State == agent.Ended && !j.Pane.Dead {
			// Whatever has the pane now is what the owner means, however it was started.
			j.View = witness.At(w.Server.Socket, j.now).Observe(j.Pane, witness.Known{Named: l.Named})
		}
		j.startOver()
		if !want.Keep {
			l.Until, l.Revive = want.Until, want.Revive
		}
		j.trackTenant()
		j.log(history.Labelled, string(want.Label))
		j.plan, j.before = do(Nothing, j.Reason), baseline{state: j.State, since: j.now}
		e = j.entry()
		return j.save(ctx, terminal.Keep(j.Pane), terminal.SetLabel(j.Pane, string(want.Label)))
	})
	return e, err
}

// Start opens a command in a new window beside a pane, or with no pane in a new
// session, and watches it. fresh is the command less its prompt, if that is known.
func (w *Watcher) Start(ctx context.Context, argv, fresh []string, beside string, want Watch) (Entry, error) {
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
	e, err := w.watch(ctx, pane, want, &Tenant{Dir: dir, Command: fresh})
	if errors.Is(err, terminal.ErrNoPane) || errors.Is(err, terminal.ErrDown) {
		err = fmt.Errorf("%s exited at once", argv[0])
	}
	return e, err
}

// Hold holds a pane's nudges until the next Watch.
func (w *Watcher) Hold(ctx context.Context, pane string) error {
	if err := w.labelNow(ctx, pane, Waits); err != nil {
		return err
	}
	return w.with(ctx, pane, "", func(j *job) error {
		j.trackTenant()
		j.trackLabel()
		return j.save(ctx, terminal.Keep(j.Pane))
	})
}

// Release takes a pane off the watch.
func (w *Watcher) Release(ctx context.Context, pane string) error {
	if err := w.labelNow(ctx, pane, Off); err != nil {
		return err
	}
	return w.with(ctx, pane, "", func(j *job) error { return j.release(ctx, "the off command") })
}

// labelNow does not wait for the lock, so that it stops a send that is under way.
func (w *Watcher) labelNow(ctx context.Context, id string, label Label) error {
	pane, err := w.Server.LookAt(ctx, id)
	if err != nil {
		return err
	}
	return w.Server.Save(ctx, terminal.SetLabel(pane, string(label)))
}

// Send sends one message, by the same steps as a nudge.
func (w *Watcher) Send(ctx context.Context, pane string, named agent.Name, text string) error {
	if _, err := nudge.Clean(text); err != nil {
		return err
	}
	return w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		switch {
		case !j.State.Typable():
			return fmt.Errorf("not sent: the pane is %s: %s", j.State, cmp.Or(j.Question, j.Reason))
		case j.State == agent.Limited && j.now.Before(j.decision().resumeAt()) && (j.Limit.Continues || !j.Ledger.Limit.ResetsAt.IsZero()):
			return fmt.Errorf("not sent: the pane is limited until %s", j.decision().clock(j.decision().resumeAt()))
		}
		err := j.send(ctx, Sending{Step: Send}, text)
		if err != nil {
			err = fmt.Errorf("not sent: %w", err)
		}
		return cmp.Or(err, j.leave(ctx))
	})
}

// leave stores the ledger, or removes it from a pane that is not watched.
func (j *job) leave(ctx context.Context) error {
	if j.Ledger.Label == Off {
		j.Ledger.Line = ""
		return j.release(ctx, "")
	}
	return j.save(ctx, terminal.Keep(j.Pane))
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
	j.track()
	text, err := j.firstMessage(ctx, file)
	if err != nil {
		return h, err
	}
	program, err := j.heir()
	if h = (Handover{Command: program.Argv, Dir: program.Dir, Bytes: len(text)}); err != nil || !apply {
		return h, err
	}
	err = w.with(ctx, pane, named, func(j *job) error {
		j.consider()
		l := j.Ledger
		if j.plan = do(HandOver, ""); l.Chain >= maxChain {
			j.plan = j.decision().once(chainEnds())
			j.err = fmt.Errorf("there have been %d handovers in a row; `on` starts the count again", maxChain)
		} else {
			l.Handover = cmp.Or(l.Handover, &Succession{Tag: newID()})
			l.Handover.File = file
			j.err = j.handOver(ctx)
		}
		if j.successor != nil {
			h.Successor = j.successor.Pane.ID
			return nil
		}
		s := &survey{server: w.Server, jobs: []*job{j}, roster: rosterOf(w.Server.Socket)}
		problems := w.conclude(ctx, []*survey{s}, clock.Now())
		j.events = nil
		return errors.Join(append([]error{j.err}, problems...)...)
	})
	return h, err
}
