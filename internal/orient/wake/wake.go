package wake

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Query names a session: the one with this ID, or else the last that worked
// in Dir's repository.
type Query struct {
	Agents []agent.Agent
	Env    agent.Env
	Dir    string
	// ID may be the start of an id.
	ID string
}

// Summarise answers for the session that q names. A repository with no
// session has a summary too.
func (q Query) Summarise(ctx context.Context) (Summary, error) {
	at, err := existingPlace(q.Dir)
	if err != nil {
		return Summary{}, err
	}
	d, gaps, err := q.pick(ctx, at)
	if err != nil {
		return Summary{}, err
	}
	return summarise(ctx, at, d, gaps), nil
}

// OfSession summarises s, beside the checkout that holds dir.
func OfSession(ctx context.Context, a agent.Agent, s agent.Session, dir string) (Summary, error) {
	at := placeOf(dir)
	d, err := read(ctx, a, s, at, time.Time{})
	if err != nil {
		return Summary{}, err
	}
	return summarise(ctx, at, d, nil), nil
}

// AfterCompaction is the rendered summary of the session that a hook was called
// for. transcriptPath may be empty. Each wrong reader costs a read of the record, so
// the likeliest agent should come first.
func AfterCompaction(ctx context.Context, all []agent.Agent, env agent.Env, dir, sessionID, transcriptPath string) (string, error) {
	at := placeOf(dir)
	// A hook need not say which agent called it, but only one reader finds work in the file.
	for _, a := range all {
		if transcriptPath == "" {
			break
		}
		d, err := read(ctx, a, agent.Session{Agent: a.Name(), ID: sessionID, Path: transcriptPath}, at, time.Time{})
		if err == nil && d.answered {
			return summarise(ctx, at, d, nil).String(), nil
		}
	}
	if sessionID == "" {
		return "", errors.New("the hook names no session that can be read")
	}
	d, gaps, err := Query{Agents: all, Env: env, ID: sessionID}.pick(ctx, at)
	if err != nil {
		return "", err
	}
	return summarise(ctx, at, d, gaps).String(), nil
}

// Since is what s did in dir's repository at or after since. A zero time
// stands for the whole session.
func Since(ctx context.Context, a agent.Agent, s agent.Session, dir string, since time.Time) (Activity, error) {
	d, err := read(ctx, a, s, placeOf(dir), since)
	if err != nil {
		return Activity{}, err
	}
	return Activity{
		Context: d.session.Context, Output: d.session.Output,
		Commits: d.work.commits, CommitCount: d.work.commitCount,
		Proof: d.work.proof(), Unmended: d.unmended(),
		LastWords: shown(d.dialogue.lastReply), LastReply: printable(d.dialogue.lastReply.Text),
	}, nil
}

// summarise puts what git says now beside a digest, which is nil if there is no session.
func summarise(ctx context.Context, at *place, d *digest, gaps []string) Summary {
	s := Summary{Format: 1, Repository: clean(at.name()), At: time.Now().Truncate(time.Second), NotHere: "pull request and CI state", Gaps: []string{}}
	if d != nil {
		d.fill(&s)
	} else {
		s.Gaps = append(s.Gaps, "no earlier session here")
	}
	s.Gaps = append(s.Gaps, gaps...)
	checkout, err := at.readCheckout(ctx)
	if err != nil {
		s.Gaps = append(s.Gaps, clean(err.Error()))
	}
	s.Checkout = checkout
	return s
}

// ForgottenList lists the decisions that compactions dropped.
func (s Summary) ForgottenList() string {
	switch {
	case s.Session == nil:
		return "No earlier session here.\n"
	case s.Session.Compactions == 0:
		return fmt.Sprintf("Session %s had no compaction.\n", s.Session.ID)
	}
	list := fmt.Sprintf("Session %s: %s dropped by %s.\n", s.Session.ID, count(s.Forgotten, "decision"), count(s.Session.Compactions, "compaction"))
	for _, q := range s.Dropped {
		list += fmt.Sprintf("  %s [seq %d]\n", quoted(q.Text), q.Seq)
	}
	return list + gapsLine(s.Gaps, maxTokens)
}
