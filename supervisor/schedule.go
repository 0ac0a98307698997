package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func parseSchedule(spec string) (cron.Schedule, error) {
	bad := func(why string) error { return settings.Bad("WATCH_SCHEDULE", spec, errors.New(why)) }
	if strings.Contains(spec, "TZ=") && !strings.Contains(spec, " ") {
		return nil, bad("a zone needs a schedule after it, as in TZ=UTC * * * * *") // the library would panic
	}
	schedule, err := cron.ParseStandard(spec)
	switch {
	case err != nil && strings.Contains(err.Error(), "beyond end of range"):
		return nil, bad("a range cannot wrap round: write 22-6 as 22-23,0-6")
	case err != nil:
		return nil, bad(err.Error())
	case schedule.Next(time.Now()).IsZero():
		return nil, bad("that time never comes")
	}
	return schedule, nil
}

// NextPass is when `run` passes next after a given time.
func (w *Watcher) NextPass(after time.Time) time.Time { return w.schedule.Next(after) }

// margin allows for the provider's clock being a little behind ours at a reset.
const margin = 3 * time.Second

// due is the next time at which a plan asks for a pass, or zero.
func (r Result) due(steps ...rules.Step) (first time.Time) {
	for _, e := range r.Panes {
		if at := e.NextAt.Add(margin); slices.Contains(steps, e.Next) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// punctual are the steps that do not wait for the schedule's next tick.
var punctual = []rules.Step{rules.Resume, rules.CloseMenu, rules.Retry, rules.Ring, rules.IdleMark}

// Stay runs a pass, and then one at each punctual step's time within
// WATCH_STAY_MIN. That is how a 5-minute timer resumes within a minute of a reset.
func (w *Watcher) Stay(ctx context.Context, report func(Result)) error {
	end := clock.Now().Add(w.settings.Stay.Duration)
	for patience := time.Duration(0); ; patience = w.sendTimeout() {
		result, err := w.pass(ctx, patience)
		if err != nil {
			return err
		}
		w.beat(ctx, &result)
		report(result)
		due := result.due(punctual...)
		if w.settings.Stay.Duration == 0 || due.IsZero() || due.After(end.Add(margin)) {
			return nil
		}
		// In short naps, because a timer does not count the time that a machine sleeps.
		for clock.Now().Before(due) {
			if !sleep(ctx, min(due.Sub(clock.Now()), w.settings.Poll.Duration)) {
				return nil
			}
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(clock.Shorten(d)):
		return true
	case <-ctx.Done():
		return false
	}
}

// ErrRunning means that another `run` is alive.
var ErrRunning = errors.New("another run is alive")

// Host is whatever `run` lives in.
type Host struct {
	// Forever keeps it alive when nothing is watched.
	Forever bool
	// Report hears of each pass, and Alive is called at each poll.
	Report func(Result, error)
	Alive  func()
}

// Run passes on the schedule, when a punctual step is due, and when a watched file grows.
func (w *Watcher) Run(ctx context.Context, host Host) error {
	w.bells = map[string]*bellCache{}
	for first, wanted := true, true; wanted; first = false {
		// Running takes the lock for an instant, so wait a little.
		unlock, err := lock(ctx, runLock, 200*time.Millisecond)
		switch busy := errors.Is(err, ErrBusy); {
		case busy && host.Forever: // take over from a run that `on` started
			if host.Alive(); !sleep(ctx, w.settings.Poll.Duration) {
				return nil
			}
			continue
		case busy && first:
			return ErrRunning
		case busy:
			return nil
		case err != nil:
			return err
		}
		changed := w.loop(ctx, host)
		unlock()
		// An `on` that saw us alive as we were leaving has started no other.
		wanted = ctx.Err() == nil && !modified(statePath(changedFile)).Equal(changed)
	}
	return nil
}

// loop returns changedFile's time as of its last pass.
func (w *Watcher) loop(ctx context.Context, host Host) (changed time.Time) {
	var tick time.Time
	for scheduled := true; ; {
		changed = modified(statePath(changedFile))
		// A signal ends the wait, but lets a send that has begun finish.
		result, err := w.pass(context.WithoutCancel(ctx), w.sendTimeout())
		if err == nil && scheduled { // a doorbell can bring a pass every few seconds
			w.beat(ctx, &result)
		}
		host.Report(result, err)
		if err == nil && !result.watching && !host.Forever && w.alerts.Pending() == 0 {
			return changed
		}
		start := clock.Now()
		if scheduled {
			tick = w.NextPass(start)
		}
		next := tick
		if due := result.due(punctual...); !due.IsZero() && due.Before(next) {
			next = due
		}
		for {
			if !sleep(ctx, min(w.settings.Poll.Duration, next.Sub(clock.Now()))) {
				return changed
			}
			host.Alive()
			now := clock.Now()
			if scheduled = !now.Before(tick) || now.Before(start); scheduled || !now.Before(next) || w.bellsChanged() || !modified(statePath(changedFile)).Equal(changed) {
				break
			}
		}
	}
}
