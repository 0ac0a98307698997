package chaos

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// TestCoincidences plays troubles that a seeded night brings together only now and then.
func TestCoincidences(t *testing.T) {
	t.Parallel()
	ask := func(w *world, l *line) {
		fills.play(w, l)
		w.pass(time.Minute)
	}
	spendRevivals := func(w *world, l *line) {
		for range mostRevivals - 1 {
			w.pass(time.Minute)
			crashes.play(w, l)
			w.pass(time.Minute)
		}
		w.pass(time.Minute)
	}
	shrinks := event{"shrink", alive, func(w *world, l *line) { w.resize(l, 40, 24) }}
	for name, c := range map[string]struct {
		traits traits
		play   func(*world, *line)
	}{
		"a tree is spoiled and mended between its check and the tick": {traits{list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.BeforeTick, kill)
			spoils.play(w, l)
			w.setSpoiled(l, false)
		}},
		"a tree is spoiled after its task was accepted, and before the box is ticked": {traits{list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.BeforeBox, kill)
			spoils.play(w, l)
		}},
		"a task is reworded after it was accepted, and before the box is ticked": {traits{list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.BeforeBox, kill)
			rewords.play(w, l)
		}},
		"another pane's on ticks a box that a kill left empty, and the list is then edited": {traits{list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.BeforeBox, kill)
			w.watch(w.open(l.traits))
			rewords.play(w, l)
		}},
		"a pane is closed after its task was accepted, and before the box is ticked": {traits{list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.BeforeBox, kill)
			other := w.open(l.traits)
			w.closePane(l, w.pane(l))
			w.note(l, closed)
			w.pass(time.Minute)
			w.watch(other)
		}},
		"a person types at a successor that has no handoff yet, and moves on": {traits{}, func(w *world, l *line) {
			ask(w, l)
			w.arm(failpoint.AfterLaunch, kill)
			w.pass(time.Minute)
			w.press(l, "ω")
			w.press(l, string(rubOut))
			w.park()
			w.pass(time.Minute)
		}},
		"an agent exits with a task, and its pane stays open": {traits{list: "shop", shell: true}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.exit(l, 0)
			w.pass(time.Minute)
			w.pass(time.Minute)
			w.watch(w.open(l.traits))
			w.pass(time.Minute)
		}},
		"a pane is narrowed while its agent waits to continue": {traits{fallback: true}, func(w *world, l *line) {
			continuing.play(w, l)
			shrinks.play(w, l)
			for range 3 {
				w.pass(5 * time.Minute)
			}
		}},
		"tmux is restarted after a kill in the middle of a restore": {traits{revive: true}, func(w *world, _ *line) {
			w.pass(time.Minute)
			w.arm(failpoint.AfterLaunch, kill)
			w.crashServer(true)
			w.wantSprung()
			w.restartServer()
		}},
		"a dialog covers a swallowed Enter": {traits{doorbell: true}, func(w *world, l *line) {
			w.cue(l, cue{Swallow: 1})
			w.mail(l)
			w.arm(failpoint.AfterEnter, dialog.on(open))
			w.pass(time.Minute)
			w.tend(l)
		}},
		"a person clears a stuck ring, and begins a turn": {traits{doorbell: true}, func(w *world, l *line) {
			w.cue(l, cue{Swallow: 1})
			w.mail(l)
			w.arm(failpoint.AfterEnter, draft.on(open))
			w.pass(time.Minute)
			w.cue(l, cue{Clear: true, Say: w.token("Finished")})
		}},
		"a ring that was given up opens like the longer one that follows it": {traits{doorbell: true}, func(w *world, l *line) {
			w.mail(l)
			w.passUntil(failpoint.AfterPaste, kill)
			w.cue(l, cue{Clear: true})
			w.mail(l)
			w.pass(time.Minute)
		}},
		"an agent hangs with a ring unread": {traits{doorbell: true}, func(w *world, l *line) {
			w.mail(l)
			freezes.play(w, l)
			w.pass(time.Minute)
			w.pass(time.Minute)
			w.tend(l)
		}},
		"a successor's box holds a draft for several passes": {traits{}, func(w *world, l *line) {
			ask(w, l)
			w.arm(failpoint.AfterPaste, draft.on(open))
			for range 4 {
				w.pass(time.Minute)
			}
			w.tend(l)
			w.pass(-3 * time.Hour) // its rest must still end in time
		}},
		"the old pane is closed after a kill at the end of a handover": {traits{}, func(w *world, l *line) {
			ask(w, l)
			w.arm(failpoint.BeforeAlerts, kill)
			w.pass(time.Minute)
			w.closePane(l, w.states[l].former[0])
		}},
		"the pane shrinks just before the paste": {traits{}, func(w *world, _ *line) {
			w.arm(failpoint.BeforePaste, shrinks)
			w.pass(recovery)
		}},
		"the pane shrinks just after the paste": {traits{doorbell: true}, func(w *world, l *line) {
			w.arm(failpoint.AfterPaste, shrinks)
			w.pass(recovery)
			w.mail(l)
			w.pass(recovery)
			w.tend(l)
		}},
		"a kill comes just before the Escape": {traits{}, func(w *world, l *line) {
			limitMenu.play(w, l)
			w.arm(failpoint.BeforeEscape, kill)
			w.pass(5 * time.Hour)
		}},
		"a new limit follows a menu that was closed": {traits{}, func(w *world, l *line) {
			limitMenu.play(w, l)
			w.arm(failpoint.AfterEscape, kill)
			w.pass(5 * time.Hour)
			limitMenu.play(w, l)
			w.pass(time.Minute)
		}},
		"a dialog takes a limit's banner away, and the clock goes back to before the reset": {traits{}, func(w *world, l *line) {
			limitMenu.play(w, l)
			w.arm(failpoint.AfterEscape, dialog.on(alive))
			w.pass(5 * time.Hour)
			w.tend(l)
			w.pass(-9 * time.Hour)
			for range 3 {
				w.pass(recovery)
			}
			w.pass(6 * time.Hour)
		}},
		"a box with our text goes from shell mode to vim mode": {traits{}, func(w *world, l *line) {
			w.arm(failpoint.AfterPaste, show("shell mode", fakeagent.Bang, "").on(open))
			for range 3 {
				w.pass(recovery)
			}
			w.tend(l)
			w.arm(failpoint.BeforeEnter, show("vim mode", fakeagent.Vim, "").on(alive))
			for range 4 {
				w.pass(recovery)
			}
			w.tend(l)
		}},
		"a turn begins on a full screen just before the paste": {traits{screenOnly: true}, func(w *world, l *line) {
			for range 12 {
				w.cue(l, cue{Say: w.token("Finished")})
			}
			w.pass(time.Minute)
			w.arm(failpoint.BeforePaste, working)
			w.pass(recovery)
			w.tend(l)
		}},
		"a kill comes as an agent is revived beside its shell": {traits{shell: true, revive: true}, func(w *world, l *line) {
			working.play(w, l)
			w.exit(l, 1)
			w.arm(failpoint.AfterLaunch, kill)
			w.pass(time.Minute)
		}},
		"a kill comes as an agent is revived in its own pane": {traits{revive: true}, func(w *world, l *line) {
			working.play(w, l)
			w.exit(l, 1)
			w.arm(failpoint.AfterLaunch, kill)
			for range 4 {
				w.pass(time.Minute)
			}
		}},
		"the clock goes back after an alert": {traits{}, func(w *world, l *line) {
			exits.play(w, l)
			w.pass(time.Minute)
			w.pass(-time.Hour)
		}},
		"the clock goes back, and catches up with the last turn": {traits{}, func(w *world, _ *line) {
			w.pass(-70 * time.Minute)
			w.pass(75 * time.Minute)
		}},
		"an agent crashes before its ring is recorded": {traits{doorbell: true, revive: true}, func(w *world, l *line) {
			w.mail(l)
			w.arm(failpoint.AfterEnter, kill)
			w.pass(time.Minute)
			crashes.play(w, l)
		}},
		"the clock goes back between a ring's paste and its Enter, and the agent crashes": {traits{doorbell: true, revive: true}, func(w *world, l *line) {
			w.mail(l)
			w.arm(failpoint.AfterPaste, kill)
			w.pass(time.Minute)
			w.arm(failpoint.AfterEnter, kill)
			w.pass(-2 * time.Hour)
			crashes.play(w, l)
		}},
		"an agent crashes before its nudge is counted, and the clock goes back": {traits{revive: true}, func(w *world, l *line) {
			w.arm(failpoint.AfterEnter, kill)
			w.pass(recovery)
			w.skip(-time.Hour)
			working.play(w, l)
			crashes.play(w, l)
			for range mostNudges {
				w.pass(recovery)
			}
		}},
		"a kill hides when an agent that repeats its words took each nudge": {traits{}, func(w *world, _ *line) {
			for range 3 {
				w.arm(failpoint.AfterEnter, kill)
				w.pass(recovery)
				w.pass(time.Minute)
			}
		}},
		"mail comes just after the same reply to two nudges": {traits{doorbell: true}, func(w *world, l *line) {
			repeats.play(w, l)
			w.pass(recovery)
			w.pass(recovery)
			w.mail(l)
		}},
		"mail comes for an agent that has long been out of nudges, and the owner runs on": {traits{doorbell: true}, func(w *world, l *line) {
			for range mostNudges {
				w.pass(recovery)
			}
			w.pass(time.Minute)
			w.mail(l)
			w.pass(2 * recovery)
			w.watch(l)
		}},
		"a context fills just after the same reply to two nudges": {traits{}, func(w *world, l *line) {
			repeats.play(w, l)
			w.pass(recovery)
			w.cue(l, cue{Context: 190_000})
			w.pass(recovery)
		}},
		"no pass stores its count of tokens through several handovers": {traits{budget: true}, func(w *world, l *line) {
			w.setOpening(l, 160_000)
			fills.play(w, l)
			for range 10 {
				w.arm(failpoint.BeforeAlerts, kill)
				w.pass(time.Minute)
			}
		}},
		"a budget is given after the clock has gone back past earlier turns": {traits{budget: true}, func(w *world, l *line) {
			for !w.states[l].overspent() {
				spends.play(w, l)
			}
			w.cue(l, cue{Context: 1000, Say: w.token("Finished")})
			w.pass(time.Minute)
			w.pass(-3 * time.Hour)
			w.watch(l)
		}},
		"a budget is spent after the clock has gone back, and long before the next pass": {traits{budget: true}, func(w *world, l *line) {
			w.skip(-3 * time.Hour)
			for !w.states[l].overspent() {
				spends.play(w, l)
			}
		}},
		"the only pass that sees the clock behind a budget's start is killed": {traits{budget: true}, func(w *world, l *line) {
			w.skip(-3 * time.Hour)
			for range budget / 300_000 {
				fills.play(w, l)
			}
			w.passUntil(failpoint.BeforeAlerts, kill)
			w.skip(7 * time.Hour)
		}},
		"a person's turns spend the budget while our text is in the box": {traits{budget: true}, func(w *world, l *line) {
			w.arm(failpoint.AfterPaste, kill)
			w.pass(recovery)
			for !w.states[l].overspent() {
				spends.play(w, l)
			}
		}},
		"a person stops a later turn, before the reason for a decline has gone": {traits{declines: true}, func(w *world, l *line) {
			dialog.play(w, l)
			w.pass(time.Minute)
			w.arm(failpoint.AfterEscape, kill)
			w.pass(recovery)
			w.cue(l, cue{Say: w.token("Finished")})
			w.cue(l, cue{Scene: fakeagent.Interrupted})
		}},
		"a later turn ends on a question, before the reason for a decline has gone": {traits{declines: true}, func(w *world, l *line) {
			dialog.play(w, l)
			w.pass(time.Minute)
			w.arm(failpoint.AfterEscape, kill)
			w.pass(recovery)
			w.cue(l, cue{Say: saysWaits + w.token("question")})
			w.pass(time.Minute)
		}},
		"a limit with no record resets long before any pass sees it": {traits{screenOnly: true, codex: true}, func(w *world, l *line) {
			w.pass(time.Minute)
			limit("limit", fakeagent.Limited, time.Hour).play(w, l)
			w.pass(7 * time.Hour)
		}},
		"a person clears a task that is stuck in the box, and begins a turn": {traits{list: "shop"}, func(w *world, l *line) {
			w.cue(l, cue{Swallow: 1})
			w.passUntil(failpoint.AfterEnter, draft.on(open))
			w.cue(l, cue{Clear: true, Say: w.token("Finished")})
		}},
		"a person clears a task whose Enter was swallowed, and begins a turn before any pass has seen it": {traits{list: "shop"}, func(w *world, l *line) {
			w.cue(l, cue{Swallow: 1})
			w.passUntil(failpoint.AfterEnter, kill)
			w.cue(l, cue{Clear: true, Say: w.token("Finished")})
		}},
		"tmux is restarted in the last restore that the cap allows, and a kill puts off saying so": {traits{revive: true}, func(w *world, l *line) {
			spendRevivals(w, l)
			w.arm(failpoint.AfterLaunch, kill)
			w.crashServer(true)
			w.restartServer()
			w.passUntil(failpoint.AfterRestores, kill)
			w.pass(time.Minute)
			w.tend(l)
		}},
		"an agent asks a question after a kill has put off its fallback": {traits{fallback: true}, func(w *world, l *line) {
			longLimit.killedAt(failpoint.BeforeLaunch).play(w, l)
			w.pass(time.Minute)
			w.cue(l, cue{Say: saysWaits + w.token("question")})
		}},
		"a person clears a nudge whose Enter was swallowed, and begins a turn": {traits{screenOnly: true}, func(w *world, l *line) {
			w.cue(l, cue{Swallow: 1})
			w.pass(time.Minute)
			w.skip(recovery)
			w.passUntil(failpoint.AfterEnter, kill)
			draft.play(w, l)
			w.pass(time.Minute)
			w.cue(l, cue{Clear: true, Say: w.token("Finished")})
			for range 2 * mostNudges {
				w.pass(recovery)
			}
		}},
		"tmux is restarted in the middle of a pass, and the next server crashes": {traits{revive: true}, func(w *world, _ *line) {
			w.pass(time.Minute)
			w.arm(failpoint.BeforeRecords, event{"restart", nil, func(w *world, _ *line) {
				w.restartServer()
				w.awaitLocks(filepath.Join(w.stateDir(), "*", "*", "end-*"))
			}})
			w.pass(time.Minute)
			w.watch(w.live()[0])
			w.pass(time.Minute)
			w.crashServer(true)
		}},
		"a kill comes between a decline and its reason": {traits{declines: true}, func(w *world, l *line) {
			dialog.play(w, l)
			w.pass(time.Minute)
			w.arm(failpoint.AfterEscape, kill)
			w.pass(recovery)
		}},
		"a dialog covers our text, and is declined": {traits{declines: true}, func(w *world, _ *line) {
			w.arm(failpoint.AfterPaste, dialog.on(open))
			for range 3 {
				w.pass(recovery)
			}
		}},
		"a fallback stands at a dialog": {traits{fallback: true}, func(w *world, l *line) {
			longLimit.play(w, l)
			w.arm(failpoint.BeforePaste, dialog.on(open))
			w.pass(time.Minute)
			w.pass(recovery)
			w.pass(4 * time.Hour)
		}},
		"a draft begins at a fallback's last try": {traits{fallback: true}, func(w *world, l *line) {
			longLimit.killedAt(failpoint.AfterLaunch).play(w, l)
			w.pass(time.Minute)
			w.arm(failpoint.BeforePaste, draft.on(open))
			w.pass(recovery)
			w.tend(l)
		}},
		"a pane's id is used again after tmux is restarted under a hook": {traits{hooked: true}, func(w *world, l *line) {
			dialog.play(w, l)
			w.restartServer()
			testenv.Eventually(w.t, "the hook to end with its agent", func() bool { return len(w.offered()) == 0 })
			dialog.play(w, w.watch(w.live()[0]))
		}},
		"the power fails just after a ring's Enter": {traits{revive: true, doorbell: true}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.mail(l)
			w.arm(failpoint.AfterEnter, kill)
			w.pass(time.Minute)
			w.crashServer(true)
		}},
		"the power fails just before a ring's Enter": {traits{revive: true, doorbell: true}, func(w *world, l *line) {
			w.pass(time.Minute)
			w.mail(l)
			w.arm(failpoint.AfterPaste, kill)
			w.pass(time.Minute)
			w.crashServer(true)
		}},
		"the power fails just after a task is given": {traits{revive: true, list: "shop"}, func(w *world, _ *line) {
			w.pass(time.Minute)
			w.passUntil(failpoint.AfterEnter, kill)
			w.crashServer(true)
		}},
		"tmux stops as the watch moves to a successor, and the old pane is closed later": {traits{}, func(w *world, l *line) {
			ask(w, l)
			w.arm(failpoint.BeforeSwap, stops)
			for range 3 {
				w.pass(time.Minute)
			}
			w.closePane(l, w.states[l].former[0])
		}},
		"the clock goes back to before a budget was given": {traits{budget: true}, func(w *world, l *line) {
			w.pass(-3 * time.Hour)
			for !w.states[l].overspent() {
				spends.play(w, l)
			}
		}},
		"a fallback's box holds a draft for long": {traits{fallback: true}, func(w *world, l *line) {
			longLimit.play(w, l)
			w.arm(failpoint.AfterPaste, draft.on(open))
			w.pass(time.Minute)
			w.pass(recovery)
			w.tend(l)
		}},
		"the clock goes back between a nudge's paste and its Enter, and the reply is the same": {traits{}, func(w *world, _ *line) {
			w.pass(recovery)
			w.arm(failpoint.AfterPaste, kill)
			w.pass(recovery)
			w.arm(failpoint.AfterEnter, kill)
			w.pass(-3 * time.Hour)
			w.pass(time.Minute)
		}},
		"a fallback with a list is killed at each step, and goes back": {traits{fallback: true, list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			longLimit.play(w, l)
			for _, point := range launchPoints {
				w.passUntil(point, kill)
			}
			w.pass(5 * time.Hour)
		}},
		"a fallback loses its ledger, and becomes the agent to go back to": {traits{fallback: true, list: "shop"}, func(w *world, l *line) {
			w.pass(time.Minute)
			longLimit.play(w, l)
			w.pass(time.Minute)
			damage(w, l, "@watch_ledger", "@watch_spare")
			w.note(l, wrecked)
			w.pass(time.Minute)
			w.watch(l)
			w.pass(time.Minute)
			longLimit.play(w, l)
			w.pass(time.Minute)
			w.pass(5 * time.Hour)
		}},
		"a person types at a briefed successor that a kill left off the watch, and closes the old pane": {traits{fallback: true}, func(w *world, l *line) {
			longLimit.play(w, l)
			w.passUntil(failpoint.AfterEnter, kill)
			w.press(l, "ω")
			w.pass(time.Minute)
			w.closePane(l, w.states[l].former[0])
		}},
		"a task is killed at each step": {traits{list: "shop"}, func(w *world, _ *line) {
			for _, point := range taskPoints {
				w.passUntil(point, kill)
			}
		}},
		"a restore with a list is killed after the launch": {traits{revive: true, list: "shop"}, func(w *world, _ *line) {
			w.pass(time.Minute)
			w.arm(failpoint.AfterLaunch, kill)
			w.crashServer(true)
		}},
		"the last restore that the cap allows is killed after the launch": {traits{revive: true, list: "shop"}, func(w *world, l *line) {
			spendRevivals(w, l)
			w.arm(failpoint.AfterLaunch, kill)
			w.crashServer(true)
			w.pass(time.Minute)
			if len(w.Pass()) != 1 {
				w.t.Error("the agent runs, and is not on the watch")
			}
		}},
		"the last restore that the cap allows is killed before the launch": {traits{revive: true}, func(w *world, l *line) {
			spendRevivals(w, l)
			w.arm(failpoint.BeforeLaunch, kill)
			w.crashServer(true)
			w.pass(time.Minute)
			if !strings.Contains(strings.Join(w.Alerts(), ""), l.name+" was not restored") {
				w.t.Errorf("the owner was left to expect a restore: %q", w.Alerts())
			}
		}},
		"another pane joins the list after a kill has put off the notice of a task set aside": {traits{list: "shop"}, func(w *world, l *line) {
			blocks.play(w, l)
			w.pass(time.Minute)
			w.passUntil(failpoint.AfterTake, kill)
			w.watch(w.open(l.traits))
		}},
		"on comes again after a kill has put off the notice of a task set aside": {traits{list: "shop"}, func(w *world, l *line) {
			blocks.play(w, l)
			w.pass(time.Minute)
			w.passUntil(failpoint.AfterTake, kill)
			w.watch(l)
		}},
		"on comes before a nudge is counted": {traits{}, func(w *world, l *line) {
			w.arm(failpoint.AfterEnter, kill)
			w.pass(recovery)
			w.watch(l)
			for range mostNudges {
				w.pass(recovery)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 30)
			c.play(w, w.watch(w.open(c.traits)))
			for range 3 {
				w.pass(recovery + time.Minute)
			}
			w.wantSprung()
			w.wantClean(w.verdict())
		})
	}
}

func (w *world) wantSprung() {
	w.t.Helper()
	if len(w.traps) > 0 {
		w.t.Fatalf("no pass reached %s", w.traps[0].point)
	}
}
