package terminal

import (
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Pane is what tmux knows about one pane.
type Pane struct {
	ID string
	// Place is session:window.pane, for people.
	Place string
	// ServerID differs after a restart, when pane ids are used again.
	ServerID string
	PID      int
	TTY      string
	// Label is the pane's own @watch, never one that it inherits.
	Label string
	// Ledger and Receipt are what Save and a key press left on the pane.
	Ledger, Receipt string
	// TypedAt is the last input from a client that is looking at this pane.
	TypedAt time.Time

	Dead bool
	// ExitStatus and Signal say how a dead pane's process ended.
	ExitStatus, Signal             int
	InMode, InputOff, Synchronised bool

	// Capture is the screen with its colours.
	Capture       string
	Width, Height int
	Cursor        screen.Cursor
	Title         string

	sessionKey time.Time // see visitFormat
	unreaped   bool      // dead, with no word of how
	labelled   bool      // by itself or by inheritance
	stamp      string    // see stampFormat
}

// Marked reports whether the watcher may have business with the pane.
func (p Pane) Marked() bool { return p.labelled || p.Ledger != "" }

// Screen parses the capture.
func (p Pane) Screen() screen.Screen {
	s := screen.Parse(p.Capture)
	s.Styled, s.Width, s.Height, s.Cursor, s.Title = true, p.Width, p.Height, &p.Cursor, p.Title
	return s
}

// ServerPID is the process id of the pane's tmux server.
func (p Pane) ServerPID() int {
	pid, _, _ := strings.Cut(p.ServerID, "-")
	return number(pid)
}

// Session is the name of the pane's session.
func (p Pane) Session() string {
	name, _, _ := strings.Cut(p.Place, ":") // tmux allows no colon in the name
	return name
}
