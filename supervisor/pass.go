package supervisor

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/history"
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
	problems := w.tellOfSettings(ctx)
	unlock, err := lock(ctx, passLock, patience)
	problems = append(problems, w.tellOfLock(ctx, err)...)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	now := clock.Now()
	surveys := w.surveys(ctx, now)
	jobs := jobsOf(surveys)
	eachJob(jobs, atOnce, func(j *job) { j.err = j.carryOut(ctx) })
	result := w.result(surveys, now, true)
	problems = append(problems, w.conclude(ctx, surveys, now)...)
	problems = append(problems, w.expireCodes(surveys), syncLists(jobs))
	w.cacheBells(jobs)
	problems = append(problems, w.restoreLost(ctx, surveys, &result)...)
	problems = append(problems, touch(statePath(lastPassFile), clock.Now()))
	result.Problems = append(result.Problems, slices.DeleteFunc(problems, func(err error) bool { return err == nil })...)
	return result, nil
}

// beat tells an outside service of a good pass. It reports whether that service could do without further passes.
func (w *Watcher) beat(ctx context.Context, result *Result) (mayExit bool) {
	var err error
	switch {
	case result.Failed:
		return !result.watching // the service is right to report the silence
	case result.watching:
		err = w.alerts.Heartbeat(ctx)
	default:
		mayExit, err = w.alerts.Rest(ctx)
	}
	if err != nil {
		result.Problems = append(result.Problems, err)
	}
	return mayExit
}

// conclude posts the alerts, and only then records them and everything else.
func (w *Watcher) conclude(ctx context.Context, surveys []*survey, now time.Time) []error {
	var alerts, waiting []alert.Alert
	for _, s := range surveys {
		alerts, waiting = append(alerts, s.alerts(now)...), append(waiting, s.waiting()...)
	}
	failpoint.Reach(failpoint.BeforeAlerts, "")
	taken, problems := w.alerts.Post(ctx, alerts, waiting)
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
	if told {
		events = s.recordLosses(now)
	}
	s.recordRetired(told)
	s.strikeOffUnwatched()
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
			events, errs = append(events, j.logged()...), append(errs, j.enrol(ctx, s.roster, s.names))
		}
	}
	return events, cmp.Or(errs...)
}

// strikeOffUnwatched mends the roster after a release that tmux carried out only when the call had been given up.
func (s *survey) strikeOffUnwatched() {
	known := slices.Concat(s.jobs, s.strays)
	for name := range s.names {
		watched := slices.ContainsFunc(known, func(j *job) bool { return memberName(j.pane()) == name })
		if isMember(name) && !watched && !slices.Contains(s.gone, name) {
			s.roster.remove(name)
		}
	}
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
	j.withdrawHints()
	j.stopStaleCheck()
	if rules.RequestIsOver(j.seen, j.now) {
		_ = requests.Withdraw(j.seen.Request.ID) // it may have just ended by itself
	}
	j.saveMeter()
	if slices.ContainsFunc(j.events, func(e history.Event) bool { return e.Kind == history.Rung }) {
		j.rememberBells()
	}
	if told && j.plan.Step == rules.Release {
		return nil, j.release(ctx, "done")
	}
	encoded, err := j.ledger.Encode()
	if err != nil || j.released || encoded == j.stored {
		return nil, err
	}
	j.stored = encoded
	changes := []terminal.Change{terminal.SetLedger(j.pane(), encoded)}
	if old, _ := rules.Decode(j.found); old.Watch.Label == rules.Off { // it was put on the watch by hand
		changes = append(changes, terminal.Keep(j.pane()))
	}
	return changes, nil
}
