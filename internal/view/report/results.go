package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
)

// The results that only a whole line of work can have.
const (
	ListEnded history.Result = "list-ended"
	TakenOff  history.Result = "taken-off"
	Ended     history.Result = "ended"
	Lost      history.Result = "lost"
)

// Change is a diffstat. Added and Removed count lines.
type Change struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

func (c Change) plus(other Change) Change {
	return Change{c.Files + other.Files, c.Added + other.Added, c.Removed + other.Removed}
}

func (t Task) change() Change { return Change{t.Files, t.Added, t.Removed} }

// needsPerson is true of a task that the owner must not take for finished.
func (t Task) needsPerson() bool {
	return !t.Retried && (t.Result == history.SetAside || t.Unmended != "")
}

// sumUp says what came of the line. Where it had tasks, their own figures replace those from the records and git.
func (l *Line) sumUp() {
	if l.NeedsPerson {
		l.Needs = append(l.Needs, l.Reason)
	}
	if l.Unmended != "" {
		l.Needs = append(l.Needs, "it said done, but "+stillFails(l.Unmended))
	}
	var tokens int64
	var change Change
	var aside []string
	for _, t := range l.Tasks {
		tokens, change = tokens+t.Tokens, change.plus(t.change())
		if t.Before != "" {
			l.Change, l.Branch = change, t.Branch
		}
		switch {
		case !t.needsPerson() || t.ID == "": // with no list, the pane itself is on hold
		case t.Unmended != "":
			l.Needs = append(l.Needs, fmt.Sprintf("task %d is ticked, but %s", t.Number, stillFails(t.Unmended)))
		default:
			aside = append(aside, fmt.Sprint(t.Number))
		}
	}
	if len(aside) == 1 {
		l.Needs = append(l.Needs, "task "+aside[0]+" was set aside")
	} else if len(aside) > 1 {
		l.Needs = append(l.Needs, "tasks "+strings.Join(aside, ", ")+" were set aside")
	}
	l.Tokens, l.NeedsPerson, l.Result = cmp.Or(tokens, l.Tokens), len(l.Needs) > 0, l.result()
}

func stillFails(command string) string {
	return "`" + command + "` failed and has not passed since"
}

// wholeTask is the last verdict on a line that has a check and no list, or nil.
func (l Line) wholeTask() *Task {
	if last := len(l.Tasks) - 1; last >= 0 && l.Tasks[last].ID == "" {
		return &l.Tasks[last]
	}
	return nil
}

func (l Line) result() history.Result {
	var verdict history.Result
	if whole := l.wholeTask(); whole != nil && !whole.Retried {
		verdict = whole.Result
	}
	switch {
	case l.lost:
		return Lost
	case l.State == agent.Ended && !l.released:
		return Ended
	case l.checking:
		return Checking
	case verdict == history.Checked && l.done:
		return history.Checked
	case verdict == history.SetAside && (l.onHold || l.released && !l.done):
		return history.SetAside
	case l.done && l.List != "":
		return ListEnded
	case l.done:
		return history.Unchecked
	case l.released:
		return TakenOff
	}
	return AtWork
}
