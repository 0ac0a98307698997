package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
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

// pace is the time between passes while an order promises to act within seconds.
const pace = 3 * time.Second

// punctual are the steps that do not wait for the schedule's next tick.
var punctual = []rules.Step{rules.Resume, rules.CloseMenu, rules.Retry, rules.Ring, rules.IdleMark}

// due is the next time at which a plan asks for a pass, or else latest.
func (r Result) due(latest time.Time) time.Time {
	times := []time.Time{latest}
	if r.soon {
		times = append(times, clock.Now().Add(pace))
	}
	for _, e := range r.Panes {
		if slices.Contains(punctual, e.Next) {
			times = append(times, e.NextAt.Add(margin))
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// Stay runs a pass, and then stays for WATCH_STAY_MIN if there is cause: a punctual step, an order that
// needs a look every few seconds, or an answer from the phone. That is how a 5-minute timer acts in time.
func (w *Watcher) Stay(ctx context.Context, report func(Result), warn func(error)) error {
	stay, patience := w.settings.Stay.Duration, time.Duration(0)
	if stay > 0 {
		patience = w.sendTimeout()
	}
	end, leave := clock.Now().Add(stay+margin), leaveAt(clock.Now(), stay)
	for first := true; ; first = false {
		changed := modified(dirs.Changed())
		result, err := w.pass(ctx, patience)
		if err != nil {
			return err
		}
		if first {
			w.beat(ctx, &result)
		}
		if first || slices.ContainsFunc(result.Panes, func(e Entry) bool { return e.Step != rules.Nothing }) {
			report(result)
		}
		needed := (result.soon || w.alerts.Awaited()) && clock.Now().Before(leave) && !Running()
		result.soon = result.soon && needed
		next := result.due(end)
		if stay == 0 || !needed && !next.Before(end) {
			return nil
		}
		if first {
			defer listen(ctx, warn)()
		}
		if needed {
			next = result.due(leave) // for a pass that began between ticks, that is after end
		}
		if !w.wait(ctx, next, changed, func() {}) {
			return nil
		}
		w = w.reloaded()
	}
}

// leaveAt is just before a tick of the timer, so that the next pass follows with no gap. launchd
// drops a tick that finds the last pass still running.
func leaveAt(now time.Time, stay time.Duration) time.Time {
	const early = 5 * time.Second
	if stay < TimerPeriod {
		return now.Add(stay)
	}
	return now.Add(stay + TimerPeriod - 4*early).Truncate(TimerPeriod).Add(-early)
}

// wait ends at next, or sooner if something has changed. It is false if ctx has ended.
func (w *Watcher) wait(ctx context.Context, next, changed time.Time, alive func()) bool {
	// In short naps, because a timer does not count the time that a machine sleeps.
	for start := clock.Now(); clock.Sleep(ctx, min(w.settings.Poll.Duration, next.Sub(clock.Now()))); {
		alive()
		if now := clock.Now(); !now.Before(next) || now.Before(start) || w.bellsChanged() || !modified(dirs.Changed()).Equal(changed) {
			return true
		}
	}
	return false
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
	// Warn hears of trouble in listening to the phone.
	Warn func(error)
}

// Run passes on the schedule, when a punctual step is due, and when a watched file grows.
func (w *Watcher) Run(ctx context.Context, host Host) error {
	w.bells = map[string]*bellCache{}
	for first, wanted := true, true; wanted; first = false {
		// Running takes the lock for an instant, so wait a little.
		unlock, err := lock(ctx, runLock, 200*time.Millisecond)
		switch busy := errors.Is(err, ErrBusy); {
		case busy && host.Forever: // take over from a run that `on` started
			host.Alive()
			if !clock.Sleep(ctx, w.settings.Poll.Duration) {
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
		wanted = ctx.Err() == nil && !modified(dirs.Changed()).Equal(changed)
	}
	return nil
}

// loop returns the time of the last change that its last pass knew of.
func (w *Watcher) loop(ctx context.Context, host Host) (changed time.Time) {
	defer listen(ctx, host.Warn)()
	var last, tick time.Time
	for {
		changed = modified(dirs.Changed())
		scheduled := !clock.Now().Before(tick) || clock.Now().Before(last)
		// A signal ends the wait, but lets a send that has begun finish.
		result, err := w.pass(context.WithoutCancel(ctx), w.sendTimeout())
		mayExit := false
		if err == nil && (scheduled || !result.watching) { // there can be a pass every few seconds
			mayExit = w.beat(ctx, &result)
		}
		host.Report(result, err)
		if mayExit && !host.Forever && w.alerts.Pending() == 0 {
			return changed
		}
		last = clock.Now()
		if scheduled {
			tick = w.NextPass(last)
		}
		result.soon = result.soon || errors.Is(err, ErrBusy)
		if !w.wait(ctx, result.due(tick), changed, host.Alive) {
			return changed
		}
		w = w.reloaded()
	}
}
