package e2e

import (
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// Each response of the stand-in uses its context and 50 tokens. A turn that calls a tool has two.

func TestABudgetWindsDownAndThenStops(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(2 * time.Second)
	w.Run("on", p.ID, "--budget", "130k")
	p.Play(cue{Context: 120_000, Say: "Going well."})
	if e := w.pass(p, "idle wind-down"); e.Budget.Tokens != 120_050 {
		t.Errorf("it has used %+v", e.Budget)
	}
	w.grow(w.conf(mailConf), "not even mail is sent\n")
	w.skip(time.Hour)
	w.pass(p, "idle alert", "idle none")
	w.messages(p, "Wind down")
	w.alerts("nothing more is sent: it has used 360.1k tokens, with --budget 130k")

	w.Run("on", p.ID)
	w.pass(p, "idle alert")
	w.skip(2 * time.Second)
	w.Run("on", p.ID, "--budget", "1M")
	w.pass(p, "idle ring")
}

func TestUntilAsksOnceInMidTurnThroughTheHooks(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched("--check", "true", "--until", "1h")
	p.Play(cue{Scene: fakeagent.Working})
	session := w.hooked(p)
	w.skip(61 * time.Minute)
	w.pass(p, "working hint-wind-down")
	w.each("hints", []string{w.asHook(p, "tool", session)}, "Wind down")
	p.Play(cue{Scene: fakeagent.Idle})
	w.pass(p, "idle alert", "idle none")
	w.untouched(p)
}

func TestABudgetThatCannotBeMeasuredIsRefused(t *testing.T) {
	w := newWorld(t)
	w.open(cue{NoRecords: true})
	p := w.Watched()
	w.refused(1, "cannot be measured", "on", p.ID, "--budget", "20M")
	w.refused(1, "hook install --usage", "start", "--agent", "claude", "--week-cap", "60%", w.Agent)
	w.refused(1, "reports no cost", "start", "--agent", "codex", "--budget", "15usd", w.Agent)
}

func TestABudgetGoesOnCountingAfterTheClockHasGoneBack(t *testing.T) {
	w := newChaosWorld(t)
	w.skip(3 * time.Hour)
	p := w.Watched()
	w.skip(2 * time.Second)
	w.Run("on", p.ID, "--budget", "100k")
	w.skip(-3 * time.Hour)
	p.Play(cue{Context: 120_000, Say: "Going well."})
	w.pass(p, "idle alert")
	w.alerts("it has used 120")
}

func TestAnAgentCannotHandOverPastItsBudget(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched()
	w.skip(2 * time.Second)
	w.Run("on", p.ID, "--budget", "100k")
	p.Play(cue{Context: 120_000, Say: "Going well."})
	p.Play(cue{Run: w.asAgent("handover --wake --apply"), End: "There."})
	if w.label(p.ID) != "on" {
		t.Fatal("it has handed over")
	}
	w.Run("handover", "--wake", p.ID, "--apply")
	w.handedOver(p, w.after(p))
}
