package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/terminal/client"
)

// talk is one look's exchange with its tmux process: the list, a script, the script's output.
type talk struct {
	*client.Client
	server Server
	out    *bufio.Reader
	// limit hangs up at the deadline. A stopped server would keep the pipes open.
	limit    *time.Timer
	deadline time.Time
}

func (s Server) talk(pane string) (*talk, error) {
	c, err := client.Start(s.Socket, pane)
	if err != nil {
		return nil, fmt.Errorf("tmux: %w", err)
	}
	return &talk{
		Client: c, server: s, out: bufio.NewReaderSize(c.Stdout, 16<<10),
		deadline: time.Now().Add(s.timeout), limit: time.AfterFunc(s.timeout, c.Close),
	}, nil
}

// list reads up to the server's id, and returns the rows that Relist would repeat.
func (t *talk) list(want func(Pane) bool) (snap Snapshot, rows string) {
	snap.Exists = map[string]bool{}
	typed := map[string]time.Time{}
	var read strings.Builder
	for snap.ServerID == "" {
		line, err := t.out.ReadString('\n')
		if err != nil {
			return Snapshot{}, ""
		}
		kind, row, _ := strings.Cut(line[:len(line)-1], t.Mark)
		if kind != "c" && t.Relist != "" {
			read.WriteString(line)
		}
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
	return snap, read.String()
}

// ask sends the script. With await it returns only once tmux has begun on it.
func (t *talk) ask(script string, await bool) {
	if await {
		script = "display -p begun\nrun -d 0\n" + script // tmux sends its output only when it pauses
	}
	_, _ = io.WriteString(t.Stdin, script+"display -p "+t.last()) // a failed write or read shows as a missing answer
	_ = t.Stdin.Close()
	if await {
		_, _ = t.out.ReadString('\n')
	}
}

// last is the row that ends the output. It comes well before the process ends.
func (t *talk) last() string { return "e" + t.Mark + "\n" }

// aside does work whose time is not held against tmux.
func (t *talk) aside(work func()) {
	if left := time.Until(t.deadline); t.limit.Stop() {
		defer t.limit.Reset(left)
	}
	work()
}

// answer reads the script's output, of about the given size.
func (t *talk) answer(size int) (text string, whole bool) {
	var read strings.Builder
	read.Grow(size)
	for !whole {
		if _, err := t.out.Peek(1); err != nil {
			return "", false
		}
		chunk, _ := t.out.Peek(t.out.Buffered())
		read.Write(chunk)
		_, _ = t.out.Discard(len(chunk))
		text, whole = strings.CutSuffix(read.String(), t.last())
	}
	return text, true
}

// end waits for the process, and says why its answer was not whole, if it was not.
func (t *talk) end(ctx context.Context) error {
	said, _ := io.ReadAll(t.Stderr)
	t.End()
	late := !t.limit.Stop() || errors.Is(ctx.Err(), context.DeadlineExceeded)
	return t.server.explain(cmp.Or(ctx.Err(), errors.New("its answer was cut short")), string(said), late)
}
