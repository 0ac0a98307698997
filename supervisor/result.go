package supervisor

import (
	"cmp"
	"errors"
	"time"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge"
)

// Result is what a pass found, and did or would do.
type Result struct {
	Panes []Entry `json:"panes"`
	// Problems are what went wrong beyond any one pane. Failed means that some
	// watched panes could not be looked at.
	Problems []error `json:"-"`
	Failed   bool    `json:"-"`
	// watching is false once no later pass could have anything to do.
	watching bool
}

// Entry is one watched pane. docs/reference/commands.md describes the fields.
type Entry struct {
	Pane          string      `json:"pane"`
	Agent         agent.Name  `json:"agent"`
	State         agent.State `json:"state"`
	Action        Action      `json:"action"`
	Reason        string      `json:"reason"`
	IdleSeconds   int         `json:"idle_seconds"`
	Nudges        int         `json:"nudges"`
	ContextTokens int         `json:"context_tokens"`

	Step Step `json:"step"`
	// Error is why the step did not succeed.
	Error    string    `json:"error,omitempty"`
	Next     Step      `json:"next,omitempty"`
	NextAt   time.Time `json:"next_at,omitzero"`
	Since    time.Time `json:"since,omitzero"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	Question string    `json:"question,omitempty"`
	// NeedsPerson means that nothing more will happen until someone comes.
	NeedsPerson bool `json:"needs_person"`

	Label     Label     `json:"label"`
	Until     time.Time `json:"until,omitzero"`
	Revive    bool      `json:"revive,omitempty"`
	Line      string    `json:"line,omitempty"`
	Socket    string    `json:"socket"`
	Place     string    `json:"place,omitempty"`
	Project   string    `json:"project,omitempty"`
	Dir       string    `json:"dir,omitempty"`
	MaxNudges int       `json:"max_nudges"`
	// HandoverAt is the context at which a handover is asked for.
	HandoverAt int `json:"handover_tokens,omitempty"`

	Bells    *Bells   `json:"doorbells,omitempty"`
	Problems []string `json:"problems,omitempty"`

	// Screen is the pane's capture, with colours.
	Screen string `json:"-"`
}

// Bells is a pane's doorbells and marks.
type Bells struct {
	Home            string          `json:"home"`
	Pointer         string          `json:"pointer,omitempty"`
	Bells           []doorbell.Bell `json:"bells,omitempty"`
	Files           []doorbell.File `json:"files,omitempty"`
	IdleMinutes     float64         `json:"idle_minutes,omitempty"`
	IdleArmed       bool            `json:"idle_armed,omitempty"`
	RetireStep      string          `json:"retire_step,omitempty"`
	ContextPercents []int           `json:"context_percents,omitempty"`
}

func (w *Watcher) result(surveys []*survey, now time.Time, applied bool) Result {
	r := Result{Panes: []Entry{}}
	reached := false
	for _, s := range surveys {
		reached = reached || s.err == nil
		if s.unreachable() {
			r.Problems, r.Failed = append(r.Problems, s.err), true
			r.watching = r.watching || s.members() > 0
		}
		if s.lost() {
			// Where alerts go to stderr, that alert is this line.
			if r.Failed = true; !applied || alert.Journalled() {
				r.Problems = append(r.Problems, errors.New(s.loss()))
			}
			continue
		}
		for _, name := range s.gone {
			m := s.roster.read(name)
			r.Panes = append(r.Panes, Entry{
				Pane: paneOf(name), Agent: m.Agent, State: agent.Ended, Action: ActionAlert, Step: Tell, Reason: s.loss(), Since: stamp(now), NeedsPerson: true,
				Label: On, Line: m.Line, Socket: s.server.Socket, Project: projectOf(m.Dir), Dir: m.Dir, MaxNudges: w.policy.MaxNudges,
			})
		}
		for _, j := range s.jobs {
			r.Panes = append(r.Panes, j.entry())
			r.watching = r.watching || j.plan.Step != Release && (!j.Pane.Dead || j.plan.Step != Nothing)
		}
	}
	if !reached && !r.Failed && len(r.Panes) == 0 {
		r.Problems = append(r.Problems, surveys[0].err)
	}
	return r
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// baseline is the part of an entry that applying the plan would overwrite.
type baseline struct {
	state           agent.State
	since, resetsAt time.Time
	needsPerson     bool
	finishing       Step
}

func (j *job) baseline() baseline {
	l := j.Ledger
	b := baseline{state: j.State, since: l.Since}
	if l.Sending != nil {
		b.finishing = l.Sending.Step
	}
	if j.Limit != nil {
		b.resetsAt = l.Limit.ResetsAt
	}
	// A pane needs a person if, with no alert given yet, its row would be one.
	fresh := *l
	fresh.Told = nil
	d := j.decision()
	d.Ledger = &fresh
	row := d.row()
	b.needsPerson = row.Step == Hold || l.stuck() || l.Trouble != nil && (l.Handover != nil || l.Failures >= maxFailures) ||
		row.Step == Tell && (l.Label != Waits || j.State != agent.Working)
	return b
}

func (j *job) entry() Entry {
	l, step := j.Ledger, j.plan.Step
	e := Entry{
		Pane: j.Pane.ID, Agent: l.Tenant.Agent, State: j.before.state, Action: step.Action(), Reason: mask.Secrets(j.plan.Reason),
		Nudges: l.Nudges, ContextTokens: j.Record.Context,
		Step: step, Next: j.plan.Next, NextAt: stamp(j.plan.At), Since: stamp(j.before.since), ResetsAt: stamp(j.before.resetsAt),
		Question: mask.Secrets(j.Question), NeedsPerson: j.before.needsPerson,
		Label: l.Label, Until: stamp(l.Until), Revive: l.Revive, Line: l.Line, Socket: j.server.Socket, Place: j.Pane.Place, Project: projectOf(j.dir()), Dir: j.dir(),
		MaxNudges: j.watcher.policy.MaxNudges, HandoverAt: j.decision().handoverMark(),
		Problems: j.problems(), Screen: j.Pane.Capture,
	}
	e.Agent = cmp.Or(e.Agent, l.Named)
	if e.State.Typable() {
		e.IdleSeconds = int(j.now.Sub(j.before.since).Seconds())
	}
	if step == Finish {
		e.Action = j.before.finishing.Action()
	}
	if j.err != nil {
		e.Error = mask.Secrets(j.err.Error())
		if errors.As(j.err, &nudge.Declined{}) {
			e.Action, e.Reason = ActionNone, e.Error
		}
		if len(j.owed()) > 0 {
			e.Action = ActionAlert
		}
	}
	if c := j.Bells; len(c.Bells)+len(c.ContextPercents)+len(c.Problems) > 0 || c.IdleAfter > 0 || c.Pointer != "" {
		e.Bells = &Bells{c.Home, c.Pointer, c.Bells, j.Poll.Files, c.IdleAfter.Minutes(), l.Armed, c.RetireStep, c.ContextPercents}
	}
	return e
}

// AtWork reports whether the pane's night is still going.
func (e Entry) AtWork() bool { return e.State == agent.Working || e.Label == On && !e.NeedsPerson }
