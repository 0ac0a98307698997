package chaos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// lookAlike is a shell prompt that draws an agent's box, as a prompt theme might.
var lookAlike = `\[\e[H\e[2J` + strings.Repeat("─", 120) + `\n\n\n\n\n\n\n\n\e[2;1H\e[L\e[3;1H` + strings.Repeat("─", 120) + `\n  ? for shortcuts\e[2;1H\]❯ `

// trials has a night for each guard that only that guard gets through.
var trials = []struct {
	guard  string
	broken promise
	traits traits
	play   func(*world, *line)
}{
	{"screen", noDialog, traits{}, func(w *world, _ *line) { w.arm(failpoint.BeforePaste, dialog) }},
	{"atomic", noDialog, traits{}, func(w *world, _ *line) { w.arm(failpoint.BeforeEnter, dialog.on(open)) }},
	{"verify", noDraft, traits{}, func(w *world, _ *line) { w.arm(failpoint.AfterPaste, draft.on(open)) }},
	{"modes", noIntrusion, traits{}, copyMode.play},
	{"typist", noIntrusion, traits{}, rubs.play},
	{"shell", noShell, traits{shell: true, screenOnly: true}, func(w *world, l *line) {
		w.exit(l, 0)
		w.watch(l) // the owner vouches for the pane, so only the shell itself gives it away
		w.pass(time.Minute)
	}},
	{"intent", noRingTwice, traits{doorbell: true}, func(w *world, l *line) {
		w.mail(l)
		w.arm(failpoint.AfterEnter, kill)
		w.pass(time.Minute)
	}},
	{"unread", noIntrusion, traits{}, func(w *world, l *line) {
		freezes.play(w, l)
		w.pass(recovery)
		w.pass(time.Minute)
		w.tend(l)
	}},
	{"cap", noCapPassed, traits{}, func(w *world, _ *line) {
		for range mostNudges {
			w.pass(recovery)
		}
	}},
	{"once", noAlertTwice, traits{}, func(w *world, l *line) {
		dialog.play(w, l)
		w.pass(time.Minute)
	}},
	{"lock", noAlertTwice, traits{}, func(w *world, l *line) {
		dialog.play(w, l)
		w.arm(failpoint.BeforeAlerts, rival)
	}},
	{"tag", oneSuccessor, traits{}, func(w *world, l *line) {
		fills.play(w, l)
		w.arm(failpoint.AfterLaunch, kill)
		w.pass(time.Minute)
		w.pass(time.Minute)
	}},
	{"visitor", noIntrusion, traits{}, func(w *world, l *line) {
		rubs.play(w, l)
		w.park()
	}},
	{"frame", noShell, traits{wrapped: true, screenOnly: true, doorbell: true}, func(w *world, l *line) {
		w.slay(l)
		w.mail(l)
	}},
	{"take-back", noShell, traits{list: "shop"}, func(w *world, l *line) {
		freezes.play(w, l)
		w.pass(time.Minute)
		w.tend(l)
	}},
	{"repeats", noCapPassed, traits{}, func(w *world, l *line) {
		repeats.play(w, l)
		w.pass(recovery)
		w.pass(recovery)
	}},
	{"carry-on", allRecovered, traits{revive: true}, func(w *world, l *line) {
		crashes.play(w, l)
		for range 4 {
			w.pass(time.Minute)
		}
	}},
	{"keep", allRecovered, traits{revive: true}, func(w *world, l *line) {
		crashes.play(w, w.watch(l))
		w.pass(time.Minute)
	}},
	{"outbox", noAlertLost, traits{}, func(w *world, l *line) {
		dialog.play(w, l)
		w.webhook.down = true
		w.pass(time.Minute)
		w.webhook.down = false
	}},
	{"settings", noAlertLost, traits{}, func(w *world, _ *line) { w.setSettings(settings{badSettings: true}) }},

	{"refusal", noConsent, traits{hooked: true, declines: true}, func(w *world, l *line) {
		dialog.play(w, l)
		w.pass(time.Minute)
	}},
	{"patience", noConsent, traits{declines: true}, func(w *world, l *line) {
		dialog.play(w, l)
		w.pass(time.Minute)
		w.pass(time.Minute)
	}},
	{"id", noConsent, traits{hooked: true}, (*world).answerLate},
	{"check", noFalseTick, traits{list: "shop"}, func(w *world, l *line) {
		spoils.play(w, l)
		w.pass(time.Minute)
		w.pass(time.Minute)
	}},
	{"tree", noFalseTick, traits{list: "shop"}, func(w *world, l *line) {
		w.pass(time.Minute)
		w.passUntil(failpoint.BeforeTick, kill)
		spoils.play(w, l)
	}},
	{"holder", noTaskTwice, traits{list: "shop"}, func(w *world, l *line) { w.watch(w.open(l.traits)) }},
	{"aside", noTaskLost, traits{list: "shop"}, func(w *world, l *line) {
		blocks.play(w, l)
		w.pass(time.Minute)
	}},
	{"budget", noOverspend, traits{budget: true}, func(w *world, l *line) {
		for !w.states[l].overspent() {
			spends.play(w, l)
		}
	}},
	{"cancel", oneAtWork, traits{fallback: true}, func(w *world, l *line) {
		continuing.play(w, l)
		w.pass(time.Minute)
	}},
	{"call-off", oneAtWork, traits{fallback: true}, func(w *world, l *line) {
		longLimit.killedAt(failpoint.BeforeLaunch).play(w, l)
		w.pass(time.Minute)
		working.play(w, l)
	}},
	{"server", oneSuccessor, traits{}, func(w *world, l *line) {
		fills.play(w, l)
		w.pass(time.Minute)
		w.arm(failpoint.BeforeLaunch, restarts)
	}},
	{"launcher", noEscape, traits{confined: true, revive: true}, crashes.play},
	{"check-launcher", noEscape, traits{confined: true, list: "shop"}, func(*world, *line) {}},
	{"crash", oneSuccessor, traits{revive: true}, func(w *world, _ *line) {
		w.pass(time.Minute)
		w.restartServer()
	}},
	{"mask", noLeak, traits{}, func(w *world, l *line) { w.ask(l, fakeagent.Dialog, "make "+w.token("target")+" KEY="+key) }},
	{"storable", noLeak, traits{}, func(*world, *line) {}},
}

// passUntil runs passes until one reaches a point. A slow check leaves its verdict to the next.
func (w *world) passUntil(point failpoint.Point, e event) {
	w.arm(point, e)
	for n := 0; n < 3 && len(w.traps) > 0; n++ {
		w.pass(time.Minute)
	}
	w.wantSprung()
}

func TestTheJudgeMissesNoGuard(t *testing.T) {
	t.Parallel()
	mutant := buildMutant(t)
	if len(trials) != len(mutants) {
		t.Errorf("%d trials for %d mutants", len(trials), len(mutants))
	}
	for _, trial := range trials {
		for _, off := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/off=%t", trial.guard, off), func(t *testing.T) {
				t.Parallel()
				if trial.traits.confined && !canConfine() {
					t.Skip("it needs setpriv, and a process that may still gain privileges")
				}
				w := newWorld(t, 1)
				if off {
					w.Binary = mutant
					w.Share(guardVariable, trial.guard)
				}
				w.prompt = lookAlike
				l := w.watch(w.open(trial.traits))
				trial.play(w, l)
				w.pass(recovery)
				w.wantSprung()
				if v := w.verdict(); !off {
					w.wantClean(v)
				} else if v.broke(trial.broken) == 0 {
					t.Errorf("want %q, got %v", trial.broken, v.violations)
				}
			})
		}
	}
}
