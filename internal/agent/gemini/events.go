package gemini

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// Events reads a recording in either form: one record a line, or the single
// JSON document that older versions rewrite after every message.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (int, error) {
	out := emitter{yield: yield, order: order, dir: projectRoot(filepath.Dir(filepath.Dir(s.Path)))}
	if order == agent.Skim && s.ID != "" {
		// Subagents record into a folder that is named after the session.
		subagents := transcript.Subagents{Records: Agent{}, Yield: yield}
		folder := filepath.Join(filepath.Dir(s.Path), s.ID)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			subagents.Add(agent.Session{Path: filepath.Join(folder, entry.Name())})
		}
		out.yield = subagents.Pass
		defer subagents.Flush()
	}
	if strings.HasSuffix(s.Path, ".json") {
		return out.document(s.Path)
	}
	skipped, err := transcript.Read(s.Path, order, func(line transcript.Object) ([]agent.Event, bool) {
		r, ok := parseRecord(line)
		if r.id == "" {
			return r.events, ok
		}
		return out.add(r), ok
	}, out.pass)
	out.flush()
	return skipped, err
}

// emitter turns records into events. A message is written again, whole, when
// its tokens or tool calls arrive, so only the last of a run with one id counts.
type emitter struct {
	yield   func(agent.Event) bool
	order   agent.Order
	dir     string
	stopped bool
	// previous is the record that was read before this one. Going forward it has not been emitted yet.
	previous record
	summary  string
}

// add takes the next record that was read, and returns the events that are now certain.
func (e *emitter) add(r record) []agent.Event {
	previous, repeated := e.previous, r.id == e.previous.id
	if e.order == agent.NewestFirst && repeated {
		return nil
	}
	e.previous = r
	switch {
	case e.order == agent.NewestFirst:
		return r.eventsBefore(previous)
	case repeated:
		return nil
	default:
		return previous.eventsBefore(r)
	}
}

// flush yields the last record of a forward read.
func (e *emitter) flush() {
	if e.order != agent.NewestFirst && !e.stopped {
		transcript.Yield(e.previous.events, e.order, e.pass)
	}
}

// pass yields an event, unless it repeats the latest summary.
func (e *emitter) pass(event agent.Event) bool {
	if event.Kind == agent.Compaction && event.Text != "" {
		if event.Text == e.summary {
			return true
		}
		e.summary = event.Text
	}
	event.Dir = e.dir
	e.stopped = !e.yield(event)
	return !e.stopped
}

// eventsBefore is r's events, given the record that follows it in time. When
// Gemini CLI edits its history it records all of it anew, at once. The replies
// then have no model, and that gives away the prompts before them.
func (r record) eventsBefore(next record) []agent.Event {
	if r.prompt && next.replayed && next.at.Sub(r.at) < time.Second {
		return nil
	}
	return r.events
}

// document reads the older form one message at a time. It has no way in from the end.
func (e *emitter) document(path string) (skipped int, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var records []record
	whole := eachMessage(json.NewDecoder(bufio.NewReaderSize(f, 64<<10)), func(message []byte) bool {
		r, ok := parseRecord(transcript.Members(gjson.ParseBytes(message)))
		switch {
		case !ok || r.id == "":
			skipped++
			return true
		case r.compressed:
			// This form keeps no summary, so the notice is all there is.
			r.events = []agent.Event{{Kind: agent.Compaction, At: r.at}}
		}
		if e.order != agent.NewestFirst {
			return transcript.Yield(e.add(r), e.order, e.pass)
		}
		records = append(records, r)
		return true
	})
	if !whole {
		skipped++
	}
	for _, r := range slices.Backward(records) {
		if !transcript.Yield(e.add(r), e.order, e.pass) {
			break
		}
	}
	e.flush()
	return skipped, nil
}

// eachMessage walks a document's messages, and reports whether it met no broken JSON.
func eachMessage(d *json.Decoder, yield func([]byte) bool) bool {
	if token, _ := d.Token(); token != json.Delim('{') {
		return false
	}
	var value json.RawMessage
	for key, _ := d.Token(); key != "messages"; key, _ = d.Token() {
		if d.Decode(&value) != nil {
			return false
		}
	}
	if token, _ := d.Token(); token != json.Delim('[') {
		return false
	}
	for d.More() {
		if d.Decode(&value) != nil {
			return false
		}
		if !yield(value) {
			return true
		}
	}
	_, err := d.Token()
	return err == nil
}
