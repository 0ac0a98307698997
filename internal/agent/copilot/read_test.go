package copilot

import (
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

var suite = agenttest.Suite{
	Name:   "copilot",
	Reader: Agent{},
	Signs:  `^[◉◎○] Compacting|^ ✗ Authentication`,
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

func read(t *testing.T, name string) agent.Reading {
	t.Helper()
	return Agent{}.Read(agenttest.Screen(t, name+".ansi"), agenttest.Now)
}

func TestDialogs(t *testing.T) {
	for name, want := range map[string]struct {
		kind    agent.DialogKind
		choices int
		first   string
	}{
		"permission": {agent.PermissionDialog, 3, "Yes"},
		"create":     {agent.PermissionDialog, 3, "Yes"},
		"question":   {agent.QuestionDialog, 3, "Euro"},
		"trust":      {agent.OtherDialog, 3, "Yes"},
	} {
		got := read(t, "blocked-real-"+name).Dialog
		if got.Kind != want.kind || len(got.Choices) != want.choices || got.Choices[0] != want.first || got.Escapable != (want.kind != agent.OtherDialog) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for _, name := range []string{"blocked-real-permission", "blocked-real-question"} {
		wide, narrow := read(t, name).Dialog, read(t, name+"-40").Dialog
		if wide.Fingerprint != narrow.Fingerprint || wide.Kind != narrow.Kind || !slices.Equal(wide.Choices, narrow.Choices) {
			t.Errorf("a resize makes %+v into %+v", wide, narrow)
		}
	}
}

func TestFooterNamesTheMode(t *testing.T) {
	for name, want := range map[string]string{
		"idle-real-fresh": "manual,interactive", "idle-real-done-40": "manual,interactive", "idle-real-plan": "manual,plan",
		"idle-real-autopilot": "manual,autopilot", "idle-real-resumed": "allow-all,interactive", "working-real-tool": "",
	} {
		if got := read(t, name).PermissionMode; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestADeclinedDialogInterrupts(t *testing.T) {
	for _, name := range []string{"idle-real-declined", "idle-real-colours-declined"} {
		if got := read(t, name); !got.Interrupted || got.LastWords != "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestABoxWithSuggestionsIsNotOrdinary(t *testing.T) {
	if got := read(t, "draft-real-slash"); got.Box != nil {
		t.Errorf("got %+v", got)
	}
}

func TestHolds(t *testing.T) {
	const pasted = "[practice-watch] You have been idle for a while. Carry on with the task, and say so when it is finished.\n\nSecond paragraph."
	for _, c := range []struct {
		screen, text string
		want         bool
	}{
		{"pasted", pasted, true},
		{"pasted", pasted + " More.", false},
		{"colours", "[practice-watch] Carry on.\nLine two.", true},
		{"folded-after-done", strings.Repeat("x\n", 13) + "x", true},
		{"folded-after-done", strings.Repeat("x\n", 14) + "x", false},
		{"padded", "[practice-watch] Carry on." + strings.Repeat("\n ", 10), true},
	} {
		if got := (Agent{}).Holds(*read(t, "draft-real-"+c.screen).Box, c.text); got != c.want {
			t.Errorf("%s holds %q: got %t", c.screen, c.text, got)
		}
	}
}
