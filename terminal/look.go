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
)

// Snapshot is one look at a server.
type Snapshot struct {
	ServerID string
	// Panes are the wanted panes, and Exists has every listed pane's id.
	Panes  []Pane
	Exists map[string]bool
}

// Look lists every pane, and captures those that want picks. When want is called,
// a pane has only its ID, PID, Ledger and Marked.
func (s Server) Look(ctx context.Context, want func(Pane) bool) (Snapshot, error) {
	return s.look(ctx, "", want)
}

// LookAt captures one pane, in the detail that a key press needs.
func (s Server) LookAt(ctx context.Context, id string) (Pane, error) {
	snap, err := s.look(ctx, id, func(p Pane) bool { return p.ID == id })
	if err != nil {
		return Pane{}, err
	}
	if len(snap.Panes) == 0 {
		return Pane{}, fmt.Errorf("%w: %s", ErrNoPane, id)
	}
	return snap.Panes[0], nil
}

// look lists only the one pane, if one is named.
func (s Server) look(ctx context.Context, only string, want func(Pane) bool) (Snapshot, error) {
	snap, err := s.lookOnce(ctx, only, want)
	if !slices.ContainsFunc(snap.Panes, func(p Pane) bool { return p.unreaped }) {
		return snap, err
	}
	// tmux 3.3 can miss the signal for a pane's exit, and then learns its status
	// only when some other child ends.
	if _, err := s.run(ctx, "run-shell", "true"); err != nil {
		return Snapshot{}, err
	}
	return s.lookOnce(ctx, only, want)
}

// serverFormat is a server's id, which differs after a restart.
const serverFormat = "#{pid}-#{start_time}"

// A field that a user can fill comes last in its row, where a tab does no harm.
const (
	clientFormat = "#{pane_id}\t#{client_activity}"
	// visitFormat is the last key in the pane's session, if anyone has ever had the pane's window in front.
	visitFormat = "#{?#{&&:#{session_last_attached},#{||:#{window_active},#{window_stack_index}}},#{session_activity},0}"
	paneFormat  = "#{pane_id}\t#{pane_pid}\t#{?" + labelOption + ",1,0}\t" + visitFormat + "\t#{" + ledgerOption + "}"
)

// listPanes is the command that lists every pane, or only the one that is named.
func listPanes(only, format string) []string {
	command := []string{"list-panes", "-a", "-F", format}
	if only != "" {
		command = append(command, "-f", "#{==:#{pane_id},"+only+"}")
	}
	return command
}

// lookOnce uses one tmux process. It prints the list, and then reads from its
// stdin the commands that capture the wanted panes.
func (s Server) lookOnce(ctx context.Context, only string, want func(Pane) bool) (Snapshot, error) {
	// The mark starts each row. It is random, so that no screen can imitate one.
	mark := rand.Text()
	c := s.call(ctx, slices.Concat(
		[]string{"list-clients", "-F", "c" + mark + clientFormat, ";"}, listPanes(only, "p"+mark+paneFormat),
		[]string{";", "display-message", "-p", "s" + mark + serverFormat, ";", "source-file", "-"})...)
	defer c.cancel()
	stdin, inErr := c.StdinPipe()
	stdout, outErr := c.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.Start()); err != nil {
		return Snapshot{}, fmt.Errorf("tmux: %w", err)
	}
	// A stopped server keeps the pipes open after its client has been killed.
	defer context.AfterFunc(c.ctx, func() { _, _ = stdin.Close(), stdout.Close() })()

	out := bufio.NewReader(stdout)
	snap := readList(out, mark, want)
	// A failed write or read shows as a missing last row.
	_, _ = io.WriteString(stdin, captureScript(snap.Panes, mark, only)+"display -p e"+mark+"\n")
	_ = stdin.Close()
	answer, _ := io.ReadAll(out)
	// tmux also fails when one pane has closed since the list, which does no harm.
	waitErr := c.Wait()
	captures, whole := strings.CutSuffix(string(answer), "e"+mark+"\n")
	if !whole {
		return Snapshot{}, c.explain(cmp.Or(waitErr, errors.New("its answer was cut short")))
	}
	panes, labelled, err := readCaptures(captures, mark, snap.Panes)
	if err == nil && !labelled {
		err = s.askLabels(ctx, panes)
	}
	if err != nil {
		return Snapshot{}, err
	}
	snap.Panes = panes
	return snap, nil
}

// readList reads the rows for clients and panes, up to the server's id.
func readList(out *bufio.Reader, mark string, want func(Pane) bool) Snapshot {
	snap := Snapshot{Exists: map[string]bool{}}
	typed, visited := map[string]time.Time{}, map[string]int{}
	for snap.ServerID == "" {
		line, err := out.ReadString('\n')
		if err != nil {
			return Snapshot{}
		}
		kind, row, _ := strings.Cut(strings.TrimSuffix(line, "\n"), mark)
		switch f := strings.SplitN(row, "\t", 5); {
		case kind == "s":
			snap.ServerID = row
		case kind == "c" && len(f) == 2:
			if at := time.Unix(int64(number(f[1])), 0); at.After(typed[f[0]]) {
				typed[f[0]] = at
			}
		case kind == "p" && len(f) == 5:
			visited[f[0]] = max(visited[f[0]], number(f[3]))
			p := Pane{ID: f[0], PID: number(f[1]), labelled: f[2] == "1", Ledger: f[4], TypedAt: typed[f[0]]}
			if !snap.Exists[p.ID] && want(p) { // grouped sessions list a pane twice
				snap.Panes = append(snap.Panes, p)
			}
			snap.Exists[p.ID] = true
		}
	}
	for i, p := range snap.Panes {
		snap.Panes[i].ServerID = snap.ServerID
		if at := visited[p.ID]; at > 0 {
			snap.Panes[i].sessionKey = time.Unix(int64(at), 0)
		}
	}
	return snap
}
