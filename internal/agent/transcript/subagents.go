package transcript

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Subagents weaves the work of a session's subagents into a Skim. A subagent's
// calls come as one block, at the moment when its record ends.
type Subagents struct {
	Records agent.Records
	Yield   func(agent.Event) bool

	waiting []subagent
	// calls holds the ids of the session's own calls, which a forked subagent's record repeats.
	calls   map[string]bool
	stopped bool
}

type subagent struct {
	session agent.Session
	ended   time.Time
}

// Add names a subagent's record. One that cannot be read is passed over.
func (s *Subagents) Add(session agent.Session) {
	if slices.ContainsFunc(s.waiting, func(sub subagent) bool { return sub.session == session }) {
		return
	}
	var ended time.Time
	_, _ = s.Records.Events(session, agent.NewestFirst, func(e agent.Event) bool {
		ended = e.At
		return ended.IsZero()
	})
	s.waiting = append(s.waiting, subagent{session, ended})
	slices.SortStableFunc(s.waiting, func(a, b subagent) int { return a.ended.Compare(b.ended) })
}

// Pass yields one of the session's own events, after the subagents that ended before it.
func (s *Subagents) Pass(e agent.Event) bool {
	for len(s.waiting) > 0 && s.waiting[0].ended.Before(e.At) {
		s.readNext()
	}
	if e.Kind == agent.ToolCall {
		if s.calls == nil {
			s.calls = map[string]bool{}
		}
		s.calls[strings.Clone(e.Tool.ID)] = true
	}
	s.stopped = s.stopped || !s.Yield(e)
	return !s.stopped
}

// Flush yields the subagents that outlasted the session's own record.
func (s *Subagents) Flush() {
	for len(s.waiting) > 0 {
		s.readNext()
	}
}

func (s *Subagents) readNext() {
	session := s.waiting[0].session
	s.waiting = s.waiting[1:]
	if s.stopped {
		return
	}
	_, _ = s.Records.Events(session, agent.SkimAlone, func(e agent.Event) bool {
		if e.Tool.ID != "" && !s.calls[e.Tool.ID] {
			e.Delegated = true
			s.stopped = !s.Yield(e)
		}
		return !s.stopped
	})
}
