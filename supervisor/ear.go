package supervisor

import (
	"os"
	"reflect"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
)

// ear is what `run` keeps of a pane between passes, so that it can listen for
// doorbells without starting a process.
type ear struct {
	dir   string
	conf  doorbell.Config
	stamp uint64
	// stored is the ledger's bookmarks, and heard is the same after any file has shrunk.
	stored, heard doorbell.Bookmarks
	// waiting means that a ring is due as soon as the present turn ends.
	waiting bool
}

func (j *job) earKey() string { return j.server.Socket + memberName(j.Pane.ServerID, j.Pane.ID) }

// poll reads the pane's conf and its files.
func (j *job) poll() {
	l := j.Ledger
	j.Bells = doorbell.Load(l.Tenant.Dir, j.watcher.settings.Home, os.Getenv("HOME"))
	if j.watcher.ears != nil {
		j.stamp = j.Bells.Stamp() // before the poll, so that growth after it is not missed
		if e := j.watcher.ears[j.earKey()]; e != nil && e.stored.Equal(l.Bookmarks) {
			l.Bookmarks = e.heard
		}
	}
	j.Poll = j.Bells.Poll(l.Bookmarks)
	l.Bookmarks = j.Poll.Held
}

// listen replaces the ears after a pass.
func (w *Watcher) listen(surveys []*survey) {
	clear(w.ears)
	for _, s := range surveys {
		for _, j := range s.jobs {
			if j.successor != nil {
				j.successor.Bells, j = j.Bells, j.successor
			}
			if l := j.Ledger; w.ears != nil && l.Tenant.Dir != "" && !j.released {
				rung := j.plan.Step == Ring && j.err == nil
				w.ears[j.earKey()] = &ear{l.Tenant.Dir, j.Bells, j.stamp, l.Bookmarks, l.Bookmarks, j.Poll.Rings > 0 && !rung && l.State == agent.Working}
			}
		}
	}
}

// stirred reports whether a file has grown or a conf has changed since the last pass.
func (w *Watcher) stirred() bool {
	for _, e := range w.ears {
		if e.waiting {
			return true
		}
		if stamp := e.conf.Stamp(); stamp != e.stamp {
			poll := e.conf.Poll(e.heard)
			e.stamp, e.heard = stamp, poll.Held
			if poll.Rings > 0 || !reflect.DeepEqual(e.conf, doorbell.Load(e.dir, w.settings.Home, os.Getenv("HOME"))) {
				return true
			}
		}
	}
	return false
}
