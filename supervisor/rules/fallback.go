package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
)

// The rules for --fallback.

// FallbackAgent is one --fallback.
type FallbackAgent struct {
	Name agent.Name `json:"agent"`
	// Named means that it was written AGENT:COMMAND, since a wrapper hides it.
	Named    bool     `json:"named,omitempty"`
	Launcher []string `json:"launcher,omitempty"`
	Command  []string `json:"command"`
}

// AgentKey tells the agents of one line of work apart. A fallback's is its command line.
type AgentKey string

const firstAgent AgentKey = ""

// Key is the fallback's AgentKey.
func (f FallbackAgent) Key() AgentKey {
	return AgentKey(strings.Join(slices.Concat(f.Launcher, f.Command), " "))
}

// Fallback is the ledger's part for which agent has the work.
type Fallback struct {
	Using AgentKey `json:"using,omitempty"`
	// First is the agent that the owner started, and FirstNamed its --agent, while a fallback has the work.
	First      AgentProcess `json:"first,omitzero"`
	FirstNamed agent.Name   `json:"first_named,omitempty"`
	// LimitedUntil has the resets that the agents have stated.
	LimitedUntil map[AgentKey]time.Time `json:"limited_until,omitempty"`
	// OutUntil has guesses, as for an agent with no credit or one that could not be started.
	// The owner may have mended those, so `on` forgets them.
	OutUntil map[AgentKey]time.Time `json:"out_until,omitempty"`
}

// markOut notes when an agent can work again. stated means that it has said so itself.
func (f *Fallback) markOut(key AgentKey, until time.Time, stated bool) {
	times := &f.OutUntil
	if stated {
		times = &f.LimitedUntil
	}
	if *times == nil {
		*times = map[AgentKey]time.Time{}
	}
	(*times)[key] = until
}

// Shift is a change of agent.
type Shift struct {
	To  AgentKey `json:"to"`
	Why string   `json:"why"`
	// OutUntil is when the agent that is left can work again.
	OutUntil time.Time `json:"out_until,omitzero"`
	// Record is the fingerprint of that agent's transcript, as it stood when this was decided.
	Record string `json:"record,omitempty"`
}

// defaultFallbackAfter is about what a handover and the way back cost.
const defaultFallbackAfter = 30 * time.Minute

func (d decision) fallbackAfter() time.Duration {
	return *cmp.Or(d.ledger.Orders.FallbackAfter, new(defaultFallbackAfter))
}

// outOfAction says why the agent cannot work for a long while, if so, and until when.
func (d decision) outOfAction() (why string, until time.Time) {
	seen, after := d.seen, d.fallbackAfter()
	if seen.State == agent.Blocked && seen.Exhausted {
		return "its credit or login has run out", d.now.Add(night)
	}
	if seen.Limit == nil || seen.State != agent.Limited && seen.State != agent.Blocked {
		return "", time.Time{}
	}
	switch resets := d.ledger.Limit.Deadline.ResetsAt; {
	case resets.Sub(d.now) > after:
		return "its usage limit lasts until " + d.clock(resets), resets
	case d.outlastedResume() || resets.IsZero() && after == 0:
		return "its usage limit has no known end", d.now.Add(mostBackOff)
	}
	return "", time.Time{}
}

func (d decision) mayShiftTo(key AgentKey) bool {
	fallback := d.ledger.Fallback
	back := !d.now.Before(latest(fallback.LimitedUntil[key], fallback.OutUntil[key]))
	return d.keptGoing() && d.ledger.Handover.Count < maxHandovers && key != fallback.Using && back
}

// fallBack picks the first agent that is not known to be limited itself. It is nil if the present one should stay.
func (d decision) fallBack() *Shift {
	why, until := d.outOfAction()
	if why == "" || d.interrupted() {
		return nil
	}
	keys := []AgentKey{firstAgent}
	for _, fallback := range d.ledger.Orders.Fallbacks {
		keys = append(keys, fallback.Key())
	}
	if i := slices.IndexFunc(keys, d.mayShiftTo); i >= 0 {
		return &Shift{To: keys[i], Why: why, OutUntil: until}
	}
	return nil
}

// goBack is nil until the first agent's limit has reset, and while the fallback would go on by itself.
func (d decision) goBack() *Shift {
	if !d.mayShiftTo(firstAgent) || d.continuesByItself() {
		return nil
	}
	return &Shift{To: firstAgent, Why: "the first agent can work again"}
}

func (d decision) continuesByItself() bool {
	return d.seen.Limit != nil && d.seen.Limit.Continues || d.seen.Driven || d.now.Before(d.seen.Past.WakesAt)
}

// cancellable means that one Escape is all that it takes to stop the agent from continuing.
func (d decision) cancellable() bool {
	limit := d.seen.Limit
	return d.seen.State == agent.Limited && limit.Continues && limit.Cancellable && !d.ledger.Limit.Deadline.Cancelled &&
		!d.seen.Driven && !d.now.Before(d.seen.Past.WakesAt)
}

// fallbackNotices says why a fallback that is due does not come.
func (d decision) fallbackNotices() []Alert {
	seen := d.seen
	switch {
	case len(d.ledger.Orders.Fallbacks) == 0 || !d.keptGoing():
	case seen.WaitsOut != nil && seen.WaitsOut.ResetsAt.Sub(d.now) > d.fallbackAfter():
		return []Alert{noFallback.about(timeKey(d.ledger.Turn.Since), "until "+d.clock(seen.WaitsOut.ResetsAt))}
	case seen.Limit != nil && d.fallBack() != nil && d.continuesByItself() && !d.cancellable():
		return []Alert{noFallback.about(timeKey(d.ledger.Limit.Deadline.ResetsAt), seen.Limit.Banner)}
	}
	return nil
}

// shift has no handoff, since a limited agent cannot write one.
func (d decision) shift(row Row, step Step, to *Shift) Plan {
	plan := d.handOver(row, to.Why)
	to.Record = d.seen.Record.Fingerprint
	plan.Step, plan.Successor = step, Successor{Shift: to, Tag: d.seen.NewID}
	return plan
}

// overtaken means that the old agent has gone back to work while a change of agent was under way.
// One that has written a handoff may well be working, since it runs `handover` itself.
func (d decision) overtaken() bool {
	next := d.ledger.Handover.UnderWay
	if next == nil || next.Shift == nil || next.File != "" || next.InReply {
		return false
	}
	record := d.seen.Record
	return d.seen.State == agent.Working || record.Known && next.Shift.Record != "" && record.Fingerprint != next.Shift.Record
}

// Attended reports whether a person is at the pane, or has left something in it that closing it would lose.
func (o Observation) Attended() bool {
	return o.Pane.Typist > 0 || o.State == agent.Draft || o.State == agent.Overlay || o.State == agent.Working
}

func (d decision) shiftOverdue() bool {
	next := d.ledger.Handover.UnderWay
	return next != nil && next.Shift != nil && !next.Since.IsZero() && d.now.Sub(next.Since) >= shiftPatience
}

// SuccessorProcess says how to start a successor, and gives its --agent. Another
// agent shares the folder and the confinement, and no option or mode.
func (l Ledger) SuccessorProcess(shift *Shift) (AgentProcess, agent.Name) {
	present, first, named := l.Agent.Process, l.Fallback.First, l.Fallback.FirstNamed
	if shift == nil || l.Fallback.Using == firstAgent {
		first, named = present, l.Orders.Named
	}
	next := AgentProcess{
		Name: first.Name, Dir: present.Dir, Astray: present.Astray, Launcher: first.Launcher, Command: first.Command,
		Launched: first.Launched, Limits: first.Limits, Mode: first.Mode, Remote: first.Remote, Env: first.Env, Keys: first.Keys,
	}
	if shift == nil || shift.To == firstAgent {
		return next, named
	}
	next.Command, next.Mode, next.Launched, named = nil, "", false, ""
	for _, fallback := range l.Orders.Fallbacks {
		if fallback.Key() != shift.To {
			continue
		}
		next.Name, next.Command = fallback.Name, fallback.Command
		if fallback.Launcher != nil {
			next.Launcher = fallback.Launcher
		}
		if fallback.Named {
			named = fallback.Name
		}
	}
	return next, named
}

// AsGiven reports whether the successor's command is the owner's own, to be run unchanged.
func (s *Shift) AsGiven() bool { return s != nil && s.To != firstAgent }

func (u *update) shifted(old Ledger, shift Shift) {
	l := &u.ledger
	if old.Fallback.Using == firstAgent {
		l.Fallback.First, l.Fallback.FirstNamed = old.SuccessorProcess(nil)
	}
	deadline := old.Limit.Deadline
	l.Fallback.markOut(old.Fallback.Using, shift.OutUntil, deadline != nil && deadline.ResetsAt.Equal(shift.OutUntil))
	l.Fallback.Using = shift.To
	if shift.To == firstAgent {
		l.Fallback.First, l.Fallback.FirstNamed = AgentProcess{}, ""
	}
	u.log(history.FellBack, shift.Why)
	u.report(shifted.about("", l.Agent.Process.Name, old.Agent.Process.Name, shift.Why))
}
