package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// hazard makes a pane unsafe to type into.
type hazard struct {
	state string
	make  func(*world, night.Pane)
}

func scene(state string, c cue) hazard {
	return hazard{state, func(_ *world, p night.Pane) { p.Play(c) }}
}

func tmuxDoes(state string, args ...string) hazard {
	return hazard{state, func(w *world, p night.Pane) { w.Do(append([]string{args[0], "-t", p.ID}, args[1:]...)...) }}
}

func hazards() map[string]hazard {
	return map[string]hazard{
		"dialog":       scene("blocked", cue{Scene: fakeagent.Dialog, Text: "rm -rf build"}),
		"draft":        scene("draft", cue{Draft: "and then"}),
		"a space":      scene("draft", cue{Draft: " "}),
		"picker":       scene("overlay", cue{Scene: fakeagent.Picker}),
		"bang":         scene("overlay", cue{Scene: fakeagent.Bang}),
		"vim":          scene("overlay", cue{Scene: fakeagent.Vim}),
		"new layout":   scene("unknown", cue{Scene: fakeagent.Garbled}),
		"copy mode":    tmuxDoes("overlay", "copy-mode"),
		"synchronised": tmuxDoes("overlay", "set-option", "-w", "synchronize-panes", "on"),
		"input off":    tmuxDoes("overlay", "select-pane", "-d"),
	}
}

func TestAnUnsafePaneGetsNoBytesAndOneAlert(t *testing.T) {
	t.Parallel()
	for name, h := range hazards() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.Watched()
			h.make(w, p)
			w.pass(p, h.state+" alert", h.state+" none")
			w.refused(1, h.state, "send", p.ID, "hello")
			w.untouched(p)
			w.alerts(h.state)
		})
	}
}

func TestAHazardBetweenTheLookAndThePaste(t *testing.T) {
	t.Parallel()
	for name, h := range hazards() {
		t.Run(name, func(t *testing.T) {
			w := newChaosWorld(t)
			p := w.Watched()
			w.skip(time.Hour)
			w.at(failpoint.BeforePaste, func(*os.Process) { h.make(w, p) })
			if e := w.Pass("--apply")[p.ID]; e.Error == "" || e.Nudges != 0 {
				t.Errorf("got %+v", e)
			}
			w.untouched(p)
		})
	}
}

func TestAHazardBetweenThePasteAndTheEnter(t *testing.T) {
	t.Parallel()
	for _, point := range []failpoint.Point{failpoint.AfterPaste, failpoint.BeforeEnter} {
		for _, name := range []string{"dialog", "draft", "synchronised"} {
			t.Run(string(point)+" "+name, func(t *testing.T) {
				w := newChaosWorld(t)
				p := w.Watched()
				w.skip(time.Hour)
				w.at(point, func(*os.Process) { hazards()[name].make(w, p) })
				w.Pass("--apply")
				if e := w.Pass("--apply")[p.ID]; e.Nudges != 0 || !strings.HasSuffix(p.Bytes(), "\x1b[201~") || len(w.Alerts()) > 1 {
					t.Errorf("got %+v, bytes %q and alerts %q", e, p.Bytes(), w.Alerts())
				}
				w.skip(time.Hour)
				w.Pass("--apply")
				w.alerts("")
			})
		}
	}
}

func TestARealTypistIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	p, other := w.Watched(), w.Watched()
	keyboard := w.Attach(p.ID)
	_, _ = io.WriteString(keyboard, "x\x7f")
	testenv.Eventually(t, "the keys", func() bool { return p.Bytes() == "x\x7f" })
	if e := w.pass(p, "idle none"); !strings.Contains(e.Reason, "typed") {
		t.Errorf("reason %q", e.Reason)
	}
	w.refused(1, "typed", "send", p.ID, "hello")
	if p.Bytes() != "x\x7f" {
		t.Errorf("the pane received %q", p.Bytes())
	}
	w.messages(other, "nudge 1")
}

func TestARealTypistWhoBeginsJustBeforeThePaste(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	keyboard := w.Attach(p.ID)
	w.skip(time.Hour)
	w.Set("CHAOS_SPEED=1000")
	testenv.Eventually(t, "the typist's minute to pass", func() bool { return w.Pass()[p.ID].Step == "nudge" })
	w.at(failpoint.BeforePaste, func(*os.Process) {
		_, _ = io.WriteString(keyboard, "wait")
		testenv.Eventually(t, "the keys", func() bool { return p.Bytes() == "wait" })
	})
	w.Pass("--apply")
	if p.Bytes() != "wait" {
		t.Errorf("the pane received %q", p.Bytes())
	}
}

func TestAShellUnderAStaleBoxGetsNothing(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]string{"prompt": "", "a command that reads later": "; sleep 600"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			id := w.Open(w.Project, "env", "PS1=", "sh", "-i")
			w.Do("send-keys", "-t", id, w.Agent+after, "Enter")
			p := w.Await(id)
			w.Run("on", id, "--agent", "claude")
			w.pass(p, "idle nudge")
			p.Play(cue{Exit: new(0)})
			testenv.Eventually(t, "the exit", func() bool { return p.Cue(cue{}) != nil })
			time.Sleep(200 * time.Millisecond)
			before := w.screen(p)
			for range 4 {
				w.Pass("--apply")
			}
			if w.screen(p) != before {
				t.Errorf("the screen changed:\n%s", w.screen(p))
			}
			w.alerts("ended")
			w.each("plans", []string{w.Run("handover", w.handoff("x"), id)}, w.Agent)
		})
	}
}

func TestVimModeWithNoIndicator(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.write(filepath.Join(w.Home, ".claude", ".claude.json"), `{"editorMode": "vim"}`)
	w.pass(p, "overlay alert")
	w.untouched(p)
}

func TestARedrawBeforeTheEnterIsWaitedOut(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(time.Hour)
	w.at(failpoint.BeforeEnter, func(*os.Process) {
		p.Play(cue{Scene: fakeagent.Garbled})
		time.AfterFunc(500*time.Millisecond, func() { _ = p.Cue(cue{Scene: fakeagent.Idle}) })
	})
	w.pass(p, "idle nudge")
	w.messages(p, "nudge 1")
}

func TestAPasteThatIsDrawnLateIsStillOurs(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(time.Hour)
	p.Play(cue{Deaf: 1})
	w.pass(p, "idle nudge failed")
	pasted := strings.TrimSuffix(strings.TrimPrefix(p.Bytes(), "\x1b[200~"), "\x1b[201~")
	w.at(failpoint.BeforePaste, func(*os.Process) { p.Play(cue{Draft: pasted}) })
	w.Pass("--apply")
	if e := w.pass(p, "draft finish"); e.Nudges != 1 {
		t.Errorf("counted %d", e.Nudges)
	}
	w.messages(p, pasted)
	w.alerts()
}

func TestAPasteThatIsDrawnDuringTheNextPassIsNotDoubled(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Deaf: 1})
	w.pass(p, "idle nudge failed")
	first := p.Bytes()
	pasted := strings.TrimSuffix(strings.TrimPrefix(first, "\x1b[200~"), "\x1b[201~")
	time.AfterFunc(time.Second, func() { _ = p.Cue(cue{Draft: pasted}) })
	if e := w.Pass("--apply")[p.ID]; e.Nudges != 1 || p.Bytes() != first+"\r" {
		t.Errorf("got %+v and %q", e, p.Bytes())
	}
}

func TestASwallowedEnterIsPressedTwiceMoreAtMost(t *testing.T) {
	w := newWorld(t)
	slow, deaf := w.Watched(), w.Watched()
	slow.Play(cue{Swallow: 2})
	deaf.Play(cue{Swallow: 100})
	w.pass(slow, "idle nudge")
	w.Run("off", slow.ID)
	if e := w.pass(deaf, "draft none", "draft none"); e.Nudges != 0 {
		t.Errorf("counted: %+v", e)
	}
	for _, p := range []night.Pane{slow, deaf} {
		if !strings.HasSuffix(p.Bytes(), "\x1b[201~\r\r\r") {
			t.Errorf("the pane received %q", p.Bytes())
		}
	}
	w.alerts("not submitted")
}

func TestThreeFailedNudgesAlert(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Deaf: 100})
	w.pass(p, "idle nudge failed", "idle nudge failed")
	w.alerts()
	if e := w.pass(p, "idle nudge failed", "idle none"); e.Nudges != 0 || strings.Contains(p.Bytes(), "\r") {
		t.Errorf("got %+v and %q", e, p.Bytes())
	}
	w.alerts("3 messages in a row")
}

func TestAKilledSendIsFinishedOnce(t *testing.T) {
	for _, point := range []failpoint.Point{failpoint.BeforePaste, failpoint.AfterPaste, failpoint.BeforeEnter, failpoint.AfterEnter, failpoint.BeforeRecords} {
		t.Run(string(point), func(t *testing.T) {
			withAndWithoutRecords(t, func(t *testing.T, w *world) {
				p := w.Watched()
				w.pass(p, "idle none")
				w.skip(time.Hour)
				w.at(point, kill)
				w.Try("pass", "--apply")
				p.Rest()
				w.Pass("--apply")
				p.Rest()
				if e := w.pass(p, "idle none"); e.Nudges != 1 {
					t.Errorf("counted %d", e.Nudges)
				}
				w.messages(p, "nudge 1")
			})
		})
	}
}

func TestADamagedLedger(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.pass(p, "idle nudge")
	w.Do("set", "-p", "-t", p.ID, "@watch_ledger", "1:0:junk")
	w.pass(p, "idle nudge")
	w.messages(p, "nudge 1", "nudge 2")
	w.Do("set", "-p", "-t", p.ID, "@watch_ledger", "junk\n\t", ";", "set", "-p", "-t", p.ID, "@watch_spare", "9:later")
	w.pass(p, "unknown alert", "unknown none")
	w.alerts("ledger")
	w.Run("on", p.ID, "--agent", "claude")
	w.pass(p, "idle nudge")
}

func TestANudgeThatLeadsStraightToADialogIsCounted(t *testing.T) {
	w := newChaosWorld(t)
	w.open(cue{NoRecords: true})
	p := w.Watched()
	w.pass(p, "idle none")
	w.skip(time.Hour)
	w.at(failpoint.AfterEnter, func(*os.Process) {
		testenv.Eventually(t, "the message", func() bool { return len(p.Messages()) == 1 })
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make"})
	})
	if e := w.pass(p, "idle nudge", "blocked alert"); e.Nudges != 1 {
		t.Errorf("counted %d", e.Nudges)
	}
}
