package supervisor

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

const (
	// TimerPeriod is how often an installed timer passes.
	TimerPeriod = 5 * time.Minute
	// Grace is how late a pass may be before it is overdue. It covers one that waits out its slowest send.
	Grace = 3 * time.Minute
)

// LastPass is when the last applied pass ended, or zero if none has run.
func LastPass() time.Time { return modified(statePath(lastPassFile)) }

// Running reports whether a `run` is alive. It creates nothing.
func Running() bool {
	if modified(statePath(runLock)).IsZero() {
		return false
	}
	file := flock.New(statePath(runLock))
	defer file.Close()
	free, err := file.TryRLock()
	return !free && err == nil
}

// PendingAlerts counts the alerts that some channel has yet to take.
func (w *Watcher) PendingAlerts() int { return w.alerts.Pending() }

// Explain looks at one pane, watched or not, and changes nothing.
func (w *Watcher) Explain(ctx context.Context, pane string, named agent.Name) (Entry, witness.View, error) {
	j, err := w.open(ctx, w.Server, pane, named)
	if err != nil {
		return Entry{}, witness.View{}, err
	}
	j.consider()
	if j.ledger.Watch.Label == rules.Off {
		j.plan = rules.Plan{Step: rules.Nothing, Reason: "the pane is not watched", NeedsPerson: j.plan.NeedsPerson}
	}
	return j.entry(), j.view, nil
}

// Sighting is a pane that runs an agent.
type Sighting struct {
	witness.View
	Socket string
	Label  rules.Label
}

// Sightings lists the panes that run an agent, watched or not, on every known server.
func (w *Watcher) Sightings(ctx context.Context) []Sighting {
	var found []Sighting
	now := clock.Now()
	for _, server := range w.servers() {
		// A server that cannot be asked has no panes to show, and Preview says why.
		snap, _ := server.Look(ctx, func(pane terminal.Pane) bool {
			return pane.Marked() || witness.RunnerOf(pane.PID, nil, agent.Identity{}).Agent != nil
		})
		observer := witness.At(server.Socket, now)
		for _, pane := range snap.Panes {
			j := w.newJob(server, pane, now)
			j.readLedger(ctx)
			if v := observer.Observe(pane, j.known()); v.Agent != nil {
				label, _ := rules.ReadLabel(pane.Label)
				found = append(found, Sighting{v, server.Socket, label})
			}
		}
	}
	return found
}

// Holds reports whether a watched pane may hold an agent's session: it does, or
// that agent runs in the session's folder and its own session is not known.
func (w *Watcher) Holds(ctx context.Context, name agent.Name, sessionID, dir string) (bool, error) {
	var errs []error
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for _, s := range w.surveys(ctx, clock.Now()) {
		for _, j := range s.jobs {
			if v := j.view; v.Agent != nil && v.Agent.Name() == name && (v.Session.ID == sessionID || v.Session.ID == "" && v.Dir == dir) {
				return true, nil
			}
		}
		if s.unreachable() {
			errs = append(errs, s.err)
		}
	}
	return false, errors.Join(errs...)
}
