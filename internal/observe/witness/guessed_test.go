package witness

import (
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
)

// replying is an agent whose sessions each hold one reply.
type replying struct {
	claude.Agent
	replies map[string]string
}

func (a replying) Events(s agent.Session, _ agent.Order, yield func(agent.Event) bool) (int, error) {
	yield(agent.Event{Kind: agent.Reply, Text: a.replies[s.ID]})
	return 0, nil
}

func TestAGuessedSessionMustBeTheOneOnScreen(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	a := replying{replies: map[string]string{
		"own":   "The **cart** now has a [total](cart.js).\n\n| File | Lines |\n|---|---|\n| `cart.js` | 12 |",
		"other": "The login page is mended, and the tests pass.\n\n[practice-watch] done",
	}}
	const conversation = "When it is finished, say [practice-watch] done\n● The cart now has a\n  total.\n│ File    │ Lines │\n│ cart.js │ 12    │"
	own, other := agent.Session{ID: "own", Path: "db"}, agent.Session{ID: "other", Path: "db"}
	guess := func(s agent.Session) agent.Session { s.Guessed = true; return s }
	for name, c := range map[string]struct {
		located, had agent.Session
		state        agent.State
		shown, want  string
	}{
		"its own, drawn from Markdown":      {guess(own), agent.Session{}, agent.Idle, conversation, "own"},
		"another's":                         {guess(other), agent.Session{}, agent.Idle, conversation, ""},
		"another's, before its first turn":  {guess(other), agent.Session{}, agent.Idle, "", ""},
		"another's, when it had its own":    {guess(other), own, agent.Idle, conversation, "own"},
		"another's, under a draft":          {guess(other), own, agent.Draft, conversation, "own"},
		"a new one of its own":              {guess(own), other, agent.Idle, conversation, "own"},
		"its own, with the screen cleared":  {guess(own), own, agent.Idle, "", "own"},
		"the one that its turn is writing":  {guess(other), own, agent.Working, conversation, "other"},
		"one that was not guessed, unshown": {other, own, agent.Idle, conversation, "other"},
	} {
		v := View{Runner: Runner{Agent: a}, Screen: agent.Reading{State: c.state, Box: &agent.Box{}, Progress: c.shown}}
		v.readSession(c.located)
		v.weighGuess(Known{Session: c.had}, time.Now())
		if v.Session.ID != c.want || v.Record.Last.Text != a.replies[c.want] {
			t.Errorf("%s: it has %q, which ends on %q; want %q", name, v.Session.ID, v.Record.Last.Text, c.want)
		}
	}
}
