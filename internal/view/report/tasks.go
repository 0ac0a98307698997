package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// The results that the history does not record, since they are no task's end.
const (
	AtWork     history.Result = "at-work"
	Checking   history.Result = "checking"
	Unfinished history.Result = "unfinished"
	NotBegun   history.Result = "not-begun"
)

// Task is one attempt at a task. With --check and no list, the whole line of work is one task with no ID.
type Task struct {
	history.Task
	Ended time.Time `json:"ended,omitzero"`
	// Agents worked on it, in this order.
	Agents []agent.Name `json:"agents,omitempty"`
	// Retried means that it was taken up again, so a later attempt has its result.
	Retried bool `json:"retried,omitempty"`

	dir string
}

func (t Task) isSameAs(other Task) bool { return t.File == other.File && t.ID == other.ID }

func (t Task) isOpen() bool { return t.Ended.IsZero() && t.Result != NotBegun }

// inHand is the task that the line was last given, unless that has ended.
func (l *Line) inHand() *Task {
	if last := len(l.Tasks) - 1; last >= 0 && l.Tasks[last].isOpen() {
		return &l.Tasks[last]
	}
	return nil
}

// noteTask takes in a task's beginning or its end.
func (l *Line) noteTask(e history.Event) {
	task := Task{Task: *e.Task, Agents: []agent.Name{e.Agent}, dir: e.Dir}
	if e.Kind == history.TaskEnded {
		task.Ended = e.At.UTC().Truncate(time.Second)
	}
	task.Result, l.List = cmp.Or(task.Result, Unfinished), task.File
	if last := len(l.Tasks) - 1; last >= 0 && l.Tasks[last].isSameAs(task) && l.Tasks[last].Began.Equal(task.Began) {
		task.Agents, l.Tasks = l.Tasks[last].Agents, l.Tasks[:last]
	}
	l.Tasks = append(l.Tasks, task)
}

// relabelled forgets what held only for earlier orders. After `on`, a verdict on the whole line no longer stands.
func (l *Line) relabelled(label rules.Label) {
	if whole := l.wholeTask(); whole != nil && label != rules.Waits {
		whole.Retried = true
	}
	if l.released {
		l.List = ""
	}
}

// taskStandsAt takes the task in hand from the pane.
func (l *Line) taskStandsAt(p overview.Pane) {
	l.List = cmp.Or(p.Tasks, l.List)
	if p.Task == nil || p.State == agent.Ended {
		return
	}
	if task := l.inHand(); task == nil || task.Began.Unix() != p.Task.Since.Unix() {
		l.Tasks = append(l.Tasks, Task{Task: history.Task{File: p.Tasks, ID: p.Task.ID, Began: p.Task.Since}, Agents: []agent.Name{p.Agent}})
	}
	task := l.inHand()
	task.Title, task.Number, task.Total, task.Tokens, task.Result = p.Task.Title, p.Task.Number, p.Task.Total, p.Task.Tokens, AtWork
	if p.Check != nil {
		task.SentBack = p.Check.SentBack
	}
	if p.Checking() {
		task.Result = Checking
	}
}

// markRetries finds the attempts that a later one, in any line of work, has replaced.
func markRetries(lines []Line) {
	type key struct{ file, id string }
	newest := map[key]time.Time{}
	keyOf := func(l Line, t Task) key { return key{t.File, cmp.Or(t.ID, l.ID)} }
	for _, l := range lines {
		for _, t := range l.Tasks {
			if t.Began.After(newest[keyOf(l, t)]) {
				newest[keyOf(l, t)] = t.Began
			}
		}
	}
	for _, l := range lines {
		for i, t := range l.Tasks {
			l.Tasks[i].Retried = t.Retried || t.Began.Before(newest[keyOf(l, t)])
		}
	}
}

// addNotBegun puts what is left of each list under the last line that worked on it.
func addNotBegun(lines []Line) {
	var begun []Task
	for _, l := range lines {
		begun = append(begun, l.Tasks...)
	}
	for i := range lines {
		l := &lines[i]
		if l.List == "" || slices.ContainsFunc(lines[i+1:], func(later Line) bool { return later.List == l.List }) {
			continue
		}
		list, err := tasks.Look(l.List, l.ID)
		if err != nil {
			l.Gaps = append(l.Gaps, mask.Secrets(fmt.Sprintf("its list cannot be read, so the tasks not begun are not known: %v", err)))
		}
		for _, left := range list.Tasks {
			task := Task{Task: history.Task{File: l.List, ID: left.ID, Title: mask.Secrets(left.Text.Title), Number: left.Number, Total: list.Total, Result: NotBegun}}
			if left.State == tasks.Open && left.Claim == tasks.NoClaim && !slices.ContainsFunc(begun, task.isSameAs) {
				l.Tasks = append(l.Tasks, task)
			}
		}
	}
}
