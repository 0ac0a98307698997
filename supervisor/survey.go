package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/witness"
	"github.com/practice-watch/practice-watch/terminal"
)

// survey is one look at one server, and a plan for each of its watched panes.
type survey struct {
	server terminal.Server
	// err is why tmux could not be asked. Nothing is decided then.
	err  error
	jobs []*job
	// strays have a ledger, but their label was taken off by hand.
	strays []*job
	roster roster
	names  map[string]bool
	// gone are the roster's names for panes that no longer exist.
	gone []string
}

// surveys looks at every server side by side, so that a hung one delays no other.
func (w *Watcher) surveys(ctx context.Context, now time.Time) []*survey {
	servers := w.servers()
	all := make([]*survey, len(servers))
	var wg sync.WaitGroup
	for i, server := range servers {
		wg.Go(func() { all[i] = w.survey(ctx, server, now) })
	}
	wg.Wait()
	return all
}

func (w *Watcher) survey(ctx context.Context, server terminal.Server, now time.Time) *survey {
	s := &survey{server: server, roster: rosterOf(server.Socket)}
	// Read first: a pane that goes on the watch after this must not look gone.
	s.names = s.roster.names()
	var snap terminal.Snapshot
	observer := witness.At(server.Socket, now)
	jobs := map[string]*job{}
	// While tmux captures, it needs a core of its own.
	workers := newPool(max(1, runtime.GOMAXPROCS(0)-1))
	if _, err := os.Lstat(server.Socket); errors.Is(err, os.ErrNotExist) {
		s.err = fmt.Errorf("%w on %s", terminal.ErrDown, server.Socket)
	} else {
		snap, s.err = server.LookWhile(ctx, terminal.Pane.Marked, func(pane terminal.Pane) {
			j := w.newJob(server, pane, now)
			jobs[pane.ID] = j
			workers.run(j, func() {
				j.readLedger(ctx)
				j.View = observer.Behind(pane, j.Ledger.known())
			})
		})
	}
	workers.wait()
	if s.err != nil && !errors.Is(s.err, terminal.ErrDown) {
		return s
	}
	for name := range s.names {
		if isMember(name) && (name != memberName(snap.ServerID, paneOf(name)) || !snap.Exists[paneOf(name)]) {
			s.gone = append(s.gone, name)
		}
	}
	slices.Sort(s.gone)
	workers = newPool(runtime.GOMAXPROCS(0))
	for _, pane := range snap.Panes {
		j := jobs[pane.ID]
		j.Pane = pane
		if label, _ := readLabel(pane.Label); label != Off {
			s.jobs = append(s.jobs, j)
			workers.run(j, func() {
				j.View = observer.Complete(j.View, pane, j.Ledger.known())
				j.consider()
				j.still = j.plan.Step == Nothing && len(j.owed()) == 0 && j.Ledger.encode() == j.stored
			})
		} else if j.Ledger.Label != Off || j.Ledger.Damaged {
			s.strays = append(s.strays, j)
		}
	}
	workers.wait()
	return s
}
