package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/nudge"
)

// track brings the ledger up to date with the latest look. It changes only
// memory, so a dry run does it too.
func (j *job) track() {
	j.Ledger.unwind(j.now)
	j.trackRevival()
	j.trackTenant()
	j.trackLabel()
	j.trackSending()
	j.trackState()
	j.trackLimit()
}

// unwind undoes a clock that has gone back, and forgets what has aged out.
func (l *Ledger) unwind(now time.Time) {
	for _, t := range []*time.Time{&l.Since, &l.Moved, &l.Sent, &l.FailedAt} {
		if t.After(now) {
			// An alert is keyed on these times, and must not come again.
			if key, told := l.Told[aboutState]; told {
				l.Told[aboutState] = strings.ReplaceAll(key, timeKey(*t), timeKey(now))
			}
			*t = now
		}
	}
	within := func(times []time.Time, span time.Duration) []time.Time {
		for i := range times {
			if times[i].After(now) {
				times[i] = now
			}
		}
		return slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) >= span })
	}
	l.Rings, l.Revivals = within(l.Rings, time.Hour), within(l.Revivals, night)
}

func (j *job) trackLabel() {
	l := j.Ledger
	label, valid := readLabel(j.Pane.Label)
	if label == l.Label {
		return
	}
	switch j.adopted = l.Label == Off; {
	case label == Waits:
	case !j.adopted:
		j.startOver()
	case !j.Interrupted || j.Record.Known() && j.Record.At.Before(LastPass()):
		j.overrule() // but not a stop that may have come after the label
	}
	l.Label, l.Why, l.Line = label, "", cmp.Or(l.Line, newID())
	delete(l.Told, aboutWaits)
	if !valid {
		l.Why = fmt.Sprintf("@watch is %q, which is not on, waits or info", j.Pane.Label)
	}
	j.log(history.Labelled, string(label))
}

// startOver is the owner saying "go on", so the counts start again.
func (j *job) startOver() {
	l := j.Ledger
	j.trackSending() // a nudge that a killed pass sent belongs to the old count
	l.Nudges, l.Recent, l.Failures, l.Retries, l.Chain, l.Revivals = 0, nil, 0, 0, 0, nil
	l.Damaged, l.Trouble, l.Handover, l.Asked, l.Settled = false, nil, nil, false, ""
	if !j.Inserting {
		l.Vim = witness.Identity{}
	}
	if !l.Until.After(j.now) {
		l.Until = time.Time{}
	}
	for _, topic := range []Topic{aboutDamage, aboutWaits, aboutCap, aboutUntil, aboutChain, aboutCircling, aboutTrouble} {
		delete(l.Told, topic)
	}
	j.overrule()
}

// overrule sets aside a stop or an answer that is on show now.
func (j *job) overrule() {
	if answer, _ := nudge.ReadAnswer(j.LastWords); j.Interrupted || answer != nudge.NoAnswer {
		j.Ledger.Settled = j.Turn
	}
}

func (j *job) trackTenant() {
	l, t := j.Ledger, &j.Ledger.Tenant
	if j.Agent == nil {
		return
	}
	if t.ID != j.ID {
		launched := t.ID == witness.Identity{} && t.Command != nil
		if !launched {
			// With no command a handover is refused, which says why.
			command, _ := witness.Fresh(j.Agent, j.Argv, j.Dir)
			*t = Tenant{Dir: j.Dir, Command: command}
		}
		t.Agent, t.ID = j.Agent.Name(), j.ID
		t.Env = slices.DeleteFunc(slices.Clone(j.Environ()), func(entry string) bool { return !storable(entry) })
	}
	if t.Wrapper == "" && l.Named != "" && j.Screen.State != agent.Unknown {
		t.Wrapper = j.Wrapper()
	}
	if id := j.Session.ID; id != "" {
		if id != t.SessionID {
			l.Marked = 0
		}
		t.SessionID, t.Transcript = id, j.Session.Path
	}
	if j.Inserting {
		l.Vim = j.ID
	}
	if l.Revive {
		t.Seen = time.Now() // compared with tmux's clock
	}
	if j.Record.Context > 0 && !j.decision().full() {
		l.Asked, l.Hinted = false, false // a compaction has made room
	}
}

// trackSending settles a message that an earlier pass left on its way.
func (j *job) trackSending() {
	l := j.Ledger
	if j.trackUndrawn(); l.Sending == nil {
		return
	}
	switch l.Sending.Fate(j.View) {
	case nudge.Submitted:
		// A turn after a ring was stuck in the box may be a person's, who cleared it. In doubt it rings again.
		if !l.stuck() || l.Sending.Step != Ring || j.Record.Known() && l.Sending.RecordedIn(j.Agent, j.Session) {
			j.taken()
		}
		l.Sending = nil
	case nudge.Lost:
		if j.takenBeforeCrash() {
			j.taken()
		} else if !l.Sending.Entered(j.View) && !l.stuck() {
			l.Undrawn = l.Sending
		}
		l.Sending = nil
	case nudge.Unsent:
		l.Sending = nil
	case nudge.InBox:
		j.Unfinished = j.State == agent.Draft && j.Barred == "" && (l.Label == On || l.Sending.Step.Action() == ActionRing)
	case nudge.Refused:
		j.stuck(nudge.ErrStuck)
	case nudge.Hidden, nudge.Mixed:
	}
}

// undrawnFor is two ticks of the timer. Much later, the same placeholder is more likely a person's.
const undrawnFor = 2*TimerPeriod + Grace

// trackUndrawn takes a paste up again if it has appeared after all, with none since.
func (j *job) trackUndrawn() {
	l := j.Ledger
	if l.Undrawn == nil {
		return
	}
	switch fate := l.Undrawn.Fate(j.View); {
	case j.now.Sub(l.Undrawn.At) > undrawnFor || j.ID != l.Undrawn.Process:
		l.Undrawn = nil
	case fate == nudge.InBox:
		l.Sending, l.Undrawn = l.Undrawn, nil
	case fate != nudge.Lost && fate != nudge.Hidden:
		l.Undrawn = nil
	}
}

// takenBeforeCrash asks the transcript, which a revived agent still has. In
// doubt a nudge is counted, to keep the cap, and anything else is sent again.
func (j *job) takenBeforeCrash() bool {
	s := j.Ledger.Sending
	a, session, found := j.Ledger.Tenant.session()
	return j.ID != s.Process && s.Entered(j.View) && (s.Step == Nudge || s.Step == Retry || found && s.RecordedIn(a, session))
}

func (j *job) trackState() {
	l := j.Ledger
	turn := j.Turn
	switch {
	case j.State == agent.Working:
		turn = witness.Hash(j.Progress + j.Record.Mark)
	case j.State != agent.Blocked && !j.State.Typable():
		turn = ""
	}
	changed := j.State != l.State || l.Since.IsZero()
	if changed || turn != l.Turn {
		if changed || j.State != agent.Working {
			l.Since = j.now
			if at := j.Record.At; j.State.Typable() && j.Record.Known() && !at.IsZero() && at.Before(j.now) {
				l.Since = slices.MaxFunc([]time.Time{at, l.Sent}, time.Time.Compare)
			}
			j.log(history.Changed, cmp.Or(j.Question, j.Reason))
			if !l.Moved.IsZero() && l.Since.After(l.Moved) {
				j.events[len(j.events)-1].At = l.Since // the transcript knows when, between two passes
			}
		}
		l.State, l.Turn, l.Moved = j.State, turn, j.now
	} else if at := j.Record.At; j.State.Typable() && j.Record.Known() && at.After(l.Sent) && at.Before(l.Since) {
		l.Since = at // never later, or a clock that went back would start the wait again
	}

	// Copy mode or an unreadable screen may only be covering a dialog. These show it gone.
	if j.State == agent.Working || j.State == agent.Draft || j.State.Typable() {
		delete(l.Told, aboutDialog)
	}
	if j.State == agent.Working && l.Sending == nil {
		l.Failures, l.Settled = 0, ""
	}
	if j.State.Typable() {
		l.Ours = false
	}
	if l.Retries+l.Resumes > 0 && j.State.Typable() {
		if worked, _ := j.workedSince(l.Sent); worked || j.State == agent.Idle {
			l.Retries, l.Resumes = 0, 0
		}
	}
}

// trackLimit fixes a limit's deadline when its banner first appears. The same
// banner behind a menu, or after copy mode, keeps it.
func (j *job) trackLimit() {
	l := j.Ledger
	if l.Limit != nil && j.Pane.Receipt == l.Limit.receipt() {
		l.Limit.Escaped = true
	}
	if j.Limit == nil {
		if j.State == agent.Idle || j.State == agent.Working {
			l.Limit = nil
		}
		return
	}
	banner := witness.Hash(j.Limit.Banner + j.Record.Mark)
	if l.Limit != nil && (l.Limit.Banner == banner || j.Limit.Banner == "") {
		return
	}
	fresh := &Deadline{Banner: banner, Seen: j.now, ResetsAt: j.Limit.ResetsAt}
	// Closing the menu can bare more of the same banner, which must not slide a day.
	// Another time of day is another limit.
	if old, at := l.Limit, fresh.ResetsAt; old != nil && old.Escaped && (at.IsZero() || sameTimeOfDay(at, old.ResetsAt)) {
		fresh.Escaped = true
		fresh.ResetsAt = old.ResetsAt
	}
	l.Limit = fresh
}

func sameTimeOfDay(a, b time.Time) bool {
	return a.Format(time.TimeOnly) == b.In(a.Location()).Format(time.TimeOnly)
}

// taken records that the agent has the message that was on its way.
func (j *job) taken() {
	l, sent := j.Ledger, j.Ledger.Sending
	l.Sending, l.Sent, l.Failures, l.Trouble, l.Settled, l.Limit, l.Ours = nil, clock.Now(), 0, nil, "", nil, true
	l.State, l.Since, l.Moved, l.Turn = agent.Working, l.Sent, l.Sent, ""
	kind, text := history.Sent, ""
	switch sent.Step {
	case Nudge:
		l.Nudges++
		l.Recent = append(l.Recent[max(0, len(l.Recent)-fruitless+1):], sent.At)
		kind, text = history.Nudged, fmt.Sprint("nudge ", l.Nudges)
	case Retry:
		l.Nudges++
		l.Retries++
		kind, text = history.Nudged, fmt.Sprint("nudge ", l.Nudges, ", after an error")
	case Resume:
		l.Resumes++
		kind = history.Resumed
	case Ring:
		l.Bookmarks, l.Rings = sent.Bookmarks, append(l.Rings, l.Sent)
		kind, text = history.Rung, "doorbells"
	case IdleMark:
		l.Armed = false
		kind, text = history.Rung, "the idle mark"
	case ContextMark:
		l.Marked = sent.Marked
		kind, text = history.Rung, "a context mark"
	case Ask:
		l.Asked = true
		panenote.Take(j.Session.ID) // a hook must not ask again
		kind = history.Asked
	default:
	}
	j.log(kind, text)
	j.logAs(history.Changed, agent.Working, "it took our message")
}

func (j *job) stuck(why error) {
	j.Ledger.Trouble = trouble(j.Ledger.Sending.Token, why.Error(), "clear the box, or submit it yourself; nothing more is typed until then")
}
