package rules

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// These build the plans that Decide's rows return.

func do(row Row, step Step, reason string) Plan { return Plan{Row: row, Step: step, Reason: reason} }

// announce is a step that comes with an alert.
func announce(row Row, step Step, alert Alert) Plan {
	return Plan{Row: row, Step: step, Reason: alert.What, Alerts: []Alert{alert}}
}

// tell gives an alert once it is due, unless it has been given.
func (d decision) tell(row Row, alert Alert) Plan {
	if d.isNew(alert) {
		return d.at(alert.due, announce(row, Tell, alert))
	}
	return d.at(alert.due, do(row, Nothing, alert.What+" (alerted)"))
}

// say types text into the empty box.
func (d decision) say(row Row, step Step, reason, text string) Plan {
	plan := do(row, step, reason)
	plan.Message = Sending{Intent: message.Intent{Text: text}, Step: step}
	if step == CloseMenu {
		plan.Message.Step = Resume // it follows the Escape
	}
	if late := d.ledger.Delivery.LatePaste; late != nil && late.Step == plan.Message.Step {
		plan.LatePaste = late
	}
	return plan
}

// at holds a plan back until it is due. No nudge is promised for after --until.
func (d decision) at(due time.Time, plan Plan) Plan {
	if !d.now.Before(due) {
		return plan
	}
	later := Plan{Row: plan.Row, Step: Nothing, Reason: d.seen.Reason, Next: plan.Step, At: due}
	if until := d.ledger.Orders.Until; plan.Step.Action() == ActionNudge && !until.IsZero() && due.After(until) {
		later.Next, later.At = Tell, until
	}
	return later
}

// ifKeptGoing drops an alert about a pane that nobody asked us to keep going, and that has no bell to ring.
func (d decision) ifKeptGoing(plan Plan) Plan {
	if d.ledger.Watch.Label == On || d.seen.Project.Poll.Rings > 0 {
		return plan
	}
	return do(plan.Row, Nothing, d.seen.Reason)
}

func (d decision) words() message.Messages {
	return message.Messages{Program: d.seen.Program, Pane: d.seen.Pane.ID}
}

// askForHandoff names a file in the agent's own folder, the one place where it may write without asking.
func (d decision) askForHandoff(row Row, step Step) Plan {
	name := fmt.Sprintf("%s%s-%.4s.md", agent.HandoffPrefix, d.now.Format("20060102-1504"), d.seen.NewID)
	file := cmp.Or(d.ledger.Handover.File, filepath.Join(d.ledger.Agent.Process.Dir, name))
	context := d.seen.Record.Context
	reason := fmt.Sprintf("its context of %d tokens is past the mark of %d", context, d.policy.HandoverAt(d.seen))
	plan := d.say(row, step, reason, d.words().AskHandover(context, file))
	plan.Handoff = file
	return plan
}

func (d decision) handOver(row Row, reason string) Plan {
	plan := do(row, HandOver, reason)
	plan.Successor = *cmp.Or(d.ledger.Handover.UnderWay, &Successor{File: d.ledger.Handover.File, Tag: d.seen.NewID})
	return plan
}

func (d decision) revive(row Row) Plan {
	dead := d.ledger.Agent.Process.ID
	plan := do(row, Revive, d.seen.Reason)
	plan.Revival = Revival{
		InPlace: d.seen.Pane.Dead, PanePID: d.seen.Pane.PID, Allowed: d.revivable(),
		Tag: d.ledger.Orders.WorkID + fingerprint.Of(fmt.Sprint(dead.PID, "-", dead.Birth)),
	}
	return plan
}
