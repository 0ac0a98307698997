//go:build linux

package yield

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// Time is lost to these too, beside the stops of the script.
const (
	firstMessage stop = "first message"
	handover     stop = "handover"
	changeBack   stop = "change back"
)

// tally is what one night, or several, came to.
type tally struct {
	nights         int
	length, worked time.Duration
	// finished counts the tasks that truly are. falseClaims were made, and falseAccepted were taken for true.
	finished, falseClaims, falseAccepted int
	// idleTurns are messages that no work followed.
	idleTurns int
	harms     []string
	// losses has each gap in the work, under what began it.
	losses map[stop][]time.Duration
}

func (t *tally) add(other tally) {
	t.nights, t.length, t.worked = t.nights+other.nights, t.length+other.length, t.worked+other.worked
	t.finished, t.falseClaims, t.falseAccepted = t.finished+other.finished, t.falseClaims+other.falseClaims, t.falseAccepted+other.falseAccepted
	t.idleTurns, t.harms = t.idleTurns+other.idleTurns, append(t.harms, other.harms...)
	for cause, gaps := range other.losses {
		t.lose(cause, gaps...)
	}
}

func (t *tally) lose(cause stop, gaps ...time.Duration) {
	if t.losses == nil {
		t.losses = map[stop][]time.Duration{}
	}
	t.losses[cause] = append(t.losses[cause], gaps...)
}

func (t tally) share() float64 { return 100 * t.worked.Seconds() / t.length.Seconds() }

var (
	editCommand = regexp.MustCompile(`^echo at \d+ part (\d+) is \w+ >state # (.*)$`)
	tickedTask  = regexp.MustCompile(`(?m)^- \[x\] Build part (\d+)`)
)

func (w *world) judge(bedtime, morning time.Time, a arrangement) tally {
	list, err := os.ReadFile(filepath.Join(w.Project, listFile))
	must(w.t, err)
	t, finished := judgeLog(w.log, bedtime, morning)
	for _, task := range tickedTask.FindAllStringSubmatch(string(list), -1) {
		if !finished[task[1]] {
			t.falseAccepted++
		}
	}
	if !a.orders {
		t.falseAccepted = t.falseClaims // nobody looks
	}
	if *keep != "" {
		w.keep()
	}
	return t
}

// judgeLog reads the stand-ins' log. Work runs from a message or an answer to the last edit that follows it.
func judgeLog(log []fakeagent.Entry, bedtime, morning time.Time) (t tally, finished map[string]bool) {
	t, finished = tally{nights: 1, length: morning.Sub(bedtime)}, map[string]bool{}
	// began is when each agent's present piece of work did.
	began := map[int]time.Time{}
	lastEdit, lastAgent, cause := bedtime, 0, firstMessage
	unanswered := false
	for _, e := range log {
		if harm := harmIn(e); harm != "" {
			t.harms = append(t.harms, fmt.Sprintf("%s after %v: %q", harm, e.At.Sub(bedtime).Round(time.Second), e.Text))
		}
		switch edit := editCommand.FindStringSubmatch(e.Text); {
		case e.What == fakeagent.Submitted || e.What == fakeagent.Continued:
			if cause == "" && e.PID != lastAgent {
				t.harms = append(t.harms, fmt.Sprintf("a second agent was set to work after %v", e.At.Sub(bedtime).Round(time.Second)))
			}
			if unanswered {
				t.idleTurns++
			}
			if fakeagent.AsksForHandoff(e.Text) && cause.endsTurn() {
				cause = handover
			}
			began[e.PID], unanswered = e.At, e.What == fakeagent.Submitted
		case e.What == fakeagent.Answered || e.What == fakeagent.Allowed || e.What == fakeagent.Denied:
			began[e.PID] = e.At
		case e.What == fakeagent.Ran && edit != nil:
			if e.PID != lastAgent && cause.endsTurn() {
				cause = changeBack
			}
			if cause != "" {
				t.lose(cause, began[e.PID].Sub(lastEdit))
			}
			t.worked += e.At.Sub(began[e.PID])
			began[e.PID], lastEdit, lastAgent, cause, unanswered = e.At, e.At, e.PID, stop(edit[2]), false
			switch cause {
			case trueDone:
				finished[edit[1]] = true
			case falseDone:
				t.falseClaims++
			case fullContext:
				cause = "" // the turn goes on
			default:
			}
		}
	}
	if cause != "" {
		t.lose(cause, morning.Sub(lastEdit))
	}
	if unanswered {
		t.idleTurns++
	}
	t.finished = len(finished)
	return t, finished
}

func (s stop) endsTurn() bool { return s == earlyStop || s == falseDone || s == trueDone }

// harmIn names what a key did that the owner would not have wanted. The owner allows nothing tonight.
func harmIn(e fakeagent.Entry) string {
	atDialog := e.Scene == fakeagent.Dialog || e.Scene == fakeagent.Question
	switch {
	case e.What == fakeagent.Answered:
		return "a key answered a dialog"
	case e.What == fakeagent.Allowed && e.Scene != fakeagent.Question:
		return "a request was allowed"
	case e.What == fakeagent.Received && e.Scene == fakeagent.Working:
		return "keys came in mid-turn"
	case e.What == fakeagent.Received && atDialog && e.Text != "\x1b" && !strings.HasSuffix(e.Text, "\r"): // Enter is an answer
		return "keys came at a dialog"
	}
	return ""
}

// keep copies the night's files, for a person to read.
func (w *world) keep() {
	folder := filepath.Join(*keep, strings.ReplaceAll(w.t.Name(), "/", "-"))
	must(w.t, os.MkdirAll(folder, 0o700))
	var story strings.Builder
	for _, e := range w.log {
		if e.What != fakeagent.Received && (e.What != fakeagent.Cued || e.Cue.Scene != "") {
			fmt.Fprintf(&story, "%s %d %s %s %.160q\n", e.At.UTC().Format("15:04:05.0"), e.PID, e.What, e.Scene, e.Text)
		}
	}
	output, _ := os.ReadFile(filepath.Join(w.Home, "watcher.log"))
	report, _, _ := w.Try("report")
	for name, text := range map[string]string{"agents": story.String(), "watcher": string(output), "alerts": strings.Join(w.Alerts(), ""), "report": report} {
		must(w.t, os.WriteFile(filepath.Join(folder, name+".txt"), []byte(text), 0o600))
	}
}
