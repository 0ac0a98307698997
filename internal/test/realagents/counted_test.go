package realagents

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/work/budget"
)

// testdata/AGENT/list has the two sessions that worked through a list. The counts are the mock model's own.
func TestARecordedListCountsAsTheModelDid(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for name, want := range map[agent.Name]struct {
		ordered string
		tokens  int64
	}{
		"claude": {"2027-01-02T07:40:23Z", 612_220},
		"pi":     {"2027-01-02T08:09:18Z", 402_220},
	} {
		a, err := all.Named(name)
		if err != nil {
			t.Fatal(err)
		}
		ordered, _ := time.Parse(time.RFC3339, want.ordered)
		paths, _ := filepath.Glob(filepath.Join("testdata", string(name), "list", "*.jsonl"))
		var counted int64
		for _, path := range paths {
			s := agent.Session{Agent: name, ID: path, Path: path}
			if unknown := agenttest.UnknownTypes(t, a, s); len(unknown) > 0 {
				t.Errorf("%s has the record types %q", path, unknown)
			}
			meter, err := budget.Look(path, ordered, budget.Source{Agent: a, Session: s}, ordered.Add(time.Hour))
			if err != nil {
				t.Fatal(err)
			}
			counted += meter.Used.Tokens
		}
		if counted != want.tokens {
			t.Errorf("%s: counted %d tokens, not %d", name, counted, want.tokens)
		}
	}
}
