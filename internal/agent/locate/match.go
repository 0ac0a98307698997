// Package locate finds the session that a running agent writes. Most agents do
// not record that, so it follows from folders, command lines and times. Where
// two processes could own a session, neither gets it.
package locate

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Session is an agent.Session with what its record says about how it began.
type Session struct {
	agent.Session
	Dir   string
	Began time.Time
	// Primary is false for a subagent's session, and for a record that cannot be read.
	Primary bool
	// Headless means that a script or an editor began it, not a terminal.
	Headless bool
	// Cleared means that it says that it took the place of another, as after /clear.
	Cleared bool
}

// Claim is what a process shows about its session.
type Claim struct {
	// Named is the session that it was told to open.
	Named string
	// Resumes means that it took up an old session without naming it.
	Resumes bool
	// Settled means that it is known to have the Named session, and no other.
	Settled bool
}

// Move says whether a process changed to some session.
type Move uint8

// Maybe leaves the process with no session, unless its own was written later.
const (
	Stayed Move = iota
	Maybe
	Moved
)

// Slack allows for the process table's coarse start times.
const Slack = 2 * time.Second

// Matcher holds what differs between agents.
type Matcher struct {
	// StartUp is how soon after a process starts a new session is taken to be
	// its own, and not an older process's.
	StartUp time.Duration
	// Folder is where an environment keeps its sessions, and Dir is the working
	// directory that they record for a process. Each is "" if it is not known.
	Folder func(agent.Env) string
	Dir    func(agent.Process) string
	Claim  func(agent.Process) Claim
	// List gives the sessions of a directory that were written since a time, and the named one.
	List func(dir string, since time.Time, named string) []Session
	// Move says whether a process that started then left one session, or none, for another.
	Move func(started time.Time, from *Session, to Session) Move
}

// claimant is a process while sessions are given out.
type claimant struct {
	Claim
	started time.Time
	// own is the last written session that only it can have. doubt is when a
	// session was last written that may or may not be its own.
	own   *Session
	doubt time.Time
}

// Find gives p's session. It calls rivals only if there is a session to give.
func (m Matcher) Find(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	me, dir := &claimant{Claim: m.Claim(p), started: p.Started}, m.Dir(p)
	sessions := m.List(dir, p.Started.Add(-Slack), me.Named)
	if len(sessions) == 0 {
		return agent.Session{}, false
	}
	claimants, earliest := []*claimant{me}, p.Started
	for _, rival := range rivals() {
		// A rival whose directory or environment cannot be read may share them.
		if rival.PID == p.PID || slices.Contains(p.Workers, rival.PID) || cmp.Or(m.Dir(rival), dir) != dir {
			continue
		}
		if theirs := m.Folder(rival.Env); theirs == "" || theirs == m.Folder(p.Env) {
			claimants = append(claimants, &claimant{Claim: m.Claim(rival), started: rival.Started})
			if rival.Started.Before(earliest) {
				earliest = rival.Started
			}
		}
	}
	if earliest.Before(p.Started) {
		sessions = m.List(dir, earliest.Add(-Slack), me.Named)
	}
	m.assign(claimants, sessions)
	if me.own == nil || !me.doubt.IsZero() && !me.own.Written.After(me.doubt) {
		return agent.Session{}, false
	}
	return me.own.Session, true
}

// assign goes through the sessions in the order that they began. One that no
// process can have opened or begun may have been picked from a list by hand.
func (m Matcher) assign(claimants []*claimant, sessions []Session) {
	slices.SortStableFunc(sessions, func(a, b Session) int { return a.Began.Compare(b.Began) })
	var unclaimed []Session
	for _, s := range sessions {
		if !m.giveOpened(claimants, s) {
			unclaimed = append(unclaimed, s)
		}
	}
	for _, s := range unclaimed {
		pickers := filter(claimants, func(c *claimant) bool { return !c.Settled && !c.predates(s) && s.Written.After(c.started) })
		m.giveMoved(nil, pickers, s)
	}
}

// giveOpened gives out a session that a process opened as it started, or began
// later. It reports whether any process can have done so.
func (m Matcher) giveOpened(claimants []*claimant, s Session) bool {
	if naming := filter(claimants, func(c *claimant) bool { return c.Named == s.ID }); len(naming) > 0 {
		give(naming, s)
		return true
	}
	free := filter(claimants, func(c *claimant) bool { return c.own == nil && c.Named == "" && !c.Settled })
	resuming := filter(free, func(c *claimant) bool { return c.Resumes && !c.predates(s) && s.Written.After(c.started) })
	opening := filter(free, func(c *claimant) bool { return c.predates(s) })
	if prompt := filter(opening, func(c *claimant) bool { return s.Began.Sub(c.started) < m.StartUp && !c.Resumes }); len(prompt) > 0 {
		give(slices.Concat(prompt, resuming), s)
		return true
	}
	moving := filter(claimants, func(c *claimant) bool { return !c.Settled && c.predates(s) && !slices.Contains(free, c) })
	return m.giveMoved(slices.Concat(opening, resuming), moving, s)
}

// giveMoved adds to owners those of moving that changed to s, and gives it out. It reports whether anyone may have it.
func (m Matcher) giveMoved(owners, moving []*claimant, s Session) bool {
	var unsure []*claimant
	for _, c := range moving {
		switch m.Move(c.started, c.own, s) {
		case Moved:
			owners = append(owners, c)
		case Maybe:
			unsure = append(unsure, c)
		case Stayed:
		}
	}
	if len(owners) == 0 {
		castDoubt(unsure, s)
		return len(unsure) > 0
	}
	s.Guessed = true
	give(owners, s)
	return true
}

// predates reports whether c was running when s began.
func (c *claimant) predates(s Session) bool { return s.Began.After(c.started.Add(-Slack)) }

func give(owners []*claimant, s Session) {
	if len(owners) > 1 {
		castDoubt(owners, s)
	} else if c := owners[0]; c.own == nil || !s.Written.Before(c.own.Written) {
		c.own = &s
	}
}

func castDoubt(claimants []*claimant, s Session) {
	for _, c := range claimants {
		if s.Written.After(c.doubt) {
			c.doubt = s.Written
		}
	}
}

func filter(claimants []*claimant, keep func(*claimant) bool) []*claimant {
	return slices.DeleteFunc(slices.Clone(claimants), func(c *claimant) bool { return !keep(c) })
}

// OneAtATime is the Move of an agent that writes no more to a session that it has left.
func OneAtATime(started time.Time, from *Session, to Session) Move {
	switch {
	case from == nil:
		return Moved
	case to.Began.Before(started):
		return Maybe // either it was resumed by hand, or an agent that has since exited wrote it
	case from.Written.Before(to.Began.Add(Slack)):
		return Moved
	default:
		return Stayed
	}
}

// Resolve follows the symbolic links in a directory's path, if it can.
func Resolve(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		return target
	}
	return dir
}
