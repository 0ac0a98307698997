package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// asAgent is a shell command that runs practice-watch with the test's settings, for the stand-in to run.
func (w *world) asAgent(args string) string {
	return fmt.Sprintf(`WATCH_AUTOSTART=0 WATCH_ALERT_CMD='echo "$1" >>"$HOME/alerts"' %s %s`, w.Binary, args)
}

// asHook runs one of the hooks as the pane's agent, and returns what it printed.
func (w *world) asHook(p night.Pane, name, session string) string {
	p.Play(cue{Run: fmt.Sprintf(`echo '{"session_id":%q,"cwd":%q}' | %s`, session, w.Project, w.asAgent("hook "+name))})
	log := p.Log()
	for i := len(log) - 1; ; i-- {
		if log[i].What == fakeagent.Ran {
			return log[i].Detail
		}
	}
}

// hooked lets the watcher know that a working agent has hooks, and returns its session.
func (w *world) hooked(p night.Pane) string {
	files, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	session := strings.TrimSuffix(filepath.Base(files[0]), ".jsonl")
	w.asHook(p, "prompt", session)
	return session
}

func TestAPassWithNoNewsLeavesTheLedgerAlone(t *testing.T) {
	w := newWorld(t)
	p := w.Watched("--revive", "--quiet", "1h")
	w.pass(p, "idle none")
	ledger := w.Do("show-options", "-pqv", "-t", p.ID, "@watch_ledger")
	w.pass(p, "idle none")
	if after := w.Do("show-options", "-pqv", "-t", p.ID, "@watch_ledger"); after != ledger {
		t.Errorf("the ledger was\n%s\nand is\n%s", ledger, after)
	}
}

func TestOnKeepsTheOrdersThatItDoesNotName(t *testing.T) {
	w := newWorld(t)
	p := w.Watched("--until", "2h", "--revive", "--quiet", "5m")
	w.each("lines", []string{w.Run("on", "shop", "--say", "Commit often.")}, "--quiet 5m --say 'Commit often.' --revive")
	if e := w.pass(p, "idle none"); e.Until.IsZero() || !e.Revive {
		t.Errorf("%+v", e)
	}
	w.Run("on", p.ID, "--keep=false")
	if e := w.pass(p, "idle nudge"); !e.Until.IsZero() || e.Revive {
		t.Errorf("%+v", e)
	}
}

func TestSeveralTargets(t *testing.T) {
	w := newWorld(t)
	a, b := w.Watched(), w.Watched()
	w.refused(1, "could be", "waits", "shop")
	w.refused(1, "no pane", "off", a.ID, "nowhere")
	w.Run("waits", a.ID, b.ID)
	w.each("labels", []string{w.label(a.ID), w.label(b.ID)}, "waits", "waits")
	w.Run("off", "--all")
	if labels := w.label(a.ID) + w.label(b.ID); labels != "" {
		t.Errorf("the labels are %q", labels)
	}
}

func TestAnAgentCannotLoosenItsOwnOrders(t *testing.T) {
	w := newWorld(t)
	p := w.Watched("--until", "2h")
	until := w.pass(p, "idle nudge").Until
	for _, commands := range [][]string{{"on --keep=false"}, {"on --until 9h --check true"}, {"off", "on"}} {
		for _, command := range commands {
			p.Play(cue{Run: w.asAgent(command), End: "There."})
		}
		if e := w.Pass()[p.ID]; e.Nudges != 1 || !e.Until.Equal(until) || e.Check != nil {
			t.Errorf("after %q: %+v", commands, e)
		}
	}
	p.Play(cue{Run: w.asAgent("on --until 1h"), End: "There."})
	if e := w.Pass()[p.ID]; !e.Until.Before(until) {
		t.Errorf("it may stop sooner, but has %v", e.Until)
	}
}

func TestAnAgentsOffIsDone(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Run: w.asAgent("off"), End: "Finished."})
	w.alerts("done: the agent says")
	if w.label(p.ID) != "" {
		t.Error("it is still watched")
	}
}

func TestDoneOverAFailedTestNeedsTheOwner(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q")
	w.write(filepath.Join(w.Project, "Makefile"), "test:\n\tfalse\n")
	p := w.Watched()
	p.Play(cue{Lazy: true, Run: "make test", End: saysDone})
	w.pass(p, "idle off")
	w.alerts("`make test` failed")
}

func TestAWaitQuotesTheQuestionAndEndsWithTheReply(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Scene: fakeagent.Working})
	p.Play(cue{Run: w.asAgent("waits")})
	w.pass(p, "working none")
	p.Play(cue{End: "Shall I drop the old table?"})
	w.pass(p, "idle alert", "idle none")
	w.alerts("Shall I drop the old table?")
	p.Play(cue{Say: "Dropped."})
	w.pass(p, "idle end-wait", "idle nudge")

	w.Run("waits", p.ID)
	p.Play(cue{Say: "The owner's own hold outlasts a prompt."})
	w.pass(p, "idle alert", "idle none")
}

func TestInManualModeOnlyWordsAreAskedFor(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Mode: "default", Say: "Going well."})
	w.pass(p, "idle nudge")
	p.Play(cue{Context: 160_000, Obliging: true, Say: "Going well."})
	w.pass(p, "idle ask-handover", "idle handover")
	for _, text := range p.Messages() {
		if strings.Contains(text, "run `") || strings.Contains(text, ".md") {
			t.Errorf("it was asked: %s", text)
		}
	}
	next := w.after(p)
	w.messages(next, "The printer is next")
	w.each("commands", []string{strings.Join(next.Log()[0].Argv, " ")}, "--permission-mode")
}

func TestARetiredSessionThatWorksAgainIsOneAlert(t *testing.T) {
	w := newChaosWorld(t)
	old := w.Watched()
	w.Run("handover", "--wake", old.ID, "--apply")
	w.skip(time.Minute)
	w.Pass("--apply")
	w.alerts()
	old.Play(cue{Say: "My loop has fired."})
	w.Pass("--apply")
	w.Pass("--apply")
	w.alerts("at work again")
}

func TestASessionWithNoPromptIsNotNudged(t *testing.T) {
	w := newWorld(t)
	p := w.Launch()
	p.Play(cue{Hook: "true"})
	w.Run("on", p.ID, "--agent", "claude")
	w.pass(p, "idle alert", "idle none")
	w.alerts("never been given a task")
	w.untouched(p)
}

func TestAnAgentThatTakesAnotherOffTheWatchIsAnAlert(t *testing.T) {
	w := newWorld(t)
	a, b := w.Watched(), w.Watched("--check", "false")
	a.Play(cue{Run: w.asAgent("off " + b.ID), End: "There."})
	w.alerts("the agent in pane " + a.ID + " has taken it off")
	if w.label(b.ID) != "" {
		t.Error("it is still watched")
	}
}

func TestASessionThatHasHandedOverNoLongerSpeaksForTheWork(t *testing.T) {
	w := newWorld(t)
	old := w.Watched("--check", "false")
	w.Run("handover", "--wake", old.ID, "--apply")
	for _, command := range []string{"off", "waits", "on"} {
		old.Play(cue{Run: w.asAgent(command), End: "There."})
		w.alerts()
		w.handedOver(old, w.after(old))
	}
}

func TestAProjectComesBeforeAShellInTheSessionOfThatName(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.Do("new-session", "-d", "-s", "shop", "sh")
	w.Run("waits", "shop")
	w.each("labels", []string{w.label(p.ID)}, "waits")

	// tmux takes the start of a name too.
	w.Do("kill-session", "-t", "shop")
	other := w.Await(w.Do("new-session", "-d", "-P", "-F", "#{pane_id}", "-s", "shop-api", "-c", w.Home, "env", w.Agent))
	w.Run("on", other.ID, "--agent", "claude")
	w.refused(1, "could be", "off", "shop")
}
