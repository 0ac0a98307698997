package copilot

import (
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

var recorded = agenttest.Recording{Agent: Agent{}, Path: "testdata/session.jsonl"}

func TestEvents(t *testing.T) {
	recorded.WantStory(t,
		"prompt", "touch /home/owner/shop/paid.txt", "interrupt",
		"prompt", "echo hi; sleep 6; exit 3", "failed", "/home/owner/shop/cart.js", "succeeded", "ask_user", "failed", "ask_user", "succeeded", "reply", "end",
		"prompt", "fatal", "prompt", "error", "prompt", "error", "prompt", "limit", "2h0m0s",
		"prompt", "task", "succeeded", "reply", "end", "read_agent", "succeeded", "reply", "end",
	)
}

func TestUsage(t *testing.T) {
	// Copilot CLI's own total at its exit had this input and output, a subagent's included.
	recorded.WantTokens(t, 158_000+200)
}

func FuzzEvents(f *testing.F) {
	recorded.Fuzz(f, func() transcript.Parser { return parser(agent.OldestFirst) })
}
