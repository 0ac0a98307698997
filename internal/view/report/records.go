package report

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/budget"
)

// readRecords adds what the line's sessions did from since on.
func (l *Line) readRecords(ctx context.Context, since time.Time) {
	if len(l.sessions) == 0 {
		l.Gaps = append(l.Gaps, "no transcript was found, so its tokens and proof are not known")
	}
	for _, s := range l.sessions {
		if err := l.readSession(ctx, s, since); err != nil {
			l.Gaps = append(l.Gaps, mask.Secrets(fmt.Sprintf("session %s cannot be read: %v", s.ID, err)))
		}
	}
}

func (l *Line) readSession(ctx context.Context, s agent.Session, since time.Time) error {
	a, err := all.Named(s.Agent)
	if err != nil {
		return err
	}
	if _, err := os.Stat(s.Path); err != nil { // a reader takes a missing record for an empty one
		return err
	}
	did, err := wake.Since(ctx, a, s, l.Dir, since)
	if err != nil {
		return err
	}
	l.Context, l.Output = cmp.Or(did.Context, l.Context), l.Output+did.Output
	meter, err := budget.Look("", l.from, budget.Source{Agent: a, Session: s}, l.to)
	if err != nil {
		return err
	}
	l.Tokens += meter.Used.Tokens
	l.Commits, l.CommitCount = append(l.Commits, did.Commits...), l.CommitCount+did.CommitCount
	if did.Proof != (wake.Proof{}) {
		l.Proof = did.Proof
	}
	if did.LastWords != nil {
		l.LastWords = did.LastWords.Text
	}
	if !slices.ContainsFunc(l.Nudges, func(n Nudge) bool { return n.session == s.ID }) {
		return nil
	}
	turns, err := ourTurns(a, s, since.Add(-slack))
	for i := range l.Nudges {
		if n := &l.Nudges[i]; n.session == s.ID {
			n.match(turns, did.Commits)
		}
	}
	return err
}

// turn is what followed one of the watcher's messages, up to the next prompt.
type turn struct {
	from, to time.Time
	work     Work
}

// ourTurns reads a record back as far as since.
func ourTurns(a agent.Agent, s agent.Session, since time.Time) ([]turn, error) {
	var turns []turn
	var t turn
	_, err := a.Events(s, agent.NewestFirst, func(e agent.Event) bool {
		switch e.Kind {
		case agent.Note, agent.Command:
			return true
		case agent.Prompt:
			if t.from = e.At; strings.HasPrefix(strings.TrimSpace(e.Text), agent.Prefix) {
				turns = append(turns, t)
			}
			t = turn{}
			return e.At.IsZero() || !e.At.Before(since)
		case agent.ToolCall:
			t.work.ToolCalls++
			t.work.Edits += len(e.Tool.Files)
		default:
		}
		t.to = cmp.Or(t.to, e.At)
		return true
	})
	return turns, err
}

// slack is how far a nudge's event may lie from its prompt: the event is
// written once the send is confirmed, or after a crash by the next pass.
const slack = 6 * time.Minute

// match takes the last turn that began by the time of the nudge. The record times it
// better than the passes can.
func (n *Nudge) match(turns []turn, commits []wake.Commit) {
	// A prompt comes before its event, whose time has lost its fraction of a second.
	i := slices.IndexFunc(turns, func(t turn) bool { return t.from.Before(n.At.Add(time.Second)) })
	if i < 0 || n.At.Sub(turns[i].from) > slack {
		return
	}
	t := turns[i]
	for _, c := range commits {
		if !c.At.Before(t.from) && !c.At.After(t.to) {
			t.work.Commits++
		}
	}
	n.Work, n.WorkedSeconds = &t.work, int(max(0, t.to.Sub(t.from)).Seconds())
}
