// Package gate holds what a hook needs to learn that it has nothing to say:
// its input, and where the state files are.
package gate

import (
	"os"
	"strconv"
	"time"
)

// Interval is the least time between two stamps of one session.
const Interval = 600 * time.Second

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
