package alert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

const outbox storedFile = "outbox.jsonl"

const (
	outboxVersion = 1
	maxEntries    = 500
	maxAge        = 7 * 24 * time.Hour
)

// entry is an alert that some channel has yet to take. The outbox holds one a
// line, so that damage to one line loses no other.
type entry struct {
	Version int       `json:"v"`
	At      time.Time `json:"at"`
	Queued  time.Time `json:"queued"`
	Text    string    `json:"text"`
	Quiet   bool      `json:"quiet,omitempty"`
	About   about     `json:"about,omitzero"`
	// Owed names kinds, and Done the channels that have it. So a mistyped URL
	// gets its backlog once it is mended, and a pass that runs without the
	// setting leaves that backlog alone.
	Owed   []Kind             `json:"owed"`
	Done   []string           `json:"done,omitempty"`
	Failed map[string]failure `json:"failed,omitempty"`
}

// about is what a channel may want to know beside the text.
type about struct {
	Title   string `json:"title,omitempty"`
	Code    string `json:"code,omitempty"`
	Pane    string `json:"pane,omitempty"`
	Project string `json:"project,omitempty"`
	// Request is a digest of the subject of the alert's Ask. The Ask itself is never stored.
	Request string `json:"request,omitempty"`
}

type failure struct {
	At  time.Time `json:"at"`
	Why string    `json:"why"`
	// Stalls counts the channel's turns that this entry helped to use up.
	Stalls int `json:"stalls,omitempty"`
	Tries  int `json:"tries,omitempty"`
	// Pause is how long after At this entry is left alone, and RetryAfter how long the whole channel is.
	Pause      time.Duration `json:"pause,omitempty"`
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

func (e *entry) due(c channel) bool {
	return slices.Contains(e.Owed, c.kind) && !slices.Contains(e.Done, c.id)
}

func (e *entry) settled() bool { return len(e.Owed) == 0 }

func (e *entry) reachedOwner() bool {
	return slices.ContainsFunc(e.Done, func(id string) bool { return id != string(Journal) })
}

func (e *entry) fail(c channel, now time.Time, err error) {
	if e.Failed == nil {
		e.Failed = map[string]failure{}
	}
	last := e.Failed[c.id]
	e.Failed[c.id] = failure{
		At: now, Why: err.Error(), Stalls: last.Stalls,
		Tries: last.Tries + 1, Pause: pauseAfter(last.Tries+1, err), RetryAfter: web.RetryAfter(err),
	}
}

func (e *entry) deliver(c channel, all []channel) {
	e.Done = append(e.Done, c.id)
	delete(e.Failed, c.id)
	e.settle(all)
}

// settle strikes out each kind that has channels, all of which have the entry.
func (e *entry) settle(all []channel) {
	e.Owed = slices.DeleteFunc(e.Owed, func(kind Kind) bool {
		return slices.ContainsFunc(all, func(c channel) bool { return c.kind == kind }) &&
			!slices.ContainsFunc(all, func(c channel) bool { return c.kind == kind && !slices.Contains(e.Done, c.id) })
	})
}

// readEntries returns the entries that can be read, and an error if any cannot.
func readEntries(file storedFile) ([]*entry, error) {
	data, path, err := file.read()
	if err != nil || path == "" || string(data) == cleared {
		return nil, err
	}
	entries, whole := parseOutbox(data)
	if !whole {
		return entries, fmt.Errorf("%s is damaged, or is from a later release", path)
	}
	return entries, nil
}

func parseOutbox(data []byte) (entries []*entry, whole bool) {
	whole = len(data) > 0 // an outbox with nothing in it is removed, never left empty
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) != nil || e.Version != outboxVersion || e.Text == "" {
			whole = false
			continue
		}
		entries = append(entries, &e)
	}
	return entries, whole
}

func writeEntries(file storedFile, entries []*entry) error {
	if len(entries) == 0 {
		return file.remove()
	}
	var data bytes.Buffer
	lines := json.NewEncoder(&data)
	for _, e := range entries {
		if err := lines.Encode(e); err != nil {
			return err
		}
	}
	return file.write(data.Bytes())
}

// setOutboxAside keeps a damaged outbox under another name.
func setOutboxAside() (kept string, err error) {
	paths := outbox.copies()
	if len(paths) == 0 {
		return "", os.ErrNotExist
	}
	kept = paths[0] + ".damaged"
	if err := os.RemoveAll(kept); err != nil {
		return "", err
	}
	// A hard link is better than a move: after a kill, the readable entries are still in the outbox.
	if err := os.Link(paths[0], kept); err == nil {
		return kept, nil
	}
	return kept, os.Rename(paths[0], kept)
}
