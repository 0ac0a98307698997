package realagents

import (
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
)

// Codex 0.177.4 recorded two commands after the turn that had left them running.
func TestACommandThatOutlastsItsTurnStartsNoOther(t *testing.T) {
	s := agent.Session{Agent: "codex", Path: "testdata/codex/command-outlasts-turn.jsonl"}
	var last agent.Event
	if _, err := (codex.Agent{}).Events(s, agent.OldestFirst, func(e agent.Event) bool { last = e; return true }); err != nil {
		t.Fatal(err)
	}
	if last.Kind != agent.ToolResult || last.Tool.Outcome != agent.Succeeded {
		t.Errorf("the command's result is lost: %+v", last)
	}
	if witness.MidTurn(codex.Agent{}, s) {
		t.Error("it seems to be in mid-turn")
	}
}
