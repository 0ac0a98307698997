package budget

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// Source is what runs in a pane now. Agent is nil if none does, and Session is zero if it is not known.
type Source struct {
	Agent   agent.Agent
	Session agent.Session
	// PID tells a new session of the same process, as after /clear, from a successor.
	PID int
	// Records are the line of work's latest sessions, oldest first. One of them may have
	// come and gone with no count stored, as on a full disk or when passes were killed.
	Records []Record
}

// Record names a session that a line of work has had.
type Record struct {
	Agent agent.Name `json:"agent"`
	ID    string     `json:"id"`
	Path  string     `json:"path"`
	PID   int        `json:"pid"`
}

// Is reports whether both name one session, whatever process had it.
func (r Record) Is(other Record) bool { return r.ID == other.ID && r.Path == other.Path }

func (s Source) name() agent.Name {
	if s.Agent == nil {
		return ""
	}
	return s.Agent.Name()
}

// Meter is one line of work's count. It is kept in a private file, and not on
// the pane, because it grows with the number of responses and subagents.
type Meter struct {
	Used Used

	path   string
	stored []byte
	state  state
	// unrepeatable means that this look learnt something that the records may not tell a later one.
	unrepeatable bool
	// fresh means that no count was stored for this order.
	fresh bool
	// ordering means that this is the look with which the order is given.
	ordering bool
}

// state is what a Meter stores. The totals and the cursors are written in one
// step, so a look that was never saved is simply made again.
type state struct {
	Since time.Time `json:"since"`
	// Rewound stands in for Since once the clock has gone back past it.
	Rewound time.Time `json:"rewound,omitzero"`
	// AnyTime means that a response's time no longer tells whether it came after the order, so all that are new count.
	AnyTime  bool                      `json:"any_time,omitempty"`
	Tokens   int64                     `json:"tokens"`
	USD      float64                   `json:"usd"`
	Weeks    map[agent.Name]agent.Week `json:"weeks"`
	Sessions []*session                `json:"sessions"`
	// Counted has what each response has added so far, by a digest of its id.
	Counted map[string]counted `json:"counted"`
}

// from is the earliest time of a response that counts.
func (s state) from() time.Time { return cmp.Or(s.Rewound, s.Since) }

type counted struct {
	Tokens int64   `json:"t,omitempty"`
	USD    float64 `json:"c,omitempty"`
}

// session is a record that the line of work has written to.
type session struct {
	Record
	Cursor agent.Cursor `json:"cursor"`
	// Left is when the pane moved on to another session.
	Left time.Time `json:"left,omitzero"`

	FirstResponse time.Time `json:"first,omitzero"`
	LastResponse  time.Time `json:"last,omitzero"`
	LastID        string    `json:"last_id,omitempty"`
	// Uncounted and Unpriced are how many of the latest responses had no tokens, and no cost.
	Uncounted int  `json:"uncounted,omitempty"`
	Unpriced  int  `json:"unpriced,omitempty"`
	Priced    bool `json:"priced,omitempty"`
	// Total is the agent's running total of cost, as it was at TotalAt.
	Total   float64   `json:"total,omitempty"`
	TotalAt time.Time `json:"total_at,omitzero"`
}

const (
	// lingers is how long a session that the pane has left is still read after its last response.
	lingers = time.Hour
	// lifetime is how long the file of a meter that has stopped is kept.
	lifetime = 30 * 24 * time.Hour
)

// Look adds what the records have gained to the stored count, and changes
// nothing. since is when the order was given: with another, the count starts again.
// The look with which it is given has that same time as now.
// A record that cannot be read is no error; the gauges say so.
func Look(workID string, since time.Time, source Source, now time.Time) (*Meter, error) {
	m, err := load(workID, since)
	if err != nil {
		return nil, err
	}
	m.ordering = m.fresh && now.Equal(since)
	m.followClock(now)
	for _, record := range source.Records {
		m.include(record)
	}
	current := m.enter(source, now)
	for _, s := range m.state.Sessions {
		if s != current && (s.Left.IsZero() || now.Sub(s.Left) < lingers || now.Sub(s.LastResponse) < lingers) {
			_ = m.read(s) // it may have been deleted since, and what it held has been counted
		}
	}
	var readErr error
	if current != nil {
		readErr = m.read(current)
		// An agent names its record before it first writes to it.
		if errors.Is(readErr, fs.ErrNotExist) && current.LastResponse.IsZero() {
			readErr = nil
		}
	}
	m.Used = m.used(source, current, readErr, now)
	return m, nil
}

// followClock keeps the count going after the clock has gone back. What came before the order has already been read past.
func (m *Meter) followClock(now time.Time) {
	const sinceLastLook = 10 * time.Minute
	if m.state.from().Sub(now) > time.Second {
		m.state.Rewound, m.unrepeatable = now.Add(-sinceLastLook), true
		m.state.AnyTime = !m.fresh
	}
	for name, week := range m.state.Weeks {
		if week.At.After(now) {
			week.At = now // or no later figure would replace it
			m.state.Weeks[name] = week
		}
	}
	for _, s := range m.state.Sessions {
		if s.LastResponse.After(now) {
			s.LastResponse = now
		}
	}
}

func load(workID string, since time.Time) (*Meter, error) {
	m := &Meter{path: filepath.Join(dirs.State(), "meters", shortDigest(workID)+".json")}
	stored, err := os.ReadFile(m.path)
	if err == nil {
		err = json.Unmarshal(stored, &m.state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the count of tokens cannot be read; to start it again, remove %s: %w", m.path, err)
	}
	m.stored = stored
	// The order's time may have been stored to the second.
	if m.state.Since.Unix() != since.Unix() || m.state.Counted == nil || m.state.Weeks == nil {
		m.state = state{Since: since, Weeks: map[agent.Name]agent.Week{}, Counted: map[string]counted{}}
		m.unrepeatable, m.fresh = true, true
	}
	return m, nil
}

// Save stores the count, if it has changed, so that the next look reads only what is new.
// A long count is stored once a minute at most, since a look can read that minute again.
func (m *Meter) Save() error {
	const long = 4 << 10
	if info, err := os.Stat(m.path); err == nil && info.Size() > long && time.Since(info.ModTime()).Abs() < time.Minute && !m.unrepeatable {
		return nil
	}
	data, err := json.Marshal(m.state)
	if err != nil || bytes.Equal(data, m.stored) {
		return err
	}
	dir := filepath.Dir(m.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if m.stored == nil {
		dirs.RemoveOld(dir, time.Now().Add(-lifetime))
	}
	if err := renameio.WriteFile(m.path, data, 0o600); err != nil {
		return err
	}
	m.stored, m.unrepeatable = data, false
	return nil
}

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// enter makes the pane's session the current one, and returns it. It is nil if that is not known.
func (m *Meter) enter(source Source, now time.Time) *session {
	if source.Agent == nil || source.Session.Path == "" {
		return nil
	}
	current := m.include(Record{Agent: source.name(), ID: source.Session.ID, Path: source.Session.Path})
	for _, s := range m.state.Sessions {
		if s != current && s.Left.IsZero() {
			s.Left = now
		}
	}
	m.unrepeatable = m.unrepeatable || current.PID != source.PID || !current.Left.IsZero() || current.LastResponse.IsZero()
	current.PID, current.Left = source.PID, time.Time{}
	return current
}

// include adds a session to the count, unless it is there, and returns it.
func (m *Meter) include(record Record) *session {
	for _, s := range m.state.Sessions {
		if s.Is(record) {
			return s
		}
	}
	added := &session{Record: record}
	m.state.Sessions, m.unrepeatable = append(m.state.Sessions, added), true
	return added
}

// read counts what is new in one session. After an error, what was read before it still counts.
func (m *Meter) read(s *session) error {
	named, err := all.Named(s.Agent)
	metered, ok := named.(agent.Metered)
	if !ok {
		return err
	}
	usage, err := metered.Usage(agent.Session{Agent: s.Agent, ID: s.ID, Path: s.Path}, m.state.from(), &s.Cursor)
	slices.SortStableFunc(usage.Responses, func(a, b agent.Response) int { return a.At.Compare(b.At) })
	for _, response := range usage.Responses {
		s.observe(response)
		m.count(response)
	}
	if !usage.Total.At.IsZero() {
		m.countTotal(s, usage.Total)
	}
	if usage.Week.At.After(m.state.Weeks[s.Agent].At) {
		m.state.Weeks[s.Agent] = usage.Week
	}
	return err
}

// count adds what a response has beyond what it has added before.
func (m *Meter) count(response agent.Response) {
	if response.At.Before(m.state.from()) && !m.state.AnyTime {
		return
	}
	key := shortDigest(response.ID)
	before := m.state.Counted[key]
	after := counted{max(before.Tokens, response.Tokens), max(before.USD, response.USD)}
	m.state.Counted[key] = after
	if m.cameBeforeOrder(response) {
		return
	}
	m.state.Tokens += after.Tokens - before.Tokens
	m.state.USD += after.USD - before.USD
}

// cameBeforeOrder knows a response that was already there as the order was given, but has
// a time still to come, because the clock has gone back since.
func (m *Meter) cameBeforeOrder(response agent.Response) bool {
	return m.ordering && response.At.Sub(m.state.Since) > time.Minute
}

// countTotal adds the growth of a running total.
func (m *Meter) countTotal(s *session, total agent.CostTotal) {
	from := s.Total
	if s.TotalAt.IsZero() {
		from = m.startingTotal(s, total)
	}
	if total.USD < from {
		from = 0 // the agent has started its count again
	}
	m.state.USD += total.USD - from
	m.unrepeatable = m.unrepeatable || total.USD != s.Total
	s.Total, s.TotalAt = total.USD, total.At
}

// startingTotal is the part of a session's first total that is not this session's to count.
func (m *Meter) startingTotal(s *session, total agent.CostTotal) float64 {
	// Some versions carry the total on through /clear, and into a fork.
	for _, earlier := range slices.Backward(m.state.Sessions[:slices.Index(m.state.Sessions, s)]) {
		if s.PID != 0 && earlier.PID == s.PID && !earlier.TotalAt.IsZero() && earlier.Total <= total.USD {
			return earlier.Total
		}
	}
	if total.At.Before(m.state.Since) || !s.FirstResponse.IsZero() && s.FirstResponse.Before(m.state.Since) {
		return total.USD
	}
	return 0
}

// observe notes what a response says about whether figures are being recorded.
func (s *session) observe(response agent.Response) {
	if s.FirstResponse.IsZero() {
		s.FirstResponse = response.At
	}
	if response.At.Before(s.LastResponse) {
		return
	}
	if response.ID != s.LastID {
		s.Uncounted++
		s.Unpriced++
	}
	s.LastResponse, s.LastID = response.At, response.ID
	if response.Tokens > 0 {
		s.Uncounted = 0
	}
	if response.USD > 0 {
		s.Unpriced, s.Priced = 0, true
	}
}
