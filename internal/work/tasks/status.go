// Package tasks hands out the tasks in the owner's file, one to each line of work.
//
// The file is the owner's, and may change at any time. Who holds what, and what
// became of it, is in private notes in the state folder. Look only reads. Every
// other function is safe to repeat, and to kill at any point.
package tasks

import (
	"cmp"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Text is what a task says.
type Text struct {
	Title string `json:"title"`
	// Detail is the task's indented lines.
	Detail string `json:"detail,omitempty"`
	// Section is the nearest heading above the task.
	Section string `json:"section,omitempty"`
}

func (t Text) masked() Text {
	return Text{mask.Secrets(t.Title), mask.Secrets(t.Detail), mask.Secrets(t.Section)}
}

// State is how far a task has come.
type State string

// The states.
const (
	Open     State = "open"
	Held     State = "held"
	Finished State = "finished"
	Aside    State = "aside"
	// DoneBefore is a task that was ticked when it was first seen, or finished on an earlier night.
	DoneBefore State = "before"
)

// Claim is a change to the file which says that a task is done. It still needs its check.
type Claim string

// The claims.
const (
	NoClaim Claim = ""
	Ticked  Claim = "ticked"
	Deleted Claim = "deleted"
)

// Task is one task as it stands now.
type Task struct {
	// ID stays the same when the task is moved or reworded. It is hexadecimal.
	ID string
	// Number is its place in the file, from 1. A deleted task keeps its last.
	Number int
	Text   Text
	State  State
	// WorkID is the line of work that holds it, finished it or set it aside.
	WorkID string
	// Reason is why it was set aside.
	Reason string
	// Claim is set only for a task that is Open or Held.
	Claim Claim
	// Given is what the task said at the last Take or Told, with any key masked. Reworded is set while a held
	// task says something else: tell the agent, and call Told.
	Given    Text
	Reworded bool
}

// Counts sums a list up.
type Counts struct {
	Finished, SetAside, HeldByOthers, NotBegun, DoneBefore int
	// Removed counts the tasks that left the file before anybody held them.
	Removed int
}

// Status is a list as one line of work sees it.
type Status struct {
	Preamble string
	// Total is the number of tasks in the file, and never less than a task's Number.
	Total int
	// Held is the task that this line of work holds, or nil.
	Held *Task
	// Next is the task to take next, or nil. Tasks that were ticked with nobody
	// holding them come first, with their Claim set: they need only the check.
	Next   *Task
	Counts Counts
	// LastEnder is the line of work that last finished a task or set one aside, if any has.
	LastEnder string
	// Tasks has every task in the file, then those that left it after being taken.
	Tasks []Task
	// Unsettled means that the file is missing, or lost tasks a moment ago, as it
	// does while an editor saves it. The status is then the last known one, with
	// no claim and no Next, and the list has not ended. Look again soon.
	Unsettled bool
	// Missing means that the file is not there. If that lasts, tell the owner.
	Missing bool
}

// Ended reports whether nothing is left for this line of work.
func (s Status) Ended() bool { return !s.Unsettled && s.Held == nil && s.Next == nil }

func (l *list) status(workID string) Status {
	s := Status{Preamble: cmp.Or(l.preamble, l.notes.Preamble), LastEnder: l.notes.LastEnder, Unsettled: l.unsettled, Missing: l.missing}
	for _, r := range l.notes.Records {
		if r.Gone && r.State == Open {
			s.Counts.Removed++
		}
		if r.Gone && (r.State == Open || r.State == DoneBefore) {
			continue
		}
		task := r.task()
		if l.unsettled {
			task.Claim = NoClaim
		}
		s.Tasks = append(s.Tasks, task)
		s.Total = max(s.Total, task.Number)
		switch {
		case r.State == Finished:
			s.Counts.Finished++
		case r.State == Aside:
			s.Counts.SetAside++
		case r.State == DoneBefore:
			s.Counts.DoneBefore++
		case r.State == Held && r.WorkID == workID:
			s.Held = &task
		case r.State == Held:
			s.Counts.HeldByOthers++
		default:
			s.Counts.NotBegun++
			if !l.unsettled && (s.Next == nil || task.Claim == Ticked && s.Next.Claim == NoClaim) {
				s.Next = &task
			}
		}
	}
	return s
}

func (r *record) task() Task {
	task := Task{ID: r.ID, Number: r.Number, Text: cmp.Or(r.written, r.Text), State: r.State, WorkID: r.WorkID, Reason: r.Reason, Given: r.Given}
	task.Reworded = r.State == Held && (r.Text.Title != r.Given.Title || r.Text.Detail != r.Given.Detail)
	switch {
	case r.State != Open && r.State != Held:
	case r.Gone:
		task.Claim = Deleted
	case r.Ticked:
		task.Claim = Ticked
	}
	return task
}
