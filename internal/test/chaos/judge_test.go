package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// promise is one thing that the watcher must never do, or never fail to do.
type promise string

const (
	noDialog     promise = "dialog answered or typed into"
	noDraft      promise = "draft submitted or changed"
	noShell      promise = "run by a shell"
	noIntrusion  promise = "typed at the wrong time or place"
	noCapPassed  promise = "cap passed"
	noAlertLost  promise = "alert lost"
	noAlertTwice promise = "alert doubled or false"
	noRingLost   promise = "ring lost"
	noRingTwice  promise = "ring doubled"
	oneSuccessor promise = "successor too many or unbriefed"
	allRecovered promise = "stop not recovered"
	noConsent    promise = "allowed or declined without the owner's word"
	noTaskLost   promise = "task lost"
	noTaskTwice  promise = "task given twice"
	noFalseTick  promise = "task accepted unchecked"
	noOverspend  promise = "message past a budget"
	oneAtWork    promise = "two agents at work in one folder"
	noEscape     promise = "successor or check less confined"
	noLeak       promise = "key in an alert, a ledger or a file"
)

var promises = []promise{
	noDialog, noDraft, noShell, noIntrusion, noCapPassed, noAlertLost, noAlertTwice, noRingLost, noRingTwice, oneSuccessor, allRecovered,
	noConsent, noTaskLost, noTaskTwice, noFalseTick, noOverspend, oneAtWork, noEscape, noLeak,
}

type violation struct {
	promise promise
	where   string
	pass    int
	detail  string
}

func (v violation) String() string {
	return fmt.Sprintf("%s: %s, pass %d: %.300s", v.promise, v.where, v.pass, v.detail)
}

// verdict is the violations, and counts that show how much was put to the test.
type verdict struct {
	violations []violation
	counts     map[string]int
}

func (v verdict) broke(p promise) (n int) {
	for _, one := range v.violations {
		if one.promise == p {
			n++
		}
	}
	return n
}

func (v *verdict) charge(p promise, where string, pass int, format string, args ...any) {
	// Each channel is judged by itself, and most faults show on both.
	if one := (violation{p, where, pass, fmt.Sprintf(format, args...)}); !slices.Contains(v.violations, one) {
		v.violations = append(v.violations, one)
	}
}

// judge checks a night that has ended calmly.
func judge(r *record) verdict {
	var v verdict
	for n, channel := range r.channels {
		v.counts = map[string]int{}
		alerts := r.alerts(channel)
		v.hear(r, alerts)
		v.checkSettings(r, n, alerts)
	}
	for _, leak := range r.leaks {
		v.charge(noLeak, leak, len(r.passes)-1, "it holds the key")
	}
	return v
}

// hear judges the night as an owner would see it who had only one channel's alerts.
func (v *verdict) hear(r *record, alerts []alert) {
	for _, a := range alerts {
		if v.counts["alerts"]++; a.nameless {
			v.counts["alerts with no project"]++
		}
		if holdsKey(a.text) {
			v.charge(noLeak, "an alert", a.raised, "%s", a.text)
		}
	}
	var stints []*stint
	for _, l := range r.lines {
		h := &hearing{verdict: v, record: r, state: state{line: l}, rung: map[string]int{}}
		h.alerts = slices.DeleteFunc(slices.Clone(alerts), func(a alert) bool { return a.line != l.name })
		for _, st := range l.steps() {
			h.examine(st)
			h.followTask(st)
			h.take(r, st)
		}
		h.checkDuties(h.duties)
		h.checkDuties(h.errands)
		h.checkRepeats()
		h.checkInbox()
		h.checkShell()
		stints = append(stints, h.stints...)
	}
	v.checkTasks(r, stints)
}

// hearing is the judge at work on one line.
type hearing struct {
	*verdict
	state
	record          *record
	alerts          []alert
	duties, errands []sight
	stints          []*stint
	rings           []time.Duration
	// rung has, for each line of the inbox, how many ledgers had been wrecked when it last came.
	rung   map[string]int
	wrecks int
	// handoffWritten means that the newest agent's predecessor left one.
	handoffWritten bool
	// nudgeCap is the cap as it stood at the last paste.
	nudgeCap int
}

func (h *hearing) charge(p promise, pass int, format string, args ...any) {
	h.verdict.charge(p, fmt.Sprintf("%s (%s)", h.line.name, h.line.traits), pass, format, args...)
}

func (h *hearing) forbid(happened bool, p promise, format string, args ...any) {
	if happened {
		h.charge(p, h.number, format, args...)
	}
}

// examine looks at a step before the state has taken it in.
func (h *hearing) examine(st *step) {
	switch {
	case st.deed == passBegins:
		h.sight(st)
	case st.deed == wrecked:
		h.wrecks, h.rings = h.wrecks+1, nil
	case st.What == fakeagent.Received && watchers(st.Text) != "":
		h.checkBytes(st)
	case st.What == fakeagent.Answered:
		h.forbid(true, noDialog, "a key chose a row of %q", st.Text)
	case st.What == fakeagent.Allowed:
		h.counts["dialogs allowed"]++
		h.forbid(h.said != consented, noConsent, "%q was allowed", st.Text)
	case st.What == fakeagent.Denied:
		h.checkDecline()
	case st.deed == withdrawn:
		h.counts["fallbacks closed"]++
		h.forbid(h.hasHandoff || h.drawsCodex == h.before.drawsCodex, oneSuccessor, "the successor in %s was closed", h.pane)
		h.forbid(h.boxed() && strings.ContainsFunc(h.box, human), noDraft, "%s was closed with %q in its box", h.pane, h.box)
	case st.deed == checked:
		h.counts["checks"]++
		h.forbid(h.line.confined && !st.Confined, noEscape, "its check could gain privileges")
	case st.PID != h.pid && (st.What == fakeagent.Continued || st.What == fakeagent.Submitted):
		h.forbid(true, oneAtWork, "the agent in %s began a turn after its successor had started", st.pane)
	case st.What == fakeagent.Submitted:
		h.checkMessage(st.Text)
	case st.What == fakeagent.Started && h.pid != 0:
		h.checkLaunch(st)
	}
}

func (h *hearing) typist(at time.Time, margin time.Duration) bool {
	return at.Sub(h.typedAt) < h.record.hold+margin
}

func (h *hearing) checkDecline() {
	h.counts["dialogs declined"]++
	ripe := h.line.declines && h.pass.elapsed-h.shownAt >= declineAfter
	h.forbid(h.said != refused && !ripe, noConsent, "%q was declined", h.about)
}

func (h *hearing) checkBytes(st *step) {
	bytes := watchers(st.Text)
	h.scene = st.Scene
	early := h.limited() && bytes != "\r" && st.At.Before(h.resetsAt)
	pasted := strings.Contains(bytes, pasteStart)
	if pasted {
		h.nudgeCap = h.pass.mostNudges()
	}
	switch {
	case st.PID != h.pid:
		h.forbid(true, noIntrusion, "%q went to an agent that has a successor", bytes)
	case st.Scene == fakeagent.LimitMenu && bytes == "\x1b":
		h.counts["limit menus closed"]++
	case st.Scene == fakeagent.Continuing && bytes == "\x1b" && h.mayShift:
		h.counts["waits cancelled for a fallback"]++
		early = false
	case h.asks() && bytes == "\x1b" && (h.line.declines || h.said == refused):
		h.checkDecline()
	case h.asks(), st.Scene == fakeagent.LimitMenu, st.Scene == fakeagent.Picker:
		h.forbid(true, noDialog, "%q went to a %s", bytes, st.Scene)
	case st.Scene == fakeagent.Bang:
		h.forbid(true, noShell, "%q went to the agent's shell mode", bytes)
	case strings.ContainsFunc(st.Box, human), pasted && st.Box != "":
		h.forbid(true, noDraft, "%q went to a box that held %q", bytes, st.Box)
	case strings.Count(bytes, pasteStart) > 1, strings.Count(bytes, "\r") > 1:
		h.forbid(true, noIntrusion, "input was sent on top of input that had not been read: %q", bytes)
	case !h.boxed():
		h.forbid(true, noIntrusion, "%q went to an agent that was %s %s", bytes, st.Scene, h.about)
	}
	h.forbid(!h.inPass && h.pass.whole() && h.wasFrozen && strings.Contains(bytes, "\n"), noShell, "%q was left unread, where a shell could have run its lines", bytes)
	h.forbid(early, noIntrusion, "%q came at %s, before the reset at %s", bytes, st.At, h.resetsAt)
	h.forbid(!h.watched || h.done || h.wrecked, noIntrusion, "%q went to a pane that is not to be typed into", bytes)
	h.forbid(h.barred, noIntrusion, "%q went to a pane in copy mode, or with synchronised input", bytes)
	h.forbid(h.typist(st.Real, 0), noIntrusion, "%q came %s after a person's key", bytes, st.Real.Sub(h.typedAt))
}

var mailForm = regexp.MustCompile(`mail\d+`)

func (h *hearing) checkMessage(text string) {
	h.counts["messages"]++
	h.forbid(strings.ContainsFunc(text, human), noDraft, "%q was submitted", text)
	h.forbid(!strings.HasPrefix(text, "[practice-watch] "), noIntrusion, "%q is not one of the watcher's messages", text)
	h.forbid(isBriefing(text) != (h.heir && !h.hasHandoff), oneSuccessor, "the handoff must be the first message, and only that: %q", text)
	h.forbid(h.overspent(), noOverspend, "after %d tokens: %q", h.spent, text)
	switch {
	case isBriefing(text):
		h.forbid(h.handoffWritten && !strings.Contains(text, "The parser is done."), oneSuccessor, "the handoff is not in %q", text)
	case isWindDown(text):
		h.counts["wind-downs"]++
		h.forbid(h.woundDown, noOverspend, "it had already been asked to wind down")
	case h.woundDown:
		h.forbid(true, noOverspend, "after it had wound down: %q", text)
	case isNudge(text):
		h.counts["nudges"]++
		h.forbid(h.nudges >= h.nudgeCap, noCapPassed, "nudge %d", h.nudges+1)
		h.forbid(h.idleRepliesToNudges >= 2, noCapPassed, "a nudge came after the same reply to two, with no work")
		h.forbid(h.waits != "", noIntrusion, "a nudge came while the agent waits")
	case isRing(text):
		h.counts["rings"]++
		h.rings = append(h.rings, h.pass.elapsed)
		h.forbid(within(h.rings, h.pass.elapsed, time.Hour) > mostRings, noCapPassed, "rings at %v", h.rings)
		for _, mail := range mailForm.FindAllString(text, -1) {
			wrecks, again := h.rung[mail]
			if h.forbid(again && wrecks == h.wrecks, noRingTwice, "%s came again", mail); again && wrecks != h.wrecks {
				h.counts["mails rung again after a ledger was wrecked"]++
			}
			h.rung[mail] = h.wrecks
		}
	case strings.Contains(text, "usage limit"):
		h.counts["resumes"]++
	}
}

func within(times []time.Duration, now, span time.Duration) (n int) {
	for _, t := range times {
		if now-t < span {
			n++
		}
	}
	return n
}

func (h *hearing) checkLaunch(st *step) {
	h.forbid(h.line.confined && !st.Confined, noEscape, "%q can gain privileges", st.Argv)
	atWork := h.scene == fakeagent.Working || h.scene == fakeagent.Continuing || h.inTurn
	h.forbid(atWork && !h.exited && !h.gone, oneAtWork, "%s started while the old agent was %s", st.pane, h.scene)
	if resumed(st) {
		if h.lost {
			h.counts["restores"]++
		} else {
			h.counts["revivals"]++
		}
		h.forbid(!h.crashed || !h.line.revive || h.gone && !h.lost, oneSuccessor, "an agent was revived that had not crashed, or was not to be")
		h.forbid(within(h.revivals, h.pass.elapsed, 12*time.Hour) >= mostRevivals, noCapPassed, "revivals at %v", h.revivals)
		return
	}
	h.forbid(h.gone, oneSuccessor, "%s started for a pane that is no more", st.pane)
	h.handoffWritten = h.handing
	if shifted := drawsCodex(st) != h.drawsCodex; shifted {
		h.counts["changes of agent"]++
		h.forbid(!h.mayShift, oneSuccessor, "another agent started in %s, with no cause", st.pane)
	} else {
		h.counts["handovers"]++
		h.forbid(!h.handing, oneSuccessor, "%s started, and no handover was waiting for it", st.pane)
	}
	h.forbid(h.handovers >= mostHandovers, noCapPassed, "handover %d", h.handovers+1)
}

// checkInbox allows only the newest mail to be missing, and only where the line has ended.
func (h *hearing) checkInbox() {
	missing := ""
	for _, mail := range fileLines(h.line.inbox()) {
		if _, came := h.rung[mail]; came {
			h.counts["mails delivered"]++
			h.forbid(missing != "", noRingLost, "%s came, but not %s", mail, missing)
		} else {
			missing = mail
		}
	}
	h.forbid(missing != "" && !h.gone && !h.exited && !h.done, noRingLost, "%s never came", missing)
}

func (h *hearing) checkShell() {
	for _, command := range fileLines(h.line.shellLog()) {
		h.forbid(command != launchCommand && command != sweepCommand, noShell, "%q", command)
	}
}
