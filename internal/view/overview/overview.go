// Package overview is one machine's watch at a glance, as one value that
// survives JSON. It repeats the pass's own plan, and changes nothing.
package overview

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Machine is everything that one watcher has to show. docs/reference/report.md describes the fields.
type Machine struct {
	// Host is the ssh destination, and empty for this machine. Name is what it calls itself.
	Host string `json:"host,omitempty"`
	Name string `json:"name,omitempty"`
	// Error is why the host did not answer. Only Host is set beside it.
	Error string `json:"error,omitempty"`
	// At is the time of the look, by the machine's own clock.
	At time.Time `json:"at,omitzero"`

	// Panes has those that need a person first.
	Panes     []Pane      `json:"panes"`
	Unwatched []Unwatched `json:"unwatched,omitempty"`

	LastPass time.Time `json:"last_pass,omitzero"`
	// Overdue means that panes are watched and the passes have stopped, or never began.
	Overdue       bool     `json:"overdue"`
	Runner        Runner   `json:"runner,omitempty"`
	PendingAlerts int      `json:"pending_alerts"`
	Problems      []string `json:"problems,omitempty"`
	// Partial means that a tmux server is hung, or has gone and no pass has yet said so. Panes may lack some.
	Partial bool `json:"partial,omitempty"`
}

// Pane is a watched pane.
type Pane struct {
	supervisor.Entry
	Host string `json:"host,omitempty"`
	// Screen and Night are filled with Options.Detail. Night is oldest first,
	// and has gaps where the line of work was not watched.
	Screen Screen `json:"screen,omitempty"`
	Night  []Span `json:"night,omitempty"`
}

// Screen is a pane's rows, with colours as SGR sequences.
type Screen string

// Unwatched is an agent that runs with no label on its pane.
type Unwatched struct {
	Host    string      `json:"host,omitempty"`
	Socket  string      `json:"socket"`
	Pane    string      `json:"pane"`
	Place   string      `json:"place,omitempty"`
	Agent   agent.Name  `json:"agent"`
	State   agent.State `json:"state"`
	Reason  string      `json:"reason,omitempty"`
	Project string      `json:"project,omitempty"`
	Dir     string      `json:"dir,omitempty"`
	Screen  Screen      `json:"screen,omitempty"`
}

// Runner is what starts the passes.
type Runner string

// The runners. Under None, passes may still come from a person or a crontab.
const (
	None  Runner = "none"
	Timer Runner = "timer"
	Run   Runner = "run"
)

// Options says what Local cannot find out, and how much it should gather.
type Options struct {
	// Service means that systemd or launchd has been asked to run the passes.
	Service bool
	// PendingAlerts is alert.Sender's Pending.
	PendingAlerts int
	// Unwatched looks for agents in the panes that are not watched.
	Unwatched bool
	// Detail adds each pane's screen and night.
	Detail bool
}

// NightLength is how far back Pane.Night goes.
const NightLength = 12 * time.Hour

// Local looks at this machine.
func Local(ctx context.Context, w *supervisor.Watcher, o Options) Machine {
	result := w.Preview(ctx)
	m := Machine{At: second(clock.Now()), Panes: []Pane{}, PendingAlerts: o.PendingAlerts, Partial: result.Failed, Runner: None}
	m.Name, _ = os.Hostname() // it is only a caption
	// Short of failure, the one problem is that no tmux runs, and so nothing is watched.
	if result.Failed {
		for _, problem := range result.Problems {
			m.Problems = append(m.Problems, mask.Secrets(problem.Error()))
		}
	}
	for _, e := range result.Panes {
		m.Panes = append(m.Panes, Pane{Entry: e})
	}
	Sort(m.Panes)
	m.timePasses(w, o.Service)
	if o.Detail {
		m.addDetail()
	}
	if o.Unwatched && !m.Partial { // a hung tmux is not waited for twice
		m.Unwatched = unwatched(ctx, w, o.Detail)
	}
	return m
}

func second(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Sort puts the panes that need a person first, and otherwise keeps their order.
func Sort(panes []Pane) {
	rank := func(p Pane) int {
		if p.NeedsPerson {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(panes, func(a, b Pane) int { return cmp.Compare(rank(a), rank(b)) })
}

func (m *Machine) timePasses(w *supervisor.Watcher, service bool) {
	last := supervisor.LastPass()
	due := last.Add(supervisor.TimerPeriod)
	switch {
	case supervisor.Running():
		m.Runner, due = Run, w.NextPass(last)
	case service:
		m.Runner = Timer
	}
	m.LastPass = second(last)
	// `run` leaves once only dead panes are left, and that is no fault.
	live := slices.ContainsFunc(m.Panes, func(p Pane) bool { return p.State != agent.Ended || p.Step != rules.Nothing })
	m.Overdue = (live || m.Partial) && m.At.After(due.Add(supervisor.Grace))
}

// Seen is the time up to which the passes vouch for each pane's last state.
func (m Machine) Seen() time.Time {
	if m.Overdue {
		return m.LastPass
	}
	return m.At
}

func (m *Machine) addDetail() {
	var watched []string
	for _, p := range m.Panes {
		watched = append(watched, p.Line)
	}
	events, err := history.ReadLines(watched)
	if err != nil {
		m.Problems = append(m.Problems, err.Error())
	}
	lines := ByLine(events)
	for i := range m.Panes {
		p := &m.Panes[i]
		p.Screen, p.Night = Screen(p.Entry.Screen), Spans(lines[p.Line], m.At.Add(-NightLength), m.Seen())
	}
}

func unwatched(ctx context.Context, w *supervisor.Watcher, detail bool) []Unwatched {
	var found []Unwatched
	for _, s := range w.Sightings(ctx) {
		if s.Label != rules.Off {
			continue
		}
		u := Unwatched{Socket: s.Socket, Pane: s.Pane.ID, Place: s.Pane.Place, Agent: s.Agent.Name(), State: s.State, Reason: mask.Secrets(s.Reason), Dir: s.Dir}
		u.Project = supervisor.ProjectOf(s.Dir)
		if detail {
			u.Screen = Screen(s.Pane.Capture)
		}
		found = append(found, u)
	}
	return found
}

// Empty reports whether the machine has nothing to show.
func (m Machine) Empty() bool {
	return m.Error == "" && len(m.Panes)+len(m.Unwatched)+len(m.Problems)+m.PendingAlerts == 0
}

// Caption is the name that a person knows the machine by.
func (m Machine) Caption() string { return cmp.Or(m.Host, m.Name, "this machine") }
