// Package supervisor is the pass: observe each watched pane, decide, apply, and
// record in the pane's ledger. It knows no tmux syntax, nor what an agent looks like.
package supervisor

import (
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/nudge"
)

// Decide is everything the watcher can do to a pane. It is a pure function, and
// the first row that fits wins.
func Decide(f Facts, p Policy, now time.Time) Plan {
	d := decision{f, p, now}
	return d.withAsides(d.sparingTypist(d.row()))
}

type decision struct {
	Facts
	Policy
	now time.Time
}

func (d decision) row() Plan {
	l := d.Ledger
	quiet := l.Since.Add(d.Quiet)
	answer, why := d.answer()
	switch {
	// Nothing is typed into this pane in any of these rows.
	case l.Damaged:
		return d.once(damaged())
	case l.Handover != nil:
		return do(HandOver, "a handover is under way")
	case d.State == agent.Ended && (d.revivable() || d.reviving()):
		return do(Revive, d.Reason)
	case d.State == agent.Ended:
		return d.once(d.ended())
	case l.Label == Waits && d.untold(waits(l.Why)):
		return d.once(waits(l.Why))
	case d.State == agent.Working && d.mayAsk() && d.Hooked && !l.Hinted:
		return do(Hint, d.fullness())
	case d.State == agent.Working:
		return d.ifNudged(d.at(l.Moved.Add(d.Stall), d.once(d.stalled())))

	// The only Escape closes a usage-limit menu, once, after its reset.
	case d.State == agent.Blocked && d.closable():
		return d.at(d.resumeAt(), do(CloseMenu, "the usage limit has reset"))
	case d.State == agent.Blocked:
		return d.once(d.blocked())

	// The only text that is not typed into an empty box is Enter, after our own.
	case d.Unfinished:
		return do(Finish, "our last message is still in the box")
	case l.stuck():
		return do(Nothing, l.Trouble.What)
	case !d.State.Typable():
		return d.ifNudged(d.at(quiet, d.once(d.held())))

	// From here on the box is empty. What the agent or a person said comes first.
	case answer == nudge.Done:
		return tell(Release, done())
	case answer == nudge.Waits && l.Label == On:
		return tell(Hold, waits(why))
	case answer == nudge.Handover && l.Handoff != "":
		return do(HandOver, "the agent has written its handoff")
	case d.Interrupted && d.Turn != l.Settled:
		return d.ifNudged(d.at(quiet, d.once(d.interrupted())))
	case l.resting(d.now):
		return do(Nothing, fmt.Sprintf("%d messages in a row were not submitted", l.Failures))

	// These do not wait for the quiet time, and are not nudges.
	case d.State == agent.Idle && d.mayAsk():
		return do(Ask, d.fullness())
	case d.State == agent.Idle && d.heavy() && l.Chain >= maxChain && d.untold(chainEnds()):
		return d.once(chainEnds())
	case d.receptive() && d.Poll.Rings > 0 && !d.now.Before(d.ringAt()):
		return do(Ring, fmt.Sprintf("%d of its watched files grew", d.Poll.Rings))
	case d.receptive() && d.contextMark().tokens > l.Marked:
		return do(ContextMark, fmt.Sprintf("the context has passed %d%%", d.contextMark().percent))
	case d.receptive() && d.idleMarkArmed() && (!d.now.Before(l.Since.Add(d.Bells.IdleAfter)) || l.Label != On):
		return d.at(l.Since.Add(d.Bells.IdleAfter), do(IdleMark, "it has reached the project's idle mark"))

	// Nudges.
	case l.Label == Waits:
		return do(Nothing, waits(l.Why).What)
	case l.Label != On:
		return do(Nothing, "it gets doorbells and marks, but no nudges")
	case d.late():
		return d.once(d.tooLate())
	case d.State == agent.Limited:
		return d.at(d.resumeAt(), do(Resume, "the usage limit should have reset"))
	case l.Nudges >= d.MaxNudges && !failpoint.Off(failpoint.Cap):
		return d.at(d.nudgeAt(), d.once(d.outOfNudges()))
	case d.State == agent.Error:
		return d.at(d.nudgeAt(), do(Retry, d.Reason))
	case d.Circling && d.untold(circling()):
		return d.once(circling())
	default:
		return d.at(d.nudgeAt(), do(Nudge, "idle for longer than the quiet time"))
	}
}

func do(step Step, reason string) Plan { return Plan{Step: step, Reason: reason} }

func tell(step Step, n Notice) Plan { return Plan{Step: step, Reason: n.What, Notices: []Notice{n}} }

func (d decision) untold(n Notice) bool {
	key, told := d.Ledger.Told[n.Topic]
	return !told || key != n.Key
}

// once alerts, unless this very alert has been given.
func (d decision) once(n Notice) Plan {
	if d.untold(n) {
		return tell(Tell, n)
	}
	return do(Nothing, n.What+" (alerted)")
}

// at holds a plan back until it is due.
func (d decision) at(due time.Time, plan Plan) Plan {
	if d.now.Before(due) {
		if until := d.Ledger.Until; plan.Step.Action() == ActionNudge && !until.IsZero() && due.After(until) {
			plan.Step, due = Tell, until
		}
		return Plan{Step: Nothing, Reason: d.Reason, Next: plan.Step, At: due}
	}
	return plan
}

// ifNudged drops an alert about a pane that nobody asked us to keep going.
func (d decision) ifNudged(plan Plan) Plan {
	if d.Ledger.Label == On || d.Poll.Rings > 0 {
		return plan
	}
	return do(Nothing, d.Reason)
}

func (d decision) sparingTypist(plan Plan) Plan {
	if plan.Step.types() && d.Typist > 0 {
		return Plan{Step: Nothing, Reason: "someone typed in the pane in the last minute", Next: plan.Step, At: d.now.Add(d.Typist)}
	}
	return plan
}

// withAsides adds the alerts that must not wait for a row of their own.
func (d decision) withAsides(plan Plan) Plan {
	for _, n := range d.asides(plan) {
		if !d.untold(n) {
			continue
		}
		plan.Notices = append(plan.Notices, n)
		if plan.Step == Nothing {
			plan.Step, plan.Reason = Tell, n.What
		}
	}
	return plan
}
