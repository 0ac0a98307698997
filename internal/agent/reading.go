package agent

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Reading is what one screen says.
type Reading struct {
	State State
	// Reason is the evidence, in a few lower-case words.
	Reason string
	// Question is a dialog's question with what it is about, such as the
	// command, on one line. It stays the same while the selection moves, and
	// differs between two dialogs. An expired login or empty credit is Blocked
	// too, with the agent's message here.
	// Keys in it are masked.
	Question string
	// Dialog is set where Blocked means that a dialog is open.
	Dialog *Dialog
	// Survey means that the dialog is only a request for feedback, which takes a
	// bare digit as its answer. Box is set too.
	Survey bool
	// Exhausted means Blocked because credit or a login has run out, so that
	// another agent could do the work. A refusal is not that.
	Exhausted bool
	// TitleOnly means that only the pane's title says Working, and a title can go
	// stale. Beneath is then the state that the rows show, and the other fields
	// describe that state.
	TitleOnly bool
	Beneath   State
	// Driven means that the agent's own goal or loop will start its next turn.
	Driven bool
	// Box is the input box, or nil if no ordinary one is on screen: a shell
	// mode or vim's normal mode is not ordinary.
	Box *Box
	// CursorInBox means that the terminal's cursor is known to stand in the box.
	// A screen whose cursor shows elsewhere has no Box. Some live agents hide it
	// and leave it elsewhere, as a killed one does: only the process tells those apart.
	CursorInBox bool
	// Limit is set for Limited, and for Blocked on a usage-limit menu.
	Limit *Limit
	// WaitsOut is set for Working, where the agent counts down to its next attempt behind its spinner.
	WaitsOut *Limit
	// Inserting means that a Modal agent marks its box as in vim's insert mode.
	Inserting bool
	// Interrupted means that a person stopped the last turn, or cancelled the
	// agent's own wait for a usage limit. The state is then Idle or Limited.
	Interrupted bool
	// LastWords is the last line of the agent's own reply, unwrapped and without
	// its bullet, if that reply ends the conversation. It is empty if the last
	// thing shown is a tool's output or a prompt, or if that is in doubt.
	LastWords string
	// Progress is the conversation on screen, less everything that changes
	// while nothing happens: spinner, clocks, counters, tips, box and footer.
	Progress string
	// PermissionMode is the mode that is shown beside the box, in the words that
	// WithMode and Permits take, or "". It is newer than any record of it.
	PermissionMode string
	// Version is the agent's version, if the screen shows it.
	Version string
}

// Box is an agent's input box.
type Box struct {
	// Text is what was typed or pasted, rows joined by newlines, without the
	// prompt mark, borders or a hint.
	Text string
	// Top and Bottom are the first and last screen rows that hold input.
	Top, Bottom int
}

// HasCursor reports whether the cursor, hidden or not, is on one of the box's rows.
func (b Box) HasCursor(s screen.Screen) bool {
	return s.Cursor != nil && s.Cursor.Y >= b.Top && s.Cursor.Y <= b.Bottom
}

// Spells reports whether the box shows exactly text, however it was wrapped.
func (b Box) Spells(text string) bool {
	want := squeeze(text)
	return want != "" && squeeze(b.Text) == want
}

// PasteSize is what a placeholder may say of a paste: its lines, and its length as JavaScript counts it.
func PasteSize(text string) (lines, length int) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return strings.Count(text, "\n") + 1, len(utf16.Encode([]rune(text)))
}

func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)
}

// Limit is a usage limit that ended the last turn.
type Limit struct {
	// Banner is the agent's message, unwrapped.
	Banner string
	// ResetsAt is zero if the banner has no readable time.
	ResetsAt time.Time
	// Continues means that the agent says it will go on by itself.
	Continues bool
	// Escapable means that the limit menu is open and offers Esc to cancel.
	Escapable bool
	// Cancellable means that the agent offers Esc to cancel going on by itself.
	Cancellable bool
	// ResumeCommand is what must be typed after the reset, where a message would not do.
	ResumeCommand string
}
