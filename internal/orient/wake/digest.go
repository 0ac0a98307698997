package wake

import (
	"cmp"
	"context"
	"fmt"
	"strings"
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

	prompts                             int
	task, lastAsked, handoff, lastWords excerpt
	lastReply                           string
	// answered is whether the agent got as far as doing anything.
	answered bool
	work     work
	said     said
	skipped  int
}

// read digests the events from since on. Earlier ones keep their numbers.
func read(ctx context.Context, a agent.Agent, s agent.Session, at *place, since time.Time) (*digest, error) {
	d := &digest{agent: a, record: s, session: Session{ID: clean(s.ID), Agent: a.Name()}, work: newWork(at)}
	begun := since.IsZero()
	skipped, err := a.Events(s, agent.Skim, func(e agent.Event) bool {
		begun = begun || !e.At.Before(since)
		d.measure(&e, begun)
		if e.Kind == agent.ToolCall {
			// A command that began earlier may end within the time.
			d.work.call(&e, d.ranIn.Dir)
		}
		if begun {
			d.add(&e)
		} else if e.Kind == agent.ToolResult {
			d.work.take(e.Tool)
		}
		return d.session.Events%256 != 0 || ctx.Err() == nil
	})
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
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
	if e.Dir != "" {
		d.ranIn.Dir = e.Dir
	}
	if e.Branch != "" {
		d.ranIn.Branch = e.Branch
	}
	if e.Context > 0 {
		s.Context = e.Context
	}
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
	switch e.Kind {
	case agent.Prompt:
		d.prompt(e, seq)
	case agent.Reply:
		d.answered = true
		d.lastWords.keep(e.Text, seq, e.At)
		d.lastReply = e.Text
		d.said.reply(e, seq)
	case agent.ToolCall:
		d.answered = true
		d.said.call(e.Tool)
	case agent.ToolResult:
		d.said.did(d.work.result(e, seq))
	case agent.Interrupt:
		d.said.interrupt()
	case agent.TurnEnd:
		d.said.turnEnd()
	case agent.Failure:
		d.said.cutShort()
		d.answered = true
	case agent.Compaction:
		d.answered = true
		d.session.Compactions++
		d.said.compaction(e.Text)
	default:
	}
}

func (d *digest) prompt(e *agent.Event, seq int) {
	d.prompts++
	text := strings.TrimSpace(e.Text)
	own, isOwn := strings.CutPrefix(text, agent.Prefix)
	// Gemini CLI records the stop hook's reason as a person's prompt.
	isOwn = isOwn || strings.HasPrefix(text, "[watch]") || strings.HasPrefix(text, "[Uncommitted Changes]")
	switch {
	case !isOwn && text != "":
		if d.task.seq == 0 {
			d.task.keep(text, seq, e.At)
		}
		d.lastAsked.keep(text, seq, e.At)
		d.said.prompt()
	case d.prompts == 1 && strings.HasPrefix(own, " Handover"):
		d.handoff.keep(handedOver(own), seq, e.At)
	}
}

// handedOver is the part of a handover message that says what to do. Its first
// line is the watcher's own. A handoff follows, a summary, or both.
func handedOver(message string) string {
	_, rest, found := strings.Cut(message, "\n")
	if !found {
		return message
	}
	handoff, summary, _ := strings.Cut(rest, agent.SummaryCaption)
	if _, task, found := strings.Cut(summary, "\nTask: \""); found && strings.TrimSpace(handoff) == "" {
		task, _, _ = strings.Cut(task, `" [seq `)
		return task
	}
	return cmp.Or(strings.TrimSpace(handoff), summary)
}

func (d *digest) fill(s *Summary) {
	gap := func(missing bool, what string) {
		if missing {
			s.Gaps = append(s.Gaps, what)
		}
	}
	s.Session = new(d.session)
	s.Task, s.LastAsked = d.task.shown(), d.lastAsked.shown()
	if s.Task == nil {
		s.Task = d.handoff.shown()
	}
	if d.ranIn.Dir != "" {
		s.RanIn = &RanIn{clean(d.ranIn.Dir), clean(d.ranIn.Branch)}
	}
	s.Outcome, s.Proof, s.Next.Failure = d.work.outcome(), d.work.proof(), d.work.notRunAgain()
	s.Changed, s.ChangedFiles = d.work.changed(), len(d.work.edits)
	d.said.fill(s)

	gap(d.skipped > 0, count(d.skipped, "record")+" skipped")
	gap(d.said.unread > 0, "no readable summary for "+count(d.said.unread, "compaction"))
	gap(d.said.unchecked > 0, count(d.said.unchecked, "old decision")+" not checked")
	gap(len(d.work.edits) == maxFiles, "more files may have changed")
	gap(s.Task == nil, "no person asked anything")
	gap(s.Task != nil && s.LastAsked == nil, "the task is a handoff")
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
