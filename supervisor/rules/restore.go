package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
)

// The rules for panes that are no longer there, or no longer watched.

// Loss is how a watched pane was lost.
type Loss string

// The losses.
const (
	PaneClosed    Loss = "its pane was closed"
	ServerStopped Loss = "tmux was stopped"
	ServerCrashed Loss = "tmux crashed"
	Rebooted      Loss = "the machine restarted"
)

// WhyNotRestored is empty if a lost pane is to be brought back with nobody asking.
func WhyNotRestored(ledger Ledger, loss Loss, lastSeen, now time.Time) string {
	u := newUpdate(ledger, Observation{}, now)
	u.clampToNow()
	d := decision{ledger: u.ledger, now: now}
	switch {
	case !ledger.Orders.Revive:
		return "it had no --revive"
	case loss != ServerCrashed && loss != Rebooted:
		return "that was no crash"
	case ledger.Watch.Damaged:
		return "its ledger was damaged"
	case d.late():
		return "it is past --until"
	case now.Sub(lastSeen) > night:
		return fmt.Sprintf("it is more than %.0f hours old", night.Hours())
	}
	return d.whyNotRevived()
}

// CountRestore counts a restore toward the cap on revivals. It comes first, so that no kill can pass the cap.
func CountRestore(ledger Ledger, now time.Time) Ledger {
	ledger = ledger.clone()
	ledger.Agent.Revivals = append(ledger.Agent.Revivals, now)
	return ledger
}

// Restored is the ledger of an agent that is back on its session after a loss. A hold stays a hold.
func Restored(old Ledger, seen Observation, loss Loss, now time.Time) (Ledger, []Event) {
	u := newUpdate(Revived(old, seen, now), seen, now)
	l := &u.ledger
	l.Watch, l.Agent.CutOffBy = old.Watch, string(loss)
	if key, told := old.Alerts.Alerted[aboutWaits]; told {
		l.Alerts.Alerted[aboutWaits] = key
	}
	u.log(history.Revived, string(loss))
	u.report(restored.about("", loss))
	return u.ledger, u.events
}

// Lasting is the ledger less what changes at each look, and less what means nothing without its pane.
func (l Ledger) Lasting() Ledger {
	l.Agent.Process.Seen, l.Turn = time.Time{}, Turn{Overruled: l.Turn.Overruled}
	l.Delivery, l.Limit, l.Answers.Words = Delivery{Sending: l.Delivery.Sending.lasting(), Sent: l.Delivery.Sent, Pasted: l.Delivery.Pasted, Record: l.Delivery.Record}, Limit{}, l.Answers.Words.lasting()
	return l
}

// lasting takes a message for pasted, since its receipt goes with the pane. The transcript then tells whether it was taken.
func (s *Sending) lasting() *Sending {
	kept := copyOf(s)
	if kept != nil {
		kept.LastReceipt = cmp.Or(kept.LastReceipt, kept.Receipt(0))
	}
	return kept
}

// Retired is a pane whose agent lives on, off the watch.
type Retired struct {
	At      time.Time      `json:"at"`
	Process agent.Identity `json:"process"`
	Named   agent.Name     `json:"named,omitempty"`
	// SessionID is the session that it had.
	SessionID string `json:"session_id,omitempty"`
	// Record is the fingerprint of the end of its transcript.
	Record string `json:"record,omitempty"`
	// Ledger is set where an agent took the pane off the watch. If it is empty, the work was handed over.
	Ledger string `json:"ledger,omitempty"`
}

// RetiredGrace lets a session that has handed over end its turn.
const RetiredGrace = 10 * time.Second

// SinceRetirement is what a retired pane has done since.
type SinceRetirement struct {
	// Same means that its agent still runs there, and Attended that a person has typed there.
	Same, Attended bool
	// Worked means that its transcript has a tool call after RetiredGrace or, with no transcript, that it is working.
	Worked, Recorded bool
}

// Judge says whether a retired session works again, and whether it need still be looked at.
func (r Retired) Judge(since SinceRetirement, now time.Time) (alert *Alert, keep bool) {
	age := now.Sub(r.At)
	switch {
	case !since.Same || age > night:
		return nil, false
	case r.Ledger != "":
		return nil, true
	case since.Attended:
		return nil, false
	case since.Worked && (since.Recorded || age > overdue):
		return new(retiredWorks.about("")), false
	}
	return nil, true
}
