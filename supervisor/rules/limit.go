package rules

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
)

// trackLimit fixes a limit's deadline when its banner first appears. The same
// banner behind a menu, or after copy mode, keeps it.
func (u *update) trackLimit() {
	old, seen := u.ledger.Limit.Deadline, u.seen
	if old != nil {
		old.Escaped = old.Escaped || seen.Pane.Receipt == old.Receipt()
		old.Cancelled = old.Cancelled || seen.Pane.Receipt == old.CancelReceipt()
	}
	if seen.Limit == nil {
		if seen.State == agent.Idle || seen.State == agent.Working {
			u.ledger.Limit.Deadline = nil
		}
		return
	}
	banner := fingerprint.Of(seen.Limit.Banner + seen.Record.Fingerprint)
	if old != nil && (old.Banner == banner || seen.Limit.Banner == "") {
		return
	}
	fresh := &Deadline{Banner: banner, Seen: u.now, ResetsAt: u.resetTime()}
	// Closing the menu can bare more of the same banner, which must not slide a day.
	// Another time of day is another limit.
	if at := fresh.ResetsAt; old != nil && (old.Escaped || old.Cancelled) && (at.IsZero() || sameTimeOfDay(at, old.ResetsAt)) {
		fresh.Escaped, fresh.Cancelled, fresh.ResetsAt = old.Escaped, old.Cancelled, old.ResetsAt
	}
	u.ledger.Limit.Deadline = fresh
}

// resetTime allows for a banner that no record dates. It may have been drawn at any time since the
// last pass, as before a sleep, so a time of day that has gone by since then is not tomorrow's.
func (u *update) resetTime() time.Time {
	seen, stated := u.seen, u.seen.Limit.ResetsAt
	if seen.Record.Known || stated.IsZero() || seen.LastPass.IsZero() {
		return stated
	}
	earlier, _ := failure.ResetTime(seen.Limit.Banner, seen.LastPass.In(stated.Location()))
	if earlier.AddDate(0, 0, 1).Equal(stated) && earlier.After(seen.LastPass) {
		return earlier
	}
	return stated
}

func sameTimeOfDay(a, b time.Time) bool {
	return a.Format(time.TimeOnly) == b.In(a.Location()).Format(time.TimeOnly)
}
