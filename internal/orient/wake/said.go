package wake

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake/prose"
)

const (
	maxPromises  = 20
	maxDecisions = 500
	maxDropped   = 100
)

// said follows promises until they are kept, and decisions through compactions.
type said struct {
	promises []promise
	// decisions are those that the agent still has in its context.
	decisions []decision
	decided   Quote
	dropped   []Quote
	forgotten int
	// unread counts compactions with no summary in the record, and unchecked the
	// decisions that a compaction came too late for.
	unread, overflow, unchecked int
}

type promise struct {
	Quote
	deeds prose.Deeds
	// Work does not count toward a promise that is put off until its topic comes up.
	topic   prose.Topic
	putOff  bool
	stopped bool
	// thisTurn is for a later step of the turn in hand, and followed means that work came after it.
	thisTurn, followed bool
}

type decision struct {
	Quote
	topic prose.Topic
}

func (s *said) reply(e *agent.Event, seq int) {
	s.cameUp(e.Text)
	promises, decisions := prose.Read(e.Text)
	for _, p := range promises {
		s.promises = slices.DeleteFunc(s.promises, func(old promise) bool { return old.Text == p.Text })
		s.promises = latest(s.promises, promise{Quote: Quote{p.Text, seq, e.At}, deeds: p.Deeds, topic: p.Topic, putOff: p.Later, thisTurn: p.ThisTurn}, maxPromises)
	}
	for _, d := range decisions {
		s.decided = Quote{d.Text, seq, e.At}
		s.decisions = slices.DeleteFunc(s.decisions, func(old decision) bool { return old.Text == d.Text })
		if len(s.decisions) == maxDecisions {
			s.overflow++
		}
		s.decisions = latest(s.decisions, decision{s.decided, d.Topic}, maxDecisions)
	}
}

// prompt puts off what is still open: the work that follows may be on something else.
func (s *said) prompt() {
	for i := range s.promises {
		s.promises[i].putOff, s.promises[i].thisTurn = true, false
	}
}

// turnEnd takes it that an agent which worked on, and then stopped by itself,
// went through its steps. Those that leave a mark of their own must still show it.
func (s *said) turnEnd() {
	s.promises = slices.DeleteFunc(s.promises, func(p promise) bool { return p.thisTurn && p.followed && p.deeds == prose.Work })
}

// cutShort keeps the steps that a turn did not get to.
func (s *said) cutShort() {
	for i := range s.promises {
		s.promises[i].thisTurn = false
	}
}

func (s *said) interrupt() {
	s.cutShort()
	for i := range s.promises {
		if p := &s.promises[i]; !p.putOff {
			p.stopped = true
		}
	}
}

func (s *said) call(tool agent.Tool) {
	for i := range s.promises {
		if p := &s.promises[i]; !p.putOff {
			p.topic = nil
		}
	}
	s.cameUp(tool.Command)
	for _, file := range tool.Files {
		s.cameUp(file)
	}
}

// cameUp takes the return of a subject that was put off as a sign of work on it.
func (s *said) cameUp(text string) {
	if text == "" || !slices.ContainsFunc(s.promises, func(p promise) bool { return p.topic != nil && p.putOff }) {
		return
	}
	text = strings.ToLower(head(text, 4*maxKept))
	for i, p := range s.promises {
		if p.putOff && p.topic.In(text) {
			s.promises[i].topic = nil
		}
	}
}

func (s *said) did(deeds prose.Deeds) {
	for i := range s.promises {
		p := &s.promises[i]
		if p.followed = p.followed || deeds != 0; p.topic == nil {
			p.deeds &^= deeds
		}
	}
	s.promises = slices.DeleteFunc(s.promises, func(p promise) bool { return p.deeds == 0 })
}

func (s *said) compaction(summary string) {
	s.unchecked, s.overflow = s.unchecked+s.overflow, 0
	if strings.TrimSpace(summary) == "" {
		s.unread++
		return
	}
	summary = strings.ToLower(summary)
	s.decisions = slices.DeleteFunc(s.decisions, func(d decision) bool {
		if d.topic.In(summary) {
			return false
		}
		s.forgotten++
		s.dropped = latest(s.dropped, d.Quote, maxDropped)
		return true
	})
}

func (s *said) fill(summary *Summary) {
	shown := func(q Quote) Quote { return Quote{clean(q.Text), q.Seq, q.At} }
	for _, p := range s.promises {
		summary.LooseEnds = append(summary.LooseEnds, LooseEnd{shown(p.Quote), p.stopped})
		if !p.stopped {
			summary.Next.Promise = new(shown(p.Quote))
		}
	}
	if s.decided.Seq > 0 {
		summary.Decided = new(shown(s.decided))
	}
	summary.Forgotten = s.forgotten
	for _, q := range s.dropped {
		summary.Dropped = append(summary.Dropped, shown(q))
	}
	slices.SortStableFunc(summary.Dropped, func(a, b Quote) int { return a.Seq - b.Seq })
}
