package agenttest

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// Recording is a session file that a real agent wrote, against the mock model.
type Recording struct {
	Agent interface {
		agent.Records
		agent.Metered
	}
	Path string
}

// WantStory checks that the file tells this Story from either end, and has no record of an unknown type.
func (r Recording) WantStory(t *testing.T, want ...string) {
	t.Helper()
	session := agent.Session{Path: r.Path}
	for _, order := range []agent.Order{agent.OldestFirst, agent.NewestFirst} {
		if got := Story(t, r.Agent, session, order); !slices.Equal(got, want) {
			t.Errorf("in order %d: got %q", order, got)
		}
	}
	if types := UnknownTypes(t, r.Agent, session); len(types) > 0 {
		t.Errorf("these types are not known: %q", types)
	}
}

// WantTokens checks the file's total, and that a second read finds nothing new.
func (r Recording) WantTokens(t *testing.T, total int64) {
	t.Helper()
	var cursor agent.Cursor
	for _, want := range []int64{total, 0} {
		usage, err := r.Agent.Usage(agent.Session{Path: r.Path}, time.Time{}, &cursor)
		var got int64
		for _, response := range usage.Responses {
			got += response.Tokens
		}
		if err != nil || got != want {
			t.Errorf("got %d tokens and %v, want %d", got, err, want)
		}
	}
}

// Fuzz gives a fresh parser each line, with the file's lines as seeds.
func (r Recording) Fuzz(f *testing.F, newParser func() transcript.Parser) {
	text, err := os.ReadFile(r.Path)
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) { Parse(t, newParser(), line) })
}
