package requests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
)

// All lists the requests that wait in any pane, oldest first.
func All() []Request {
	entries, _ := os.ReadDir(folder())
	found := make([]Request, len(entries))
	var calls sync.WaitGroup
	for i, entry := range entries {
		calls.Go(func() { found[i], _ = Find(entry.Name()) })
	}
	calls.Wait()
	found = slices.DeleteFunc(found, func(r Request) bool { return r.ID == "" })
	slices.SortFunc(found, func(a, b Request) int { return a.At.Compare(b.At) })
	return found
}

// In reports whether the request belongs to a pane that holds the given session, which may be unknown.
func (r Request) In(socket, pane, sessionID string) bool {
	if r.Pane == "" {
		return sessionID != "" && r.SessionID == sessionID
	}
	return store.PaneKey(r.Socket, r.Pane) == store.PaneKey(socket, pane)
}

// Find returns the request with an id, or ErrStale or ErrUsed.
func Find(id string) (Request, error) {
	c, err := dial(id)
	if err != nil {
		return Request{}, err
	}
	_ = c.conn.Close()
	return c.request, nil
}

// Answer gives a verdict to the process that holds a request. It returns nil
// only if that process has passed the verdict on to its agent. Of several
// answers to one request, at most one is taken.
func Answer(id string, verdict Verdict) error { return send(id, order{Verdict: verdict}) }

// Withdraw ends the process that holds a request, with no decision. The dialog
// stays on screen, if it is still there.
func Withdraw(id string) error { return send(id, order{Withdraw: true}) }

func send(id string, o order) error {
	c, err := dial(id)
	if err != nil {
		return err
	}
	defer c.conn.Close() //nolint:errcheck // the outcome has been read by then
	o.ID = c.request.ID
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	if err := json.NewEncoder(c.conn).Encode(o); err != nil {
		return gone(o.ID)
	}
	var result outcome
	err = c.lines.Decode(&result)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the agent's hook did not say whether it took the answer: %w", err)
	case result == taken:
		return nil
	case result == used:
		return ErrUsed
	case result == unfit:
		return cmp.Or(c.request.Fits(o.Verdict), ErrUnfit)
	case result == fromAgent:
		return ErrFromAgent
	}
	return gone(o.ID)
}

// call is a connection to the holder of a request.
type call struct {
	conn    net.Conn
	lines   *json.Decoder
	request Request
}

func dial(id string) (call, error) {
	id = strings.ToLower(id)
	if !isID(id) {
		return call{}, ErrStale
	}
	var c call
	err := withAddress(id, func(address string) (err error) {
		c.conn, err = net.DialTimeout("unix", address, patience)
		return err
	})
	if errors.Is(err, syscall.ECONNREFUSED) {
		removeIfOld(socketPath(id), time.Minute) // its holder was killed
	}
	if err != nil {
		return call{}, gone(id)
	}
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	c.lines = json.NewDecoder(io.LimitReader(c.conn, maxLine))
	err = c.lines.Decode(&c.request)
	if err != nil || c.request.ID != id || c.request.contentID() != id {
		_ = c.conn.Close()
		return call{}, gone(id)
	}
	return c, nil
}

func gone(id string) error {
	if _, err := os.Lstat(usedPath(id)); err == nil {
		return ErrUsed
	}
	return ErrStale
}

func removeIfOld(path string, age time.Duration) {
	if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > age {
		_ = os.Remove(path)
	}
}
