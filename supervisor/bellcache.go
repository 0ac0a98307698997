package supervisor

import (
	"cmp"
	"fmt"
	"os"
	"reflect"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// bellCache is what `run` keeps of a pane between passes, so that it can listen for
// doorbells without starting a process.
type bellCache struct {
	dir   string
	conf  doorbell.Config
	stamp uint64
	// saved is the bookmarks in the pane's ledger. current differs from it if a file
	// has shrunk since the pass, which the next pass must know even if the file grows again.
	saved, current doorbell.Bookmarks
	// waiting means that a ring is due as soon as the present turn ends.
	waiting bool
}

func (j *job) cacheKey() string { return j.server.Socket + memberName(j.pane()) }

func (w *Watcher) loadBells(dir string) doorbell.Config {
	return doorbell.Load(dir, w.settings.Home, os.Getenv("HOME"))
}

// pollBells reads the pane's conf and its files.
func (j *job) pollBells() (doorbell.Config, doorbell.Poll) {
	conf, bookmarks := j.watcher.loadBells(j.dir()), j.ledger.Bells.Bookmarks
	if len(conf.Bells) > 0 && bookmarks.Equal(doorbell.Bookmarks{}) {
		bookmarks = doorbell.Recall(j.sessionKey()) // the session may have been on the watch before
	}
	if j.watcher.bells != nil {
		j.bellStamp = conf.Stamp() // before the poll, so that growth after it is not missed
		if cache := j.watcher.bells[j.cacheKey()]; cache != nil && cache.saved.Equal(bookmarks) {
			bookmarks = cache.current
		}
	}
	return conf, conf.Poll(bookmarks)
}

func (j *job) sessionKey() string {
	process := j.ledger.Agent.Process
	return cmp.Or(process.SessionID, fmt.Sprint(j.cacheKey(), process.ID))
}

// rememberBells keeps the bookmarks beyond the ledger. If it fails, mail may ring twice, and is not lost.
func (j *job) rememberBells() {
	if bookmarks := j.ledger.Bells.Bookmarks; !bookmarks.Equal(doorbell.Bookmarks{}) {
		_ = doorbell.Remember(j.sessionKey(), bookmarks)
	}
}

// cacheBells replaces the caches after a pass.
func (w *Watcher) cacheBells(jobs []*job) {
	clear(w.bells)
	for _, j := range jobs {
		project, rung := j.seen.Project, j.plan.Step == rules.Ring && j.err == nil
		if j.successor != nil {
			j = j.successor
		}
		if w.bells == nil || project == nil || j.released || j.ledger.Agent.Process.Dir == "" {
			continue
		}
		bookmarks := j.ledger.Bells.Bookmarks
		w.bells[j.cacheKey()] = &bellCache{
			dir: j.dir(), conf: project.Bells, stamp: j.bellStamp, saved: bookmarks, current: bookmarks,
			waiting: project.Poll.Rings > 0 && !rung && j.ledger.Turn.State == agent.Working,
		}
	}
}

// bellsChanged reports whether a file has grown or a conf has changed since the last pass.
func (w *Watcher) bellsChanged() bool {
	for _, cache := range w.bells {
		if cache.waiting {
			return true
		}
		stamp := cache.conf.Stamp()
		if stamp == cache.stamp {
			continue
		}
		poll := cache.conf.Poll(cache.current)
		cache.stamp, cache.current = stamp, poll.Held
		if poll.Rings > 0 || !reflect.DeepEqual(cache.conf, w.loadBells(cache.dir)) {
			return true
		}
	}
	return false
}
