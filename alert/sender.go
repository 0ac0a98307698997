package alert

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/settings"
)

// Kind is the sort of a channel.
type Kind string

// The kinds of channel. The outbox stores these words.
const (
	Journal Kind = "journal"
	Command Kind = "command"
	URL     Kind = "url"
)

// Channel describes one way to the owner. Nothing in it holds a token.
type Channel struct {
	Name string
	Kind Kind
	// Pending counts the alerts that wait for it.
	Pending int
	// Failure is why it last failed, or empty while it works.
	Failure  string
	FailedAt time.Time
}

type message struct {
	text  string
	quiet bool
}

type channel struct {
	name string
	kind Kind
	// id tells it from the others in the outbox.
	id string
	// send returns soon after ctx ends, and its errors hold no token.
	send func(ctx context.Context, m message) error
}

// Sender delivers alerts on the channels that the settings name.
type Sender struct {
	channels  []channel
	heartbeat *url.URL
	// tokens are the secret parts of the URLs, which a quoted dialog may show.
	tokens  []string
	timeout time.Duration
	now     func() time.Time
}

// New checks the settings. It opens no file and calls no service. The sender is
// usable even with an error: it has every channel that is valid.
func New(s settings.Settings) (*Sender, error) {
	sender := &Sender{channels: []channel{journalChannel()}, timeout: s.CallTimeout.Duration, now: time.Now}
	var bad []error
	if s.AlertCommand != "" {
		sender.channels = append(sender.channels, commandChannel(s.AlertCommand))
	}
	urls, err := urlChannels(s.AlertURLs)
	if err != nil {
		bad = append(bad, fmt.Errorf("WATCH_ALERT_URL: %w", err))
	}
	sender.channels = append(sender.channels, urls...)
	if s.HeartbeatURL != "" {
		u, err := url.Parse(s.HeartbeatURL)
		if err != nil || !isWeb(u) || strings.ContainsAny(s.HeartbeatURL, " \t") {
			bad = append(bad, errors.New("WATCH_HEARTBEAT_URL: want one http:// or https:// URL"))
		} else {
			sender.heartbeat = u
		}
	}
	sender.tokens = tokensIn(append(splitURLs(s.AlertURLs), s.HeartbeatURL))
	return sender, settings.Join(bad...)
}

// Pending counts the alerts that some channel has yet to take.
func (s *Sender) Pending() int {
	entries, _ := readEntries(outbox)
	count := 0
	for _, e := range entries {
		for _, c := range s.channels {
			if e.due(c) {
				count++
				break
			}
		}
	}
	return count
}

// Channels lists every channel, the journal first, with what the outbox says of it.
func (s *Sender) Channels() []Channel {
	entries, _ := readEntries(outbox)
	list := make([]Channel, len(s.channels))
	for i, c := range s.channels {
		list[i] = Channel{Name: c.name, Kind: c.kind}
		for _, e := range entries {
			if !e.due(c) {
				continue
			}
			list[i].Pending++
			if failed := e.Failed[c.id]; failed.At.After(list[i].FailedAt) {
				list[i].Failure, list[i].FailedAt = failed.Why, failed.At
			}
		}
	}
	return list
}

// Test sends a test message on every channel and says how each fared. It leaves
// the outbox alone.
func (s *Sender) Test(ctx context.Context) []Channel {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	m := message{text: Alert{Host: host, What: "This is a test alert from practice-watch", Do: "Nothing needs you."}.String()}
	list := make([]Channel, len(s.channels))
	var all sync.WaitGroup
	for i, c := range s.channels {
		list[i] = Channel{Name: c.name, Kind: c.kind}
		all.Go(func() {
			if err := s.try(ctx, c, m); err != nil {
				list[i].Failure, list[i].FailedAt = err.Error(), s.now()
			}
		})
	}
	all.Wait()
	return list
}

// Heartbeat calls WATCH_HEARTBEAT_URL, if there is one.
func (s *Sender) Heartbeat(ctx context.Context) error {
	if s.heartbeat == nil {
		return nil
	}
	ping := channel{send: func(ctx context.Context, _ message) error {
		return tokenFree(get(ctx, s.heartbeat), s.heartbeat)
	}}
	if err := s.try(ctx, ping, message{}); err != nil {
		return fmt.Errorf("heartbeat: %w", err)
	}
	return nil
}

func (s *Sender) try(ctx context.Context, c channel, m message) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no answer in %v", s.timeout))
	defer cancel()
	err := c.send(ctx, m)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// within stops waiting, once ctx ends, for a library call that takes no context.
func within(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() { done <- unpanicked(call) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unpanicked is for shoutrrr, some of whose services index past the end of a
// short URL or read the body of an answer that never came.
func unpanicked(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the URL is incomplete, or the service did not answer")
		}
	}()
	return call()
}
