package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// noNewPrivs skips a test where a process cannot be confined in that way, or already is.
func noNewPrivs(t *testing.T) []string {
	if _, err := exec.LookPath("setpriv"); err != nil || confined(os.Getpid()) {
		t.Skip("it needs setpriv, and a process that may still gain privileges")
	}
	return []string{"setpriv", "--no-new-privs"}
}

func confined(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return strings.Contains(string(status), "NoNewPrivs:\t1")
}

func pidOf(p night.Pane) int { return p.Log()[len(p.Log())-1].PID }

func TestASuccessorARevivalAndACheckKeepTheLauncher(t *testing.T) {
	launcher := noNewPrivs(t)
	w := newWorld(t)
	old := w.Await(w.Open(w.Project, append(launcher, w.Agent)...))
	old.Play(cue{Say: "Half done."})
	w.Run("on", old.ID, "--agent", "claude", "--revive", "--check", "grep 'NoNewPrivs:.1' /proc/self/status")
	w.Run("handover", "--wake", old.ID, "--apply")
	next := w.after(old)
	next.Rest()
	w.Pass("--apply")
	if !confined(pidOf(next)) {
		t.Error("the successor is not confined")
	}
	_ = syscall.Kill(pidOf(next), syscall.SIGKILL)
	w.awaitDeath(next.ID)
	w.pass(next, "ended revive")
	w.Await(next.ID).Play(cue{Say: saysDone})
	if !confined(pidOf(next)) {
		t.Error("the revived agent is not confined")
	}
	w.passUntilOff(next)
}

func TestWhatCannotBeConfinedAgainIsRefused(t *testing.T) {
	launcher := noNewPrivs(t)
	w := newWorld(t)
	id := w.Open(w.Project, "sh", "-i")
	w.Do("send-keys", "-t", id, strings.Join(append(launcher, w.Agent), " "), "Enter")
	p := w.Await(id)
	p.Play(cue{Say: "Half done."})
	w.refused(1, "no-new-privs", "on", id, "--agent", "claude", "--check", "true")
	w.refused(1, "no-new-privs", "on", id, "--agent", "claude", "--fallback", w.fallback())
	w.Run("on", id, "--agent", "claude")
	p.Play(cue{Context: 160_000, Obliging: true, Say: "Going well."})
	w.pass(p, "idle ask-handover", "idle handover failed")
	w.alerts("its launcher is not known")
	w.each("starts", w.starts(), "")
}

func TestNoKeyStandsInWhatTmuxKeeps(t *testing.T) {
	key := "sk-ant-api03-" + strings.Repeat("aB3dE6gH9", 6)
	w := newWorld(t)
	w.Set("ANTHROPIC_API_KEY="+key, "HTTPS_PROXY=http://proxy.test:3128")
	settings := `{"env":{"ANTHROPIC_AUTH_TOKEN":"` + key + `"}}`
	w.Run("start", "--agent", "claude", "--revive", "env", "OPENAI_API_KEY="+key, w.Agent, "--settings", settings)
	old := w.theWatched()
	old.Play(cue{Say: "Half done."})
	printed := w.Run("handover", "--wake", old.ID)
	w.Run("handover", "--wake", old.ID, "--apply")
	next := w.after(old)
	w.each("commands", w.starts(), settings, settings)
	w.each("environments", []string{w.sh(fmt.Sprintf("cat /proc/%d/environ", pidOf(next)))}, "HTTPS_PROXY=http://proxy.test:3128")
	printed += w.Do("list-panes", "-a", "-F", "#{pane_start_command}") + w.Do("show-environment", "-t", old.ID) +
		w.sh("tmux -S "+w.Socket+" show -pv -t "+next.ID+` @watch_ledger | cut -d: -f3 | base64 -d; find "$HOME/.local" -type f | xargs cat`)
	if strings.Contains(printed, key[13:30]) {
		t.Errorf("the key is in\n%s", printed)
	}
}

func TestAFailingTmuxHookOrphansNoSuccessor(t *testing.T) {
	w := newWorld(t)
	old := w.Watched()
	for _, hook := range []string{"after-new-window", "after-paste-buffer", "after-send-keys"} {
		w.Do("set-hook", "-g", hook, `command-prompt -I "#W" "rename-window %%"`)
	}
	w.Run("handover", "--wake", old.ID, "--apply")
	w.handedOver(old, w.after(old))
}

func TestAScriptThatOutlivesItsAgentHasEnded(t *testing.T) {
	w := newWorld(t)
	script := filepath.Join(w.Home, "wrap")
	w.write(script, w.Agent+"\nread line\n")
	p := w.Await(w.Open(w.Project, "sh", script))
	p.Play(cue{Say: "Half done."})
	w.Run("on", p.ID, "--agent", "claude")
	_ = syscall.Kill(pidOf(p), syscall.SIGKILL) // its last frame stays, with the cursor in the box
	testenv.Eventually(t, "the end", func() bool { return w.Pass()[p.ID].State.String() == "ended" })
}

func TestAnUnreadPasteOfSeveralLinesIsTakenBack(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Freeze: true})
	w.refused(1, "not sent", "send", p.ID, "first line\ntouch ran\n"+strings.Repeat("and more\n", 2000))
	if got := p.Bytes(); strings.Contains(got, "touch ran") {
		t.Errorf("the terminal still held %.80q", got)
	}
}

func TestATypistIsRememberedAfterAWindowSwitch(t *testing.T) {
	w := newWorld(t)
	p, elsewhere := w.Watched(), w.Watched()
	keyboard := w.Attach(p.ID)
	_, _ = keyboard.WriteString("a\x7f")
	testenv.Eventually(t, "the keys", func() bool { return p.Bytes() == "a\x7f" })
	w.Do("select-window", "-t", "main:0")
	if entries := w.Pass("--apply"); entries[p.ID].Step != "none" || entries[elsewhere.ID].Step != "nudge" {
		t.Errorf("%+v", entries)
	}
}
