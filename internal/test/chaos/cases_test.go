package chaos

import (
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// These cases look at more than the judge does.

// tmux may carry a release out after the watcher has given the call up.
func TestAPaneThatLeftTheWatchUnseenIsNotMissed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30)
	l := w.watch(w.open(traits{}))
	for _, option := range []string{"@watch", "@watch_ledger", "@watch_spare"} {
		w.Do("set", "-pu", "-t", w.pane(l), option)
	}
	w.pass(time.Minute)
	w.closePane(l, w.pane(l))
	w.note(l, closed)
	w.pass(time.Minute)
	if got := w.Alerts(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func newWorldOnDisk(t *testing.T) *world {
	w := newWorld(t, 30)
	w.mountDisk()
	if w.disk == "" {
		t.Skip("only root can mount a disk to fill")
	}
	return w
}

func TestAnAnswerOnAFullDiskIsNotCalledAFailure(t *testing.T) {
	t.Parallel()
	w := newWorldOnDisk(t)
	w.watch(w.open(traits{}))
	w.setDiskFull(true)
	l := w.watch(w.open(traits{})) // its place on the roster cannot be written
	dialog.play(w, l)
	if w.answer(l, refused) == "" {
		t.Errorf("the command failed, and the dialog is open: %t", w.flush(l).asks())
	}
	w.pass(time.Minute)
	w.wantClean(w.verdict())
}

func TestAHandoverThatIsCalledOffIsTold(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30)
	l := w.watch(w.open(traits{}))
	fills.play(w, l)
	w.pass(time.Minute)
	w.arm(failpoint.BeforePaste, draft.on(open))
	w.pass(time.Minute)
	w.closePane(l, w.pane(l))
	w.note(l, closed)
	w.pass(time.Minute)
	if got := w.Alerts(); len(got) != 2 || !strings.Contains(got[0], "has not taken the handoff") || !strings.Contains(got[1], "the handover failed") {
		t.Errorf("got %q", got)
	}
}

// The guard on a key has tmux match the rows above the box, whatever they hold.
func TestOddTextAboveTheBoxHoldsNoMessageBack(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := n.Watched()
	for _, text := range []string{
		"a\tb\t\tc\t", "日本語 👩‍👩‍👧 🇳🇱 ❤️ e\u0301 \u200b\u00a0", `#{pid} #(id) %% ${x} [a-z]* \ "q" 'q' ; ~`, strings.Repeat("語x ", 200),
		"\x1b]8;;http://localhost/\x1b\\link\x1b]8;;\x1b\\ \x1b(0lqk\x1b(B \x1b[41m  \x1b[0m", "שלום \ufffd \u3000", "ends in a\u00a0", "ends in à",
	} {
		p.Play(cue{Say: text})
		if _, stderr, code := n.Try("send", p.ID, "go on"); code != 0 {
			t.Errorf("under %q: %s", text, stderr)
		}
		p.Rest()
	}
}

func TestASessionThatHandedOverIsNotAtWorkBecauseTheClockWentBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30)
	fills.play(w, w.watch(w.open(traits{})))
	for _, after := range []time.Duration{time.Minute, -3 * time.Hour, time.Minute} {
		w.pass(after)
	}
	if got := w.Alerts(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

// A tag can look like a key, and a command line with a key in it is not restored.
func TestTheTagOfARestoredPaneIsNoPartOfItsLauncher(t *testing.T) {
	t.Parallel()
	if !canConfine() {
		t.Skip("nothing can be confined here")
	}
	w := newWorld(t, 30)
	l := w.watch(w.open(traits{revive: true, confined: true}))
	w.pass(time.Minute)
	w.crashServer(true)
	damage(w, l, "@watch_ledger", "@watch_spare")
	w.note(l, wrecked)
	w.pass(time.Minute)
	w.watch(l)
	w.pass(time.Minute)
	w.crashServer(true)
	if start := w.format(l, "#{pane_start_command}"); strings.Count(start, "practice-watch-") != 1 || !strings.Contains(start, "setpriv") {
		t.Errorf("it was started with %s", start)
	}
}

func TestASuccessorGetsNoMessageOnceTheBudgetIsUsedUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30)
	l := w.watch(w.open(traits{budget: true}))
	old := fakeagent.Stage{Dir: l.stage(), Pane: w.pane(l)}
	fills.play(w, l)
	w.passUntil(failpoint.AfterLaunch, kill)
	for range budget / 300_000 {
		w.must(old.Cue(cue{Context: 300_000, Say: w.token("Finished")}))
	}
	w.pass(time.Minute)
	w.pass(time.Minute)
	got := strings.Join(w.Alerts(), "\n")
	if w.flush(l).hasHandoff || !strings.Contains(got, "its budget is used up, so the agent in pane "+w.pane(l)) {
		t.Errorf("the successor has its handoff: %t, and the alerts are %s", w.states[l].hasHandoff, got)
	}
}

func TestARestoreThatEndsOnAFullDiskIsNotCalledAFailure(t *testing.T) {
	t.Parallel()
	w := newWorldOnDisk(t)
	w.watch(w.open(traits{revive: true}))
	w.pass(time.Minute)
	w.arm(failpoint.AfterLaunch, kill)
	w.crashServer(true)
	w.setDiskFull(true)
	w.pass(time.Minute)
	w.setDiskFull(false)
	w.pass(time.Minute)
	if got := w.Alerts(); len(got) != 2 || !strings.Contains(got[1], "restored on its session") {
		t.Errorf("got %q", got)
	}
}
