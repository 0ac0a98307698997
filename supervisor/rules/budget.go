package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// The rules for --budget and --week-cap.

const (
	// windDownShare of a limit leaves room to reach a safe point.
	windDownShare = 0.9
	// windDownFor is how long after --until the request is still worth making.
	windDownFor = time.Hour
)

// Share is the larger part that is used of the budget or of the weekly cap, where 1 is all of it.
func (o Orders) Share(used budget.Used) float64 { return max(o.budgetShare(used), o.weekShare(used)) }

func (o Orders) budgetShare(used budget.Used) float64 {
	if o.Budget == (budget.Limit{}) {
		return 0
	}
	share, _ := used.Of(o.Budget)
	return share
}

func (o Orders) weekShare(used budget.Used) float64 {
	if o.WeekCap == 0 {
		return 0
	}
	return used.WeekPercent / o.WeekCap
}

// countIn notes a process's session for the count of tokens.
func (o *Orders) countIn(process AgentProcess) {
	const most = maxHandovers + 1
	record := budget.Record{Agent: process.Name, ID: process.SessionID, Path: process.Transcript, PID: process.ID.PID}
	if o.CountedFrom.IsZero() || record.Path == "" || slices.ContainsFunc(o.CountedIn, record.Is) {
		return
	}
	all := append(slices.Clone(o.CountedIn), record)
	o.CountedIn = all[max(0, len(all)-most):]
}

func (d decision) share() float64 { return d.ledger.Orders.Share(d.seen.Project.Used) }

// Gauge is the first of the pane's limits that cannot be measured, if there is one.
// A figure that is still to come after a whole turn is not coming.
func Gauge(ledger Ledger, seen Observation) budget.Gauge {
	orders, used := ledger.Orders, seen.Project.Used
	var gauges []budget.Gauge
	if orders.Budget != (budget.Limit{}) {
		_, gauge := used.Of(orders.Budget)
		gauges = append(gauges, gauge)
	}
	if orders.WeekCap > 0 && ledger.Fallback.Using == firstAgent { // a fallback is on another plan
		gauges = append(gauges, used.WeekGauge)
	}
	hadTurn := seen.State == agent.Idle && !seen.Interrupted && !seen.Record.Blank && (seen.LastWords != "" || !ledger.Delivery.Sent.IsZero())
	for _, gauge := range gauges {
		neverComing := used.TokensGauge.State == budget.Pending && (hadTurn || ledger.Agent.Process.Remote)
		if gauge.State == budget.Unmeasurable || neverComing {
			gauge.State = budget.Unmeasurable
			return gauge
		}
	}
	return budget.Gauge{State: budget.Measured}
}

func (d decision) gauge() budget.Gauge { return Gauge(d.ledger, d.seen) }

// unmeasuredAt is when a budget that cannot be measured is worth an alert. An agent that has just
// taken its first message can show an empty box before it has begun its record.
func (d decision) unmeasuredAt() time.Time {
	if d.seen.Record.Known || d.seen.LastWords != "" || d.ledger.Delivery.Sent.IsZero() {
		return d.now
	}
	return d.ledger.Delivery.Sent.Add(time.Minute)
}

func (d decision) withinBudget() bool { return d.share() < 1 && d.gauge().State == budget.Measured }

// used is what the line of work has spent, for people.
func (d decision) used() string {
	used := d.seen.Project.Used
	if used.USD > 0 {
		return budget.Tokens(used.Tokens) + " tokens and " + budget.Dollars(used.USD)
	}
	return budget.Tokens(used.Tokens) + " tokens"
}

// spending names the limit that is nearest.
func (d decision) spending() string {
	orders, used := d.ledger.Orders, d.seen.Project.Used
	if orders.weekShare(used) > orders.budgetShare(used) {
		return fmt.Sprintf("%.0f%% of the plan's week, with --week-cap %g%%", used.WeekPercent, orders.WeekCap)
	}
	return fmt.Sprintf("%s, with --budget %s", d.used(), orders.Budget)
}

// windDownReason is empty unless the work is about to be stopped.
func (d decision) windDownReason() string {
	orders := d.ledger.Orders
	switch {
	case d.late() && (orders.Paced() || orders.Capped()):
		return "the time that the owner gave is up"
	case d.share() >= windDownShare:
		return "the owner's budget is nearly used"
	}
	return ""
}

// windingDown means that nothing new may be begun. A successor would carry on for a whole turn.
func (d decision) windingDown() bool { return !d.withinBudget() || d.windDownReason() != "" }

// MayHandOverItself is for `handover` from an agent with nobody at its keys.
func MayHandOverItself(ledger Ledger, seen Observation, now time.Time) error {
	if newDecision(ledger, seen, Policy{}, now).windingDown() {
		return errors.New("the owner's budget or time is nearly used, so no fresh session is started: keep the handoff, and end your turn")
	}
	return nil
}

func (d decision) mayAskToWindDown() bool {
	longOver := d.late() && d.now.Sub(d.ledger.Orders.Until) > windDownFor
	return d.ledger.Watch.Label == On && d.windDownReason() != "" && !d.ledger.Work.WoundDown && d.withinBudget() && !longOver
}

func (d decision) askToWindDown(row Row, step Step) Plan {
	why := d.windDownReason()
	plan := d.say(row, step, why, message.WindDown(why))
	plan.Message.Note = why
	return plan
}

func (u *update) trackBudget() {
	l, d := &u.ledger, decision{ledger: u.ledger, seen: u.seen, now: u.now}
	if d.gauge().State == budget.Measured && u.seen.State == agent.Idle {
		delete(l.Alerts.Alerted, aboutGauge)
	}
	switch why := d.windDownReason(); {
	case why == "" && u.seen.Project.Used.TokensGauge.State == budget.Measured: // a new week has begun
		l.Work.WoundDown = false
		delete(l.Alerts.Alerted, aboutBudget)
	case why != "" && u.seen.WindDownHint == panenote.Delivered && !l.Work.WoundDown:
		l.Work.WoundDown = true
		u.log(history.WoundDown, why+", through a hook")
	}
}

// HintsWanted reports whether each request that was left with the hooks should stay there.
func HintsWanted(ledger Ledger, seen Observation, policy Policy, now time.Time) (handover, windDown bool) {
	d := newDecision(ledger, seen, policy, now)
	return d.mayAskForHandoff() && !ledger.Handover.Hinted, d.mayAskToWindDown()
}
