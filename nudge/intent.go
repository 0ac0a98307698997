package nudge

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
)

// Intent is a message on its way. It is stored before the paste, so that after
// a crash the next pass knows its own text.
type Intent struct {
	Token   string           `json:"token"`
	Text    string           `json:"text"`
	At      time.Time        `json:"at"`
	Process witness.Identity `json:"process"`
	// TypedAt, Screen and Record are as they stood before the paste.
	TypedAt time.Time `json:"typed_at,omitzero"`
	Screen  string    `json:"screen"`
	Record  string    `json:"record,omitempty"`
	// Echoed means that the screen already showed the start of the same text.
	Echoed bool `json:"echoed,omitempty"`
}

// mostPresses is the first Enter and two more, across crashes too.
const mostPresses = 3

// receipt is left on the pane with the paste (0 presses) and with each Enter.
func (in Intent) receipt(presses int) string { return fmt.Sprint(in.Token, " ", presses) }

func (in Intent) progress(v witness.View) (pasted bool, presses int) {
	count, pasted := strings.CutPrefix(v.Pane.Receipt, in.Token+" ")
	presses, _ = strconv.Atoi(count)
	return pasted, presses
}

// Entered reports whether Enter has been pressed on the message.
func (in Intent) Entered(v witness.View) bool {
	_, presses := in.progress(v)
	return presses > 0
}

// Fate is what has become of a message.
type Fate uint8

// The fates.
const (
	Hidden    Fate = iota // something covers the box, or the agent has yet to read it
	Unsent                // it was never pasted
	Lost                  // the box is empty, and no turn began
	Mixed                 // the box holds something other than our text alone
	InBox                 // the box holds our text alone
	Refused               // the same, after the last Enter that is allowed
	Submitted             // a turn began, or the transcript holds it
)

// Fate works out what has become of the message from a later look at its pane.
func (in Intent) Fate(v witness.View) Fate {
	pasted, presses := in.progress(v)
	if !pasted {
		return Unsent
	}
	if v.ID != in.Process || v.Agent == nil {
		return Lost
	}
	box := v.Screen.Box
	filled := box != nil && box.Text != ""
	moved := witness.Hash(v.Progress) != in.Screen || v.Record.Mark != in.Record
	// Only a turn brings up a limit menu, or shows our text above a dialog.
	asking := v.Screen.State == agent.Blocked && (v.Screen.Limit != nil || !in.Echoed && in.opens(v.Pane.Screen().Text()))
	switch ours := filled && in.heldBy(v, *box); {
	case ours && presses >= mostPresses:
		return Refused
	case ours:
		return InBox
	case in.recorded(v):
		return Submitted
	case filled && presses > 0 && moved && !in.opens(box.Text):
		return Submitted // and someone has begun a draft since
	case filled:
		return Mixed
	case presses > 0 && (v.Screen.State == agent.Working || asking || moved && box != nil):
		return Submitted
	case box == nil, v.Pane.Unread(): // a dialog may cover a box in which Enter was swallowed
		return Hidden
	}
	return Lost
}

// heldBy takes a placeholder for ours only if nobody has typed since, because a
// person's own paste would look the same.
func (in Intent) heldBy(v witness.View, box agent.Box) bool {
	return box.Spells(in.Text) || v.Agent.Holds(box, in.Text) && !v.Pane.TypedAt.After(in.TypedAt) || failpoint.Off(failpoint.Verify)
}

func (in Intent) recorded(v witness.View) bool {
	return v.Record.Known() && v.Record.Mark != in.Record && in.RecordedIn(v.Agent, v.Session)
}

// RecordedIn reports whether a session's transcript holds the message. The
// session's process need not be alive.
func (in Intent) RecordedIn(a agent.Agent, s agent.Session) bool {
	// What came after the paste is told by its place, since a clock can go back.
	// Where that place is not found, it is told by its time.
	var found, older, placed bool
	left := 5000 // bounds the walk
	// A transcript that cannot be read does not hold it.
	_, _ = a.Events(s, agent.NewestFirst, func(e agent.Event) bool {
		if placed = witness.MarkOf(s, e) == in.Record; placed {
			return false
		}
		older = older || !e.At.IsZero() && e.At.Before(in.At.Truncate(time.Second))
		found = found || e.Kind == agent.Prompt && in.opens(e.Text)
		left--
		if older {
			return left > 0 && in.Record != "" // only the place can tell now
		}
		return left > 0 && !found
	})
	return found && (placed || !older)
}

// opens reports whether text holds the start of the message, however it is wrapped.
func (in Intent) opens(text string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return strings.Contains(squeeze(text), squeeze(in.Text[:min(len(in.Text), 60)]))
}
