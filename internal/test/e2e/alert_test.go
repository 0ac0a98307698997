package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func TestEachDialogIsOneAlert(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		p := w.Watched()
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make $(touch x) deploy"})
		w.pass(p, "blocked alert")
		w.skip(8 * time.Hour)
		w.Do("resize-window", "-t", p.ID, "-x", "60")
		p.Play(cue{})
		w.pass(p, "blocked none")
		w.Do("copy-mode", "-t", p.ID)
		w.pass(p, "overlay none")
		w.Do("copy-mode", "-q", "-t", p.ID)
		w.pass(p, "blocked none")
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make clean"})
		w.pass(p, "blocked alert", "blocked none")
		w.alerts("make $(touch x) deploy", "make clean")
	})
}

func TestAFailedAlertIsTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.Set(`WATCH_ALERT_CMD=test -e "$HOME/up" && echo "$1" >>"$HOME/alerts"`)
	p := w.Watched()
	p.Play(cue{Scene: fakeagent.Dialog, Text: "make"})
	w.Try("pass", "--apply")
	w.alerts()
	w.write(filepath.Join(w.Home, "up"), "")
	w.pass(p, "blocked none", "blocked none")
	w.alerts("Do you want to proceed?")
}

func TestEachEndIsOneAlert(t *testing.T) {
	w := newWorld(t)
	exits, closed, last := w.Watched(), w.Watched(), w.Watched()
	w.Set("WATCH_QUIET_MIN=30")
	exits.Play(cue{Exit: new(3)})
	w.awaitDeath(exits.ID)
	w.pass(exits, "ended alert", "ended none")
	w.Do("kill-pane", "-t", exits.ID, ";", "kill-pane", "-t", closed.ID)
	w.pass(closed, "ended alert")
	w.pass(last, "idle none")

	// The new server uses the same pane ids, for panes that nobody asked us to watch.
	w.Do("kill-server")
	testenv.Eventually(t, "a new server", func() bool { return w.Tmux.Command("new-session", "-d", "-s", "main").Run() == nil })
	w.Launch()
	w.Launch()
	namesake := w.Launch()
	w.Set("WATCH_QUIET_MIN=0")
	w.Pass("--apply")
	if got := w.Pass("--apply"); len(got) != 0 || namesake.ID != last.ID {
		t.Errorf("got %+v for %s", got, namesake.ID)
	}
	w.untouched(namesake)
	w.alerts("status 3", "pane is gone", "pane is gone")
}

func TestARestartedServerIsOneAlertForAllItsPanes(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		w.Watched()
	}
	w.Do("kill-server")
	testenv.Eventually(t, "a new server", func() bool { return w.Tmux.Command("new-session", "-d", "-s", "main").Run() == nil })
	if got := w.Pass("--apply"); len(got) != 3 {
		t.Errorf("got %+v", got)
	}
	w.Pass("--apply")
	w.alerts("where 3 of its panes were watched: shop")
}

func (w *world) awaitDeath(id string) {
	testenv.Eventually(w.t, "the pane to die", func() bool {
		return w.Do("display", "-p", "-t", id, "#{pane_dead}") == "1"
	})
}

func TestTmuxDownOrHungIsOneLine(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(time.Hour)
	oneLine := func(want string, code int) {
		t.Helper()
		if stdout, stderr, got := w.Try("pass", "--apply"); strings.Count(stdout+stderr, "\n") != 1 || !strings.Contains(stdout+stderr, want) || got != code {
			t.Errorf("exit %d with %q and %q, want %d with %q", got, stdout, stderr, code, want)
		}
	}
	w.Set("WATCH_CALL_TIMEOUT=2")
	thaw := w.Freeze()
	oneLine("does not answer", 1)
	w.alerts()
	w.skip(time.Hour)
	w.Try("pass", "--apply")
	oneLine("does not answer", 1)
	thaw()
	w.untouched(p)

	w.Do("kill-server")
	testenv.Eventually(t, "tmux to end", func() bool { return strings.Contains(fmt.Sprint(w.Try("pass")), "no tmux server") })
	oneLine("no tmux server", 1)
	oneLine("no tmux server", 0)
	w.alerts("nothing has been watched", "no tmux server")
}

func TestASecondPassSaysSoAndExitsZero(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(time.Hour)
	w.at(failpoint.BeforePaste, func(*os.Process) { w.refused(0, "another pass", "pass", "--apply") })
	w.pass(p, "idle nudge")
	w.messages(p, "nudge 1")
}

func TestAStallIsOneAlertAndNoKey(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		p := w.Watched()
		p.Play(cue{Scene: fakeagent.Working})
		w.pass(p, "working none")
		w.skip(40 * time.Minute)
		time.Sleep(1100 * time.Millisecond) // for the spinner and its clock to move
		w.pass(p, "working none")
		w.skip(10 * time.Minute)
		w.pass(p, "working alert", "working none")
		w.alerts("stalled")
		w.untouched(p)
	})
}

func TestAnUnreadableUpdateNamesTheVersion(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Scene: fakeagent.Garbled})
	w.pass(p, "unknown alert")
	w.alerts("version 2.1.358")
	w.alerts("explain " + p.ID + " --save")

	p.Play(cue{Scene: fakeagent.Idle, Draft: "x"})
	file := filepath.Join(w.Home, "screen.ansi")
	w.each("explanations", []string{w.Run("explain", p.ID, "--save", file), w.Run("explain", "--capture", file, "--json")},
		"screen: draft", `{"agent":"claude","state":"draft"`)
}

func TestAPassCoversEverySocketWithABareEnvironment(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	timer := w.Command("pass", "--apply")
	timer.Env = []string{"HOME=" + w.Home, "PATH=" + os.Getenv("PATH"), "TMUX_TMPDIR=" + w.Home, "WATCH_QUIET_MIN=0"}
	if out, err := timer.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.messages(p, "nudge 1")
}
