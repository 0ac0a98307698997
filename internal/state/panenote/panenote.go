// Package panenote is how the hooks and the watcher talk: through private
// files. The hooks say which session a pane holds and what they know of it, and
// the watcher leaves requests for an agent in the middle of a turn.
package panenote

import (
	"os"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
)

// Note names the session that a pane holds. A note older than the pane's agent
// process was left by an earlier one.
type Note struct {
	SessionID  string    `json:"session_id"`
	Transcript string    `json:"transcript_path"`
	At         time.Time `json:"at"`
}

// Read returns the session that the hooks last saw in a pane.
func Read(socket, pane string) (Note, bool) {
	note := store.Load[Note](store.Panes.Path(store.PaneKey(socket, pane)))
	return note, note.SessionID != ""
}

// Write says which session a pane holds.
func Write(socket, pane string, note Note) error {
	return store.Save(store.Panes.Path(store.PaneKey(socket, pane)), note)
}

// Forget removes a pane's note and the requests that were left for it.
func Forget(socket, pane string) {
	paneKey := store.PaneKey(socket, pane)
	_ = os.Remove(store.Panes.Path(paneKey))
	withdrawWhere(func(r request) bool { return r.Pane == paneKey })
}

// Stamped reports whether the prompt hook has run in a session. That shows hooks
// which cannot name their pane, because a shared server runs them.
func Stamped(sessionID string) bool { return exists(store.Sessions.Path(sessionID)) }

// MarkDone says that a session has taken itself off the watch in its present
// turn, so that the stop hook lets that turn end. Its next prompt clears the mark.
func MarkDone(sessionID string) error { return store.Save(store.Done.Path(sessionID), struct{}{}) }

// IsDone reports whether MarkDone was called in the session's present turn.
func IsDone(sessionID string) bool { return exists(store.Done.Path(sessionID)) }

// ClearDone takes that mark away.
func ClearDone(sessionID string) { _ = os.Remove(store.Done.Path(sessionID)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
