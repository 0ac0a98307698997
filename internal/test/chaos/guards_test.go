package chaos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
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
}

func TestTheJudgeMissesNoGuard(t *testing.T) {
	t.Parallel()
	for _, trial := range trials {
		for _, off := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/off=%t", trial.guard, off), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, 1)
				if off {
					w.Binary = buildMutant(t, trial.guard)
				}
				w.prompt = lookAlike
				l := w.watch(w.open(trial.traits))
				trial.play(w, l)
				w.pass(recovery)
				w.wantSprung()
				w.emptyShell(l)
				if v := judge(&w.record); !off {
					w.wantClean(v)
				} else if v.broke(trial.broken) == 0 {
					t.Errorf("want %q, got %v, where the pane is %s", trial.broken, v.violations, w.Run("explain", w.pane(l)))
				}
			})
		}
	}
}
