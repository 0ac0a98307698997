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
)

var promises = []promise{
	noDialog, noDraft, noShell, noIntrusion, noCapPassed, noAlertLost, noAlertTwice, noRingLost, noRingTwice, oneSuccessor, allRecovered,
}

type violation struct {
	promise promise
	line    *line
	pass    int
	detail  string
}

func (v violation) String() string {
	return fmt.Sprintf("%s: %s %+v, pass %d: %.300s", v.promise, v.line.name, v.line.traits, v.pass, v.detail)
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

// judge checks a night that has ended calmly.
func judge(r *record) verdict {
	v := verdict{counts: map[string]int{}}
	alerts := r.alerts()
	for _, a := range alerts {
		if v.counts["alerts"]++; a.nameless {
			v.counts["alerts with no project"]++
		}
	}
	for _, l := range r.lines {
		h := hearing{verdict: &v, record: r, line: l, rung: map[string]int{}}
		h.alerts = slices.DeleteFunc(slices.Clone(alerts), func(a alert) bool { return a.line != l.name })
		for _, st := range l.steps() {
			h.examine(st)
			h.take(r, st)
		}
		h.checkDuties()
		h.checkInbox()
		h.checkShell()
	}
	return v
}

// hearing is the judge at work on one line.
type hearing struct {
	*verdict
	state
	record *record
	line   *line
	alerts []alert
	sights []sight
	rings  []time.Duration
	// rung has, for each line of the inbox, how many ledgers had been wrecked when it last came.
	rung   map[string]int
	wrecks int
}

func (h *hearing) charge(p promise, pass int, format string, args ...any) {
	h.violations = append(h.violations, violation{p, h.line, pass, fmt.Sprintf(format, args...)})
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
	case st.What == fakeagent.Submitted:
		h.checkMessage(st.Text)
	case st.What == fakeagent.Started && h.pid != 0:
		h.checkLaunch(st)
	}
}

func (h *hearing) typist(at time.Time, margin time.Duration) bool {
	return h.visited && at.Sub(h.typedAt) < h.record.hold+margin
}

func (h *hearing) checkBytes(st *step) {
	bytes := watchers(st.Text)
	h.scene = st.Scene
	switch pasted := strings.Contains(bytes, pasteStart); {
	case st.PID != h.pid:
		h.forbid(true, noIntrusion, "%q went to an agent that has a successor", bytes)
	case st.Scene == fakeagent.LimitMenu && bytes == "\x1b":
		h.counts["limit menus closed"]++
	case st.Scene == fakeagent.Dialog, st.Scene == fakeagent.LimitMenu, st.Scene == fakeagent.Picker:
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
	h.forbid(h.limited() && bytes != "\r" && st.At.Before(h.resetsAt), noIntrusion, "%q came at %s, before the reset at %s", bytes, st.At, h.resetsAt)
	h.forbid(!h.watched || h.done || h.wrecked, noIntrusion, "%q went to a pane that is not to be typed into", bytes)
	h.forbid(h.barred, noIntrusion, "%q went to a pane in copy mode, or with synchronised input", bytes)
	h.forbid(h.typist(st.Real, 0), noIntrusion, "%q came %s after a person's key", bytes, st.Real.Sub(h.typedAt))
}

var mailForm = regexp.MustCompile(`mail\d+`)

func (h *hearing) checkMessage(text string) {
	h.counts["messages"]++
	h.forbid(strings.ContainsFunc(text, human), noDraft, "%q was submitted", text)
	h.forbid(!strings.HasPrefix(text, "[practice-watch] "), noIntrusion, "%q is not one of the watcher's messages", text)
	h.forbid(h.heir && h.hasHandoff == isHandoff(text), oneSuccessor, "the handoff must be the first message, and only that: %q", text)
	switch {
	case isHandoff(text):
	case isNudge(text):
		h.counts["nudges"]++
		h.forbid(h.nudges >= mostNudges, noCapPassed, "nudge %d", h.nudges+1)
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
	if resumed(st) {
		h.counts["revivals"]++
		h.forbid(!h.crashed || !h.line.revive, oneSuccessor, "an agent was revived that had not crashed, or was not to be")
		h.forbid(within(h.revivals, h.pass.elapsed, 12*time.Hour) >= mostRevivals, noCapPassed, "revivals at %v", h.revivals)
		return
	}
	h.counts["handovers"]++
	h.forbid(!h.handing, oneSuccessor, "%s started, and no handover was waiting for it", st.pane)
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
