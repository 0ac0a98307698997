// Package history is the bounded, private log of what the passes saw and did.
// The board and the report read it. No decision does, so it can be deleted.
package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Kind is what an Event records.
type Kind string

// The kinds. Each from Nudged on is a message that the agent took, or a launch.
const (
	Labelled   Kind = "label"    // Text is on, waits or info
	Released   Kind = "off"      // the pane came off the watch; Text says why
	Changed    Kind = "state"    // the state changed; Text is the reason or the question
	Alerted    Kind = "alert"    // Text is what happened
	Unseen     Kind = "unseen"   // no pass ran from Since to At, as on a sleeping machine
	Nudged     Kind = "nudge"    // a counted nudge, after idleness or an error
	Resumed    Kind = "resume"   // after a usage limit
	Rung       Kind = "ring"     // doorbells or a mark
	Sent       Kind = "send"     // the send command
	Asked      Kind = "ask"      // for a handover
	HandedOver Kind = "handover" // Pane is the successor; Text names the old pane
	Revived    Kind = "revive"
	FellBack   Kind = "fallback"  // follows HandedOver where Agent is another agent; Text says why
	WoundDown  Kind = "wind-down" // Text says why
	TaskGiven  Kind = "task"      // Text is the title; Task has no Result yet
	SentBack   Kind = "send-back" // a check failed; Text says how
	TaskEnded  Kind = "task-end"  // Task is set
	Answered   Kind = "answer"    // Answer is set
)

// Event is one line of the log.
type Event struct {
	Version int       `json:"v"`
	At      time.Time `json:"at"`
	Kind    Kind      `json:"kind"`
	Since   time.Time `json:"since,omitzero"`
	// Line names a line of work, and stays the same across handovers.
	Line   string     `json:"line"`
	Socket string     `json:"socket"`
	Pane   string     `json:"pane"`
	Dir    string     `json:"dir,omitempty"`
	Agent  agent.Name `json:"agent,omitempty"`
	// State is the pane's state at the time.
	State      agent.State `json:"state"`
	SessionID  string      `json:"session_id,omitempty"`
	Transcript string      `json:"transcript,omitempty"`
	Context    int         `json:"context_tokens,omitempty"`
	Text       string      `json:"text,omitempty"`
	// Words is the last line of the agent's reply, if it had just given one.
	Words string `json:"words,omitempty"`
	// Resume is the shell command that continues the session of a pane that was lost.
	Resume string `json:"resume,omitempty"`
	// Unmended is the test or build that still failed when the agent said that it was done.
	Unmended string  `json:"unmended,omitempty"`
	Task     *Task   `json:"task,omitempty"`
	Answer   *Answer `json:"answer,omitempty"`
}

const (
	version = 1
	// maxSize is where the log is rotated. One older file is kept.
	maxSize = 4 << 20
	maxText = 500
)

func path() string { return filepath.Join(dirs.State(), "events.jsonl") }

// Append adds events to the log. The caller holds the pass's lock.
func Append(events []Event) error {
	if len(events) == 0 {
		return nil
	}
	// The first line break seals off a line that a full disk cut short.
	lines := bytes.NewBufferString("\n")
	for _, e := range events {
		e.Version, e.Text, e.Words, e.Unmended = version, brief(e.Text), brief(e.Words), brief(e.Unmended)
		e.Task, e.Answer = e.Task.masked(), e.Answer.masked()
		if err := json.NewEncoder(lines).Encode(e); err != nil {
			return err
		}
	}
	if info, err := os.Stat(path()); err == nil && info.Size() > maxSize {
		if err := os.Rename(path(), path()+".1"); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(path(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(f)
	return errors.Join(err, f.Close())
}

func brief(text string) string { return mask.Start(text, maxText) }

// Read returns the log in the order that it was written, less any damaged line.
func Read() ([]Event, error) { return read(func([]byte) bool { return true }) }

// ReadLines is Read for only some lines of work. It does not decode the events of the others.
func ReadLines(lines []string) ([]Event, error) {
	return read(func(event []byte) bool { return slices.Contains(lines, gjson.GetBytes(event, "line").Str) })
}

func read(wanted func(event []byte) bool) ([]Event, error) {
	var events []Event
	for _, file := range []string{path() + ".1", path()} {
		_, err := jsonl.Forward(file, func(line []byte) bool {
			var e Event
			if wanted(line) && json.Unmarshal(line, &e) == nil && e.Version > 0 {
				events = append(events, e)
			}
			return true
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return events, err
		}
	}
	return events, nil
}
