package board

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor"
)

// machine is the last that was heard from one machine.
type machine struct {
	overview.Machine
	// heard is when, and asked is when the look that is under way began. Either may be zero.
	heard, asked time.Time
}

// now is the time by the machine's own clock, which need not agree with ours.
func (m *machine) now(ours time.Time) time.Time {
	if m.At.IsZero() {
		return ours
	}
	return m.At.Add(ours.Sub(m.heard))
}

func (m *machine) title() string { return cmp.Or(m.Host, "this machine") }

// slow is how long a look may take before the board says that its rows are old.
const slow = 5 * time.Second

// rank is the order of the rows.
type rank uint8

const (
	needsPerson rank = iota
	trouble
	watched
	awaited
	unwatched
)

// Target is a pane on a machine. Host is empty for this one.
type Target struct{ Host, Socket, Pane string }

// rowID stays the same while a row moves or changes.
type rowID struct {
	Target
	// gone tells a closed pane from its namesake on a restarted server.
	gone  bool
	topic string
}

// row is a pane, or a note about a machine.
type row struct {
	id      rowID
	rank    rank
	machine *machine
	pane    overview.Pane
	// note is what a row with a topic says.
	note string
	// twin means that another pane has the same project on the same machine.
	twin bool
}

func (r row) isNote() bool { return r.id.topic != "" }

func (r row) takesAnswer() bool {
	dialog := r.pane.Dialog
	return r.pane.WaitID != "" || dialog != nil && (dialog.Answerable || dialog.Declinable)
}

func (r row) name() string {
	if r.isNote() {
		return r.machine.title()
	}
	return cmp.Or(r.pane.Project, r.pane.Place, r.pane.Pane)
}

func (m *machine) rows(now time.Time) []row {
	var rows []row
	note := func(rank rank, topic, text string) {
		rows = append(rows, row{id: rowID{Target: Target{Host: m.Host}, topic: topic}, rank: rank, machine: m, note: text})
	}
	switch waited := now.Sub(m.asked); {
	case m.Error != "":
		note(trouble, "reach", "down: "+m.Error)
	case !m.asked.IsZero() && waited >= slow:
		note(trouble, "reach", "no answer for "+lapse(waited))
	case m.Host != "" && m.heard.IsZero():
		note(awaited, "reach", "asking…")
	case m.Host != "" && m.Empty():
		note(awaited, "reach", "nothing is watched")
	}
	for i, problem := range m.Problems {
		note(trouble, fmt.Sprint("problem ", i), problem)
	}
	if m.PendingAlerts > 0 {
		note(trouble, "alerts", overview.Count(m.PendingAlerts, "alert")+" not yet delivered: try `practice-watch alert --test`")
	}

	projects := map[string]int{}
	pane := func(rank rank, p overview.Pane) {
		id := rowID{Target: Target{m.Host, p.Socket, p.Pane}, gone: p.State == agent.Ended && p.Place == ""}
		rows = append(rows, row{id: id, rank: rank, machine: m, pane: p})
		projects[p.Project]++
	}
	for _, p := range m.Panes {
		if p.NeedsPerson {
			pane(needsPerson, p)
		} else {
			pane(watched, p)
		}
	}
	for _, u := range m.Unwatched {
		// A pane that went on the watch in the middle of a look is in both lists.
		if !slices.ContainsFunc(rows, func(r row) bool { return r.id == rowID{Target: Target{m.Host, u.Socket, u.Pane}} }) {
			pane(unwatched, overview.Pane{Screen: u.Screen, Entry: supervisor.Entry{
				Socket: u.Socket, Pane: u.Pane, Place: u.Place, Agent: u.Agent, State: u.State, Reason: u.Reason, Project: u.Project, Dir: u.Dir,
			}})
		}
	}
	for i, r := range rows {
		rows[i].twin = !r.isNote() && projects[r.pane.Project] > 1
	}
	return rows
}

// view is everything that is on show.
type view struct {
	machines []*machine
	rows     []row
	now      time.Time
	// chosen may name a row that has gone. Then none is chosen, so that a key
	// meant for it does not land on its neighbour.
	chosen rowID
	// last is where the chosen row was last seen, and top the first of the page rows on show.
	last, top, page int
	help            bool
	// request is set while its page is open.
	request *request
	// message takes the place of the keys, until the next key or for a while.
	message line
	said    time.Time
}

// update brings the rows up to date.
func (v *view) update(now time.Time) {
	v.now, v.rows = now, nil
	for _, m := range v.machines {
		v.rows = append(v.rows, m.rows(now)...)
	}
	slices.SortStableFunc(v.rows, func(a, b row) int { return cmp.Compare(a.rank, b.rank) })
	if i := slices.IndexFunc(v.rows, func(r row) bool { return !r.isNote() }); v.chosen == (rowID{}) && i >= 0 {
		v.chosen = v.rows[i].id
	}
	if i := v.index(); i >= 0 {
		v.last = i
	}
}

// index is the chosen row's, or -1.
func (v *view) index() int {
	return slices.IndexFunc(v.rows, func(r row) bool { return r.id == v.chosen })
}

// move chooses another row. With none chosen, one step is to where the last one was.
func (v *view) move(by int) {
	if len(v.rows) == 0 {
		return
	}
	if v.index() < 0 && by == 1 {
		by = 0
	}
	v.last = max(0, min(v.last+by, len(v.rows)-1))
	v.chosen = v.rows[v.last].id
}

func (v *view) tell(message line) { v.message, v.said = message, time.Now() }
