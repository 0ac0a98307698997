package wake

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake/prose"
)

const (
	maxPromises  = 20
	maxDecisions = 2000
	maxDropped   = 100
)

// said follows promises until they are kept, and decisions through compactions.
type said struct {
	promises []promise
	// decisions are those that the agent still has in its context.
	decisions []Quote
	decided   Quote
	dropped   []Quote
	forgotten int
	// unread counts compactions with no summary in the record.
	unread int
}

type promise struct {
	LooseEnd
	marks []string
	// Work does not count toward a promise that is put off, until its topic comes up.
	topic  prose.Topic
	putOff bool
}

func (s *said) reply(e *agent.Event, seq int) {
	promises, decisions := prose.Read(e.Text)
	for _, p := range promises {
		s.promises = slices.DeleteFunc(s.promises, func(old promise) bool { return old.Text == p.Text })
		s.promises = latest(s.promises, promise{LooseEnd: LooseEnd{Quote: Quote{p.Text, seq, e.At}}, marks: p.Marks, topic: p.Topic, putOff: p.Later}, maxPromises)
	}
	for _, text := range decisions {
		s.decided = Quote{text, seq, e.At}
		s.decisions = slices.DeleteFunc(s.decisions, func(old Quote) bool { return old.Text == text })
		s.decisions = latest(s.decisions, s.decided, maxDecisions)
	}
}

// prompt puts off what the last reply promised, since the work that follows may
// be on something else. Earlier steps of the turn lapse, and so do those that a person stopped.
func (s *said) prompt(lastReply int) {
	s.promises = slices.DeleteFunc(s.promises, func(p promise) bool { return p.Stopped || !p.putOff && p.Seq != lastReply })
	for i := range s.promises {
		s.promises[i].putOff = true
	}
}

func (s *said) interrupt() {
	for i := range s.promises {
		if p := &s.promises[i]; !p.putOff {
			p.Stopped = true
		}
	}
}

// did drops the promises that a call kept. deed is its command and its files.
func (s *said) did(deed string) {
	if len(s.promises) == 0 {
		return
	}
	deed = strings.ToLower(deed)
	var open []promise
	for _, p := range s.promises {
		p.marks = slices.DeleteFunc(p.marks, func(mark string) bool { return strings.Contains(deed, mark) })
		if len(p.marks) > 0 || p.putOff && !p.topic.In(deed) {
			open = append(open, p)
		}
	}
	s.promises = open
}

func (s *said) compaction(summary string) {
	if strings.TrimSpace(summary) == "" {
		s.unread++
		return
	}
	// A long summary has most words somewhere, so they must stand in one line.
	lines := strings.Split(strings.ToLower(summary), "\n")
	s.decisions = slices.DeleteFunc(s.decisions, func(d Quote) bool {
		if slices.ContainsFunc(lines, prose.TopicOf(d.Text).In) {
			return false
		}
		s.forgotten++
		s.dropped = latest(s.dropped, d, maxDropped)
		return true
	})
}

func (s *said) fill(summary *Summary) {
	for _, p := range s.promises {
		summary.LooseEnds = append(summary.LooseEnds, LooseEnd{*shown(p.Quote), p.Stopped})
		// A promise with no mark often waits for something that the record does not show.
		if len(p.marks) > 0 && !p.Stopped && summary.Next.Request == nil && p.Seq == summary.LastReply.Seq {
			summary.Next.Promise = shown(p.Quote)
		}
	}
	summary.Decided = shown(s.decided)
	summary.Forgotten = s.forgotten
	for _, q := range s.dropped {
		summary.Dropped = append(summary.Dropped, *shown(q))
	}
	slices.SortStableFunc(summary.Dropped, func(a, b Quote) int { return a.Seq - b.Seq })
}
