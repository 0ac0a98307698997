package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/sys/web"
)

const (
	// maxRefusals ends a channel's turn, so that a service which is down or
	// limiting its rate is not asked for the whole backlog on every pass.
	maxRefusals = 10
	// turnTimeouts bounds the turn of a channel that works, but slowly.
	turnTimeouts = 4
)

// Post delivers alerts and retries earlier failures, each channel by itself.
// taken means that every one of alerts was delivered on each channel or is in
// the outbox, or, where no outbox can be kept, reached the owner by some channel.
// If not, the caller must post them again. Calls must not overlap,
// in any process: the pass's lock sees to that.
//
// waiting is all that needs a person now, whether or not it has been posted. It
// makes the summary at the end of the silent hours, and gives a retried alert
// its buttons.
func (s *Sender) Post(ctx context.Context, alerts, waiting []Alert) (taken bool, problems []error) {
	summary, due := s.summary(waiting)
	if due {
		alerts = append(slices.Clone(alerts), summary)
	}
	taken, problems = s.post(ctx, alerts, waiting)
	if due && taken {
		_ = silenced.remove() // summary has just written it
	}
	return taken, problems
}

func (s *Sender) post(ctx context.Context, alerts, waiting []Alert) (taken bool, problems []error) {
	stored, damage := readEntries(outbox)
	if len(stored) == 0 && len(alerts) == 0 && damage == nil {
		return true, nil
	}
	r := round{Sender: s, file: outbox, stored: stored, live: slices.Concat(alerts, waiting)}
	if damage != nil {
		alerts = append(r.setAside(damage), alerts...)
	}
	for _, a := range alerts {
		r.add(a)
	}
	r.holdBacklog = len(stored) > 0 && !r.canRecord()
	r.deliver(ctx)
	return r.finish(), r.problems
}

// deliver gives each channel its turn, side by side, and reports whether any had something to send.
func (r *round) deliver(ctx context.Context) (busy bool) {
	var turns sync.WaitGroup
	for _, c := range r.channels {
		queue := r.queue(c)
		busy = busy || len(queue) > 0
		turns.Go(func() { r.turn(ctx, c, queue) })
	}
	turns.Wait()
	return busy
}

// round is one Post. New alerts enter the outbox only at its end: until Post
// returns the caller still holds them, and would post them again after a kill.
type round struct {
	*Sender
	file storedFile
	// keepDelivered leaves entries in the file after every channel has them.
	keepDelivered bool
	// live are the caller's own alerts. Only they can give a message buttons.
	live []Alert
	// holdBacklog leaves the stored entries untried.
	holdBacklog bool
	// mu guards what follows, and the entries, while the channels take their turns.
	mu            sync.Mutex
	stored, fresh []*entry
	problems      []error
	// unread is set while a damaged outbox is still in place, so that it is not written over.
	unread error
}

// canRecord reports whether the delivery of a stored entry could be recorded. If
// not, it would be delivered again on every pass. A full disk still lets the
// outbox be removed, which is enough when only one channel is behind.
func (r *round) canRecord() bool {
	if r.save(r.stored) == nil {
		return true
	}
	behind := 0
	for _, c := range r.channels {
		if slices.ContainsFunc(r.stored, func(e *entry) bool { return e.due(c) }) {
			behind++
		}
	}
	return behind == 1 && r.file.removable()
}

// setAside keeps a damaged outbox for the owner to read, and returns the alert that says so.
func (r *round) setAside(damage error) []Alert {
	r.problems = append(r.problems, damage)
	kept, err := setOutboxAside()
	if err != nil {
		r.unread = err
		return nil
	}
	return []Alert{{What: "Some undelivered alerts could not be read back", Do: "What is left of them is in " + kept}}
}

// masked hides the channels' own tokens, which a quoted dialog may show.
func (s *Sender) masked(a Alert) Alert {
	a.What, a.Do = s.withoutTokens(a.What), s.withoutTokens(a.Do)
	return a
}

func (s *Sender) withoutTokens(text string) string {
	for _, token := range s.tokens {
		text = wrapped(token).ReplaceAllLiteralString(text, mask.Mark)
	}
	return text
}

func (s *Sender) newEntry(a Alert) *entry {
	a = s.masked(a)
	now := s.now()
	pane, _, _ := strings.Cut(line(a.Pane, maxName), " ")
	e := &entry{
		Version: outboxVersion, At: cmp.Or(a.At, now), Queued: now, Text: a.String(), Quiet: a.Quiet,
		About: about{Title: a.title(), Code: line(a.Code, maxName), Pane: pane, Project: line(a.Project, maxRead)},
	}
	if a.Ask != nil {
		e.About.Request = digest(a.Ask.Subject)
	}
	return e
}

func (r *round) add(a Alert) {
	e := r.newEntry(a)
	// A caller that was killed before it recorded an alert posts it again.
	if slices.ContainsFunc(r.stored, func(old *entry) bool { return old.At.Equal(e.At) && old.Text == e.Text }) {
		return
	}
	for _, c := range r.channels {
		e.Owed = append(e.Owed, c.kind)
	}
	e.Owed = slices.Compact(e.Owed)
	r.fresh = append(r.fresh, e)
}

// queue is what a channel should be offered now: oldest first, but behind all
// others those that used up its turn before.
func (r *round) queue(c channel) []*entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	if slices.ContainsFunc(r.stored, func(e *entry) bool { return e.Failed[c.id].closesChannel(now) }) {
		return nil
	}
	queue := slices.Concat(r.stored, r.fresh)
	if r.holdBacklog {
		queue = slices.Clone(r.fresh)
	}
	queue = slices.DeleteFunc(queue, func(e *entry) bool { return !e.due(c) })
	if !slices.ContainsFunc(queue, func(e *entry) bool { return !e.Failed[c.id].pauses(now) }) {
		return nil
	}
	slices.SortStableFunc(queue, func(a, b *entry) int { return cmp.Compare(a.Failed[c.id].Stalls, b.Failed[c.id].Stalls) })
	return queue
}

// message is an entry as a channel gets it now. An agent can write the outbox,
// so a message with buttons takes its words too from the caller's own alert.
func (r *round) message(e *entry, c channel) message {
	m := message{text: e.Text, level: r.levelNow(e.Quiet), about: e.About}
	asking := slices.IndexFunc(r.live, func(a Alert) bool { return a.Ask != nil && digest(a.Ask.Subject) == e.About.Request })
	if c.kind == Phone && asking >= 0 {
		own := r.newEntry(r.live[asking])
		m.text, m.about, m.ask = own.Text, own.About, r.maskedAsk(*r.live[asking].Ask)
	}
	return m
}

func (r *round) turn(ctx context.Context, c channel, queue []*entry) {
	var (
		began   = time.Now()
		wasted  time.Duration
		refused []*entry
		last    error
		stalled bool
	)
	for _, e := range queue {
		if stalled || ctx.Err() != nil || time.Since(began) > turnTimeouts*r.timeout {
			break
		}
		// Entries that are pausing go along with one that is due, for as long as the channel works.
		if last != nil && r.pausing(e, c) {
			continue
		}
		m, late := r.message(e, c), slices.Contains(r.stored, e)
		if late {
			m.text += " (delayed: this happened " + e.At.Local().Format("Mon 2 Jan 15:04 MST") + ")"
		}
		tried := time.Now()
		err := r.try(ctx, c, m)
		r.record(c, e, err, late)
		if err != nil {
			last, refused, wasted = err, append(refused, e), wasted+time.Since(tried)
			// A service may give up sooner than we would, and is no less hung for that.
			stalled = len(refused) == maxRefusals || wasted > r.timeout/4 || web.RetryAfter(err) > 0
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if last != nil {
		r.problems = append(r.problems, fmt.Errorf("alert by %s failed, and will be tried again: %w", c.name, last))
	}
	if stalled {
		for _, e := range refused {
			failed := e.Failed[c.id]
			failed.Stalls++
			e.Failed[c.id] = failed
		}
	}
}

func (r *round) pausing(e *entry, c channel) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return e.Failed[c.id].pauses(r.now())
}

func (r *round) record(c channel, e *entry, err error, stored bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		e.fail(c, r.now(), err)
		return
	}
	e.deliver(c, r.channels)
	if stored {
		// At once, so that a kill does not repeat the backlog. finish reports a failure.
		_ = r.save(r.stored)
	}
}

func (r *round) save(entries []*entry) error {
	if r.unread != nil {
		return r.unread
	}
	if !r.keepDelivered {
		entries = slices.DeleteFunc(slices.Clone(entries), (*entry).settled)
	}
	return writeEntries(r.file, entries)
}

// finish drops what is past the outbox's bounds, never a new alert, and stores the rest.
func (r *round) finish() (taken bool) {
	for _, e := range r.stored {
		e.settle(r.channels)
	}
	fresh, stored := slices.DeleteFunc(r.fresh, (*entry).settled), slices.DeleteFunc(r.stored, (*entry).settled)
	waiting := len(stored)
	stored = slices.DeleteFunc(stored, func(e *entry) bool { return r.now().Sub(e.Queued) > maxAge })
	stored = stored[min(len(stored), max(0, len(stored)+len(fresh)-maxEntries)):]
	if err := r.save(slices.Concat(stored, fresh)); err != nil {
		r.problems = append(r.problems, fmt.Errorf("cannot keep undelivered alerts: %w", err))
		// Posting an alert again would repeat it on the channels that work, on every pass.
		return !slices.ContainsFunc(fresh, func(e *entry) bool { return !e.reachedOwner() })
	}
	if dropped := waiting - len(stored); dropped > 0 {
		r.problems = append(r.problems, fmt.Errorf("gave up on the oldest undelivered alerts (%d): the outbox keeps %d, for %d days",
			dropped, maxEntries, maxAge/(24*time.Hour)))
	}
	return true
}
