// Package gate holds what a hook needs to learn that it has nothing to say:
// its input, and where the state files are.
// Package early uses it, which limits its imports.
package gate

import (
	"os"
	"strconv"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// Interval is the least time between two stamps of one session.
const Interval = 600 * time.Second

// Folder is a kind of state file.
type Folder string

// The folders under the program's state folder, and what names a file in each.
const (
	Sessions Folder = "hook-sessions" // session id
	Asks     Folder = "hook-asks"     // session id
	Panes    Folder = "hook-panes"    // PaneKey
	Trees    Folder = "hook-trees"    // top of a working tree
)

// Dir is the folder's path.
func (f Folder) Dir() string { return dirs.State() + "/" + string(f) }

// Path is the file for a key. Its name is the key's FNV-1a hash, so no key is ever a path.
func (f Folder) Path(key string) string {
	hash := uint64(14695981039346656037)
	for i := range len(key) {
		hash = (hash ^ uint64(key[i])) * 1099511628211
	}
	return f.Dir() + "/" + strconv.FormatUint(hash, 16)
}

// PaneKey names a pane among those of every tmux server.
func PaneKey(socket, pane string) string { return socket + "\x00" + pane }

// Pane is the tmux pane that this process was started under, by its environment.
func Pane() (socket string, serverPID int, pane string) {
	// $TMUX is socket,pid,session, and the socket may hold commas itself.
	tmux := os.Getenv("TMUX")
	for i, last := len(tmux)-1, 0; i > 0; i-- {
		if tmux[i] != ',' {
			continue
		}
		if last > 0 {
			serverPID, _ = strconv.Atoi(tmux[i+1 : last])
			return tmux[:i], serverPID, os.Getenv("TMUX_PANE")
		}
		last = i
	}
	return "", 0, os.Getenv("TMUX_PANE")
}

// Due reports whether a session last stamped at the given Unix time gets another stamp.
func Due(stamped int64, now time.Time) bool {
	gap := now.Unix() - stamped
	return gap < 0 || gap >= int64(Interval/time.Second)
}

// Idle reports whether args run a hook that is certain to do nothing. It is
// only a short cut: when in doubt it says no, and the hook itself decides.
func Idle(args []string) bool {
	plain := len(args) == 2 || len(args) == 4 && args[2] == "--agent"
	if !plain || args[0] != "hook" || args[1] != "prompt" && args[1] != "tool" {
		return false
	}
	input := Stdin()
	id := unquote(input["session_id"])
	if id == "" {
		return false
	}
	if args[len(args)-1] == "gemini" {
		id = RecordedID(unquote(input["transcript_path"]), id)
	}
	if args[1] == "tool" {
		_, err := os.Lstat(Asks.Path(id))
		return err != nil
	}
	stamped, err := strconv.ParseInt(fileFields(Sessions.Path(id))["stamped"], 10, 64)
	if err != nil || Due(stamped, time.Now()) {
		return false
	}
	socket, _, pane := Pane()
	if socket == "" || pane == "" {
		return true
	}
	note := fileFields(Panes.Path(PaneKey(socket, pane)))
	return unquote(note["session_id"]) == id && unquote(note["transcript_path"]) == unquote(input["transcript_path"])
}

// RecordedID is the id that a recording of Gemini CLI's starts with, or else reported.
// When it falls back on another model it reports a new id to its hooks, but goes on
// with the same recording, and can be resumed only by the old one.
func RecordedID(transcript, reported string) string {
	if id := unquote(fileFields(transcript)["sessionId"]); id != "" {
		return id
	}
	return reported
}

// unquote is the text of a JSON string, or nothing where Go would spell it differently.
func unquote(raw string) string {
	text, _ := strconv.Unquote(raw)
	return text
}

// fileFields are those near the start of a regular file.
func fileFields(path string) Fields {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head := make([]byte, 8<<10)
	n, _ := f.Read(head)
	var s scanner
	s.feed(head[:n])
	return s.fields
}
