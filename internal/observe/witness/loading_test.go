package witness

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/gemini"
	"github.com/practice-watch/practice-watch/terminal"
)

func TestAResumedGeminiTakesNoMessageBeforeItHasLoadedItsSession(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		command, screen string
		// written is how long ago its record changed, if one was found.
		age, written time.Duration
		want         agent.State
	}{
		"with no record found yet":        {"gemini --resume id", "not-loaded", time.Minute, 0, agent.Unknown},
		"with the last process's record":  {"node /bin/gemini -r id", "not-loaded", time.Minute, time.Hour, agent.Unknown},
		"once the conversation is drawn":  {"gemini --resume id", "loaded", time.Minute, 0, agent.Idle},
		"loaded, with the screen cleared": {"gemini --resume id", "not-loaded", time.Minute, time.Second, agent.Idle},
		"long after its start":            {"gemini --resume id", "not-loaded", time.Hour, 0, agent.Idle},
		"a fresh session":                 {"gemini --session-id id", "not-loaded", time.Minute, 0, agent.Idle},
	} {
		capture, err := os.ReadFile("../../test/realagents/testdata/gemini/screens/idle-0.72.0-resume-" + c.screen + ".ansi")
		if err != nil {
			t.Fatal(err)
		}
		v := View{Runner: Runner{Agent: gemini.Agent{}}}
		v.Argv, v.Started = strings.Fields(c.command), now.Add(-c.age)
		if c.written > 0 {
			v.Record = Record{Last: agent.Event{Kind: agent.Reply}, At: now.Add(-2 * time.Hour), Over: true}
			v.Session.Written = now.Add(-c.written)
		}
		v = At("", now).weigh(v, terminal.Pane{Capture: string(capture), Width: 80, Height: 24}, Known{})
		if v.State != c.want {
			t.Errorf("%s: it is %s, because %s", name, v.State, v.Reason)
		}
	}
}
