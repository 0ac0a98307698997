package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// fallback is a --fallback that starts the stand-in for Codex.
func (w *world) fallback() string {
	w.Share("CODEX_HOME", filepath.Join(w.Home, ".codex"))
	return "codex:" + w.Agent + " " + fakeagent.OtherOption
}

func TestAFallbackFinishesTheTaskAndTheNextGoesBack(t *testing.T) {
	w := newWorkWorld(t, "- [ ] Make one\n- [ ] Make two\n")
	fallback := w.fallback()
	first := w.Launch("--dangerously-skip-permissions")
	first.Play(cue{Say: "Ready."})
	w.Run("on", first.ID, "--agent", "claude", "--tasks", "TONIGHT.md", "--fallback", fallback)
	w.passUntilMessages(first, 1)
	first.Play(cue{Scene: fakeagent.Continuing, ResetsAt: w.now().Add(3 * time.Hour)})
	w.passUntilOff(first)
	second := w.after(first)
	w.each("cancels", first.Texts(fakeagent.Cancelled), "")
	w.messages(second, "Its last words:\nI have stopped for now.")
	w.messages(second, "Your task now: Task 1 of 2")
	if argv := second.Log()[0].Argv[1:]; !slices.Equal(argv, []string{fakeagent.OtherOption}) {
		t.Errorf("the fallback got %q", argv)
	}

	second.Rest()
	w.skip(4 * time.Hour)
	second.Play(cue{Say: saysDone})
	w.open(cue{Reply: saysDone})
	w.passUntilOff(second)
	third := w.after(second)
	w.passUntilOff(third)
	w.messages(third, "Tasks that are finished: Make one")
	w.messages(third, "Your task now: Task 2 of 2")
	w.each("commands", []string{strings.Join(third.Log()[0].Argv, " ")}, "--dangerously-skip-permissions")
	w.alerts("codex has taken over from claude", "claude has taken over from codex", "2 finished")
}

func TestWhenToFallBack(t *testing.T) {
	for name, c := range map[string]struct {
		stop  func(w *world) cue
		steps []string
	}{
		"a near reset": {func(w *world) cue { return cue{Scene: fakeagent.Limited, ResetsAt: w.now().Add(20 * time.Minute)} }, []string{"limited none"}},
		"a far reset":  {func(w *world) cue { return cue{Scene: fakeagent.Limited, ResetsAt: w.now().Add(time.Hour)} }, []string{"limited handover"}},
		"no credit":    {func(*world) cue { return cue{Scene: fakeagent.NoCredit} }, []string{"blocked handover"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newChaosWorld(t)
			p := w.Watched("--fallback", w.fallback())
			p.Play(c.stop(w))
			w.pass(p, c.steps...)
			w.untouched(p)
		})
	}
}

func TestAWaitThatAPersonCancelledIsLeftAlone(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched("--fallback", w.fallback())
	p.Play(cue{Scene: fakeagent.Continuing, ResetsAt: w.now().Add(time.Hour)})
	w.Do("send-keys", "-t", p.ID, "Escape")
	w.awaitLogged(p, fakeagent.Cancelled, 1)
	w.pass(p, "limited none")
	w.skip(2 * time.Hour)
	w.pass(p, "limited alert", "limited none")
	w.alerts("a person interrupted it")
}

func TestAKillAtAnyStepOfAFallbackLeavesOneAgentAtWork(t *testing.T) {
	for _, point := range []failpoint.Point{
		failpoint.BeforeEscape, failpoint.AfterEscape, failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.AfterPaste, failpoint.AfterEnter, failpoint.BeforeSwap,
	} {
		t.Run(string(point), func(t *testing.T) {
			w := newChaosWorld(t)
			p := w.Watched("--fallback", w.fallback())
			p.Play(cue{Scene: fakeagent.Continuing, ResetsAt: w.now().Add(3 * time.Hour)})
			w.at(point, kill)
			w.passUntilOff(p)
			w.messages(w.after(p), "The agent has changed")
			if got := p.Bytes(); got != "\x1b" || len(w.panes()) != 3 {
				t.Errorf("the first agent received %q, and the panes are %q", got, w.panes())
			}
		})
	}
}

func TestAFallbackIsCheckedAtOn(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.refused(2, "not a program on the PATH", "on", p.ID, "--fallback", "no-such-program")
	w.refused(2, "AGENT:COMMAND", "on", p.ID, "--fallback", "sleep 1")
}

func TestAFallbackThatStandsAtADialogGivesWayToTheNext(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched("--fallback", w.fallback(), "--fallback", w.fallback()+" -m second")
	p.Play(cue{Scene: fakeagent.Limited, ResetsAt: w.now().Add(3 * time.Hour)})
	w.open(cue{Scene: fakeagent.Dialog})
	w.pass(p, "limited handover failed")
	stuck := w.after(p)
	w.open(cue{})
	w.skip(14 * time.Minute)
	w.pass(p, "limited handover failed")
	w.untouched(stuck)
	w.skip(2 * time.Minute)
	w.passUntilOff(p)
	w.messages(w.after(stuck), "The agent has changed")
	w.Pass("--apply")
	w.alerts("has not taken the handoff", "was closed", "codex has taken over")
	if slices.Contains(w.panes(), stuck.ID) {
		t.Error("the first fallback is still there")
	}
}

func TestAFallbacksProviderDoesNotGoBackWithTheWork(t *testing.T) {
	w := newWorkWorld(t, "- [ ] Make one\n- [ ] Make two\n")
	w.Share("SHARED", "kept")
	first := w.Watched("--tasks", "TONIGHT.md", "--fallback", "claude:env ANTHROPIC_BASE_URL=http://127.0.0.1:9 FLAVOUR=other "+w.Agent)
	first.Play(cue{Scene: fakeagent.Limited, ResetsAt: w.now().Add(3 * time.Hour)})
	w.passUntilOff(first)
	second := w.after(first)
	second.Rest()
	w.skip(4 * time.Hour)
	second.Play(cue{Say: saysDone})
	w.passUntilOff(second)
	w.after(second).Play(cue{Run: `echo "[$ANTHROPIC_BASE_URL$FLAVOUR] $SHARED" >"$HOME/env"`})
	w.each("variables", []string{w.sh(`cat "$HOME/env"`)}, "[] kept")
}
