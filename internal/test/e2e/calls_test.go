package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// countCalls puts a tmux on the watcher's PATH that logs each call and runs the real one.
// It returns a function that counts the calls since it was last asked.
func (w *world) countCalls() func() int {
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		w.t.Fatal(err)
	}
	dir := w.t.TempDir()
	log := filepath.Join(dir, "calls")
	// Written by a shell, so that no fork of this process holds it open for writing.
	script := "#!/bin/sh\necho >>'" + log + "'\nexec '" + tmux + "' \"$@\"\n"
	if err := exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, filepath.Join(dir, "tmux"), script).Run(); err != nil {
		w.t.Fatal(err)
	}
	w.Set("PATH=" + dir + ":" + os.Getenv("PATH"))
	return func() int {
		calls, _ := os.ReadFile(log)
		_ = os.Remove(log)
		return strings.Count(string(calls), "\n")
	}
}

func TestAPassOverAHundredPanesMakesTwoCallsAtMost(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_QUIET_MIN=30")
	for range 100 {
		w.Do("new-window", "-d", "-n", "last", "sleep", "600", ";", "set", "-p", "-t", "last", "@watch", "on", ";", "rename-window", "-t", "last", "done")
	}
	calls := w.countCalls()
	for _, want := range []int{2, 1} {
		if panes, got := len(w.Pass("--apply")), calls(); panes != 100 || got != want {
			t.Errorf("%d calls for %d panes, want %d for 100", got, panes, want)
		}
	}
}

func TestAPollWithNoGrowthStartsNoProcess(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_SCHEDULE=@every 24h")
	inbox := w.conf(mailConf)
	w.write(inbox, "")
	p := w.Launch()
	calls := w.countCalls()
	w.startRun("on", p.ID, "--agent", "claude", "--info")
	calls()
	if err := os.Chtimes(inbox, time.Now(), time.Now()); err != nil {
		t.Fatal(err)
	}
	time.Sleep(11 * time.Second)
	if got := calls(); got != 0 {
		t.Errorf("%d tmux calls in two polls", got)
	}
}

func TestInACrowdAWindowsLabelStillDoesNothing(t *testing.T) {
	w := newChaosWorld(t)
	taken, kept := w.Watched(), w.Watched()
	for range 60 {
		w.Do("new-window", "sleep", "600", ";", "set", "-p", "@watch", "info")
	}
	w.pass(taken, "idle none")
	w.Do("set", "-w", "-t", taken.ID, "@watch", "on", ";", "set", "-pu", "-t", taken.ID, "@watch")
	if _, listed := w.Pass()[taken.ID]; listed {
		t.Error("a dry run lists the pane that was taken off")
	}
	w.skip(time.Hour)
	w.pass(kept, "idle nudge")
	w.untouched(taken)
	w.alerts()
	if left := w.Do("show", "-p", "-t", taken.ID); left != "" {
		t.Errorf("the pane still has %s", left)
	}
}
