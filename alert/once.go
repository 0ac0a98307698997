package alert

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
)

// onceFile is an outbox for one alert, which stays in it after delivery.
func onceFile(key string) storedFile { return storedFile("told-" + digest(key) + ".jsonl") }

// Once gives an alert about the watcher itself, unless one with this key has been
// given since the last Clear. Call it for as long as the trouble lasts: later
// calls retry the channels that failed. It does not need the pass's lock.
func (s *Sender) Once(ctx context.Context, key string, a Alert) (problems []error) {
	file := onceFile(key)
	var lock *flock.Flock
	err := inFirstFolder(func(folder string) error {
		lock = flock.New(filepath.Join(folder, string(file)+".lock"))
		_, err := lock.TryLock()
		return err
	})
	if err != nil {
		return s.onlyToJournal(ctx, a, err)
	}
	defer lock.Close()
	if !lock.Locked() {
		return nil // another process is giving it now
	}
	r := round{Sender: s, file: file, keepDelivered: true}
	r.stored, _ = readEntries(file) // if it is damaged, the alert is given again
	if len(r.stored) == 0 {
		r.add(a)
		// It is stored before it is sent, to prove that it can be remembered.
		if err := r.save(r.fresh); err != nil {
			return s.onlyToJournal(ctx, a, err)
		}
	}
	if r.deliver(ctx) {
		if err := r.save(append(r.stored, r.fresh...)); err != nil {
			r.problems = append(r.problems, err)
		}
	}
	return r.problems
}

// onlyToJournal is for an alert that nothing can remember, which would ring the phone on every pass.
func (s *Sender) onlyToJournal(ctx context.Context, a Alert, why error) []error {
	_ = s.try(ctx, journalChannel(), message{text: s.masked(a).String(), level: s.levelNow(a.Quiet)}) // the journal never fails
	return []error{fmt.Errorf("an alert went to the journal alone, since no folder can be written: %w", why)}
}

// Clear lets Once give the key's alert again. It writes nothing if there is nothing to clear.
func (s *Sender) Clear(key string) error { return onceFile(key).remove() }
