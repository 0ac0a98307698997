package message

import (
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestAMessagesFate(t *testing.T) {
	in := Intent{Token: "T", Text: "please carry on", Process: agent.Identity{PID: 7}}
	box := func(text string) agent.Reading { return agent.Reading{State: agent.Draft, Box: &agent.Box{Text: text}} }
	dialog := agent.Reading{State: agent.Blocked}
	for name, c := range map[string]struct {
		seen Evidence
		want Fate
	}{
		"another message's receipt":    {Evidence{Receipt: "U 1", Screen: box(in.Text)}, Unsent},
		"spelled out, wrapped":         {Evidence{Receipt: "T 0", Screen: box("please\ncarry on")}, InBox},
		"folded":                       {Evidence{Receipt: "T 0", Screen: box("[Pasted]"), Folded: true}, InBox},
		"folded, but someone typed":    {Evidence{Receipt: "T 0", Screen: box("[Pasted]"), Folded: true, TypedAt: time.Unix(9, 0)}, Mixed},
		"with a person's letter":       {Evidence{Receipt: "T 0", Screen: box("please carry onx")}, Mixed},
		"Enter swallowed twice":        {Evidence{Receipt: "T 2", Screen: box(in.Text)}, InBox},
		"and a third time":             {Evidence{Receipt: "T 3", Screen: box(in.Text)}, Refused},
		"never drawn":                  {Evidence{Receipt: "T 0", Screen: box("")}, Lost},
		"not read yet":                 {Evidence{Receipt: "T 0", Screen: box(""), Unread: true}, Hidden},
		"a turn began":                 {Evidence{Receipt: "T 1", Screen: agent.Reading{State: agent.Working}}, Submitted},
		"a turn came and went":         {Evidence{Receipt: "T 1", Screen: box(""), Moved: true}, Submitted},
		"a turn, with no Enter":        {Evidence{Receipt: "T 0", Screen: box(""), Moved: true}, Lost},
		"a person submitted it":        {Evidence{Receipt: "T 0", Screen: box(""), Recorded: true}, Submitted},
		"a new draft since":            {Evidence{Receipt: "T 1", Screen: box("and then"), Moved: true}, Submitted},
		"a dialog covers the box":      {Evidence{Receipt: "T 1", Screen: dialog}, Hidden},
		"a dialog under our text":      {Evidence{Receipt: "T 1", Screen: dialog, Echoed: true}, Submitted},
		"a limit menu":                 {Evidence{Receipt: "T 1", Screen: agent.Reading{State: agent.Blocked, Limit: &agent.Limit{}}}, Submitted},
		"another process has the pane": {Evidence{Receipt: "T 1", Screen: box(in.Text), Process: agent.Identity{PID: 8}}, Lost},
	} {
		if c.seen.Process.PID == 0 {
			c.seen.Process = in.Process
		}
		if got := in.Fate(c.seen); got != c.want {
			t.Errorf("%s: fate %d, want %d", name, got, c.want)
		}
	}
}
