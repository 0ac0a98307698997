package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func (w *world) settings(text string) {
	w.sh(`mkdir -p "$HOME/.config"`)
	w.write(filepath.Join(w.Home, ".config/practice-watch.env"), text)
}

func TestATypoInTheSettingsIsOneAlertAndStopsNoPass(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.settings("WATCH_STALL_MIN=15m\n")
	p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	w.refused(2, "WATCH_STALL_MIN", "pass", "--apply")
	w.refused(2, "WATCH_STALL_MIN", "pass", "--apply")
	w.alerts("WATCH_STALL_MIN", "make deploy")
}

func TestASuspendedCommandIsOneAlert(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	stopped := make(chan struct{})
	w.at(failpoint.BeforePaste, func(watcher *os.Process) {
		_ = watcher.Signal(syscall.SIGSTOP)
		close(stopped)
	})
	send := w.Command("send", p.ID, "hello")
	if err := send.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = send.Process.Kill(), send.Wait() }()
	<-stopped
	w.passUntil("the alert", func() bool { return len(w.Alerts()) > 0 })
	w.Try("pass", "--apply")
	w.alerts("is suspended")
}

func TestRunFollowsTheSettingsAndOutlivesADeadPane(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_SCHEDULE=@every 1s", "WATCH_QUIET_MIN=30")
	p := w.Watched()
	w.startRun("on", p.ID)
	p.Play(cue{Exit: new(1)})
	testenv.Eventually(t, "the alert", func() bool { return len(w.Alerts()) == 1 })
	w.settings("WATCH_CTX_K=10\n")
	w.Do("respawn-pane", "-t", p.ID)
	w.Await(p.ID).Play(cue{Say: "I am back."})
	testenv.Eventually(t, "the request", func() bool { return len(p.Messages()) == 1 })
	w.messages(p, "handover")
}

func TestOnDoesNotRepeatMail(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_QUIET_MIN=30")
	inbox := w.conf(mailConf)
	p := w.Watched()
	w.grow(inbox, "reset the staging database\n")
	w.pass(p, "idle ring")
	w.Run("off", p.ID)
	w.Run("on", p.ID, "--agent", "claude")
	w.pass(p, "idle none")
}

func TestARefusedSendLogsNothingTwice(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Draft: "half a thought"})
	for range 3 {
		w.refused(1, "draft", "send", p.ID, "hello")
	}
	if n := strings.Count(w.history(), `"state":"draft"`); n != 1 {
		t.Errorf("the draft was logged %d times", n)
	}
}
