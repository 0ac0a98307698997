package main

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/internal/view/report"
)

func TestReportFollowsANightAcrossAHandover(t *testing.T) {
	n := newFastNight(t)
	n.Set("WATCH_SCHEDULE=@every 4h") // so that passes hours apart are on time
	after := func(d time.Duration) {
		n.skip(d)
		n.Pass("--apply")
	}
	p := n.Watched()
	after(0)
	p.Play(fakeagent.Cue{Reply: "The cart is done."})
	after(time.Hour) // idle, and then nudged
	p.Rest()
	after(0)
	p.Play(fakeagent.Cue{Scene: fakeagent.Working})
	after(0)
	n.skip(2 * time.Hour)
	p.Play(fakeagent.Cue{Scene: fakeagent.Idle})
	n.put("handoff.md", "Go on with the checkout.")
	n.Run("handover", "../handoff.md", p.ID, "--apply")
	var next string
	for next = range n.Pass() {
		break
	}
	heir := n.Await(next)
	heir.Rest()
	heir.Play(fakeagent.Cue{Say: "The checkout is next."})
	heir.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	after(0)
	after(3 * time.Hour)
	overviewtest.InOrder(t, n.Run("report", "--full"), "1 line of work", "Needs you", "shop "+next+": blocked on a dialog",
		"time working 2h 0", "idle 1h 0", "limited 0s, blocked 3h 0", "handovers 1: "+p.ID+" > "+next,
		"nudges 1", `1 tool call, then idle: "The cart is done."`, "written, 20k of context", `last words "The checkout is next."`,
		"timeline", "watch set to on", "nudge 1", "handed over from "+p.ID+" to "+next, "blocked", "alert: ")

	n.Do("kill-server")
	n.skip(time.Hour) // as after a power cut, when no pass has run since
	overviewtest.InOrder(t, n.Run("report"), "blocked 3h 0", "Needs you", "OVERDUE", "blocked when last seen", "--resume")
	n.skip(-time.Hour)
	n.Try("pass", "--apply") // which fails, and records the loss
	n.skip(time.Hour)
	lines := answerOf[report.Night](n, "report").Lines
	if len(lines) != 1 {
		t.Fatalf("got %+v", lines)
	}
	if l := lines[0]; l.Watched || !l.NeedsPerson || l.State != agent.Ended || !slices.Equal(l.Panes, []string{p.ID, next}) || math.Abs(l.Hours.Blocked-3) > 0.05 || l.Output == 0 {
		t.Errorf("got %+v", l)
	}
	if l := answerOf[report.Night](n, "report", "--since", "2h").Lines[0]; math.Abs(l.Hours.Blocked-1) > 0.05 || l.Hours.Working > 0 || len(l.Nudges)+l.Output > 0 {
		t.Errorf("got %+v", l)
	}
	overviewtest.InOrder(t, n.Run("report", "--since", "30m"), "0 lines of work", "Nothing needs you")
}

func TestReportSaysWhatAnAgentWaitsFor(t *testing.T) {
	n := newFastNight(t)
	finished, waiting := n.Watched(), n.Watched()
	finished.Play(fakeagent.Cue{Say: "[practice-watch] done"})
	waiting.Play(fakeagent.Cue{Say: "[practice-watch] waits: which currency?"})
	n.Pass("--apply")
	n.Pass("--apply")
	overviewtest.InOrder(t, n.Run("report", "--full"), "2 lines of work", "Needs you\n shop "+waiting.ID+": waits for you: which currency?\n\n",
		"shop "+waiting.ID, "shop "+finished.ID, "now off the watch: done")
}

func TestADryRunIsNotInTheReport(t *testing.T) {
	n := newFastNight(t)
	p := n.Watched()
	n.skip(time.Hour)
	if e := n.Pass()[p.ID]; e.Step != "nudge" {
		t.Fatalf("got %+v", e)
	}
	if l := answerOf[report.Night](n, "report").Lines[0]; len(l.Nudges) != 0 || len(l.Timeline) != 1 {
		t.Errorf("got %+v", l)
	}
}
