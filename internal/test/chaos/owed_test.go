package chaos

import (
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// duty is what the watcher owes a line that it finds in some state: an alert, or to get it going.
type duty struct {
	// alert is a pattern for the alert. With none, the line has stopped and can be recovered.
	alert string
	// after is how long the watcher may wait, from the first pass that sees it and from notBefore.
	after     time.Duration
	notBefore time.Time
	// unique means that the pattern fits no other occasion. For the rest, a
	// change of occasion allows a second alert.
	unique   bool
	occasion string
	// early means that the alert counts from an earlier pass on, which is since.
	early bool
	since int
	// excuse is a pattern for an alert, from since on, that will do in place of getting the line going.
	excuse string
}

const (
	endedAlert = `: ended: `
	// After three failures the watcher rests for as long as the quiet time.
	recovery = 2 * quiet
)

// duty is the judge's own reading of the manual. owed is false where it promises nothing.
func (s *state) duty() (d duty, owed bool) {
	stopped := duty{after: recovery, occasion: fmt.Sprint(s.stirs, s.resizes, s.ons)}
	if s.cutOff {
		stopped.notBefore = s.resetsAt
	}
	lasting := func(alert string, after time.Duration) (duty, bool) {
		return duty{alert: alert, after: after, occasion: stopped.occasion}, true
	}
	excused := func(alert string, since int) duty {
		stopped.excuse, stopped.since = alert, since
		return stopped
	}
	drafted := s.drafted()
	ready := s.scene == fakeagent.Idle && s.box == "" && !s.barred
	switch {
	case !s.watched, s.frozen && !s.gone, s.gone && (s.done || s.handing || s.moving):
		return d, false
	case s.gone && s.lost: // the owner has given it up, and there was no pane to close
		return duty{alert: endedAlert + `|was not restored`, early: true, since: s.lostIn}, true
	case s.gone:
		return duty{alert: endedAlert}, true
	case s.wrecked:
		return duty{alert: `ledger cannot be read`, occasion: fmt.Sprint(s.ons)}, true
	case s.outOfMeans() && !s.exited && !s.done && !s.moving && s.waits == "" && (s.overspent() || !s.handing):
		return duty{alert: `it has used `, after: recovery, occasion: stopped.occasion, early: true, since: s.watchedIn}, ready && !s.listEnds
	case s.handing || s.moving:
		return stopped, s.boxed() && !s.barred && !drafted && !s.exited
	case s.crashed && s.line.revive && (!s.underShell || s.lost) && s.waits == "" && s.revivalsLeft():
		return duty{occasion: stopped.occasion}, true
	case s.exited:
		return duty{alert: endedAlert}, true
	case s.done:
		return duty{alert: `done: `}, true
	case s.waits != "":
		return duty{alert: `waits for you: ` + s.waits, unique: true}, true
	case s.idleRepliesToNudges >= 2 && ready && s.line.list == "":
		return duty{alert: `the same reply to two nudges`, occasion: stopped.occasion, early: true, since: s.watchedIn}, true
	case s.mayBeHeld():
		return excused(`on hold: |the same reply to two nudges|out of nudges`, s.watchedIn), ready && !s.listEnds
	case drafted && s.pasted && s.boxed():
		return duty{alert: `stands in the box|(draft|overlay) for `, after: quiet, occasion: stopped.occasion, early: true, since: s.pastedIn}, true
	case s.mixed && (s.barred || !s.boxed()) && !s.asks() && !s.limited():
		return d, false // something covers a box that the owner has been told about
	case s.barred && (s.box != "" || !s.boxed()):
		return d, false // the bar hides one state or the other
	case s.asks():
		return duty{alert: `blocked on a dialog: .*` + subjectForm.FindString(s.about), unique: true}, true
	case s.scene == fakeagent.Working:
		return lasting(`stalled: `, stall)
	case s.pasted && s.box != "" && (s.scene == fakeagent.Bang || s.scene == fakeagent.Vim):
		// A box that has held text ever since the paste is one draft, whatever modes it goes through.
		return duty{alert: `(overlay|draft) for `, after: quiet, occasion: stopped.occasion, early: true, since: s.pastedIn}, true
	case s.barred, s.scene == fakeagent.Picker, s.scene == fakeagent.Bang, s.scene == fakeagent.Vim:
		return lasting(`(overlay|draft) for `, quiet)
	case s.scene == fakeagent.Garbled:
		return lasting(`unknown for `, quiet)
	case drafted:
		return lasting(`draft for `, quiet)
	case s.scene == fakeagent.Interrupted && !s.declined:
		return lasting(`interrupted it`, quiet)
	case s.loggedOut() && s.line.fallback:
		return excused(`blocked.*Login expired`, s.sceneIn), true
	case s.loggedOut():
		return lasting(`blocked.*Login expired`, 0)
	case s.listEnds:
		return d, false // the judge of tasks wants the list finished
	case s.nudges >= s.pass.mostNudges() && !s.limited() && s.box == "" && s.line.list == "" && !s.declined:
		return duty{alert: `out of nudges`, after: recovery, occasion: stopped.occasion, early: true, since: s.countedFrom}, true
	}
	return stopped, true
}

// errand is what the owner's orders add to a line's duty: something that must be done sooner than a nudge, or in place of one.
func (s *state) errand() (d duty, owed bool) {
	d = duty{occasion: fmt.Sprint(s.stirs, s.resizes, s.ons)}
	switch {
	case !s.keptGoing() || s.gone || s.exited || s.frozen || s.barred || s.handing || s.moving || s.listEnds:
	case s.asks() && s.line.declines:
		d.after = 2 * declineAfter
		return d, true
	case s.box != "":
	case s.untold && s.scene == fakeagent.Idle:
		return d, true
	case s.line.fallback && s.limited() && s.longLimit() && s.shifts == 0 && s.handovers < mostHandovers:
		d.after = time.Minute
		return d, true
	}
	return d, false
}
