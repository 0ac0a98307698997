package nudge

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Evidence is what a look at the pane shows of a message.
func Evidence(in message.Intent, v witness.View) message.Evidence {
	e := message.Evidence{Receipt: v.Pane.Receipt, TypedAt: v.Pane.TypedAt, Unread: v.Pane.Unread()}
	if v.Agent == nil {
		return e
	}
	e.Process, e.Screen = v.ID, v.Screen
	e.Folded = v.Screen.Box != nil && v.Agent.Holds(*v.Screen.Box, in.Text)
	e.Echoed = in.OpensIn(v.Pane.Screen().Text())
	e.Moved = fingerprint.Of(v.Progress) != in.Screen || v.Record.Fingerprint != in.Record
	e.Recorded = v.Record.Known() && v.Record.Fingerprint != in.Record && RecordedIn(in, v.Agent, v.Session)
	return e
}

func fate(in message.Intent, v witness.View) message.Fate { return in.Fate(Evidence(in, v)) }

// RecordedIn reports whether a session's transcript holds a message. The
// session's process need not be alive.
func RecordedIn(in message.Intent, a agent.Agent, s agent.Session) bool {
	// What came after the paste is told by its place, since a clock can go back.
	// Where that place is not found, it is told by its time.
	var found, older, placed bool
	left := 5000 // bounds the walk
	// A transcript that cannot be read does not hold it.
	_, _ = a.Events(s, agent.NewestFirst, func(e agent.Event) bool {
		placed = witness.FingerprintOf(s, e) == in.Record
		if placed {
			return false
		}
		older = older || !e.At.IsZero() && e.At.Before(in.At.Truncate(time.Second))
		found = found || e.Kind == agent.Prompt && in.OpensIn(e.Text)
		left--
		if older {
			return left > 0 && in.Record != "" // only the place can tell now
		}
		return left > 0 && !found
	})
	return found && (placed || !older)
}
