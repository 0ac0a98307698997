package copilot

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

// recorded was written by the real agent, against the mock model.
var recorded = agent.Session{Path: "testdata/session.jsonl"}

func TestEvents(t *testing.T) {
	want := []string{
		"prompt", "touch /home/owner/shop/paid.txt", "interrupt",
		"prompt", "echo hi; sleep 6; exit 3", "failed", "/home/owner/shop/cart.js", "succeeded", "ask_user", "failed", "ask_user", "succeeded", "reply", "end",
		"prompt", "fatal", "prompt", "error", "prompt", "error", "prompt", "limit", "2h0m0s",
		"prompt", "task", "succeeded", "reply", "end", "read_agent", "succeeded", "reply", "end",
	}
	for _, order := range []agent.Order{agent.OldestFirst, agent.NewestFirst} {
		if got := agenttest.Story(t, Agent{}, recorded, order); !slices.Equal(got, want) {
			t.Errorf("in order %d: got %q", order, got)
		}
	}
	if types := agenttest.UnknownTypes(t, Agent{}, recorded); len(types) > 0 {
		t.Errorf("these types are not known: %q", types)
	}
}

func TestUsage(t *testing.T) {
	var cursor agent.Cursor
	// Copilot CLI's own total at its exit had this input and output, a subagent's included. A second read finds nothing new.
	for _, want := range []int64{158_000 + 200, 0} {
		usage, err := Agent{}.Usage(recorded, time.Time{}, &cursor)
		var got int64
		for _, response := range usage.Responses {
			got += response.Tokens
		}
		if err != nil || got != want {
			t.Errorf("got %d tokens and %v, want %d", got, err, want)
		}
	}
}

func FuzzEvents(f *testing.F) {
	text, err := os.ReadFile(recorded.Path)
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) { agenttest.Parse(t, parser(agent.OldestFirst), line) })
}
