package panenote

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
)

// Topic is what the watcher asks of a session in the middle of a turn. A
// session can have one request on each topic.
type Topic string

// The topics.
const (
	Handover Topic = ""
	WindDown Topic = "wind-down"
)

// Progress is how far a request has come.
type Progress int

// A request that was withdrawn, or that outlived its context, is NotAsked again.
const (
	NotAsked Progress = iota
	Waiting
	Delivered
)

type request struct {
	Pane  string `json:"pane"`
	Topic Topic  `json:"topic,omitempty"`
	Text  string `json:"text"`
}

func topics() []Topic { return []Topic{Handover, WindDown} }

// A request is filed under its session, so that a hook finds it with one look.
func (t Topic) waitingPath(sessionID string) string { return store.Asks.Path(sessionID + string(t)) }

// A hook delivers a request by renaming its file to this.
func (t Topic) deliveredPath(sessionID string) string { return t.waitingPath(sessionID) + ".delivered" }

// Ask leaves text for a session to get after its next tool call. It replaces
// any earlier request on the same topic in that pane.
func (t Topic) Ask(socket, pane, sessionID, text string) error {
	paneKey := store.PaneKey(socket, pane)
	withdrawWhere(func(r request) bool { return r.Pane == paneKey && r.Topic == t })
	return store.Save(t.waitingPath(sessionID), request{Pane: paneKey, Topic: t, Text: text})
}

// Progress tells whether a hook has delivered the session's request. It changes nothing.
func (t Topic) Progress(sessionID string) Progress {
	switch {
	case exists(t.waitingPath(sessionID)):
		return Waiting
	case exists(t.deliveredPath(sessionID)):
		return Delivered
	}
	return NotAsked
}

// Withdraw removes the session's request, or the record of its delivery.
func (t Topic) Withdraw(sessionID string) {
	_ = os.Remove(t.waitingPath(sessionID))
	_ = os.Remove(t.deliveredPath(sessionID))
}

// Take returns the text of the requests that wait for a session, and marks them
// delivered. Each request goes to one caller only.
func Take(sessionID string) string {
	var texts []string
	for _, topic := range topics() {
		// Of parallel tool calls, the one whose rename succeeds delivers.
		if err := os.Rename(topic.waitingPath(sessionID), topic.deliveredPath(sessionID)); err == nil {
			texts = append(texts, store.Load[request](topic.deliveredPath(sessionID)).Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// WithdrawAll removes the session's requests on every topic.
func WithdrawAll(sessionID string) {
	for _, topic := range topics() {
		topic.Withdraw(sessionID)
	}
}

func withdrawWhere(match func(request) bool) {
	entries, _ := os.ReadDir(store.Asks.Dir())
	for _, entry := range entries {
		path := filepath.Join(store.Asks.Dir(), entry.Name())
		if match(store.Load[request](path)) {
			_ = os.Remove(path)
		}
	}
}
