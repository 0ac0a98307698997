package wake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// digest is what one reading of a record keeps. All of it is bounded.
type digest struct {
	agent  agent.Agent
	record agent.Session

	session Session
	ranIn   RanIn
	// response is the one being counted, and responseOutput its tokens so far.
	response       string
	responseOutput int

	dialogue dialogue
	// answered is whether the agent got as far as doing anything.
	answered bool
	work     work
	said     said
	skipped  int
}

// read digests the events from since on. Earlier ones keep their numbers.
func read(ctx context.Context, a agent.Agent, s agent.Session, at *place, since time.Time) (*digest, error) {
	d := &digest{agent: a, record: s, session: Session{ID: clean(s.ID), Agent: a.Name()}, work: work{at: at, edits: map[string]int{}}}
	begun := since.IsZero()
	skipped, err := a.Events(s, agent.Skim, func(e agent.Event) bool {
		begun = begun || !e.At.Before(since)
		// A subagent's events have no numbers, because its record grows beside the session's.
		if !e.Delegated {
			d.measure(&e, begun)
		}
		if e.Kind == agent.ToolCall {
			// A command that began earlier may end within the time.
			d.work.call(&e, cmp.Or(e.Dir, d.ranIn.Dir))
		}
		if begun {
			d.add(&e)
		} else if e.Kind == agent.ToolResult {
			d.work.take(e.Tool)
		}
		return d.session.Events%256 != 0 || ctx.Err() == nil
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("read session %s: %w", d.session.ID, err)
	}
	d.skipped = skipped
	return d, nil
}

func (d *digest) measure(e *agent.Event, counts bool) {
	s := &d.session
	s.Events++
	if !e.At.IsZero() && (s.Start.IsZero() || e.At.Before(s.Start)) {
		s.Start = e.At
	}
	if e.At.After(s.End) {
		s.End = e.At
	}
	d.ranIn = RanIn{cmp.Or(e.Dir, d.ranIn.Dir), cmp.Or(e.Branch, d.ranIn.Branch)}
	s.Context = cmp.Or(e.Context, s.Context)
	if e.Output <= 0 {
		return
	}
	if e.Response == "" || e.Response != d.response {
		d.response, d.responseOutput = e.Response, 0
	}
	if counts {
		s.Output += max(0, e.Output-d.responseOutput)
	}
	d.responseOutput = max(d.responseOutput, e.Output)
}

func (d *digest) add(e *agent.Event) {
	seq := d.session.Events
	if !e.Delegated {
		d.dialogue.add(e, seq)
	}
	d.answered = d.answered || slices.Contains([]agent.Kind{agent.Reply, agent.ToolCall, agent.Failure, agent.Compaction}, e.Kind)
	switch e.Kind {
	case agent.Prompt:
		if d.dialogue.lastAsked.Seq == seq {
			d.said.prompt(d.dialogue.lastReply.Seq)
		}
	case agent.Note:
		if e.Tool.ID != "" {
			d.work.result(e, seq)
		}
	case agent.Reply:
		d.said.reply(e, seq)
	case agent.ToolResult:
		if deed, done := d.work.result(e, seq); done {
			d.said.did(deed)
		}
	case agent.Interrupt:
		d.said.interrupt()
	case agent.Compaction:
		d.session.Compactions++
		d.said.compaction(e.Text)
	default:
	}
}

func (d *digest) unmended() *Run { return d.work.runs.unmended(d.dialogue.lastAsked.Seq) }

func (d *digest) fill(s *Summary) {
	gap := func(missing bool, what string) {
		if missing {
			s.Gaps = append(s.Gaps, what)
		}
	}
	s.Session = new(d.session)
	d.dialogue.fill(s)
	if d.ranIn.Dir != "" {
		s.RanIn = &RanIn{clean(d.ranIn.Dir), clean(d.ranIn.Branch)}
	}
	s.Outcome, s.Proof, s.Next.Failure = d.work.outcome(), d.work.proof(), d.unmended()
	s.Unpublished = d.work.leftOver()
	s.Changed, s.ChangedFiles = d.work.changed(), len(d.work.edits)
	d.said.fill(s)

	gap(d.skipped > 0, count(d.skipped, "record")+" skipped")
	gap(d.said.unread > 0, "no readable summary for "+count(d.said.unread, "compaction"))
	gap(len(d.work.edits) == maxFiles, "more files may have changed")
	gap(s.Task == nil, "no person asked anything")
	gap(s.Task != nil && s.Task.Seq == d.dialogue.inherited.Seq, "the task is a handoff")
	gap(d.work.delegated && !d.work.sawSubagent, "no record of what subagents edited or ran")
	gap(s.Proof == Proof{}, "no test or build seen")
	gap(d.session.Context == 0, "no token counts")
	gap(d.session.Start.IsZero(), "no times")
	gap(d.ranIn.Dir == "", "no folder recorded")
	gap(d.ranIn.Branch == "", "no branch recorded")
}

// latest appends to a list that keeps no more than its last limit items.
func latest[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = list[1:]
	}
	return append(list, item)
}
