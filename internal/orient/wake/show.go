package wake

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// maxShown is how much of an event's text is printed.
const maxShown = 64 << 10

// Event is one event in full. A tool's result repeats its call.
type Event struct {
	Session string    `json:"session"`
	Seq     int       `json:"seq"`
	Kind    string    `json:"kind"`
	At      time.Time `json:"at,omitzero"`
	Tool    string    `json:"tool,omitempty"`
	Command string    `json:"command,omitempty"`
	Files   []string  `json:"files,omitempty"`
	Outcome string    `json:"outcome,omitempty"`
	Text    string    `json:"text,omitempty"`
}

// Show finds event number seq of the session that q names.
func (q Query) Show(ctx context.Context, seq int) (Event, error) {
	at, err := existingPlace(q.Dir)
	if err != nil {
		return Event{}, err
	}
	d, _, err := q.pick(ctx, at)
	switch {
	case err != nil:
		return Event{}, err
	case d == nil:
		return Event{}, errors.New("no earlier session here")
	case seq < 1 || seq > d.session.Events:
		return Event{}, fmt.Errorf("no event %d: session %s has %s", seq, d.session.ID, count(d.session.Events, "event"))
	}
	var found agent.Event
	var calls []agent.Tool
	n := 0
	if _, err := d.agent.Events(d.record, agent.OldestFirst, func(e agent.Event) bool {
		if e.Kind == agent.ToolCall {
			calls = latest(calls, e.Tool, maxPending)
		}
		n, found = n+1, e
		return n < seq
	}); err != nil {
		return Event{}, err
	}
	shown := Event{Session: d.session.ID, Seq: seq, Kind: kindNames[found.Kind], At: found.At}
	if found.Kind == agent.ToolResult || found.Kind == agent.Note && found.Tool.ID != "" {
		shown.Outcome = [...]string{agent.Unsettled: "unsettled", agent.Succeeded: "succeeded", agent.Failed: "failed", agent.Finished: "finished"}[found.Tool.Outcome]
		for _, call := range calls {
			if call.ID == found.Tool.ID {
				found.Tool = call
			}
		}
	}
	shown.Tool, shown.Command, shown.Text = clean(found.Tool.Name), start(printable(found.Tool.Command), maxShown), start(printable(found.Text), maxShown)
	for _, file := range found.Tool.Files {
		shown.Files = append(shown.Files, clean(file))
	}
	return shown, nil
}

var kindNames = map[agent.Kind]string{
	agent.Note: "note", agent.Prompt: "prompt", agent.Command: "command", agent.Reply: "reply",
	agent.ToolCall: "tool call", agent.ToolResult: "tool result", agent.TurnEnd: "turn end",
	agent.Interrupt: "interrupt", agent.Failure: "failure", agent.Compaction: "compaction",
}

func (e Event) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "[seq %d] %s", e.Seq, e.Kind)
	for _, detail := range []string{e.Tool, e.Outcome} {
		if detail != "" {
			out.WriteString(", " + detail)
		}
	}
	if !e.At.IsZero() {
		out.WriteString(e.At.Local().Format(", 2006-01-02 15:04:05"))
	}
	fmt.Fprintf(&out, ", session %s\n", e.Session)
	if e.Command != "" {
		fmt.Fprintf(&out, "$ %s\n", e.Command)
	}
	for _, file := range e.Files {
		fmt.Fprintln(&out, file)
	}
	if text := strings.TrimRight(e.Text, "\n"); text != "" {
		fmt.Fprintln(&out, text)
	}
	return out.String()
}
