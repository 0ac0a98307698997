package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// restoreLost brings back the --revive panes that a crash or a reboot took, one after another. The next
// pass comes soon if there were any. One that failed is an alert, and waits for the schedule's next pass.
func (w *Watcher) restoreLost(ctx context.Context, surveys []*survey, result *Result) []error {
	const mostTime = time.Minute // the rest wait for the next pass, since other panes need the lock
	started, anyLost := time.Now(), false
	var failures error
	var givenUp []Lost
	for _, s := range slices.DeleteFunc(slices.Clone(surveys), (*survey).unreachable) {
		s.forgetOldLosses(clock.Now())
		for _, lost := range s.roster.lost(s.server.Socket) {
			anyLost = true
			switch {
			case lost.isBack(jobsOf(surveys)):
				_ = os.Remove(lost.path)
			case lost.endAwaited:
				result.watching, result.soon = true, true
			case lost.WhyNot != "":
			case time.Since(started) > mostTime:
				result.watching, result.soon = true, true
			default:
				_, err := w.On(lost.Socket).restore(ctx, lost, lost.whyNotLaunched())
				result.watching, result.soon = true, result.soon || err == nil
				failures = errors.Join(failures, err)
				if final, isFinal := errors.AsType[finalError](err); isFinal {
					lost.member.LeftAlone = final.Error()
					givenUp = append(givenUp, lost)
				}
			}
		}
	}
	if !anyLost {
		return nil
	}
	failpoint.Reach(failpoint.AfterRestores, "")
	problems := append(w.tellOnce(ctx, "restore-failed", failures, "see `practice-watch restore`"), failures)
	// This is stored only now, so that after a kill the next pass comes to the same alert.
	for _, lost := range givenUp {
		problems = append(problems, lost.save())
	}
	return problems
}

// finalError is a reason not to restore a pane that another try would not mend.
type finalError struct{ error }

// Restore brings a lost pane back because the owner asks, and returns its new pane.
func (w *Watcher) Restore(ctx context.Context, lost Lost) (string, error) {
	unlock, err := lock(ctx, passLock, 2*w.sendTimeout())
	if err != nil {
		return "", err
	}
	defer unlock()
	defer dirs.TouchChanged()
	// A pass may have moved its file, or brought it back, while this waited for the lock.
	now := w.LostPanes(ctx)
	i := slices.IndexFunc(now, func(l Lost) bool { return filepath.Base(l.path) == filepath.Base(lost.path) })
	if i < 0 {
		return "", fmt.Errorf("%s is already back", lost.Project)
	}
	return w.On(lost.Socket).restore(ctx, now[i], "")
}

// restore can be taken again after a kill at any step: the tag finds a pane that was opened.
// If there is a reason in noLaunch, it opens none itself.
func (w *Watcher) restore(ctx context.Context, lost Lost, noLaunch string) (string, error) {
	// Just after a boot its disk may not be mounted yet, and that must not use up its restores.
	if _, err := os.Stat(lost.Dir); err != nil {
		return "", fmt.Errorf("%s was not restored: %w", lost.Project, err)
	}
	tag := "r" + fingerprint.Of(filepath.Base(lost.path))
	pane, err := w.Server.Tagged(ctx, tag)
	if errors.Is(err, terminal.ErrDown) {
		var stop func()
		stop, err = w.Server.Start(ctx)
		if err == nil {
			defer stop()
		}
	}
	if err == nil && pane == "" {
		pane, err = w.findOrReopen(ctx, &lost, tag, noLaunch)
	}
	if err == nil {
		err = w.watchAgain(ctx, lost, pane)
	}
	if err != nil {
		return "", fmt.Errorf("%s was not restored: %w", lost.Project, err)
	}
	return pane, nil
}

func (w *Watcher) findOrReopen(ctx context.Context, lost *Lost, tag, noLaunch string) (string, error) {
	pane, taken, err := w.broughtBack(ctx, *lost)
	switch {
	case err != nil:
		return "", err
	case pane != "":
		lost.ledger.Agent.Process = rules.AgentProcess{} // somebody else started it, so it is looked at afresh
		return pane, nil
	case noLaunch != "":
		return "", finalError{errors.New(noLaunch)}
	case taken:
		return "", finalError{fmt.Errorf("another %s has been started in its folder", lost.Agent)}
	}
	program, err := resumedProgram(ctx, lost.ledger.Agent.Process)
	if err != nil {
		return "", finalError{err}
	}
	if err := lost.count(); err != nil {
		return "", err
	}
	program.Tag = tag
	failpoint.Reach(failpoint.BeforeLaunch, lost.Pane)
	defer failpoint.Reach(failpoint.AfterLaunch, lost.Pane)
	return w.Server.Open(ctx, lost.member.Place, program)
}

// broughtBack finds the pane in which the owner, or tmux-resurrect, has resumed the
// session. taken means that some other unwatched agent now works in its folder.
func (w *Watcher) broughtBack(ctx context.Context, lost Lost) (pane string, taken bool, err error) {
	a, err := all.Named(lost.Agent)
	if err != nil {
		return "", false, err
	}
	snap, err := w.Server.Look(ctx, func(terminal.Pane) bool { return true })
	if err != nil {
		return "", false, err
	}
	others := witness.StartedIn(a, lost.Dir, lost.LastSeen)
	observer := witness.At(w.Server.Socket, clock.Now())
	for _, p := range snap.Panes {
		v := observer.Observe(p, witness.Known{Named: lost.member.Named})
		session := lost.member.Process.SessionID
		// With --agent any program passes for the agent, and an editor in its folder would be given its session.
		recognised := a.Runs(v.Argv) || v.Screen.State != agent.Unknown
		switch {
		case v.Agent == nil || v.Agent.Name() != lost.Agent:
		case session != "" && (recognised && v.Session.ID == session || slices.Contains(v.Argv, session)):
			return p.ID, false, nil
		case p.Ledger != "":
			others = slices.DeleteFunc(others, func(other agent.Process) bool { return other.PID == v.PID })
		case v.Dir == lost.Dir && v.Screen.State != agent.Unknown:
			taken = true
		}
	}
	return "", taken || len(others) > 0, nil
}

func (l *Lost) count() error {
	if l.member.Ledger == "" {
		return nil
	}
	l.ledger = rules.CountRestore(l.ledger, clock.Now())
	stored, err := l.ledger.Encode()
	if err != nil {
		return err
	}
	l.member.Ledger, l.member.Restoring = stored, true
	return l.save()
}

func (l *Lost) save() error { return errors.Join(l.member.write(l.path), touch(l.path, l.LastSeen)) }

func (w *Watcher) watchAgain(ctx context.Context, lost Lost, pane string) error {
	j, err := w.open(ctx, w.Server, pane, lost.member.Named)
	if err != nil {
		return err
	}
	j.keep(rules.Restored(lost.ledger, j.seen, lost.Loss, j.now))
	if err := j.save(ctx, terminal.Keep(j.pane()), terminal.SetLabel(j.pane(), string(j.ledger.Watch.Label))); err != nil {
		return err
	}
	failpoint.Reach(failpoint.BeforeSwap, lost.Pane)
	// The next pass enrols the pane and removes the file too, and reports a failure.
	_ = errors.Join(j.enrol(ctx, rosterOf(w.Server.Socket), nil), os.Remove(lost.path), history.Append(j.logged()))
	// The next agent starts once this one is up, or has had its time.
	_, _ = j.sender().Ready(ctx, clock.Shorten(20*time.Second))
	return nil
}
