// Package panenote is how the hooks and the watcher talk: through private
// files. The hooks say which session a pane holds, and the watcher leaves a
// request for an agent in the middle of a turn.
package panenote

import (
	"os"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/orient/hook/gate"
	"github.com/practice-watch/practice-watch/internal/orient/hook/store"
)

// Note names the session that a pane holds. A note older than the pane's agent
// process was left by an earlier one.
type Note struct {
	SessionID  string    `json:"session_id"`
	Transcript string    `json:"transcript_path"`
	At         time.Time `json:"at"`
}

// A request is filed under its session, so that a hook finds it with one look.
type request struct {
	Pane string `json:"pane"`
	Text string `json:"text"`
}

// Read returns what the hooks last said of a pane.
func Read(socket, pane string) (Note, bool) {
	note := store.Load[Note](gate.Panes.Path(key(socket, pane)))
	return note, note.SessionID != ""
}

// Write says which session a pane holds.
func Write(socket, pane string, note Note) error {
	return store.Save(gate.Panes.Path(key(socket, pane)), note)
}

// Stamped reports whether the prompt hook has run in a session. That shows hooks
// which cannot name their pane, because a shared server runs them.
func Stamped(sessionID string) bool {
	_, err := os.Lstat(gate.Sessions.Path(sessionID))
	return err == nil
}

// Ask leaves text for a session to get after its next tool call. It replaces
// any request that still waits in that pane.
func Ask(socket, pane, sessionID, text string) error {
	withdraw(key(socket, pane))
	return store.Save(gate.Asks.Path(sessionID), request{Pane: key(socket, pane), Text: text})
}

// Take returns the request that waits for a session, if any, to one caller only.
func Take(sessionID string) string {
	path := gate.Asks.Path(sessionID)
	r := store.Load[request](path)
	// Of parallel tool calls, the one whose removal succeeds delivers.
	if r.Text == "" || os.Remove(path) != nil {
		return ""
	}
	return r.Text
}

// Forget removes a pane's note and its request.
func Forget(socket, pane string) {
	_ = os.Remove(gate.Panes.Path(key(socket, pane)))
	withdraw(key(socket, pane))
}

func withdraw(paneKey string) {
	entries, _ := os.ReadDir(gate.Asks.Dir())
	for _, entry := range entries {
		if path := filepath.Join(gate.Asks.Dir(), entry.Name()); store.Load[request](path).Pane == paneKey {
			_ = os.Remove(path)
		}
	}
}

// key resolves the socket's folder, not the socket, which is gone once its server is.
func key(socket, pane string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(socket)); err == nil {
		socket = filepath.Join(dir, filepath.Base(socket))
	}
	return gate.PaneKey(socket, pane)
}
