package spool

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"
)

const formatVersion = 1

// memory is the seen file.
type memory struct {
	Version int `json:"version"`
	// Seen ends with the ids of the latest peek.
	Seen []seen `json:"seen"`
	// Failures counts failed runs in a row, up to the number tolerated.
	Failures int `json:"failures,omitempty"`
	// Complained is when this outage's last health line was written.
	Complained time.Time `json:"complained,omitzero"`
	// Owed is text that may not have reached the spool, and OwedAt where it goes.
	Owed   string `json:"owed,omitempty"`
	OwedAt int64  `json:"owed_at,omitempty"`
}

type seen struct {
	ID       string    `json:"id"`
	Since    time.Time `json:"since"`
	Reminded bool      `json:"reminded,omitempty"`
}

// record takes in one run, and returns the lines that it adds to the spool.
func (m *memory) record(o Options, items []item, failure error, now time.Time) []string {
	lines := m.health(o, failure, now)
	known := make(map[string]seen, len(m.Seen))
	for _, s := range m.Seen {
		known[s.ID] = s
	}
	var present []seen
	inPeek := map[string]bool{}
	for _, it := range items {
		id := storedID(it.id)
		if inPeek[id] {
			continue
		}
		s, old := known[id]
		switch {
		case !old:
			s, lines = seen{ID: id, Since: now}, append(lines, it.line)
		case o.Remind > 0 && !s.Reminded && now.Sub(s.Since) >= o.Remind:
			s.Reminded, lines = true, append(lines, "waiting: "+it.line)
		}
		inPeek[id], present = true, append(present, s)
	}
	absent := slices.DeleteFunc(m.Seen, func(s seen) bool { return inPeek[s.ID] })
	// A run that showed nothing does not show that anything has gone.
	if len(present) > 0 {
		absent = absent[max(len(absent)-max(o.Keep-len(present), 0), 0):]
	}
	m.Seen = append(absent, present...)
	return lines
}

func (m *memory) health(o Options, failure error, now time.Time) []string {
	complained := !m.Complained.IsZero()
	if failure == nil {
		m.Failures, m.Complained = 0, time.Time{}
		if complained {
			return []string{"health: recovered"}
		}
		return nil
	}
	m.Failures = min(m.Failures+1, o.Tolerate)
	// Abs, because a clock that was set back must not silence us until it catches up.
	if m.Failures < o.Tolerate || complained && now.Sub(m.Complained).Abs() < o.HealthEvery {
		return nil
	}
	m.Complained = now
	return []string{"health: " + singleLine(failure.Error())}
}

// storedID is an id in a form that is short and that JSON keeps unchanged.
func storedID(id string) string {
	const longest = 256
	if len(id) <= longest && utf8.ValidString(id) {
		return id
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(id)))
}
