package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

func (w *world) panes() []string { return strings.Fields(w.Do("list-panes", "-a", "-F", "#{pane_id}")) }

// after is the pane that was opened next after p.
func (w *world) after(p night.Pane) night.Pane {
	var n int
	_, _ = fmt.Sscanf(p.ID, "%%%d", &n)
	return w.Await(fmt.Sprint("%", n+1))
}

func (w *world) handoff(text string) string {
	path := filepath.Join(w.Project, "hand off.md")
	w.write(path, text)
	return path
}

func (w *world) open(c cue) {
	if err := fakeagent.SetOpening(w.Stages, c); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) handedOver(old, next night.Pane) {
	w.t.Helper()
	if w.label(old.ID) != "" || w.label(next.ID) != "on" || !slices.Contains(w.panes(), old.ID) {
		w.t.Errorf("labels are %q and %q, in %q", w.label(old.ID), w.label(next.ID), w.panes())
	}
}

func TestHandoverKeepsTheCommandAndCarriesALargeHandoff(t *testing.T) {
	w := newWorld(t)
	old := w.Launch("the old prompt", "--add-dir", "a", "b c", "--resume", "4f9d2c1e-0000-4000-8000-000000000000", "--append-system-prompt", `say "hi"; $x`, "--verbose")
	old.Play(cue{Say: "Half done."})
	w.Run("on", old.ID, "--agent", "claude")
	text := strings.Repeat("A line of the handoff, with é and #{pid} in it;\n", 4300) + "The end."
	file := w.handoff("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))

	w.refused(1, "no such file", "handover", "nowhere.md", old.ID, "--apply")
	w.write(filepath.Join(w.Project, "blank.md"), " \n\n")
	w.refused(1, "empty", "handover", "blank.md", old.ID, "--apply")
	w.each("plans", []string{w.Run("handover", file, old.ID)}, "--add-dir a 'b c'")
	if len(w.panes()) != 2 {
		t.Fatalf("panes %q", w.panes())
	}

	w.Run("handover", file, old.ID, "--apply")
	next := w.after(old)
	if e := next.Log()[0]; !slices.Equal(e.Argv[1:], []string{"--add-dir", "a", "b c", "--append-system-prompt", `say "hi"; $x`, "--verbose"}) || e.Dir != w.Project {
		t.Errorf("started as %q in %s", e.Argv, e.Dir)
	}
	w.messages(next, text)
	w.messages(next, "Last session")
	w.handedOver(old, next)
	w.untouched(old)
	next.Rest()
	w.pass(next, "idle nudge")
}

func TestAFullSessionIsAskedOnceAndTheOtherInItsFolderIsNot(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_QUIET_MIN=30")
	small, full := w.Watched(), w.Watched()
	full.Play(cue{Context: 149_000, Say: "Going well."})
	w.pass(full, "idle none")
	full.Play(cue{Context: 151_000, Say: "Going well."})
	w.pass(full, "idle ask-handover", "idle none")
	w.messages(full, "151000 tokens")
	w.untouched(small)

	full.Play(cue{Say: "[practice-watch] handover"})
	w.pass(full, "idle handover failed", "idle none")
	w.alerts("the handoff cannot be read")
}

func TestAChainOfHandoversEndsAtEight(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_QUIET_MIN=30")
	w.open(cue{Context: 190_000, Obliging: true})
	p := w.Watched()
	for range 8 {
		w.pass(p, "idle ask-handover", "idle handover")
		next := w.after(p)
		w.handedOver(p, next)
		next.Rest()
		w.messages(next, "The printer is next.")
		p = next
	}
	w.pass(p, "idle alert", "idle none")
	w.refused(1, "8 handovers", "handover", w.handoff("x"), p.ID, "--apply")
	w.alerts("8 handovers")
}

func TestASuccessorStuckOnADialog(t *testing.T) {
	w := newWorld(t)
	old := w.Watched()
	w.open(cue{Scene: fakeagent.Dialog, Text: "trust this folder"})
	w.refused(1, "trust this folder", "handover", w.handoff("Go on."), old.ID, "--apply")
	next := w.after(old)
	w.pass(old, "idle handover failed")
	w.alerts("trust this folder")
	w.untouched(next)
	if w.label(old.ID) != "on" || w.label(next.ID) != "" {
		t.Errorf("labels are %q and %q", w.label(old.ID), w.label(next.ID))
	}
	next.Play(cue{Scene: fakeagent.Idle})
	w.pass(old, "idle handover")
	w.messages(next, "Go on.")
	w.handedOver(old, next)
}

func TestASuccessorThatIsOnlySlowBringsNoAlert(t *testing.T) {
	w := newChaosWorld(t)
	w.Set("CHAOS_SPEED=30")
	old := w.Watched()
	w.open(cue{Deaf: 1})
	w.refused(1, "did not take", "handover", w.handoff("Go on."), old.ID, "--apply")
	w.pass(old, "idle handover")
	w.messages(w.after(old), "Go on.")
	w.handedOver(old, w.after(old))
	w.alerts()
}

// opencode, as it starts, can act on an Enter long after the last one was pressed.
func TestASuccessorThatIsSlowToActOnEnter(t *testing.T) {
	begin := func(t *testing.T) (*world, night.Pane) {
		w := newChaosWorld(t)
		w.Set("CHAOS_SPEED=30")
		old := w.Watched()
		w.open(cue{Swallow: 3})
		w.refused(1, "Enter had no effect", "handover", w.handoff("Go on."), old.ID, "--apply")
		w.pass(old, "idle handover failed")
		w.alerts()
		return w, old
	}
	t.Run("brings no alert if it acts in time", func(t *testing.T) {
		w, old := begin(t)
		w.Do("send-keys", "-t", w.after(old).ID, "Enter")
		w.awaitLogged(w.after(old), fakeagent.Submitted, 1)
		w.pass(old, "idle handover")
		w.handedOver(old, w.after(old))
		w.alerts()
	})
	t.Run("is told after three minutes", func(t *testing.T) {
		w, old := begin(t)
		w.skip(3 * time.Minute)
		w.pass(old, "idle handover failed")
		w.alerts("Enter had no effect")
	})
}

func TestASuccessorThatStaysUnreadableIsToldAfterThreeMinutes(t *testing.T) {
	w := newChaosWorld(t)
	w.Set("CHAOS_SPEED=30", "WATCH_CALL_TIMEOUT=2")
	old := w.Watched()
	w.open(cue{Scene: fakeagent.Garbled})
	w.refused(1, "unknown", "handover", w.handoff("Go on."), old.ID, "--apply")
	w.skip(2 * time.Minute)
	w.pass(old, "idle handover failed")
	w.alerts()
	w.skip(time.Minute)
	w.pass(old, "idle handover failed", "idle handover failed")
	w.alerts("has not taken the handoff")
	w.untouched(w.after(old))
}

func TestASuccessorThatExits(t *testing.T) {
	w := newWorld(t)
	old := w.Watched()
	w.open(cue{Exit: new(1)})
	w.refused(1, "successor ended", "handover", w.handoff("Go on."), old.ID, "--apply")
	w.pass(old, "idle nudge")
	w.alerts("successor ended")
}

func TestAKilledHandoverHasOneSuccessor(t *testing.T) {
	t.Parallel()
	for _, point := range []failpoint.Point{failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.BeforePaste, failpoint.AfterPaste, failpoint.AfterEnter, failpoint.BeforeSwap} {
		t.Run(string(point), func(t *testing.T) {
			w := newChaosWorld(t)
			old := w.Watched()
			w.at(point, kill)
			w.Try("handover", w.handoff("Go on."), old.ID, "--apply")
			if point != failpoint.BeforeLaunch {
				w.after(old)
			}
			w.pass(old, "idle handover")
			w.handedOver(old, w.after(old))
			w.messages(w.after(old), "Go on.")
			if len(w.panes()) != 3 {
				t.Errorf("panes %q", w.panes())
			}
		})
	}
}

func TestHandoverFromADeadSessionByItsSummary(t *testing.T) {
	w := newWorld(t)
	old := w.Watched()
	old.Play(cue{Exit: new(1)})
	w.awaitDeath(old.ID)
	w.Run("handover", "--wake", old.ID, "--apply")
	w.messages(w.after(old), "Please go on.")
	w.handedOver(old, w.after(old))
}

func TestHooksCarryTheRequestIntoALongTurn(t *testing.T) {
	t.Parallel()
	t.Run("from the pane", func(t *testing.T) { carryRequest(t, true) })
	t.Run("from a shared server", func(t *testing.T) { carryRequest(t, false) })
}

func carryRequest(t *testing.T, inPane bool) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Context: 190_000, Say: "On it."})
	p.Play(cue{Scene: fakeagent.Working})
	w.pass(p, "working none")
	transcripts, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	hook := func(name string) string {
		cmd := w.Command("hook", name)
		if inPane {
			cmd.Env = append(cmd.Env, "TMUX="+w.Socket+",1,0", "TMUX_PANE="+p.ID)
		}
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"transcript_path":%q,"cwd":%q}`,
			strings.TrimSuffix(filepath.Base(transcripts[0]), ".jsonl"), transcripts[0], w.Project))
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	hook("prompt")
	w.pass(p, "working hint-handover", "working none")
	if first, second := hook("tool"), hook("tool"); !strings.Contains(first, "Write a handoff") || second != "" {
		t.Errorf("the hook said %q, then %q", first, second)
	}
	w.untouched(p)
}
