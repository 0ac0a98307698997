// Package report tells what happened while the owner slept, from the history
// that the passes wrote, the agents' own records and git. It changes nothing.
package report

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor"
)

// Night is one machine's report. docs/reference/report.md describes the fields.
type Night struct {
	// Host, Name and Error are as in overview.Machine.
	Host  string `json:"host,omitempty"`
	Name  string `json:"name,omitempty"`
	Error string `json:"error,omitempty"`
	// The report covers the time from Since to At.
	Since time.Time `json:"since,omitzero"`
	At    time.Time `json:"at,omitzero"`
	// Lines has those that need a person first.
	Lines    []Line    `json:"lines"`
	LastPass time.Time `json:"last_pass,omitzero"`
	Overdue  bool      `json:"overdue"`
	Problems []string  `json:"problems,omitempty"`
}

// Line is one line of work, followed across handovers.
type Line struct {
	Host    string     `json:"host,omitempty"`
	ID      string     `json:"line,omitempty"`
	Project string     `json:"project"`
	Dir     string     `json:"dir"`
	Agent   agent.Name `json:"agent"`
	Socket  string     `json:"socket"`
	// Panes is every pane that it has had, the latest last.
	Panes []string `json:"panes"`

	// Watched is false once it is off the watch or its pane is gone. State and Reason are then the last known.
	Watched     bool        `json:"watched"`
	State       agent.State `json:"state"`
	Reason      string      `json:"reason"`
	NeedsPerson bool        `json:"needs_person"`
	Problems    []string    `json:"problems,omitempty"`
	// Needs says why it needs a person.
	Needs []string `json:"needs,omitempty"`
	// Resume is the shell command that continues the session of a pane that was lost.
	Resume string `json:"resume,omitempty"`

	Result history.Result `json:"result"`
	// Unmended is the test or build that still failed when the agent said that it was done.
	Unmended string `json:"unmended,omitempty"`
	// Tokens counts as --budget does. Change comes from its tasks' snapshots, or else from its commits.
	Tokens int64  `json:"tokens"`
	Branch string `json:"branch,omitempty"`
	Change Change `json:"change"`
	// List is the file of its tasks.
	List      string     `json:"tasks_file,omitempty"`
	Tasks     []Task     `json:"tasks,omitempty"`
	Answers   []Answer   `json:"answers,omitempty"`
	Fallbacks []Fallback `json:"fallbacks,omitempty"`

	Hours     Hours           `json:"hours"`
	Spans     []overview.Span `json:"spans"`
	Timeline  []Moment        `json:"timeline"`
	Nudges    []Nudge         `json:"nudges"`
	Handovers int             `json:"handovers"`

	// Context is the latest size. Output is summed over the line's sessions.
	Context int `json:"context_tokens"`
	Output  int `json:"output_tokens"`
	// Commits holds the latest of the CommitCount that its records show. OtherCommits
	// reached its checkout meanwhile, and are in no line's records.
	Commits      []wake.Commit `json:"commits"`
	CommitCount  int           `json:"commit_count"`
	OtherCommits []wake.Commit `json:"other_commits,omitempty"`
	Proof        wake.Proof    `json:"proof,omitzero"`
	LastWords    string        `json:"last_words"`
	// Gaps says what could not be read.
	Gaps []string `json:"gaps,omitempty"`

	sessions []agent.Session
	// counted has the hashes of the commits that Change sums up.
	counted []string
	// released means that it was taken off the watch, and done that its work was why.
	released, done bool
	// lost means that `restore` could bring it back.
	lost bool
	// checking and onHold are what its pane shows now.
	checking, onHold bool
	// held is the alert that came with its label, which for Waits has the agent's reason.
	held string
	// from and to bound the time that it was watched, within the report's.
	from, to time.Time
}

// Answer is the answer to one of the agent's dialogs or waits.
type Answer struct {
	At time.Time `json:"at"`
	history.Answer
}

// Fallback is a move of the work from one agent to another.
type Fallback struct {
	At   time.Time  `json:"at"`
	From agent.Name `json:"from"`
	To   agent.Name `json:"to"`
	Why  string     `json:"why"`
}

// Hours is the time spent in each state.
type Hours struct {
	Working float64 `json:"working"`
	Idle    float64 `json:"idle"`
	Limited float64 `json:"limited"`
	Blocked float64 `json:"blocked"`
	// Other is draft, overlay, error and unknown.
	Other float64 `json:"other"`
}

// Moment is one entry of a timeline.
type Moment struct {
	At    time.Time    `json:"at"`
	Kind  history.Kind `json:"kind"`
	Pane  string       `json:"pane"`
	State agent.State  `json:"state"`
	Text  string       `json:"text,omitempty"`
}

// Nudge is a counted nudge, and what came of it.
type Nudge struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
	// WorkedSeconds is the length of the turn that it began. Then is the state
	// that followed, which is Working if the turn was not seen to end.
	WorkedSeconds int         `json:"worked_seconds"`
	Then          agent.State `json:"then"`
	Words         string      `json:"words,omitempty"`
	// Work is nil where the agent's records do not show the turn.
	Work *Work `json:"work,omitempty"`

	session string
}

// Work is what an agent did in one turn.
type Work struct {
	ToolCalls int `json:"tool_calls"`
	Edits     int `json:"edits"`
	Commits   int `json:"commits"`
}

// Local reports on this machine, which m shows as it is now, over the last span of time.
func Local(ctx context.Context, w *supervisor.Watcher, m overview.Machine, span time.Duration) Night {
	n := Night{Name: m.Name, Since: m.At.Add(-span).Truncate(time.Second), At: m.At, LastPass: m.LastPass, Overdue: m.Overdue, Problems: m.Troubles()}
	events, err := history.Read()
	if err != nil {
		n.Problems = append(n.Problems, "problem: "+err.Error())
	}
	n.Lines = linesOf(events, m, n.Since)
	var sightings []supervisor.Sighting
	if len(m.Panes) > 0 && !m.Partial {
		sightings = w.Sightings(ctx)
	}
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n.Lines {
		l := &n.Lines[i]
		// A session that began during a long turn is in no event yet.
		for _, s := range sightings {
			if l.Watched && s.Socket == l.Socket && s.Pane.ID == l.pane() {
				l.addSession(s.Session)
			}
		}
		readers.Go(func() error { l.readRecords(ctx, n.Since); return nil })
	}
	_ = readers.Wait() // each line keeps its own gaps
	readGit(ctx, n.Lines)
	markRetries(n.Lines)
	addNotBegun(n.Lines)
	if m.Partial || slices.ContainsFunc(n.Lines, func(l Line) bool { return l.State == agent.Ended }) {
		addResumeCommands(ctx, w, n.Lines)
	}
	for i := range n.Lines {
		n.Lines[i].sumUp()
	}
	Sort(n.Lines)
	return n
}

// addResumeCommands covers a loss that no pass has recorded yet, as after a power cut.
func addResumeCommands(ctx context.Context, w *supervisor.Watcher, lines []Line) {
	const patience = 5 * time.Second // a hung tmux has been waited for already
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lost := w.LostPanes(ctx)
	for i := range lines {
		l := &lines[i]
		if at := slices.IndexFunc(lost, func(pane supervisor.Lost) bool { return pane.Line == l.ID }); at >= 0 {
			l.lostWith(lost[at])
		}
		if gone := l.lost || l.State == agent.Ended && !l.Watched && !l.released; gone && l.Resume == "" {
			l.Resume = l.plainResume()
		}
	}
}

func (l *Line) lostWith(pane supervisor.Lost) {
	if l.State != agent.Ended {
		l.Reason = fmt.Sprintf("%s when last seen, and then %s", l.State, pane.Loss)
	}
	l.Resume, l.NeedsPerson, l.lost = cmp.Or(pane.Resume, l.Resume), true, true
}

// plainResume is for a pane whose command line was not kept.
func (l Line) plainResume() string {
	if len(l.sessions) == 0 {
		return ""
	}
	last := l.sessions[len(l.sessions)-1]
	a, err := all.Named(last.Agent)
	if err != nil {
		return ""
	}
	return agent.ResumeLine(a, nil, nil, l.Dir, last.ID)
}

// Sort puts the lines that need a person first, then those still watched, and otherwise keeps their order.
func Sort(lines []Line) {
	rank := func(l Line) int { return slices.Index([]bool{l.NeedsPerson, l.Watched, true}, true) }
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(rank(a), rank(b)) })
}

func (l Line) pane() string {
	if len(l.Panes) == 0 {
		return ""
	}
	return l.Panes[len(l.Panes)-1]
}
