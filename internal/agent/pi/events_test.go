package pi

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
		"prompt", "sleep 14; echo hi", "succeeded", "reply", "end", "prompt", "fatal", "prompt", "error", "prompt", "error",
		"prompt", "limit", "42m0s", "prompt", "/home/owner/shop/cart.test.js", "succeeded", "interrupt",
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
	// The mock model gave three answers of 12,020 tokens. A second read finds nothing new.
	for _, want := range []int64{3 * 12020, 0} {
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
	f.Fuzz(func(t *testing.T, line string) { agenttest.Parse(t, (&decoder{forward: true}).decode, line) })
}
