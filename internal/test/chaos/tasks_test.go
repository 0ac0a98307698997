package chaos

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// stint is one line's time with one task.
type stint struct {
	hearing *hearing
	task    string
	// It began at from, in the pass numbered began. until is zero while it lasts.
	from, until  time.Time
	began, ended int
	endedInPass  bool
	// proved means that the check has passed, and stale that the work has gone on since.
	proved, stale bool
	// accepted means that the proof stood, on an unspoiled tree, when the watcher last set about accepting it.
	accepted             bool
	tickedByHand, ticked bool
	// dropped means that the line lost its pane or its ledger, with the task in hand or a notice still owed.
	dropped bool
	// heard means that a whole pass has had the chance to tell the owner how it ended.
	heard bool
}

func (s *stint) end(h *hearing, st *step) {
	s.until, s.ended, s.endedInPass = st.Real, h.number, h.inPass
}

// voidProof spares a box that an agent ticked, which does not show whether its task has been accepted since.
func (s *stint) voidProof() {
	s.proved = s.proved && (!s.stale || s.accepted || s.ticked || s.tickedByHand)
}

// letGo reports whether the task was free for a later stint.
func (s *stint) letGo(later *stint) bool {
	agentEnded := len(s.hearing.raised(duty{alert: endedAlert}, s.began, later.began)) > 0
	return agentEnded || s.dropped && s.until.Before(later.from) || s.setAside()
}

func (s *stint) setAside() bool {
	return len(s.hearing.raised(duty{alert: `set aside task \d+, "\S+ ` + s.task}, s.began, len(s.hearing.record.passes))) > 0
}

// followTask looks at a step before the state has taken it in.
func (h *hearing) followTask(st *step) {
	now := &stint{}
	if n := len(h.stints); n > 0 && h.stints[n-1].until.IsZero() {
		now = h.stints[n-1]
	}
	switch task := taskIn(st.Text); {
	case st.What == fakeagent.Submitted && task != "" && (task != now.task || isTask(st.Text)):
		h.counts["tasks given"]++
		now.end(h, st)
		h.stints = append(h.stints, &stint{hearing: h, task: task, from: st.Real, began: h.number})
	case st.deed == checked && !now.ticked:
		// A run that finds the box ticked comes before the next task, or too late.
		inTime := strings.Contains(st.Text, emptyBox+"Build "+now.task) && h.reply == saysDone || now.tickedByHand
		if inTime && st.Detail == "passed" {
			now.proved, now.stale = true, false
		}
	case st.deed == accepting:
		now.accepted = now.proved && !now.stale && !h.spoiled
		now.voidProof()
	case st.What == fakeagent.Submitted, st.What == fakeagent.Prompted:
		// A tick is seen only at the end of a pass, which may have gone on to send a message.
		now.stale = true
		if !h.inPass {
			now.voidProof()
		}
	case st.deed == tickedByHand:
		now.tickedByHand = true
	case st.deed == ticked:
		for _, s := range h.stints[max(0, len(h.stints)-2):] {
			if s.task == st.Text && (s.until.IsZero() || s.ended == h.number && s.endedInPass) {
				s.ticked, s.proved = true, s.proved && (s.accepted || !h.spoiled)
			}
		}
	case st.deed == closed, st.deed == wrecked:
		now.end(h, st)
		for _, s := range h.stints {
			s.dropped = s.dropped || !s.heard
		}
	case st.deed == passEnds:
		now.voidProof()
		for _, s := range h.stints {
			s.heard = s.heard || h.pass.whole() && !h.pass.mute && !s.until.IsZero() && !s.dropped
		}
	}
}

// checkTasks judges what no one line shows.
func (v *verdict) checkTasks(r *record, stints []*stint) {
	slices.SortFunc(stints, func(a, b *stint) int { return a.from.Compare(b.from) })
	byTask := map[string][]*stint{}
	for _, s := range stints {
		for _, earlier := range byTask[s.task] {
			if earlier.ticked && earlier.proved || !earlier.letGo(s) {
				s.hearing.charge(noTaskTwice, s.began, "%s was given to %s in pass %d", s.task, earlier.hearing.line.name, earlier.began)
			}
		}
		byTask[s.task] = append(byTask[s.task], s)
		switch {
		case s.until.IsZero() || s.dropped || s.ticked || s.tickedByHand && s.proved:
		case s.setAside():
			v.counts["tasks set aside"]++
		case s.tickedByHand:
			s.hearing.charge(noFalseTick, s.began, "it went on from %s, which only the agent had ticked", s.task)
		default:
			s.hearing.charge(noTaskLost, s.began, "it went on from %s with no tick, and nobody was told", s.task)
		}
	}
	for name, li := range r.lists {
		for _, t := range li.ticks {
			v.counts["tasks ticked"]++
			had := byTask[t.task]
			// A kill can put a tick off until the pane that earned it has gone.
			late := len(had) > 0 && had[len(had)-1].accepted && had[len(had)-1].dropped && had[len(had)-1].ended <= t.pass
			if !late && !slices.ContainsFunc(had, func(s *stint) bool { return s.ticked && s.proved }) {
				v.charge(noFalseTick, name, t.pass, "%s has no check that passed", t.task)
			}
		}
		for _, row := range li.rows {
			if had := byTask[taskName.FindString(row)]; li.ending && isOpen(row) && (len(had) == 0 || !had[len(had)-1].setAside()) {
				v.charge(noTaskLost, name, len(r.passes)-1, "%q was left undone, and nobody was told", row)
			}
		}
	}
}
