package tasks

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// settleTime is how long a file must have been left alone before a task that is not in it counts as deleted.
const settleTime = 3 * time.Second

// notes is what is stored about one file. Any key in it is masked.
type notes struct {
	Form     form   `json:"form"`
	Preamble string `json:"preamble,omitempty"`
	// Workers are the lines of work that use the file.
	Workers []string `json:"workers,omitempty"`
	// LastEnder is the line of work that last finished a task, or set one aside.
	LastEnder string `json:"last_ender,omitempty"`
	// Records are in the file's order, followed by those that have left it.
	Records []*record `json:"tasks"`
}

// record is one task as it was last seen, and what became of it.
type record struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
	Text   Text   `json:"text"`
	Boxed  bool   `json:"boxed,omitempty"`
	Ticked bool   `json:"ticked,omitempty"`
	Gone   bool   `json:"gone,omitempty"`

	State  State  `json:"state"`
	WorkID string `json:"work,omitempty"`
	Reason string `json:"reason,omitempty"`
	Given  Text   `json:"given,omitzero"`
	// BoxDue means that the box has yet to be made to agree with State.
	BoxDue bool `json:"box_due,omitempty"`

	// box is the item's box in the file as it was just read, and written its text with no key masked.
	box     int
	written Text
	// unchecked means that the stored notes already had the task as ticked, but not accepted.
	unchecked bool
}

// list is a file's notes, brought up to date with the file.
type list struct {
	path  string
	notes notes
	// stored is the notes as they are on disk.
	stored             []byte
	unsettled, missing bool
	// preamble is the file's, with no key masked, if it has just been read.
	preamble string
}

// Resolve is the one name of a file that may be reached through links. Store
// it with the orders: a link cannot be followed while its target is being saved.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return path
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(filepath.Dir(path), target)
}

func notesPath(resolved string) string {
	return filepath.Join(dirs.State(), "tasks", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(resolved))))
}

func readDocument(path string, known form) (document, error) {
	source, err := textfile.Read(path)
	if err != nil {
		return document{}, err
	}
	doc, err := parse(source, known)
	if err != nil {
		return document{}, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

func load(path string) (*list, error) {
	l := &list{path: Resolve(path)}
	stored, err := os.ReadFile(notesPath(l.path))
	if err == nil {
		err = json.Unmarshal(stored, &l.notes)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the notes on %s cannot be read; to start the list again, remove %s: %w", path, notesPath(l.path), err)
	}
	l.stored = stored
	for _, r := range l.notes.Records {
		r.unchecked = r.task().Claim == Ticked
	}
	return l, l.refresh()
}

// refresh reads the file again, and follows its edits unless it may be half saved.
func (l *list) refresh() error {
	doc, err := readDocument(l.path, l.notes.Form)
	l.missing = errors.Is(err, fs.ErrNotExist)
	if err != nil && !l.missing {
		return err
	}
	info, err := os.Stat(l.path)
	fresh := err != nil || time.Since(info.ModTime()).Abs() < settleTime
	l.unsettled = l.missing || fresh && l.loses(doc)
	if !l.unsettled {
		l.follow(doc)
	}
	return nil
}

// loses reports whether doc is empty, or lacks a task that was there at the last look.
func (l *list) loses(doc document) bool {
	m := match(l.notes.Records, doc.items)
	return len(doc.items) == 0 || slices.ContainsFunc(l.notes.Records, func(r *record) bool { return !r.Gone && !m.paired[r] })
}

// update changes the notes under their lock. The notes are stored before a box
// is written, so that a kill in between leaves a tick that the next update makes.
func update(path string, change func(*list) error) error {
	path = Resolve(path)
	if err := os.MkdirAll(filepath.Dir(notesPath(path)), 0o700); err != nil {
		return err
	}
	lock := flock.New(notesPath(path) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	l, err := load(path)
	if err != nil {
		return err
	}
	if err := change(l); err != nil {
		return err
	}
	if err := l.save(); err != nil {
		return err
	}
	if err := l.writeBoxes(); err != nil {
		return err
	}
	return l.save()
}

// beforeWrite lets a test stop an update, or edit the file, between any two writes.
var beforeWrite = func() {}

func (l *list) save() error {
	data, err := json.Marshal(l.notes)
	if err != nil || bytes.Equal(data, l.stored) {
		return err
	}
	beforeWrite()
	l.stored = data
	return renameio.WriteFile(notesPath(l.path), data, 0o600)
}
