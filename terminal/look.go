package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

	unreaped bool   // dead, with no word of how
	labelled bool   // by itself or by inheritance
	presumed bool   // see Presumed
	stamp    string // see stampFormat
}

// Marked reports whether the watcher may have business with the pane.
func (p Pane) Marked() bool { return p.labelled || p.Ledger != "" }

// Screen parses the capture.
func (p Pane) Screen() screen.Screen {
	s := screen.Parse(p.Capture)
	s.Styled, s.Width, s.Height, s.Cursor, s.Title = true, p.Width, p.Height, &p.Cursor, p.Title
	return s
}

// Snapshot is one look at a server.
type Snapshot struct {
	ServerID string
	// Panes are the wanted panes, and Exists has every pane's id.
	Panes  []Pane
	Exists map[string]bool
}

// Look lists every pane and captures those that want picks, all with one tmux
// process: the captures are written to its stdin once the list has been read.
// want sees only ID, PID, Ledger and Marked.
func (s Server) Look(ctx context.Context, want func(Pane) bool) (Snapshot, error) {
	return s.look(ctx, query{want: want})
}

// Labels is how sure of its labels a survey must be.
type Labels bool

// No format tells a pane's own option from one that it inherits. That takes a
// command for each pane, and tmux takes longer over each the more panes it has.
const (
	// Own labels are each pane's own.
	Own Labels = false
	// Presumed labels spare those commands where there are over a few panes:
	// one that has a ledger is taken to own the label that it shows. See Confirm.
	Presumed Labels = true
)

const few = 50

// Survey is Look for the marked panes. While tmux is capturing, it calls
// meanwhile with them, as want would see them. If it has to start again, so
// does meanwhile.
func (s Server) Survey(ctx context.Context, labels Labels, meanwhile func([]Pane)) (Snapshot, error) {
	return s.look(ctx, query{want: Pane.Marked, meanwhile: meanwhile, labels: labels})
}

// Confirm reports whether the panes own their labels. It calls tmux only for those where that was presumed.
func (s Server) Confirm(ctx context.Context, panes []Pane) bool {
	shown := slices.DeleteFunc(slices.Clone(panes), func(p Pane) bool { return !p.presumed })
	own := slices.Clone(shown)
	return len(own) == 0 || s.askLabels(ctx, own) == nil && slices.EqualFunc(shown, own, func(a, b Pane) bool { return a.Label == b.Label })
}

// LookAt captures one pane, in the detail that a key press needs.
func (s Server) LookAt(ctx context.Context, id string) (Pane, error) {
	snap, err := s.look(ctx, query{want: func(p Pane) bool { return p.ID == id }, pane: id})
	if err == nil && len(snap.Panes) == 0 {
		err = fmt.Errorf("%w: %s", ErrNoPane, id)
	}
	if err != nil {
		return Pane{}, err
	}
	return snap.Panes[0], nil
}

type query struct {
	want      func(Pane) bool
	meanwhile func([]Pane)
	labels    Labels
	// pane is set for a look at that one, which gets a stamp.
	pane string
}

func (s Server) look(ctx context.Context, q query) (Snapshot, error) {
	snap, err := s.lookOnce(ctx, q)
	if !slices.ContainsFunc(snap.Panes, func(p Pane) bool { return p.unreaped }) {
		return snap, err
	}
	// tmux 3.3 can miss the signal for a pane's exit, and then learns its status
	// only when some other child ends.
	if _, err := s.run(ctx, "run-shell", "true"); err != nil {
		return Snapshot{}, err
	}
	q.meanwhile, q.want = nil, func(p Pane) bool {
		return slices.ContainsFunc(snap.Panes, func(old Pane) bool { return old.unreaped && old.ID == p.ID })
	}
	again, err := s.lookOnce(ctx, q)
	for _, reaped := range again.Panes {
		p := &snap.Panes[slices.IndexFunc(snap.Panes, func(old Pane) bool { return old.ID == reaped.ID })]
		p.ExitStatus, p.Signal = reaped.ExitStatus, reaped.Signal
	}
	return snap, err
}

// crowd is how many panes it takes before the work on them can be in tmux's way.
const crowd = 16

func (s Server) lookOnce(ctx context.Context, q query) (Snapshot, error) {
	t, err := s.talk(q.pane)
	if err != nil {
		return Snapshot{}, err
	}
	defer context.AfterFunc(ctx, t.Close)()
	snap, listed := t.list(q.want)
	for i, p := range snap.Panes {
		snap.Panes[i].presumed = q.labels == Presumed && len(snap.Panes) > few && p.labelled && p.Ledger != ""
	}
	// Work that began before tmux did would take the core that tmux is about to need.
	t.ask(t.Relist+captureScript(snap.Panes, t.Mark, q.pane), q.meanwhile != nil && len(snap.Panes) >= crowd)
	if q.meanwhile != nil {
		t.aside(func() { q.meanwhile(snap.Panes) })
	}
	out, whole := t.answer(len(listed) + len(snap.Panes)*usualCapture)
	if whole {
		go func() { _ = t.end(ctx) }()
	} else if err := t.end(ctx); t.Relist == "" || errors.Is(err, ErrHung) {
		return Snapshot{}, err
	}
	// A client that was sent ahead may have listed, or failed, before the caller took its lock.
	out, current := strings.CutPrefix(out, listed)
	if !whole || !current {
		return s.lookOnce(ctx, q)
	}
	var labelled bool
	if snap.Panes, labelled, err = readCaptures(out, t.Mark, snap.Panes); err == nil && !labelled {
		err = s.askLabels(ctx, snap.Panes)
	}
	if err != nil {
		return Snapshot{}, err
	}
	return snap, nil
}
