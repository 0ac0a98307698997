package terminal

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/screen"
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

// A field that a user can fill comes last in its row, where a tab does no harm.
const (
	clientFormat = "#{pane_id}\t#{client_activity}"
	listFormat   = "#{pane_id}\t#{pane_pid}\t#{?@watch,1,0}\t#{" + ledgerOption + "}"
)

// Look lists every pane and captures those that want picks, all with one tmux
// process: the captures are written to its stdin once the list has been read.
// want sees only ID, PID, Ledger and Marked.
func (s Server) Look(ctx context.Context, want func(Pane) bool) (Snapshot, error) {
	return s.LookWhile(ctx, want, nil)
}

// LookWhile is Look, and calls meanwhile with each wanted pane, as want saw it,
// while tmux is capturing. meanwhile must not wait.
func (s Server) LookWhile(ctx context.Context, want func(Pane) bool, meanwhile func(Pane)) (Snapshot, error) {
	return s.look(ctx, query{want: want, meanwhile: meanwhile, stamp: "-", scope: []string{"-a"}})
}

// LookAt captures one pane, in the detail that a key press needs.
func (s Server) LookAt(ctx context.Context, id string) (Pane, error) {
	snap, err := s.look(ctx, query{want: func(p Pane) bool { return p.ID == id }, stamp: stampFormat, scope: []string{"-t", id}})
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
	meanwhile func(Pane)
	// stamp is the format of Pane.stamp, and scope is the arguments of list-panes.
	stamp string
	scope []string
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

func (s Server) lookOnce(ctx context.Context, q query) (Snapshot, error) {
	// No screen can imitate a row that starts with this.
	mark := rand.Text()[:12]
	args := append([]string{"list-clients", "-F", "c" + mark + clientFormat, ";", "list-panes", "-F", "p" + mark + listFormat}, q.scope...)
	c := s.call(ctx, append(args, ";", "display-message", "-p", "s"+mark+"#{pid}-#{start_time}", ";", "source-file", "-")...)
	defer c.cancel()
	stdin, err := c.StdinPipe()
	if err != nil {
		return Snapshot{}, err
	}
	stdout, err := c.StdoutPipe()
	if err != nil {
		return Snapshot{}, err
	}
	if err := c.Start(); err != nil {
		return Snapshot{}, c.explain(err)
	}
	defer context.AfterFunc(c.ctx, func() { _, _ = stdout.Close(), stdin.Close() })()

	out := bufio.NewReaderSize(stdout, 16<<10)
	snap := readList(out, mark, q.want)
	q.ask(stdin, out, mark, snap.Panes)
	var rest strings.Builder
	rest.Grow(len(snap.Panes) * usualCapture)
	_, _ = out.WriteTo(&rest)
	// A pane that closed between the list and its capture is no failure.
	if err = c.explain(cmp.Or(c.Wait(), c.ctx.Err())); snap.ServerID == "" || err != nil && !errors.Is(err, ErrNoPane) {
		return Snapshot{}, cmp.Or(err, errors.New("tmux listed no panes"))
	}
	var labelled bool
	if snap.Panes, labelled, err = readCaptures(rest.String(), mark, snap.Panes); err == nil && !labelled {
		err = s.askLabels(ctx, mark, snap.Panes)
	}
	if err != nil {
		return Snapshot{}, err
	}
	return snap, nil
}

// crowd is how many panes it takes before the work on them can be in tmux's way.
const crowd = 16

// ask sends for the captures, and starts the work that goes on meanwhile.
func (q query) ask(in io.WriteCloser, out *bufio.Reader, mark string, panes []Pane) {
	script := captureScript(panes, mark, q.stamp, q.scope)
	// Work that began before tmux did would take the core that tmux is about to need.
	wait := q.meanwhile != nil && len(panes) >= crowd
	if wait {
		script = "display -p begun\nrun -d 0\n" + script // tmux sends its output only when it pauses
	}
	_, _ = io.WriteString(in, script) // a failed write or read shows as a failed call
	_ = in.Close()
	if wait {
		_, _ = out.ReadString('\n')
	}
	if q.meanwhile != nil {
		for _, p := range panes {
			q.meanwhile(p)
		}
	}
}

func readList(out *bufio.Reader, mark string, want func(Pane) bool) Snapshot {
	snap := Snapshot{Exists: map[string]bool{}}
	typed := map[string]time.Time{}
	for snap.ServerID == "" {
		line, err := out.ReadString('\n')
		if err != nil {
			return Snapshot{}
		}
		kind, row, _ := strings.Cut(line[:len(line)-1], mark)
		switch f := strings.SplitN(row, "\t", 4); {
		case kind == "s":
			snap.ServerID = row
		case kind == "c" && len(f) == 2:
			if at := time.Unix(int64(number(f[1])), 0); at.After(typed[f[0]]) {
				typed[f[0]] = at
			}
		case kind == "p" && len(f) == 4 && !snap.Exists[f[0]]: // grouped sessions list a pane twice
			snap.Exists[f[0]] = true
			if p := (Pane{ID: f[0], PID: number(f[1]), labelled: f[2] == "1", Ledger: f[3], TypedAt: typed[f[0]]}); want(p) {
				snap.Panes = append(snap.Panes, p)
			}
		}
	}
	for i := range snap.Panes {
		snap.Panes[i].ServerID = snap.ServerID
	}
	return snap
}
