package pi

import (
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

var recorded = agenttest.Recording{Agent: Agent{}, Path: "testdata/session.jsonl"}

func TestEvents(t *testing.T) {
	recorded.WantStory(t,
		"prompt", "sleep 14; echo hi", "succeeded", "reply", "end", "prompt", "fatal", "prompt", "error", "prompt", "error",
		"prompt", "limit", "42m0s", "prompt", "/home/owner/shop/cart.test.js", "succeeded", "interrupt",
	)
}

func TestUsage(t *testing.T) {
	// The mock model gave three answers of 12,020 tokens.
	recorded.WantTokens(t, 3*12020)
}

func FuzzEvents(f *testing.F) {
	recorded.Fuzz(f, func() transcript.Parser { return (&decoder{forward: true}).decode })
}
