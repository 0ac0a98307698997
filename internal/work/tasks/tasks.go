package tasks

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

var (
	// ErrNotFree is Take's answer when the list has changed since the look. Look again.
	ErrNotFree = errors.New("the task is no longer free")
	// ErrNotHeld means that the line of work does not hold the task that it names.
	ErrNotHeld = errors.New("the task is not held by this line of work")
)

// Look reads the file and the notes, and changes neither.
func Look(path, workID string) (Status, error) {
	l, err := load(path)
	if err != nil {
		return Status{}, err
	}
	return l.status(workID), nil
}

// Validate says why a file cannot serve as a list of tasks, if it cannot. It changes nothing.
func Validate(path string) error {
	doc, err := readDocument(path, undecided)
	if err == nil && len(doc.items) == 0 {
		return fmt.Errorf("%s has no task: write one on each line, as in \"- [ ] Fix the login page\"", path)
	}
	if err != nil || !slices.ContainsFunc(doc.items, func(it item) bool { return it.box > 0 }) {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("its boxes could not be ticked: %w", err)
	}
	return f.Close()
}

// Begin is for a new `on`. It offers again the tasks that were set aside, and
// those that the owner has unticked. live lists the lines of work that are
// watched. If none of them is at work on this file, a new night begins: the
// counts start again, and ticks made since the last night are the owner's.
//
// inHand names the tasks that other lines of work still remember as theirs. If one
// has been set aside, it stays so, or the owner would never hear of that.
func Begin(path, workID string, live []string, inHand ...string) (Status, error) {
	if err := Validate(path); err != nil {
		return Status{}, err
	}
	var status Status
	err := update(path, func(l *list) error {
		l.release(live)
		shared := slices.ContainsFunc(l.notes.Workers, func(id string) bool { return id != workID })
		if !shared && l.heldBy(workID) == nil {
			if err := l.startAfresh(); err != nil {
				return err
			}
		}
		for _, r := range l.notes.Records {
			unticked := r.State == Finished && r.Boxed && !r.Ticked && !r.BoxDue && !r.Gone
			if (r.State == Aside || unticked) && !slices.Contains(inHand, r.ID) {
				r.reopen()
			}
		}
		l.join(workID)
		status = l.status(workID)
		return nil
	})
	return status, err
}

// Sync notes the owner's edits, completes a tick that was cut short, and frees
// the tasks of lines of work that are not in live. Call it at each real pass:
// edits are followed best one at a time. It writes only if something changed.
func Sync(path string, live []string) error {
	return update(path, func(l *list) error {
		l.release(live)
		return nil
	})
}

// Take makes workID the holder of a free task, and notes its text as given.
// Taking the task that it already holds notes the present text.
func Take(path, workID, taskID string) error {
	return update(path, func(l *list) error {
		r, held := l.find(taskID), l.heldBy(workID)
		free := r != nil && r.State == Open && !r.Gone && held == nil
		if r == nil || r != held && !free {
			return ErrNotFree
		}
		r.State, r.WorkID, r.Given = Held, workID, r.Text
		l.join(workID)
		return nil
	})
}

// Told notes the words that the holder has had. The file may say something else by now.
func Told(path, workID string, task Task) error {
	return update(path, func(l *list) error {
		if held := l.heldBy(workID); held != nil && held.ID == task.ID {
			held.Given = task.Text.masked()
		}
		return nil
	})
}

// Finish accepts a held task, and ticks its box if it has one.
func Finish(path, workID, taskID string) error { return end(path, workID, taskID, Finished, "") }

// SetAside gives a held task up for the night, and unticks its box.
func SetAside(path, workID, taskID, reason string) error {
	return end(path, workID, taskID, Aside, reason)
}

// GiveBack frees the task that workID holds, if it holds one.
func GiveBack(path, workID string) error {
	return update(path, func(l *list) error {
		if r := l.heldBy(workID); r != nil {
			l.free(r)
		}
		return nil
	})
}

// free opens a held task again. If its holder has ticked it, the work is in that
// holder's folder, where another's check would not see it. So it is unticked.
func (l *list) free(r *record) {
	r.BoxDue = r.Ticked && slices.ContainsFunc(l.notes.Workers, func(id string) bool { return id != r.WorkID })
	r.reopen()
}

func end(path, workID, taskID string, state State, reason string) error {
	return update(path, func(l *list) error {
		r := l.find(taskID)
		switch {
		case r == nil || r.WorkID != workID || r.State != Held && r.State != state:
			return ErrNotHeld
		case r.State == state:
			return nil
		}
		if !r.Gone && !r.Ticked && likeness(r.Given, r.Text) < reworded {
			// What stands there now is nothing like what the agent was given, so it is still to do.
			replacement := &record{ID: newID(r.Text, l.ids()), Number: r.Number, Text: r.Text, State: Open, Boxed: r.Boxed}
			l.notes.Records[slices.Index(l.notes.Records, r)] = replacement
			l.notes.Records = append(l.notes.Records, r)
			r.Text, r.written, r.Gone = r.Given, Text{}, true
		}
		r.State, r.Reason, r.BoxDue = state, reason, true
		l.notes.LastEnder = workID
		return nil
	})
}

func (l *list) find(taskID string) *record {
	return l.first(func(r *record) bool { return r.ID == taskID })
}

func (l *list) heldBy(workID string) *record {
	return l.first(func(r *record) bool { return r.State == Held && r.WorkID == workID })
}

func (l *list) first(wanted func(*record) bool) *record {
	if i := slices.IndexFunc(l.notes.Records, wanted); i >= 0 {
		return l.notes.Records[i]
	}
	return nil
}

func (l *list) join(workID string) {
	if !slices.Contains(l.notes.Workers, workID) {
		l.notes.Workers = append(l.notes.Workers, workID)
	}
}

// release forgets the lines of work that are not in live.
func (l *list) release(live []string) {
	l.notes.Workers = slices.DeleteFunc(l.notes.Workers, func(id string) bool { return !slices.Contains(live, id) })
	for _, r := range l.notes.Records {
		if r.State == Held && !slices.Contains(live, r.WorkID) {
			l.free(r)
		}
	}
}

// startAfresh keeps only what the file cannot say: that a task with no box was
// finished, and that a tick from an earlier night was never checked.
func (l *list) startAfresh() error {
	doc, err := readDocument(l.path, undecided)
	if err != nil {
		return err
	}
	l.follow(doc)
	l.unsettled, l.notes.LastEnder = false, ""
	l.notes.Records = slices.DeleteFunc(l.notes.Records, func(r *record) bool { return r.Gone })
	for _, r := range l.notes.Records {
		done := r.Ticked && !r.unchecked
		if !r.Boxed || r.BoxDue {
			done = r.State == Finished || r.State == DoneBefore
		}
		r.reopen()
		if done {
			r.State = DoneBefore
		}
	}
	return nil
}

func (r *record) reopen() { r.State, r.WorkID, r.Reason, r.Given = Open, "", "", Text{} }
