package supervisor

import (
	"cmp"
	"errors"
	"time"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/supervisor/rules"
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
	// soon means that some pane is worth a look in a few seconds.
	soon bool
}

// Entry is one watched pane. docs/reference/commands.md describes the fields.
type Entry struct {
	Pane          string       `json:"pane"`
	Agent         agent.Name   `json:"agent"`
	State         agent.State  `json:"state"`
	Action        rules.Action `json:"action"`
	Reason        string       `json:"reason"`
	IdleSeconds   int          `json:"idle_seconds"`
	Nudges        int          `json:"nudges"`
	ContextTokens int          `json:"context_tokens"`

	Step rules.Step `json:"step"`
	Row  rules.Row  `json:"row,omitempty"`
	// Text is the message that the step types, with any key masked.
	Text string `json:"text,omitempty"`
	// Error is why the step did not succeed.
	Error    string        `json:"error,omitempty"`
	Next     rules.Step    `json:"next,omitempty"`
	NextAt   time.Time     `json:"next_at,omitzero"`
	Since    time.Time     `json:"since,omitzero"`
	ResetsAt time.Time     `json:"resets_at,omitzero"`
	Question string        `json:"question,omitempty"`
	Dialog   *rules.Dialog `json:"dialog,omitempty"`
	// WaitID is the id with which `answer` replies to an agent that waits.
	WaitID string `json:"wait_id,omitempty"`
	// NeedsPerson means that nothing more will happen until someone comes.
	NeedsPerson bool `json:"needs_person"`

	Label     rules.Label `json:"label"`
	Until     time.Time   `json:"until,omitzero"`
	Revive    bool        `json:"revive,omitempty"`
	Line      string      `json:"line,omitempty"`
	Socket    string      `json:"socket"`
	Place     string      `json:"place,omitempty"`
	Project   string      `json:"project,omitempty"`
	Dir       string      `json:"dir,omitempty"`
	MaxNudges int         `json:"max_nudges"`
	// HandoverAt is the context at which a handover is asked for.
	HandoverAt int `json:"handover_tokens,omitempty"`

	Task   *Task   `json:"task,omitempty"`
	Check  *Check  `json:"check,omitempty"`
	Budget *Budget `json:"budget,omitempty"`
	// Tasks is the list's file, and Fallback the command of the fallback that has the work.
	Tasks    string `json:"tasks_file,omitempty"`
	Fallback string `json:"fallback,omitempty"`
	// Orders are all the pane's orders.
	Orders rules.Orders `json:"-"`

	Bells    *Bells   `json:"doorbells,omitempty"`
	Problems []string `json:"problems,omitempty"`

	// Screen is the pane's capture, with colours.
	Screen string `json:"-"`
}

// Task is the task in hand.
type Task struct {
	ID     string    `json:"id"`
	Title  string    `json:"title"`
	Number int       `json:"number"`
	Total  int       `json:"total"`
	Since  time.Time `json:"since"`
	// Tokens is what it has used so far.
	Tokens int64 `json:"tokens"`
}

// Check is the pane's --check.
type Check struct {
	Command string `json:"command"`
	Running bool   `json:"running"`
	// Since is when the running check began.
	Since    time.Time `json:"since,omitzero"`
	SentBack int       `json:"sent_back"`
}

// Budget is what the line of work has used, and its limits.
type Budget struct {
	Tokens      int64        `json:"tokens"`
	USD         float64      `json:"usd,omitempty"`
	WeekPercent float64      `json:"week_percent,omitempty"`
	Limit       budget.Limit `json:"limit,omitzero"`
	WeekCap     float64      `json:"week_cap,omitempty"`
	// Share is the part that is used of the nearer limit, where 1 is all of it.
	Share float64 `json:"share"`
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
		loss := s.loss()
		if s.lost() {
			r.Failed = true
			// Where alerts go to stderr, that alert is this line.
			if !applied || alert.Journalled() {
				r.Problems = append(r.Problems, errors.New(loss))
			}
			continue
		}
		for _, name := range s.gone {
			m := s.roster.read(name)
			r.Panes = append(r.Panes, Entry{
				Pane: paneOf(name), Agent: m.Agent, State: agent.Ended, Action: rules.ActionAlert, Step: rules.Tell, Reason: loss, Since: stamp(now), NeedsPerson: true,
				Label: rules.On, Line: m.Line, Socket: s.server.Socket, Project: ProjectOf(m.Dir), Dir: m.Dir, MaxNudges: w.policy.MaxNudges,
			})
		}
		for _, j := range s.jobs {
			r.Panes = append(r.Panes, j.entry())
			// A dead pane counts too: it keeps its label, and its owner may start it again.
			r.watching, r.soon = r.watching || j.plan.Step != rules.Release, r.soon || j.plan.Soon
		}
	}
	if !reached && !r.Failed && len(r.Panes) == 0 {
		r.Problems = append(r.Problems, surveys[0].err)
	}
	return r
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func (j *job) entry() Entry {
	l, seen, plan := j.ledger, j.seen, j.plan
	if j.earlier != nil && plan.Step == rules.Nothing {
		plan.Row, plan.Step, plan.Reason = j.earlier.Row, j.earlier.Step, j.earlier.Reason
	}
	e := Entry{
		Pane: j.pane().ID, Agent: cmp.Or(l.Agent.Process.Name, l.Orders.Named), State: seen.State, Since: stamp(j.decidedOn.Turn.Since),
		Question: mask.Secrets(seen.Question), ContextTokens: seen.Record.Context, HandoverAt: j.watcher.policy.HandoverAt(seen),

		Action: plan.Step.Action(), Step: plan.Step, Row: plan.Row, Reason: mask.Secrets(plan.Reason), Text: mask.Secrets(plan.Message.Text),
		Next: plan.Next, NextAt: stamp(plan.At), NeedsPerson: plan.NeedsPerson,

		Label: l.Watch.Label, Until: stamp(l.Orders.Until), Revive: l.Orders.Revive, Line: l.Orders.WorkID, Orders: l.Orders,
		Dialog: rules.DialogOf(j.decidedOn, seen), WaitID: l.WaitID(), Tasks: l.Orders.Tasks, Fallback: mask.Secrets(string(l.Fallback.Using)),
		Nudges: l.Nudges.Count, MaxNudges: j.watcher.policy.MaxNudges,
		Socket: j.server.Socket, Place: j.pane().Place, Project: ProjectOf(j.dir()), Dir: j.dir(), Screen: j.pane().Capture,
	}
	if e.State.Typable() {
		e.IdleSeconds = int(j.now.Sub(j.decidedOn.Turn.Since).Seconds())
	}
	if deadline := j.decidedOn.Limit.Deadline; seen.Limit != nil && deadline != nil {
		e.ResetsAt = stamp(deadline.ResetsAt)
	}
	if plan.Step == rules.Finish {
		e.Action = j.decidedOn.Delivery.Sending.Step.Action()
	}
	if j.err != nil {
		e.Error = mask.Secrets(j.err.Error())
		if errors.As(j.err, &nudge.Declined{}) {
			e.Action, e.Reason = rules.ActionNone, e.Error
		}
		if len(l.Owed(plan)) > 0 {
			e.Action = rules.ActionAlert
		}
	}
	if seen.Project != nil {
		e.Problems, e.Bells = seen.Project.Problems(), bellsOf(seen.Project, l)
		e.describeWork(l, seen.Project)
	}
	return e
}

func (e *Entry) describeWork(l rules.Ledger, p *rules.Project) {
	orders, task := l.Orders, l.Work.Task
	if task.ID != "" {
		e.Task = &Task{ID: task.ID, Title: task.Title, Number: task.Number, Total: task.Total, Since: stamp(task.Began), Tokens: max(0, p.Used.Tokens-task.TokensBefore)}
	}
	if orders.Check != "" {
		e.Check = &Check{Command: mask.Secrets(orders.Check), SentBack: task.SentBack}
		if result := p.Jobs[rules.CheckJob]; task.Checking && result.State == check.Running {
			e.Check.Running, e.Check.Since = true, stamp(result.Started)
		}
	}
	if !orders.CountedFrom.IsZero() {
		e.Budget = &Budget{p.Used.Tokens, p.Used.USD, p.Used.WeekPercent, orders.Budget, orders.WeekCap, orders.Share(p.Used)}
	}
}

// bellsOf is nil for a project that has no doorbells or marks.
func bellsOf(p *rules.Project, l rules.Ledger) *Bells {
	c := p.Bells
	if len(c.Bells)+len(c.ContextPercents)+len(c.Problems) == 0 && c.IdleAfter == 0 && c.Pointer == "" {
		return nil
	}
	return &Bells{c.Home, c.Pointer, c.Bells, p.Poll.Files, c.IdleAfter.Minutes(), l.Bells.IdleArmed, c.RetireStep, c.ContextPercents}
}

// AtWork reports whether the pane's night is still going.
func (e Entry) AtWork() bool {
	return e.State == agent.Working || e.Label == rules.On && !e.NeedsPerson
}
