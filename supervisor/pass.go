package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// Preview is a pass that changes nothing at all, and takes no lock.
func (w *Watcher) Preview(ctx context.Context) Result {
	now := clock.Now()
	return w.result(w.surveys(ctx, now), now, false)
}

// atOnce is how many panes are sent to side by side. A send mostly waits.
const atOnce = 16

// pass observes, decides, applies and records. It fails only if it cannot take
// the lock within patience.
func (w *Watcher) pass(ctx context.Context, patience time.Duration) (Result, error) {
	unlock, err := lock(ctx, passLock, patience)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	now := clock.Now()
	surveys := w.surveys(ctx, now)
	eachJob(jobsOf(surveys), atOnce, func(j *job) { j.err = j.apply(ctx) })
	result := w.result(surveys, now, true)
	result.Problems = append(result.Problems, w.conclude(ctx, surveys, now)...)
	w.cacheBells(jobsOf(surveys))
	if err := touch(statePath(lastPassFile), clock.Now()); err != nil {
		result.Problems = append(result.Problems, err)
	}
	return result, nil
}

// beat tells an outside service of a good pass.
func (w *Watcher) beat(ctx context.Context, result *Result) {
	if result.Failed {
		return
	}
	if err := w.alerts.Heartbeat(ctx); err != nil {
		result.Problems = append(result.Problems, err)
	}
}

// conclude posts the alerts, and only then records them and everything else.
func (w *Watcher) conclude(ctx context.Context, surveys []*survey, now time.Time) []error {
	var alerts []alert.Alert
	for _, s := range surveys {
		alerts = append(alerts, s.alerts(now)...)
	}
	if len(alerts) > 0 {
		host, _ := os.Hostname() // an alert with no host is still an alert
		for i := range alerts {
			alerts[i].At, alerts[i].Host = now, host
		}
	}
	failpoint.Reach(failpoint.BeforeAlerts, "")
	taken, problems := w.alerts.Post(ctx, alerts, nil)
	failpoint.Reach(failpoint.BeforeRecords, "")
	var events []history.Event
	last := LastPass()
	for _, s := range surveys {
		events = append(events, w.unseen(s, last, now)...)
		logged, err := s.record(ctx, taken, now)
		events = append(events, logged...)
		if err != nil {
			problems = append(problems, err)
		}
	}
	if err := history.Append(events); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// unseen marks the time since the last pass, if this one is overdue, in each line of work that was watched.
func (w *Watcher) unseen(s *survey, last, now time.Time) (events []history.Event) {
	late := func(since time.Time) bool {
		return now.After(since.Add(TimerPeriod+Grace)) && now.After(w.NextPass(since).Add(Grace))
	}
	if last.IsZero() || !late(last) {
		return nil
	}
	for name := range s.names {
		since := last
		if enrolled := modified(s.roster.path(name)); enrolled.After(last) {
			since = enrolled
		}
		if isMember(name) && late(since) {
			events = append(events, history.Event{At: now, Since: since, Kind: history.Unseen, Line: s.roster.read(name).Line, Socket: s.server.Socket, Pane: paneOf(name)})
		}
	}
	return events
}

// silence is how long tmux may fail to answer before the owner hears of it.
const silence = 10 * time.Minute

func (s *survey) silentTooLong(now time.Time) bool {
	return s.unreachable() && s.names[silentFile] && now.Sub(modified(s.roster.path(silentFile))) >= silence
}

func (s *survey) loss() string {
	if s.lost() {
		return fmt.Sprintf("ended: %v, where %d of its panes were watched", s.err, len(s.gone))
	}
	return "ended: its pane is gone"
}

func (s *survey) alerts(now time.Time) []alert.Alert {
	var alerts []alert.Alert
	if s.silentTooLong(now) {
		alerts = append(alerts, alert.Alert{What: fmt.Sprintf("nothing has been watched for %.0f min: %v", silence.Minutes(), s.err), Do: "look at tmux"})
	}
	for _, name := range s.gone {
		alerts = append(alerts, alert.Alert{Project: projectOf(s.roster.read(name).Dir), Pane: paneOf(name), What: s.loss(), Do: "start it again if it was not finished"})
		if s.lost() {
			break
		}
	}
	for _, j := range s.jobs {
		for _, n := range j.ledger.Owed(j.plan) {
			alerts = append(alerts, alert.Alert{Project: projectOf(j.dir()), Pane: j.pane().ID + " " + j.pane().Place, What: n.What, Do: n.Do, Quiet: n.Quiet})
		}
	}
	return alerts
}

func projectOf(dir string) string {
	if dir == "" {
		return ""
	}
	return filepath.Base(dir)
}

// record stores what the pass has changed: the ledgers, with one tmux call, then the roster.
func (s *survey) record(ctx context.Context, told bool, now time.Time) ([]history.Event, error) {
	if s.unreachable() {
		return nil, s.recordSilence(told, now)
	}
	var events []history.Event
	var errs []error
	for _, name := range []string{silentFile, silentToldFile} {
		if s.names[name] {
			s.roster.remove(name)
		}
	}
	for _, name := range s.gone {
		if m := s.roster.read(name); told {
			s.roster.remove(name)
			panenote.Forget(s.server.Socket, paneOf(name))
			events = append(events, history.Event{
				At: now, Kind: history.Changed, Line: m.Line, Socket: s.server.Socket, Pane: paneOf(name), Dir: m.Dir, Agent: m.Agent, State: agent.Ended, Text: s.loss(),
			})
		}
	}
	for _, j := range s.strays {
		errs = append(errs, j.release(ctx, "its label was taken off"))
	}
	var changes []terminal.Change
	for _, j := range s.jobs {
		pending, err := j.settle(ctx, told)
		changes, errs = append(changes, pending...), append(errs, err)
	}
	errs = append(errs, s.server.Save(ctx, changes...))
	for _, j := range append(s.jobs, s.strays...) {
		for ; j != nil; j = j.successor {
			events, errs = append(events, j.logged()...), append(errs, j.enrol(s.roster, s.names))
		}
	}
	return events, cmp.Or(errs...)
}

func (s *survey) recordSilence(told bool, now time.Time) error {
	switch {
	case s.silentTooLong(now) && told:
		return os.Rename(s.roster.path(silentFile), s.roster.path(silentToldFile))
	case s.members() > 0 && !s.names[silentFile] && !s.names[silentToldFile]:
		return touch(s.roster.path(silentFile), now)
	}
	return nil
}

// settle notes the alerts that went out, and returns what is left to store on the pane.
func (j *job) settle(ctx context.Context, told bool) ([]terminal.Change, error) {
	if told {
		j.record(rules.Outcome{What: rules.Alerted})
	}
	if told && j.plan.Step == rules.Release {
		return nil, j.release(ctx, "done")
	}
	encoded, err := j.ledger.Encode()
	if err != nil || j.released || encoded == j.stored {
		return nil, err
	}
	j.stored = encoded
	if j.ledger.Handover.Asked {
		panenote.Take(j.view.Session.ID) // a hook must not ask again
	}
	changes := []terminal.Change{terminal.SetLedger(j.pane(), encoded)}
	if old, _ := rules.Decode(j.pane().Ledger); old.Watch.Label == rules.Off { // it was put on the watch by hand
		changes = append(changes, terminal.Keep(j.pane()))
	}
	return changes, nil
}
