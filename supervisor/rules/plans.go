package rules

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// decision is everything that a plan is made from.
type decision struct {
	ledger Ledger
	seen   Observation
	policy Policy
	now    time.Time
}

func newDecision(ledger Ledger, seen Observation, policy Policy, now time.Time) decision {
	if quiet := ledger.Orders.Quiet; quiet != nil {
		policy.Quiet = *quiet
	}
	return decision{ledger, seen, policy, now}
}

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
	return message.Messages{
		Program: d.seen.Program, Pane: d.seen.Pane.ID, Permits: d.seen.Past.Permits, Say: d.ledger.Orders.Say, Task: d.ledger.Work.Task.Title,
	}
}

func (d decision) nudge(row Row) Plan {
	nudges := d.ledger.Nudges
	reason := "idle for longer than the quiet time"
	if d.ledger.Orders.Paced() {
		reason = "it has stopped without saying that it is done"
	}
	plan := d.say(row, Nudge, reason, d.words().Nudge(d.idle(), nudges.Count+1, d.policy.MaxNudges))
	if d.didNoWork() {
		plan.Message.Fruitless = nudges.Fruitless + 1
	}
	if nudges.Count > 0 {
		plan.Message.Reply = d.replyPrint()
	}
	return plan
}

// resume uses the agent's own command where a message would not do.
func (d decision) resume(row Row, step Step, reason string) Plan {
	command := d.seen.Limit.ResumeCommand
	plan := d.say(row, step, reason, cmp.Or(command, d.words().Resume()))
	plan.Message.IsCommand = command != ""
	return plan
}

// hold stops the nudges until the next `on`.
func (d decision) hold(row Row, why string) Plan {
	plan := announce(row, Hold, d.alert(onHold, why))
	plan.Why = why
	return plan
}

// waitForReply is the hold that an agent asks for.
func (d decision) waitForReply(row Row, why string) Plan {
	why = d.question(why)
	plan := announce(row, Hold, d.alert(agentWaits, why))
	plan.Why, plan.ByAgent = why, true
	return plan
}

// tellWaits reports a label that a command has set. An agent may put its question after that command.
func (d decision) tellWaits(row Row) Plan {
	watch := d.ledger.Watch
	if !watch.ByAgent {
		return d.tell(row, d.waitsAlert(watch.Why))
	}
	why := cmp.Or(watch.Why, d.question(""))
	alert := d.alert(agentWaits, why)
	if d.seen.State == agent.Working {
		alert.due = watch.Since.Add(time.Minute)
	}
	plan := d.tell(row, alert)
	plan.Why = why
	return plan
}

// askForHandoff names a file in the agent's own folder, the one place where it may write without asking.
func (d decision) askForHandoff(row Row, step Step) Plan {
	name := fmt.Sprintf("%s%s-%.4s.md", agent.HandoffPrefix, d.now.Format("20060102-1504"), d.seen.NewID)
	file := cmp.Or(d.ledger.Handover.File, filepath.Join(d.ledger.Agent.Process.Dir, name))
	if !d.seen.Past.Permits.Files {
		file = ""
	}
	context := d.seen.Record.Context
	reason := fmt.Sprintf("its context of %d tokens is past the mark of %d", context, d.policy.HandoverAt(d.seen))
	plan := d.say(row, step, reason, d.words().AskHandover(context, file))
	plan.Handoff = file
	return plan
}

func (d decision) handOver(row Row, reason string) Plan {
	plan := do(row, HandOver, reason)
	handover := d.ledger.Handover
	plan.CallOff, plan.LastTry = d.whyCallOff(), d.shiftOverdue()
	answer, _ := d.answer()
	plan.MovedOn = handover.UnderWay != nil && (answer == message.Waits || answer == message.Done || d.interrupted())
	plan.Successor = *cmp.Or(handover.UnderWay, &Successor{
		File: handover.File, InReply: handover.InReply, Shift: d.goBack(), Tag: d.seen.NewID, PastBudget: d.share() >= 1,
	})
	// Between two tasks, the successor begins with the next.
	if next := d.inHand(); next != nil && next.Claim == tasks.NoClaim && d.keptGoing() || d.ledger.Work.Task.Run != "" {
		plan.Task = d.task()
	}
	return plan
}

// whyCallOff is empty unless a handover that is under way is no longer wanted.
func (d decision) whyCallOff() string {
	switch next := d.ledger.Handover.UnderWay; {
	case d.overtaken():
		return "it has gone back to work"
	case next != nil && !next.PastBudget && d.share() >= 1:
		return "its budget is used up"
	}
	return ""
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

// standing finds the alert that the row would give, if none had been given yet, and whether only a person can help.
func (d decision) standing() (alert *Alert, needsPerson bool) {
	d.ledger.Alerts.Alerted = nil
	ledger, row := d.ledger, d.firstRow()
	troubled := ledger.Alerts.Trouble != nil && (ledger.Handover.UnderWay != nil || ledger.Delivery.Failures >= maxFailures)
	if ledger.stuck() || troubled {
		return ledger.Alerts.Trouble, true
	}
	stillWorking := ledger.Watch.Label == Waits && d.seen.State == agent.Working
	if row.Step != Hold && row.Step != Tell || stillWorking {
		return nil, false
	}
	return &row.Alerts[0], !d.declinable()
}

// soon is true where the orders promise to act within seconds.
func (d decision) soon() bool {
	ledger, state := d.ledger, d.seen.State
	switch {
	case ledger.Watch.Damaged || state == agent.Ended && !d.revivable():
		return false
	case ledger.Answers.Words != nil || d.seen.Project.Jobs[CheckJob].State == check.Running:
		return true
	case d.seen.Request != nil && state != agent.Blocked && d.now.Sub(d.seen.Request.At) < 2*drawnWithin:
		return true // its dialog is about to be drawn
	case ledger.Handover.UnderWay.mayBeStarting(d.now):
		return true
	case ledger.Watch.Label != On:
		return false
	case d.keptGoing():
		return ledger.Orders.Attentive() || ledger.Agent.CutOffBy != "" || state == agent.Ended
	}
	return ledger.Orders.Attentive() && state == agent.Working // its last claim is still checked
}
