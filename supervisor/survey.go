package supervisor

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/supervisor/rules"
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
	// names is what the roster held before the look.
	names map[string]bool
	// gone are the roster's names for panes that no longer exist.
	gone []string
	// serverID is empty if no server answered.
	serverID string
	// retired are the panes whose agents live on, off the watch.
	retired []*retiredPane
}

// surveys looks at every server side by side, so that a hung one delays no other.
func (w *Watcher) surveys(ctx context.Context, now time.Time) []*survey {
	servers := w.servers()
	surveys := make([]*survey, len(servers))
	var group sync.WaitGroup
	for i, server := range servers {
		group.Go(func() { surveys[i] = w.survey(ctx, server, now) })
	}
	group.Wait()
	return surveys
}

func jobsOf(surveys []*survey) (jobs []*job) {
	for _, s := range surveys {
		jobs = append(jobs, s.jobs...)
	}
	return jobs
}

func (w *Watcher) survey(ctx context.Context, server terminal.Server, now time.Time) *survey {
	s := &survey{server: server, roster: rosterOf(server.Socket)}
	// The roster is read first, so that a pane which goes on the watch after this does not look gone.
	s.names = s.roster.names()
	retired := s.roster.retired()
	var snap terminal.Snapshot
	if exists(server.Socket) {
		snap, s.err = server.Look(ctx, func(p terminal.Pane) bool { return p.Marked() || retired.hasPane(p.ID) })
	} else {
		s.err = fmt.Errorf("%w on %s", terminal.ErrDown, server.Socket)
	}
	if s.unreachable() {
		return s
	}
	s.serverID = snap.ServerID
	for name := range s.names {
		if isMember(name) && (name != snap.ServerID+paneOf(name) || !snap.Exists[paneOf(name)]) {
			s.gone = append(s.gone, name)
		}
	}
	slices.Sort(s.gone)
	for _, pane := range snap.Panes {
		j := w.newJob(server, pane, now)
		j.readLedger(ctx)
		if label, _ := rules.ReadLabel(pane.Label); label != rules.Off {
			s.jobs = append(s.jobs, j)
		} else if j.ledger.Watch.Label != rules.Off || j.ledger.Watch.Damaged {
			s.strays = append(s.strays, j)
		}
	}
	observer := witness.At(server.Socket, now)
	s.retired = retired.judge(observer, snap, now)
	open := requests.All()
	eachJob(s.jobs, runtime.GOMAXPROCS(0), func(j *job) {
		j.observeAmong(observer.Observe(j.pane(), j.known()), open)
		j.consider()
	})
	return s
}

func (s *survey) unreachable() bool { return s.err != nil && !errors.Is(s.err, terminal.ErrDown) }

// lost means that the whole server has gone, with watched panes in it.
func (s *survey) lost() bool { return s.err != nil && len(s.gone) > 0 }

func (s *survey) members() (n int) {
	for name := range s.names {
		if isMember(name) {
			n++
		}
	}
	return n
}
