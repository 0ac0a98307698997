package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/inbox/replies"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

// Kind is the sort of a channel.
type Kind string

// The kinds of channel. The outbox stores these words.
const (
	Journal Kind = "journal"
	Command Kind = "command"
	URL     Kind = "url"
	Phone   Kind = "phone"
	// Heartbeat takes no alerts. Only Test lists it.
	Heartbeat Kind = "heartbeat"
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
	level level
	about about
	// ask is set for the phone alone.
	ask *Ask
}

type channel struct {
	name string
	kind Kind
	// id tells it from the others in the outbox.
	id string
	// flaw is why the channel cannot work even when send succeeds.
	flaw error
	// send returns soon after ctx ends, and its errors hold no token.
	send func(ctx context.Context, m message) error
}

// Sender delivers alerts on the channels that the settings name.
type Sender struct {
	channels    []channel
	heartbeat   *heartbeat
	phone       *replies.Phone
	silentHours settings.Hours
	// tokens are the secret parts of the URLs, which a quoted dialog may show.
	tokens  []string
	timeout time.Duration
	now     func() time.Time
}

// New checks the settings. It opens no file and calls no service. The sender is
// usable even with an error: it has every channel that is valid.
func New(s settings.Settings) (*Sender, error) {
	sender := &Sender{channels: []channel{journalChannel()}, timeout: s.CallTimeout.Duration, now: time.Now, silentHours: s.SilentHours}
	tameLibrary()
	var bad []error
	if s.AlertCommand != "" {
		sender.channels = append(sender.channels, commandChannel(s.AlertCommand))
	}
	urls, err := urlChannels(s.AlertURLs)
	if err != nil {
		bad = append(bad, fmt.Errorf("WATCH_ALERT_URL: %w", err))
	}
	sender.channels = append(sender.channels, urls...)
	sender.tokens = tokensIn(append(splitURLs(s.AlertURLs), s.HeartbeatURL))
	if s.Phone != "" {
		bad = append(bad, sender.addPhone(s.Phone))
	}
	if s.HeartbeatURL != "" {
		sender.heartbeat, err = newHeartbeat(s.HeartbeatURL, s.HeartbeatKey)
		bad = append(bad, err)
	}
	if len(s.HeartbeatKey) >= tokenLength {
		sender.tokens = append(sender.tokens, s.HeartbeatKey)
	}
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

// Test sends a test message on every channel, with sound at any hour, and pings
// the heartbeat. It says how each fared, and leaves the outbox alone.
func (s *Sender) Test(ctx context.Context) []Channel {
	e := s.newEntry(Alert{Host: hostName(), Code: "test", What: "This is a test alert from practice-watch", Do: "Nothing needs you."})
	channels := slices.Clone(s.channels)
	if s.heartbeat != nil {
		channels = append(channels, s.heartbeat.ping())
	}
	list := make([]Channel, len(channels))
	var all sync.WaitGroup
	for i, c := range channels {
		list[i] = Channel{Name: c.name, Kind: c.kind}
		all.Go(func() {
			if err := cmp.Or(s.try(ctx, c, message{text: e.Text, level: loud, about: e.About}), c.flaw); err != nil {
				list[i].Failure, list[i].FailedAt = err.Error(), s.now()
			}
		})
	}
	all.Wait()
	return list
}

func hostName() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	return host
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
