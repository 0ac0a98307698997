package supervisor

import (
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func TestOnlyARetiredPanesOwnSessionCountsAsItsWork(t *testing.T) {
	var v witness.View
	v.Agent, v.State, v.Screen.State = codex.Agent{}, agent.Working, agent.Idle
	v.Session = agent.Session{ID: "found", Path: "../internal/test/realagents/testdata/codex/command-outlasts-turn.jsonl"}
	v.Record.Last.Kind = agent.ToolCall
	at := time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC)
	for session, want := range map[string]bool{"found": true, "": true, "another": false} {
		if got := sinceRetirement(v, rules.Retired{At: at, SessionID: session}, at); got.Worked != want {
			t.Errorf("retired on the session %q: %+v", session, got)
		}
	}
}
