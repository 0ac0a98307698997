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
	return summarise(ctx, at, func() (*digest, []string, error) { return q.pick(ctx, at) })
}

// OfSession summarises s, beside the checkout that holds dir.
func OfSession(ctx context.Context, a agent.Agent, s agent.Session, dir string) (Summary, error) {
	at := placeOf(dir)
	return summarise(ctx, at, func() (*digest, []string, error) {
		d, err := read(ctx, a, s, at, time.Time{})
		return d, nil, err
	})
}

// AfterCompaction is the rendered summary of the session that a hook was called
// for. transcriptPath may be empty.
func AfterCompaction(ctx context.Context, all []agent.Agent, env agent.Env, dir, sessionID, transcriptPath string) (string, error) {
	at := placeOf(dir)
	summary, err := summarise(ctx, at, func() (*digest, []string, error) {
		// A hook does not say which agent called it, but only one reader finds work in the file.
		for _, a := range all {
			if transcriptPath == "" {
				break
			}
			d, err := read(ctx, a, agent.Session{Agent: a.Name(), ID: sessionID, Path: transcriptPath}, at, time.Time{})
			if err == nil && d.answered {
				return d, nil, nil
			}
		}
		if sessionID == "" {
			return nil, nil, errors.New("the hook names no session that can be read")
		}
		return Query{Agents: all, Env: env, ID: sessionID}.pick(ctx, at)
	})
	if err != nil {
		return "", err
	}
	return summary.String(), nil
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
		Proof: d.work.proof(), Unmended: d.work.notRunAgain(),
		LastWords: d.lastWords.shown(), LastReply: printable(d.lastReply),
	}, nil
}

// summarise reads git while find reads the record.
func summarise(ctx context.Context, at *place, find func() (*digest, []string, error)) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	checkout := at.readCheckout(ctx)
	d, gaps, err := find()
	if err != nil {
		return Summary{}, err
	}
	s := Summary{Format: 1, Repository: clean(at.name()), At: time.Now().Truncate(time.Second), NotHere: "pull request and CI state", Gaps: []string{}}
	if d != nil {
		d.fill(&s)
	} else {
		s.Gaps = append(s.Gaps, "no earlier session here")
	}
	s.Gaps = append(s.Gaps, gaps...)
	if s.Checkout, err = checkout(); err != nil {
		s.Gaps = append(s.Gaps, clean(err.Error()))
	}
	return s, nil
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
	return list + gapsLine(s.Gaps, func(gap string) string { return gap })
}
