package rules

import (
	"fmt"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// trackDelivery settles a message that an earlier pass left on its way.
func (u *update) trackDelivery() {
	u.trackLatePaste()
	l := &u.ledger
	sending := l.Delivery.Sending
	if sending == nil {
		return
	}
	if pasted, presses := sending.Progress(u.seen.Pane.Receipt); pasted {
		sending.LastReceipt = sending.Receipt(presses)
	}
	switch trace := u.seen.Traces[sending.Token]; trace.Fate {
	case message.Submitted:
		if trace.Recorded || !l.mayHaveBeenCleared(trace) {
			u.taken()
		}
		l.Delivery.Sending = nil
	case message.Lost:
		u.giveUpMessage(trace)
	case message.Unsent:
		l.Delivery.Sending = nil
	case message.Refused:
		l.Alerts.Trouble = new(textStuck.about(sending.Token, "the message stands in the box, not submitted"))
	case message.Mixed:
		if trace.Drained {
			sending.MixedAt = sending.LastReceipt
		}
	case message.InBox, message.Hidden:
	}
}

// giveUpMessage deals with a message that has left no text in the box, and has begun no turn.
func (u *update) giveUpMessage(trace Trace) {
	l := &u.ledger
	sending := l.Delivery.Sending
	agentDied := !u.runs(sending.Process)
	// If the agent died just after Enter, a nudge is counted in doubt, to keep the cap. Anything else is sent again.
	countedInDoubt := trace.Entered && sending.countsAsNudge()
	mayYetBeRecorded := trace.Entered && !agentDied
	mayYetBeDrawn := !trace.Entered && !l.stuck()
	switch {
	case agentDied && (trace.Recorded || countedInDoubt):
		cutOffBy := l.Agent.CutOffBy // it was an earlier process that took it
		u.taken()
		l.Agent.CutOffBy = cutOffBy
	case mayYetBeRecorded || mayYetBeDrawn:
		l.Delivery.LatePaste = sending
	}
	l.Delivery.Sending = nil
}

// mayHaveBeenCleared reports whether a turn that follows our message may be a person's, who cleared the box.
// In doubt the message goes again. A successor's first message does not, since it must come only once.
func (l Ledger) mayHaveBeenCleared(trace Trace) bool {
	sending := l.Delivery.Sending
	noEnterSince := sending.MixedAt != "" && sending.MixedAt == sending.LastReceipt
	// Otherwise an Enter of ours may have submitted it after all, so a nudge is counted to keep the cap.
	inDoubt := l.stuck() || trace.Replaced
	return sending.Step != Send && (noEnterSince || inDoubt && !sending.countsAsNudge())
}

func (s *Sending) countsAsNudge() bool { return s.Step == Nudge || s.Step == Retry || s.Step == Reword }

// runs reports whether a process still has the pane.
func (u *update) runs(process agent.Identity) bool {
	return u.seen.Agent != nil && u.seen.Agent.ID == process
}

// trackLatePaste allows for a slow agent, which can draw a paste, or record a message, after
// we gave it up. If it is in the box or the transcript now, it is on its way again.
func (u *update) trackLatePaste() {
	delivery := &u.ledger.Delivery
	late := delivery.LatePaste
	if late == nil {
		return
	}
	switch trace := u.seen.Traces[late.Token]; {
	case trace.Fate == message.Submitted && (trace.Recorded || late.Step == Send) && delivery.Sending == nil:
		delivery.Sending, delivery.LatePaste = late, nil
	case u.now.Sub(late.At) > latePasteFor || !u.runs(late.Process):
		delivery.LatePaste = nil
	case trace.Entered: // it gets no more keys, so only the transcript can bring it back
	case trace.Fate == message.InBox:
		delivery.Sending, delivery.LatePaste = late, nil
	case trace.Fate != message.Lost && trace.Fate != message.Hidden:
		delivery.LatePaste = nil
	}
}

// taken records that the agent has the message that was on its way.
func (u *update) taken() {
	l := &u.ledger
	sent := l.Delivery.Sending
	l.Delivery.Sending, l.Delivery.Sent, l.Delivery.Failures = nil, u.now, 0
	l.Delivery.LatePaste = nil // it may open with the same words, and must not pass for this message
	l.Delivery.Pasted, l.Delivery.Record = earliest(sent.At, u.now), sent.Record
	l.Turn = Turn{State: agent.Working, Since: u.now, Moved: u.now, IsOurs: true}
	l.Alerts.Trouble, l.Limit.Deadline = nil, nil
	l.Nudges.Fruitless, l.Nudges.Reply, l.Work.Said, l.Agent.CutOffBy = sent.Fruitless, sent.Reply, message.NoAnswer, ""
	l.Work.Task.Checking = false
	switch sent.Step {
	case GiveTask:
		u.taskGiven()
	case Reword:
		l.Nudges.Count++
		l.Work.Task.Forgotten = false
		u.log(history.Nudged, fmt.Sprint("nudge ", l.Nudges.Count, ", with the whole task again"))
	case SendBack:
		l.Work.Task.Given = l.Work.Task.Run != ""
		l.Work.Task.SentBack++
		u.log(history.SentBack, sent.Note)
	case WindDown:
		l.Work.WoundDown = true
		u.log(history.WoundDown, sent.Note)
	case Relay:
		l.Answers.Words = nil
		u.log(history.Sent, "an answer")
	case CarryOn:
		u.log(history.Sent, "to carry on after a revival")
	case Nudge:
		l.Nudges.Count++
		l.Nudges.Recent = append(l.Nudges.Recent[max(0, len(l.Nudges.Recent)-fruitless+1):], sent.At)
		u.log(history.Nudged, fmt.Sprint("nudge ", l.Nudges.Count))
	case Retry:
		l.Nudges.Count++
		l.Nudges.Retries++
		u.log(history.Nudged, fmt.Sprint("nudge ", l.Nudges.Count, ", after an error"))
	case Resume:
		l.Limit.Resumes++
		u.log(history.Resumed, "")
	case Ring:
		l.Bells.Bookmarks, l.Bells.Rings = sent.Bookmarks, append(l.Bells.Rings, u.now)
		u.log(history.Rung, "doorbells")
	case IdleMark:
		l.Bells.IdleArmed = false
		u.log(history.Rung, "the idle mark")
	case ContextMark:
		l.Bells.ReportedTokens = sent.ReportedTokens
		u.log(history.Rung, "a context mark")
	case Ask:
		l.Handover.Asked = true
		u.log(history.Asked, "")
	default:
		u.log(history.Sent, "")
	}
	u.events = append(u.events, Event{At: u.now, Kind: history.Changed, State: agent.Working, Text: "it took our message"})
}
