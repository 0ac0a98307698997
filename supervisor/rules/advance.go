package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Event is something for the history log. The supervisor adds which pane and session it is about.
type Event struct {
	At     time.Time
	Kind   history.Kind
	State  agent.State
	Text   string
	Task   *history.Task
	Answer *history.Answer
}

// Advance brings a ledger up to date with a look at its pane. A second call with the same look changes nothing.
func Advance(ledger Ledger, seen Observation, policy Policy, now time.Time) (Ledger, []Event) {
	u := newUpdate(ledger, seen, now)
	u.clampToNow()
	u.trackRevival()
	u.trackAgent()
	u.trackLabel()
	u.trackDelivery()
	u.trackTurn()
	u.trackSleep()
	u.trackLimit()
	u.trackHandover(policy)
	u.trackAnswers()
	if seen.Project != nil {
		u.trackProject()
		u.trackCheck()
		u.trackTask()
		u.trackBudget()
	}
	return u.ledger, u.events
}

// update is a copy of a ledger that is being changed, and the events that come of that.
type update struct {
	ledger Ledger
	seen   Observation
	now    time.Time
	events []Event
}

func newUpdate(ledger Ledger, seen Observation, now time.Time) *update {
	return &update{ledger: ledger.clone(), seen: seen, now: now}
}

func (u *update) log(kind history.Kind, text string) {
	u.events = append(u.events, Event{At: u.now, Kind: kind, State: u.seen.State, Text: text})
}

// clampToNow undoes a clock that has gone back, and forgets what has aged out.
func (u *update) clampToNow() {
	l := &u.ledger
	for _, t := range []*time.Time{&l.Turn.Since, &l.Turn.Moved, &l.Delivery.Sent, &l.Delivery.Pasted, &l.Delivery.FailedAt} {
		if !t.After(u.now) {
			continue
		}
		// An alert is keyed on these times, and must not come again.
		if key, given := l.Alerts.Alerted[aboutState]; given {
			l.Alerts.Alerted[aboutState] = strings.ReplaceAll(key, timeKey(*t), timeKey(u.now))
		}
		*t = u.now
	}
	within := func(times []time.Time, span time.Duration) []time.Time {
		for i := range times {
			if times[i].After(u.now) {
				times[i] = u.now
			}
		}
		return slices.DeleteFunc(times, func(t time.Time) bool { return u.now.Sub(t) >= span })
	}
	l.Bells.Rings, l.Agent.Revivals = within(l.Bells.Rings, time.Hour), within(l.Agent.Revivals, night)
	l.Answers.Declines = within(l.Answers.Declines, time.Hour)
}

// trackRevival finds out whether a pass that was killed had made the revival that it counted.
func (u *update) trackRevival() {
	a, pane := &u.ledger.Agent, u.seen.Pane
	switch {
	case a.Respawning == 0:
	case pane.PID != a.Respawning:
		u.relaunched(true, "it had crashed")
	case pane.Dead && len(a.Revivals) > 0:
		a.Revivals = a.Revivals[:len(a.Revivals)-1]
	}
	a.Respawning = 0
}

// relaunched records that a crashed agent has been started again, and has yet to be told so.
func (u *update) relaunched(inPlace bool, why string) {
	l := &u.ledger
	l.Agent.Respawning, l.Agent.CutOffBy = 0, crash
	u.log(history.Revived, why)
	if inPlace {
		l.Agent.Process.ID, l.Turn.Since = agent.Identity{}, time.Time{}
	}
}

// crash is how a revived agent is told of what ended it.
const crash = "your process crashed"

func (u *update) trackAgent() {
	known, seen := &u.ledger.Agent.Process, u.seen.Agent
	if seen == nil {
		return
	}
	if task := &u.ledger.Work.Task; task.ID != "" && task.Given && !known.continuedBy(*seen) {
		task.Forgotten = true
	}
	if known.ID != seen.ID {
		// Where we launched the agent ourselves, we know its command better than the process table does.
		if launched := (known.ID == agent.Identity{} && known.Command != nil); !launched {
			*known = AgentProcess{Command: seen.Command}
		}
		known.Name, known.ID, known.Wraps = seen.Name, seen.ID, false
	}
	if seen.Limits != nil {
		known.Dir, known.Astray, known.Env, known.Keys, known.Remote = seen.Dir, seen.Astray, seen.Env, seen.Keys, seen.Remote
		if !seen.Limits.Unknown || known.Limits == nil { // a process that is ending cannot be measured
			known.Limits = seen.Limits
		}
		if !known.Launched && known.Launcher == nil {
			known.Launcher = seen.Launcher
		}
	}
	known.Wrapper, known.Wraps, known.Mode = cmp.Or(known.Wrapper, seen.Wrapper), known.Wraps || seen.Wraps, cmp.Or(seen.Mode, known.Mode)
	if seen.SessionID != "" {
		if seen.SessionID != known.SessionID {
			u.ledger.Bells.ReportedTokens = 0
		}
		known.SessionID, known.Transcript = seen.SessionID, seen.Transcript
		u.ledger.Orders.countIn(*known)
	}
	if u.seen.Inserting {
		u.ledger.Agent.Vim = seen.ID
	}
	if u.ledger.Orders.Revive {
		known.Seen = seen.Seen
	}
}

// continuedBy is false after /clear, and where somebody has started another agent in the pane.
func (p AgentProcess) continuedBy(seen AgentProcess) bool {
	if p.SessionID != "" && seen.SessionID != "" {
		return p.SessionID == seen.SessionID
	}
	return p.ID == seen.ID || p.ID == agent.Identity{}
}

// trackLabel follows a label that was set by hand.
func (u *update) trackLabel() {
	l, seen := &u.ledger, u.seen
	label, valid := ReadLabel(seen.Pane.Label)
	if label == l.Watch.Label {
		return
	}
	// On a pane that is new to the watch, a person may have stopped the agent after they set the label.
	stoppedSince := seen.Interrupted && (!seen.Record.Known || !seen.Record.At.Before(seen.LastPass))
	switch {
	case label == Waits:
	case l.Watch.Label != Off:
		u.startOver()
	case !stoppedSince:
		u.overrule()
	}
	u.setLabel(label)
	if !valid {
		l.Watch.Why = fmt.Sprintf("@watch is %q, which is not on, waits or info", seen.Pane.Label)
	}
}

func (u *update) setLabel(label Label) {
	l := &u.ledger
	l.Watch = Watch{Label: label, Since: u.now, Damaged: l.Watch.Damaged}
	l.Orders.WorkID = cmp.Or(l.Orders.WorkID, u.seen.NewID)
	delete(l.Alerts.Alerted, aboutWaits)
	u.log(history.Labelled, string(label))
}

// startOver is the owner saying "go on", so the counts start again.
func (u *update) startOver() {
	u.trackDelivery() // a nudge that a killed pass sent belongs to the old count
	if u.seen.Project != nil {
		// A killed pass may have set a task aside. The owner must hear of that before the task is offered again.
		u.trackTask()
	}
	l := &u.ledger
	// A claim that is being checked still stands, and is checked again under the new orders.
	claimStands, said := l.Work.Task.Checking && !u.seen.Interrupted, l.Work.Said
	l.Nudges = Nudges{}
	l.Handover = Handover{File: l.Handover.File, InReply: l.Handover.InReply, Hinted: l.Handover.Hinted}
	l.Work, l.Answers, l.Fallback.OutUntil = Work{Task: l.Work.Task.afresh()}, Answers{Last: l.Answers.Last, Words: l.Answers.Words.lasting()}, nil
	l.Watch.Damaged, l.Delivery.Failures, l.Agent.Revivals, l.Turn.Overruled, l.Alerts.Trouble = false, 0, nil, "", nil
	if !u.seen.Inserting {
		l.Agent.Vim = agent.Identity{}
	}
	if !l.Orders.Until.After(u.now) {
		l.Orders.Until = time.Time{}
	}
	for _, topic := range forgottenByOn {
		delete(l.Alerts.Alerted, topic)
	}
	if claimStands {
		l.Work.Said = said
		return
	}
	u.overrule()
}

// overrule sets aside a stop or an answer that is on show now.
func (u *update) overrule() {
	if answer, _ := message.ReadAnswer(u.seen.LastWords); u.seen.Interrupted || answer != message.NoAnswer {
		u.ledger.Turn.Overruled = u.seen.Turn
	}
}

func (u *update) trackTurn() {
	l, turn, seen := &u.ledger, &u.ledger.Turn, u.seen
	id := seen.Turn
	switch {
	case seen.State == agent.Working:
		id = fingerprint.Of(seen.Progress + seen.Record.Fingerprint)
	case seen.State != agent.Blocked && !seen.State.Typable():
		id = ""
	}
	// The transcript knows when a turn ended, even between two passes.
	endedAt := seen.Record.At
	dated := seen.State.Typable() && seen.Record.Known && !endedAt.IsZero() && endedAt.Before(u.now)
	switch {
	case seen.State != turn.State || turn.Since.IsZero() || id != turn.ID && seen.State != agent.Working:
		since := u.now
		if dated {
			since = latest(endedAt, l.Delivery.Sent)
		}
		u.log(history.Changed, cmp.Or(seen.Question, seen.Reason))
		if !turn.Moved.IsZero() && since.After(turn.Moved) {
			u.events[len(u.events)-1].At = since
		}
		turn.State, turn.Since, turn.ID, turn.Moved = seen.State, since, id, u.now
	case id != turn.ID:
		turn.ID, turn.Moved = id, u.now
	case dated && endedAt.After(l.Delivery.Sent) && endedAt.Before(turn.Since):
		turn.Since = endedAt // never later, or a clock that went back would start the wait again
	}

	// Copy mode or an unreadable screen may only be covering a dialog. These states show it gone.
	if seen.State == agent.Working || seen.State == agent.Draft || seen.State.Typable() {
		delete(l.Alerts.Alerted, aboutDialog)
		l.Answers.Last = ""
	}
	if seen.State == agent.Working && seen.Record.At.After(u.lastRevival()) {
		l.Agent.CutOffBy = "" // it has gone on without being told
	}
	if seen.State == agent.Working && l.Delivery.Sending == nil {
		l.Delivery.Failures, turn.Overruled = 0, ""
	}
	if seen.State.Typable() {
		turn.IsOurs = false
	}
}

// trackSleep gives a turn its whole time again once the machine has slept, since it could not move meanwhile.
func (u *update) trackSleep() {
	l := &u.ledger
	if (u.seen.Slept - l.Agent.Slept).Abs() < time.Minute {
		return
	}
	l.Agent.Slept = u.seen.Slept
	if l.Turn.State == agent.Working {
		l.Turn.Moved = u.now
	}
}

func (u *update) lastRevival() (at time.Time) {
	for _, revival := range u.ledger.Agent.Revivals {
		at = latest(at, revival)
	}
	return at
}

func (u *update) trackHandover(policy Policy) {
	handover, seen := &u.ledger.Handover, u.seen
	if context := seen.Record.Context; context > 0 && context < policy.HandoverAt(seen) {
		handover.Asked, handover.Hinted = false, false // a compaction has made room
	} else if seen.HandoverHint == panenote.Delivered && !handover.Hinted {
		handover.Hinted = true
		u.log(history.Asked, "through a hook")
	}
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (u *update) trackProject() {
	l, seen, project := &u.ledger, u.seen, u.seen.Project
	if seen.State == agent.Idle || seen.State.Typable() && project.Worked {
		l.Nudges.Retries, l.Limit.Resumes = 0, 0
		delete(l.Alerts.Alerted, aboutEndless)
	}
	if l.Nudges.Reply == "" || project.Worked {
		delete(l.Alerts.Alerted, aboutRepeating)
	}
	if project.Replied {
		l.Work.Said = message.NoAnswer
	}
	if seen.State == agent.Idle && !project.Circling {
		delete(l.Alerts.Alerted, aboutCircling)
	}
	l.Bells.Bookmarks = project.Poll.Held
	if project.Bells.IdleAfter > 0 && u.personSpoke() {
		l.Bells.IdleArmed = true
	}
	// A problem that has been mended is told again if it comes back.
	maps.DeleteFunc(l.Alerts.Alerted, func(topic Topic, _ string) bool {
		return topic.isConf() && !slices.ContainsFunc(project.Problems(), func(problem string) bool { return confAlert(problem).Topic == topic })
	})
}

// personSpoke goes by the transcript. With none, a turn that we did not begin is a person's.
func (u *update) personSpoke() bool {
	if u.seen.Record.Known {
		return u.seen.Project.PersonSpoke
	}
	return u.seen.State == agent.Working && !u.ledger.Turn.IsOurs && u.ledger.Delivery.Sending == nil
}
