package wake

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// pick reads the session that q names. Without an ID there may be none.
func (q Query) pick(ctx context.Context, at *place) (d *digest, gaps []string, err error) {
	if q.ID != "" {
		a, s, err := q.named(at)
		if err != nil {
			return nil, nil, err
		}
		d, err = read(ctx, a, s, at, time.Time{})
		return d, nil, err
	}
	for a, s := range q.newestFirst(at.roots, at.owns) {
		d, err := read(ctx, a, s, at, time.Time{})
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case err != nil:
			gaps = []string{clean("a newer session could not be read: " + err.Error())}
		case d.answered && !q.isAsking(d):
			return d, gaps, nil
		}
	}
	return nil, gaps, nil
}

// isAsking reports whether a session has only just begun and is the one that
// wants to know. It may have looked around first.
func (q Query) isAsking(d *digest) bool {
	const prompts, calls = 3, 12
	if d.dialogue.prompts > prompts || d.work.calls > calls || d.session.Compactions > 0 || d.work.outcome() != Nothing || d.work.proof() != (Proof{}) {
		return false
	}
	// An agent may run a command before it has recorded the call.
	return d.work.askedWake || slices.ContainsFunc(q.Agents, func(a agent.Agent) bool {
		announcing, ok := a.(agent.Announcing)
		return ok && q.Env(announcing.SessionVariable()) == d.session.ID
	})
}

// named finds the session with q's ID, here or else in any folder.
func (q Query) named(at *place) (agent.Agent, agent.Session, error) {
	// A whole id cannot be the start of another, so the search can stop at it.
	const whole = 30
	for _, inRepo := range []func(string) bool{at.owns, func(string) bool { return true }} {
		var found agent.Session
		var by agent.Agent
		for a, s := range q.newestFirst(at.roots, inRepo) {
			switch {
			case !strings.HasPrefix(s.ID, q.ID) || s.ID == found.ID:
			case s.ID == q.ID || len(q.ID) >= whole:
				return a, s, nil
			case by != nil:
				return nil, s, fmt.Errorf("%q starts more than one session id, such as %s and %s", q.ID, clean(found.ID), clean(s.ID))
			default:
				by, found = a, s
			}
		}
		if by != nil {
			return by, found, nil
		}
	}
	return nil, agent.Session{}, fmt.Errorf("no session has the id %q", q.ID)
}

// newestFirst merges every agent's sessions. Each agent is asked for more only
// while its records are the newest left.
func (q Query) newestFirst(roots []string, inRepo func(string) bool) iter.Seq2[agent.Agent, agent.Session] {
	type source struct {
		next       func() (agent.Session, bool, bool)
		head       agent.Session
		ours, live bool
	}
	return func(yield func(agent.Agent, agent.Session) bool) {
		sources := make([]source, len(q.Agents))
		for i, a := range q.Agents {
			s := &sources[i]
			next, stop := iter.Pull2(a.Sessions(q.Env, roots, inRepo))
			defer stop()
			s.next = next
			s.head, s.ours, s.live = next()
		}
		for {
			newest := -1
			for i, s := range sources {
				if s.live && (newest < 0 || s.head.Written.After(sources[newest].head.Written)) {
					newest = i
				}
			}
			if newest < 0 {
				return
			}
			s := &sources[newest]
			if s.ours && !yield(q.Agents[newest], s.head) {
				return
			}
			s.head, s.ours, s.live = s.next()
		}
	}
}
