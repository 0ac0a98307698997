// Package message words what the watcher says to an agent, reads the agent's answers,
// and works out what became of a message. It is pure: package nudge does the typing.
package message

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Intent is a message on its way. It is stored before the paste, so that after
// a crash the next pass knows its own text.
type Intent struct {
	Token   string         `json:"token"`
	Text    string         `json:"text"`
	At      time.Time      `json:"at"`
	Process agent.Identity `json:"process"`
	// TypedAt is a person's last key before the paste.
	TypedAt time.Time `json:"typed_at,omitzero"`
	// Screen and Record are fingerprints of the conversation and the transcript before the paste.
	Screen string `json:"screen"`
	Record string `json:"record,omitempty"`
	// Echoed means that the screen already showed the start of the same text.
	Echoed bool `json:"echoed,omitempty"`
	// LastReceipt is its receipt as a look last found it. A pane holds only one, so an Escape replaces it.
	LastReceipt string `json:"last_receipt,omitempty"`
}

// MostPresses is the first Enter and two more, across crashes too.
const MostPresses = 3

// Receipt is left on the pane with the paste (0 presses) and with each Enter.
func (in Intent) Receipt(presses int) string { return fmt.Sprint(in.Token, " ", presses) }

// Progress reads from the pane's receipt how far the message has come.
func (in Intent) Progress(receipt string) (pasted bool, presses int) {
	count, pasted := strings.CutPrefix(receipt, in.Token+" ")
	if !pasted {
		count, pasted = strings.CutPrefix(in.LastReceipt, in.Token+" ")
	}
	presses, _ = strconv.Atoi(count)
	return pasted, presses
}

// HasLines reports whether the message has a line break, which a shell would take for Enter.
func (in Intent) HasLines() bool { return strings.Contains(in.Text, "\n") }

// OpensIn reports whether text holds the start of the message, however it is wrapped.
func (in Intent) OpensIn(text string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return strings.Contains(squeeze(text), squeeze(in.Text[:min(len(in.Text), 60)]))
}

// Evidence is what a later look at the pane shows of one message.
type Evidence struct {
	// Receipt is the pane's last one.
	Receipt string
	// Process is the agent that has the pane now, if one does.
	Process agent.Identity
	// Screen is what the screen alone says.
	Screen agent.Reading
	// Folded means that the box shows the placeholder that the agent would show for the message.
	Folded bool
	// Echoed means that the start of the message is somewhere on the screen.
	Echoed bool
	// Moved means that the conversation or the transcript has changed since the paste.
	Moved bool
	// Recorded means that the transcript holds the message.
	Recorded bool
	// Unread means that input waits in the terminal.
	Unread bool
	// TypedAt is a person's last key.
	TypedAt time.Time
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

// Fate works out what has become of the message.
func (in Intent) Fate(e Evidence) Fate {
	pasted, presses := in.Progress(e.Receipt)
	box := e.Screen.Box
	filled := box != nil && box.Text != ""
	// A person's own paste would fold into the same placeholder, so one counts only if nobody has typed.
	ours := filled && (box.Spells(in.Text) || e.Folded && !e.TypedAt.After(in.TypedAt))
	// Only a turn brings up a limit menu, or shows our text above a dialog.
	asking := e.Screen.State == agent.Blocked && (e.Screen.Limit != nil || e.Echoed && !in.Echoed)
	switch {
	case !pasted:
		return Unsent
	case e.Process != in.Process:
		return Lost
	case ours && presses >= MostPresses:
		return Refused
	case ours:
		return InBox
	case e.Recorded:
		return Submitted
	case filled && presses > 0 && e.Moved && !in.OpensIn(box.Text):
		return Submitted // and someone has begun a draft since
	case filled:
		return Mixed
	case presses > 0 && (e.Screen.State == agent.Working || asking || e.Moved && box != nil):
		return Submitted
	case box == nil, e.Unread: // a dialog may cover a box in which Enter was swallowed
		return Hidden
	}
	return Lost
}

// TypedLately is why no key goes to a pane while a person is at it.
const TypedLately = "someone typed in the pane in the last minute"
