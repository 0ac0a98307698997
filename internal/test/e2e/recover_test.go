package e2e

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// limit is a banner for a limit that resets after about d.
func (w *world) limit(d time.Duration) (banner string, resets time.Time) {
	resets = w.now().Add(d).Truncate(time.Minute)
	return "You've hit your session limit · resets " + resets.Format("3:04pm") + " (UTC)", resets
}

func (w *world) skipTo(t time.Time) { w.skip(t.Sub(w.now())) }

func TestALimitIsResumedOnceAfterItsReset(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		p := w.Watched()
		banner, resets := w.limit(3 * time.Hour)
		p.Play(cue{Scene: fakeagent.Limited, Text: banner})
		for range 5 {
			if e := w.pass(p, "limited none"); !e.ResetsAt.Equal(resets) {
				t.Fatalf("resets at %v, want %v", e.ResetsAt, resets)
			}
			w.skip(30 * time.Minute)
		}
		w.refused(1, "limited until", "send", p.ID, "hello")
		w.untouched(p)
		w.skipTo(resets)
		if e := w.pass(p, "limited resume", "idle none"); e.Nudges != 0 {
			t.Errorf("used %d nudges", e.Nudges)
		}
		w.messages(p, "reset")
		w.alerts()
	})
}

func TestARelativeDeadlineDoesNotSlideAndALongWaitAlerts(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		p := w.Watched()
		p.Play(cue{Scene: fakeagent.Limited, Text: "You’ve hit your weekly limit · resets in 3 days 2 hours"})
		first := w.pass(p, "limited alert").ResetsAt
		w.skip(24 * time.Hour)
		if later := w.pass(p, "limited none").ResetsAt; !later.Equal(first) || time.Until(first).Round(time.Hour) != 74*time.Hour {
			t.Errorf("resets at %v, then %v", first, later)
		}
		w.alerts("six hours")
	})
}

func TestALimitThatOutlastsItsResetBacksOff(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		p := w.Watched()
		banner, _ := w.limit(-time.Minute)
		p.Play(cue{Lazy: true, Scene: fakeagent.Limited, Text: banner})
		w.pass(p, "limited resume")
		p.Play(cue{Scene: fakeagent.Limited, Text: banner})
		w.pass(p, "limited none")
		w.skip(50 * time.Minute)
		w.pass(p, "limited none")
		w.skip(11 * time.Minute)
		w.pass(p, "limited resume")
	})
}

func TestTheLimitMenuGetsOneEscapeAfterTheReset(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		p := w.Watched()
		banner, resets := w.limit(2 * time.Hour)
		p.Play(cue{Scene: fakeagent.LimitMenu, Text: banner})
		if e := w.pass(p, "blocked alert", "blocked none"); !e.ResetsAt.Equal(resets) {
			t.Errorf("resets at %v, want %v", e.ResetsAt, resets)
		}
		w.untouched(p)
		w.skipTo(resets)
		w.pass(p, "blocked close-menu")
		w.messages(p, "reset")
		if got, want := p.Bytes(), "\x1b\x1b[200~"+p.Messages()[0]+"\x1b[201~\r"; got != want || len(p.Texts(fakeagent.Answered)) > 0 {
			t.Errorf("the pane received %q", got)
		}
	})
}

func TestTheTimersPassStaysForAReset(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	banner, resets := w.limit(time.Hour)
	p.Play(cue{Scene: fakeagent.Limited, Text: banner})
	w.Set("WATCH_STAY_MIN=5")
	w.pass(p, "limited none")
	w.skipTo(resets.Add(-3 * time.Second))
	w.Run("pass", "--apply")
	w.messages(p, "reset")
	if first := p.Log()[slices.IndexFunc(p.Log(), func(e fakeagent.Entry) bool { return e.What == fakeagent.Received })]; first.At.Before(resets) {
		t.Errorf("typed at %v, before %v", first.At, resets)
	}
}

func TestErrorsBackOffAndCountAsNudges(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		w.Set("WATCH_QUIET_MIN=3")
		p := w.Watched()
		for i, wait := range []time.Duration{time.Minute, 2 * time.Minute, 3 * time.Minute} {
			p.Play(cue{Lazy: true, Scene: fakeagent.Failed, Text: "API Error: 529 Overloaded"})
			w.pass(p, "error none")
			w.skip(wait - 30*time.Second)
			w.pass(p, "error none")
			w.skip(31 * time.Second)
			if e := w.pass(p, "error retry"); e.Nudges != i+1 {
				t.Errorf("counted %d", e.Nudges)
			}
		}
		p.Play(cue{Scene: fakeagent.Failed, Text: "Credit balance is too low"})
		w.skip(time.Hour)
		w.pass(p, "blocked alert", "blocked none")
		w.alerts("Credit balance")
	})
}

func TestACrashIsRevivedThreeTimes(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched("--revive")
	for range 3 {
		p.Play(cue{Scene: fakeagent.Working})
		_ = syscall.Kill(p.Log()[len(p.Log())-1].PID, syscall.SIGKILL)
		w.awaitDeath(p.ID)
		w.at(failpoint.BeforeLaunch, kill) // a revival that never happened is not counted
		w.Try("pass", "--apply")
		w.pass(p, "ended revive")
		w.Await(p.ID)
		w.pass(p, "idle carry-on", "idle none")
	}
	p.Play(cue{Exit: new(1)})
	w.awaitDeath(p.ID)
	w.pass(p, "ended alert", "ended none")
	w.alerts("revived 3 times")
	var argvs [][]string
	for _, e := range p.Log() {
		if e.What == fakeagent.Started {
			argvs = append(argvs, e.Argv[1:])
		}
	}
	if len(argvs) != 4 || len(argvs[1]) != 2 || argvs[1][0] != "--resume" || !slices.Equal(argvs[1], argvs[3]) {
		t.Errorf("started as %q", argvs)
	}
}

func TestACleanExitIsNeverRevived(t *testing.T) {
	w := newWorld(t)
	p := w.Watched("--revive")
	p.Play(cue{Exit: new(0)})
	w.awaitDeath(p.ID)
	w.pass(p, "ended alert", "ended none")
}

func TestACrashUnderAShellIsRevivedBesideIt(t *testing.T) {
	w := newWorld(t)
	id := w.Open(w.Project, "sh", "-i")
	w.Do("send-keys", "-t", id, w.Agent, "Enter")
	p := w.Await(id)
	p.Play(cue{Scene: fakeagent.Working})
	w.Run("on", id, "--agent", "claude", "--revive")
	_ = syscall.Kill(p.Log()[0].PID, syscall.SIGKILL)
	testenv.Eventually(t, "the shell", func() bool { return w.Pass()[id].State == agent.Ended })
	w.pass(p, "ended revive")
	w.handedOver(p, w.after(p))
	w.pass(w.after(p), "idle carry-on")
}
