// Package board is the live view of the watch. It draws what each machine's
// overview holds, and decides nothing.
package board

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Source is the machines that the board shows. Calls come side by side, and may be slow.
type Source interface {
	// Look asks one machine: this one if host is empty.
	Look(ctx context.Context, host string) overview.Machine
	// Label's terms end the sentence "it is on the watch".
	Label(ctx context.Context, t Target, label rules.Label) (terms string, err error)
	// Answer changes nothing unless the dialog or the wait with that id is still open.
	Answer(ctx context.Context, t Target, a Answer) error
	// Visit has the terminal until it returns.
	Visit(ctx context.Context, t Target) error
}

// board belongs to the goroutine of Run. Others reach it through news.
type board struct {
	view
	source  Source
	display *display
	news    chan func()
	stop    context.CancelCauseFunc
	// life outlasts stop, so that a key that was pressed before q still counts.
	life context.Context
	// again wakes each host's looker.
	again map[string]chan struct{}
	// orders has each host's latest order, which waits for those before it.
	orders  map[string]*order
	pasting bool
}

// crash is a panic outside Run's goroutine, which would have left the terminal raw.
type crash struct{ error }

// Run shows this machine and the hosts until the user quits or life ends.
func Run(life context.Context, source Source, hosts []string) error {
	d, err := openDisplay()
	if err != nil {
		return err
	}
	defer d.close()
	ctx, stop := context.WithCancelCause(life)
	defer stop(nil)
	b := &board{source: source, display: d, news: make(chan func()), stop: stop, life: life, again: map[string]chan struct{}{}, orders: map[string]*order{}}
	var lookers []<-chan struct{}
	for _, host := range slices.Concat([]string{""}, hosts) {
		if b.again[host] == nil {
			m, again := &machine{Machine: overview.Machine{Host: host}}, make(chan struct{}, 1)
			b.machines, b.again[host] = append(b.machines, m), again
			lookers = append(lookers, b.spawn(func() { b.keepLooking(ctx, m, host, again) }))
		}
	}
	b.loop(ctx)
	d.close()
	for _, done := range lookers {
		<-done // so that no ssh outlives the board
	}
	if cause := context.Cause(ctx); errors.As(cause, &crash{}) {
		return cause
	}
	return b.finishOrders()
}

func (b *board) loop(ctx context.Context) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	events := b.display.events
	for ctx.Err() == nil {
		if len(events) == 0 {
			b.update(time.Now())
			paint(b.display, b.draw(b.display.Size()))
		}
		// A key acts on the rows as they were last drawn, whatever news has come since.
		select {
		case <-ctx.Done():
		case <-tick.C:
		case apply := <-b.news:
			apply()
		case event := <-events:
			switch event := event.(type) {
			case *tcell.EventKey:
				b.press(ctx, event)
			case *tcell.EventPaste:
				b.pasting = event.Start()
			case *tcell.EventResize:
				b.display.Sync()
			case *tcell.EventError:
				b.stop(nil) // the terminal has gone
			}
		}
	}
}

// spawn runs work beside the keys, and returns a channel that closes after it.
func (b *board) spawn(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				b.stop(crash{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())})
			}
		}()
		work()
	}()
	return done
}

// post runs change on Run's goroutine, unless the board has closed.
func (b *board) post(ctx context.Context, change func()) bool {
	select {
	case b.news <- change:
		return true
	case <-ctx.Done():
		return false
	}
}

func (b *board) keepLooking(ctx context.Context, m *machine, host string, again <-chan struct{}) {
	for failures := 0; b.post(ctx, func() { m.asked = time.Now() }); {
		seen := b.source.Look(ctx, host)
		b.post(ctx, func() { *m = machine{Machine: seen, heard: time.Now()} })
		if failures++; seen.Error == "" {
			failures = 0
		}
		select {
		case <-time.After(pause(host, failures)):
		case <-again:
		case <-ctx.Done():
		}
	}
}

// pause backs off from a host that fails, since a run of refused logins can get an address banned.
func pause(host string, failures int) time.Duration {
	switch {
	case failures > 0:
		return min(15*time.Second<<min(failures-1, 5), 5*time.Minute)
	case host != "":
		return 5 * time.Second
	default:
		return 2 * time.Second
	}
}

func (b *board) refresh(host string) {
	select {
	case b.again[host] <- struct{}{}:
	default:
	}
}
