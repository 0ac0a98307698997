package supervisor

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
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
	// Ledger is up to date with the look.
	Ledger rules.Ledger
	job    *job
}

// CannotSucceed says why a handover or a revival would be refused, or is nil. It may try the agent's launcher.
func (s Sighting) CannotSucceed(ctx context.Context) error {
	s.job.describe(s.job.seen.Agent)
	s.job.advance()
	_, err := s.job.successorProgram(ctx)
	return err
}

func (s Sighting) handedOver() bool {
	note, retired := s.job.retiredNote()
	return retired && note.Ledger == ""
}

// HandoverAt is the context at which the pane would be handed over.
func (s Sighting) HandoverAt() int { return s.job.watcher.policy.HandoverAt(s.job.seen) }

// Sightings lists the panes that run an agent, watched or not, on every known server.
func (w *Watcher) Sightings(ctx context.Context) []Sighting {
	var found []Sighting
	now, open := clock.Now(), requests.All()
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
				j.observeAmong(v, open)
				j.advance()
				found = append(found, Sighting{v, server.Socket, label, j.ledger, j})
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
			v, last := j.view, j.ledger.Agent.Process
			if v.Agent != nil && v.Agent.Name() == name && (v.Session.ID == sessionID || v.Session.ID == "" && v.Dir == dir) {
				return true, nil
			}
			// A shared server goes on with the turn of an agent that has crashed.
			if v.Agent == nil && last.Name == name && last.SessionID == sessionID {
				return true, nil
			}
		}
		if s.unreachable() {
			errs = append(errs, s.err)
		}
	}
	return false, errors.Join(errs...)
}

// Address is a pane on a server.
type Address struct{ Socket, Pane string }

// AllPanes lists the watched panes of every known server and, unless watchedOnly, the other agents too.
func (w *Watcher) AllPanes(ctx context.Context, watchedOnly bool) (panes []Address) {
	if !watchedOnly {
		for _, s := range w.Sightings(ctx) {
			if !s.handedOver() {
				panes = append(panes, Address{s.Socket, s.Pane.ID})
			}
		}
		return panes
	}
	for _, j := range jobsOf(w.surveys(ctx, clock.Now())) {
		panes = append(panes, Address{j.server.Socket, j.pane().ID})
	}
	return panes
}

// PanesOfProject lists this server's agents in a project. Watched ones leave out the rest, such as a session that has handed over.
func (w *Watcher) PanesOfProject(ctx context.Context, name string) (panes []string) {
	named := func(dir string) bool { return dir != "" && (ProjectOf(dir) == name || filepath.Base(dir) == name) }
	for _, j := range w.survey(ctx, w.Server, clock.Now()).jobs {
		if named(j.dir()) {
			panes = append(panes, j.pane().ID)
		}
	}
	if len(panes) > 0 {
		return panes
	}
	for _, s := range w.Sightings(ctx) {
		if s.Socket == w.Server.Socket && named(s.job.dir()) && !s.handedOver() {
			panes = append(panes, s.Pane.ID)
		}
	}
	return panes
}
