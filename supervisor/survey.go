package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/observe/witness"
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
func (w *Watcher) surveys(ctx context.Context, labels terminal.Labels, now time.Time) []*survey {
	servers := w.servers()
	all := make([]*survey, len(servers))
	each(len(servers), len(servers), func(i int) {
		if all[i] = w.survey(ctx, servers[i], labels, now); !servers[i].Confirm(ctx, all[i].eventful()) {
			all[i] = w.survey(ctx, servers[i], terminal.Own, now)
		}
	})
	return all
}

// eventful lists the panes where the pass would do more than keep its notes.
func (s *survey) eventful() (panes []terminal.Pane) {
	for _, j := range s.strays {
		panes = append(panes, j.Pane)
	}
	for _, j := range s.jobs {
		if !j.quiet {
			panes = append(panes, j.Pane)
		}
	}
	return panes
}

func (w *Watcher) survey(ctx context.Context, server terminal.Server, labels terminal.Labels, now time.Time) *survey {
	s := &survey{server: server, roster: rosterOf(server.Socket)}
	// Read first: a pane that goes on the watch after this must not look gone.
	s.names = s.roster.names()
	var snap terminal.Snapshot
	observer := witness.At(server.Socket, now)
	jobs := map[string]*job{}
	if _, err := os.Lstat(server.Socket); errors.Is(err, os.ErrNotExist) {
		s.err = fmt.Errorf("%w on %s", terminal.ErrDown, server.Socket)
	} else {
		snap, s.err = server.Survey(ctx, labels, func(panes []terminal.Pane) {
			listed := make([]*job, len(panes))
			for i, pane := range panes {
				listed[i] = w.newJob(server, pane, now)
				jobs[pane.ID] = listed[i]
			}
			// While tmux captures, it needs a core of its own.
			eachJob(listed, runtime.GOMAXPROCS(0)-1, func(j *job) {
				j.readLedger(ctx)
				j.View = observer.Behind(j.Pane, j.Ledger.known())
			})
		})
	}
	if s.unreachable() {
		return s
	}
	for name := range s.names {
		if isMember(name) && (name != memberName(snap.ServerID, paneOf(name)) || !snap.Exists[paneOf(name)]) {
			s.gone = append(s.gone, name)
		}
	}
	slices.Sort(s.gone)
	for _, pane := range snap.Panes {
		j := jobs[pane.ID]
		j.Pane = pane
		if label, _ := readLabel(pane.Label); label != Off {
			s.jobs = append(s.jobs, j)
		} else if j.Ledger.Label != Off || j.Ledger.Damaged {
			s.strays = append(s.strays, j)
		}
	}
	eachJob(s.jobs, runtime.GOMAXPROCS(0), func(j *job) {
		j.View = observer.Complete(j.View, j.Pane, j.Ledger.known())
		label := j.Ledger.Label
		j.consider()
		if j.quiet = j.plan.Step == Nothing && len(j.owed()) == 0 && j.Ledger.Label == label; j.quiet {
			j.encoded = j.Ledger.encode()
		}
	})
	return s
}
