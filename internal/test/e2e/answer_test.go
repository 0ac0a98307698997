package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/phones"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// withHook is a watched agent that offers its dialogs through the permission hook.
func (w *world) withHook(flags ...string) night.Pane {
	p := w.Watched(flags...)
	p.Play(cue{Hook: w.asAgent("hook permission")})
	return p
}

// asks opens a dialog, and returns it once its hook has offered it.
func (w *world) asks(p night.Pane, scene fakeagent.Scene, text string) (open rules.Dialog) {
	w.t.Helper()
	p.Play(cue{Scene: scene, Text: text})
	testenv.Eventually(w.t, "the request", func() bool {
		if dialog := w.Pass()[p.ID].Dialog; dialog != nil {
			open = *dialog
		}
		return open.Answerable && strings.Contains(open.Text, text)
	})
	return open
}

func (w *world) awaitLogged(p night.Pane, what fakeagent.Happening, n int) (entries []fakeagent.Entry) {
	w.t.Helper()
	testenv.Eventually(w.t, fmt.Sprint(n, " ", what), func() bool { return len(p.Texts(what)) >= n })
	p.Rest()
	for _, e := range p.Log() {
		if e.What == what {
			entries = append(entries, e)
		}
	}
	return entries
}

func TestAnAnswerGoesThroughTheAgentsOwnChannel(t *testing.T) {
	w := newWorld(t)
	p, other := w.withHook(), w.withHook("--info")
	first := w.asks(p, fakeagent.Dialog, "make deploy")
	w.pass(p, "blocked alert", "blocked none")
	w.alerts("practice-watch answer " + p.ID + " " + first.ID + " yes|no")
	w.refused(1, "nothing with that id", "answer", other.ID, first.ID, "yes")
	other.Play(cue{Run: w.asAgent("answer " + p.ID + " " + first.ID + " yes"), End: "Tried."})
	w.each("refusals", []string{w.awaitLogged(other, fakeagent.Ran, 1)[0].Detail}, "cannot answer")
	w.Run("answer", p.ID, first.ID, "yes")
	w.awaitLogged(p, fakeagent.Allowed, 1)

	second := w.asks(p, fakeagent.Dialog, "rm -rf data")
	w.refused(1, "nothing with that id", "answer", p.ID, first.ID, "yes")
	w.Run("answer", p.ID, second.ID, "no", "--text", "Use staging.")
	w.each("reasons", []string{w.awaitLogged(p, fakeagent.Denied, 1)[0].Detail}, "Use staging.")

	w.Run("answer", p.ID, w.asks(p, fakeagent.Question, "Which currency?").ID, "2")
	w.each("choices", []string{w.awaitLogged(p, fakeagent.Allowed, 2)[1].Detail}, "Pound")
	w.each("allowed", p.Texts(fakeagent.Allowed), "make deploy", "Which currency?")
	w.untouched(p)
}

func TestADialogWhoseHookIsLateHasOneAlert(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_CALL_TIMEOUT=120")
	p := w.Watched()
	w.hooked(p)
	p.Play(cue{Hook: "sleep 3; " + w.asAgent("hook permission")})
	p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	w.pass(p, "blocked alert", "blocked none")
	w.alerts("yes|no")
}

func TestAnAnswerThatTmuxCannotRecordIsNotCalledAFailure(t *testing.T) {
	w := newChaosWorld(t)
	w.Set("WATCH_CALL_TIMEOUT=2")
	p := w.withHook()
	open := w.asks(p, fakeagent.Dialog, "make deploy")
	frozen := make(chan func(), 1)
	w.at(failpoint.BeforeAnswer, func(*os.Process) { frozen <- w.Freeze() })
	_, stderr, code := w.Try("answer", p.ID, open.ID, "yes")
	select {
	case thaw := <-frozen:
		thaw()
	default:
		t.Fatalf("the command ended before it answered: %s", stderr)
	}
	if code != 0 {
		t.Errorf("exit %d: %s", code, stderr)
	}
	w.awaitLogged(p, fakeagent.Allowed, 1)
}

func TestWithNoChannelOnlyNoWorks(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		p := w.Watched()
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
		id := w.Pass()[p.ID].Dialog.ID
		w.refused(1, "no key ever approves", "answer", p.ID, id, "yes")
		w.refused(1, "no key ever approves", "answer", p.ID, id, "1")
		w.untouched(p)
		w.Run("answer", p.ID, id, "no", "--text", "Not tonight.")
		w.messages(p, "Not tonight.")
		if got, want := p.Bytes(), "\x1b\x1b[200~"+p.Messages()[0]+"\x1b[201~\r"; got != want {
			t.Errorf("the pane received %q", got)
		}
		p.Rest()
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
		w.refused(1, "nothing with that id", "answer", p.ID, id, "no")
	})
}

func TestThreeDeclinesEndInAHold(t *testing.T) {
	w := newChaosWorld(t)
	p := w.withHook("--decline-after", "10m")
	for i, scene := range []fakeagent.Scene{fakeagent.Dialog, fakeagent.Question, fakeagent.Dialog} {
		w.asks(p, scene, fmt.Sprint("thing ", i))
		w.pass(p, "blocked alert")
		w.skip(9 * time.Minute)
		w.pass(p, "blocked none")
		w.skip(time.Minute)
		w.pass(p, "blocked answer")
		w.awaitLogged(p, fakeagent.Denied, i+1)
	}
	w.pass(p, "idle waits")
	denied := w.awaitLogged(p, fakeagent.Denied, 3)
	w.each("reasons", []string{denied[0].Detail, denied[1].Detail}, "Do not reach the same end another way", "reversible default")
	w.alerts("it is declined at", "1. Euro 2. Pound", "thing 2", "3 of its dialogs were declined")
	w.untouched(p)
}

func TestAPlanAndAPersonsDialogAreNotDeclined(t *testing.T) {
	w := newChaosWorld(t)
	planning, attended := w.withHook("--decline-after", "0"), w.withHook("--decline-after", "0")
	w.Attach(attended.ID)
	w.asks(planning, fakeagent.Plan, "1. Rewrite it")
	w.asks(attended, fakeagent.Dialog, "make deploy")
	w.pass(planning, "blocked alert", "blocked none")
	w.pass(attended, "blocked none")
}

func TestADeclineByEscapeSurvivesAKill(t *testing.T) {
	for _, point := range []failpoint.Point{failpoint.BeforeEscape, failpoint.AfterEscape, failpoint.AfterPaste} {
		t.Run(string(point), func(t *testing.T) {
			w := newChaosWorld(t)
			p := w.Watched("--decline-after", "0")
			p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
			w.at(point, kill)
			w.passUntilMessages(p, 1)
			w.messages(p, "The owner is away")
			w.each("escapes", p.Texts(fakeagent.Escaped), "make deploy")
		})
	}
}

// withPhone sets the phone up, and starts `run`.
func (w *world) withPhone(phone phones.Phone) {
	w.settings("WATCH_PHONE='" + phone.Setting() + "'\n")
	run := w.Command("run")
	if err := run.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _, _ = run.Process.Kill(), run.Wait() })
}

func TestThePhoneAllowsAndAnswersAWait(t *testing.T) {
	t.Parallel()
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		w := &world{Night: night.New(t), t: t}
		w.Set("WATCH_QUIET_MIN=30")
		p := w.withHook()
		w.withPhone(phone)
		p.Play(cue{Scene: fakeagent.Dialog, Text: "make deploy"})
		var alert phones.Message
		testenv.Eventually(t, "an alert with Allow", func() bool {
			for _, alert = range phone.Messages() {
				if strings.Contains(alert.Labels(), "Allow") {
					return true
				}
			}
			return false
		})
		phone.Tap(alert.Buttons[0])
		w.awaitLogged(p, fakeagent.Allowed, 1)

		p.Play(cue{Say: "[practice-watch] waits: which database?"})
		w.Run("pass", "--apply")
		phone.Say(phones.Await(t, phone, "which database?"), "Use Postgres")
		testenv.Eventually(t, "the words", func() bool { return len(p.Messages()) > 0 })
		w.messages(p, "The owner answers: Use Postgres")
		w.each("labels", []string{w.label(p.ID)}, "on")
	})
}

var races = flag.Int("races", 30, "rounds of TestOnlyTheRequestThatWasShownIsEverAllowed")

// Between the look that shows a request and its yes, the request is swapped, answered at the keyboard, or its watcher is killed.
func TestOnlyTheRequestThatWasShownIsEverAllowed(t *testing.T) {
	w := newWorld(t)
	p, random := w.withHook("--info"), rand.New(rand.NewPCG(1, 2))
	session := w.hooked(p)
	for round := range *races {
		shown := w.asks(p, fakeagent.Dialog, fmt.Sprint("shown ", round))
		yes := w.Command("answer", p.ID, shown.ID, "yes")
		if err := yes.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		switch random.IntN(3) {
		case 0:
			w.Do("send-keys", "-t", p.ID, "Escape")
		case 1:
			w.Do("send-keys", "-t", p.ID, "1")
		case 2:
			_ = yes.Process.Kill()
		}
		p.Play(cue{Scene: fakeagent.Dialog, Text: fmt.Sprint("swapped ", round)})
		_ = yes.Wait()
		w.Try("answer", p.ID, shown.ID, "yes")
		w.asHook(p, "stop", session) // it ends the hooks that still wait
		p.Play(cue{Clear: true, Scene: fakeagent.Idle})
	}
	allowed := p.Texts(fakeagent.Allowed)
	t.Logf("%d of %d were allowed", len(allowed), *races)
	if all := strings.Join(allowed, "\n"); strings.Contains(all, "swapped") {
		t.Errorf("these were allowed:\n%s", all)
	}
}
