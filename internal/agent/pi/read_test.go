package pi

import (
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

var suite = agenttest.Suite{
	Name:   "pi",
	Reader: Agent{},
	Signs:  `^── [⠁-⣿]|Error: 401|↓ Jump to`,
	ToolOutput: func(rows []string) []string {
		drawn := []string{"", " $ cat night.log", ""}
		for _, row := range rows {
			drawn = append(drawn, " "+row)
		}
		return append(drawn, "", " Took 0.1s", "", "")
	},
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

func read(t *testing.T, name string) agent.Reading {
	t.Helper()
	return Agent{}.Read(agenttest.Screen(t, name+".ansi"), agenttest.Now)
}

func TestDetails(t *testing.T) {
	for _, width := range []string{"", "-40"} {
		if got := read(t, "limited-real-plan"+width).Limit; got == nil || !got.ResetsAt.Equal(agenttest.Now.Add(42*time.Minute)) {
			t.Errorf("the limit%s is %+v", width, got)
		}
		if got := read(t, "blocked-real-permission"+width); got.Question != "Run this command? touch paid.txt" || got.Dialog.Escapable {
			t.Errorf("the dialog%s is %q, %+v", width, got.Question, got.Dialog)
		}
		if !read(t, "blocked-real-login"+width).Exhausted {
			t.Errorf("the login%s has not run out", width)
		}
	}
	if !read(t, "idle-real-interrupted").Interrupted {
		t.Error("an aborted turn is not interrupted")
	}
}

func TestABoxWithSuggestionsIsNotOrdinary(t *testing.T) {
	if got := read(t, "draft-real-slash"); got.Box != nil {
		t.Errorf("got %+v", got)
	}
}

func TestHolds(t *testing.T) {
	const pasted = "[practice-watch] You have been idle for a while. Carry on with the task, and say so when it is finished.\n\nSecond paragraph."
	spelled, folded := *read(t, "draft-real-pasted-after-done").Box, *read(t, "draft-real-folded-after-done").Box
	for _, c := range []struct {
		box  agent.Box
		text string
		want bool
	}{
		{spelled, pasted, true},
		{spelled, pasted + " More.", false},
		{folded, strings.Repeat("x\n", 13) + "x", true},
		{folded, strings.Repeat("x\n", 14) + "x", false},
		{agent.Box{Text: "[paste #3 1001 chars]"}, strings.Repeat("x", 1001), true},
		{agent.Box{Text: "and [paste #3 1001 chars]"}, strings.Repeat("x", 1001), false},
	} {
		if got := (Agent{}).Holds(c.box, c.text); got != c.want {
			t.Errorf("%q holds %q: got %t", c.box.Text, c.text, got)
		}
	}
}
