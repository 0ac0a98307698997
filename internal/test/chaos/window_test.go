package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/terminal"
)

// BenchmarkWindow measures how long before a key arrives a dialog can open and
// still get it. The floor is a look followed by the same input with no guard.
func BenchmarkWindow(b *testing.B) {
	const text = "carry on"
	for _, input := range []struct {
		name, mark string
		guarded    func(terminal.Server, terminal.Guard) error
		plain      []string
	}{
		{"paste", text, func(s terminal.Server, g terminal.Guard) error { return s.Paste(context.Background(), g, text) },
			[]string{"set-buffer", text, ";", "paste-buffer", "-p", "-d"}},
		{"enter", "\r", func(s terminal.Server, g terminal.Guard) error {
			return s.Press(context.Background(), g, terminal.Enter)
		},
			[]string{"send-keys", "Enter"}},
	} {
		b.Run(input.name, func(b *testing.B) {
			n := night.New(b)
			server := terminal.New(n.Socket, time.Minute)
			guarded := race(b, n, server, input.mark, func(pane terminal.Pane) {
				y := pane.Cursor.Y
				if err := input.guarded(server, terminal.Guard{Pane: pane, Rows: []int{y - 2, y - 1, y, y + 1, y + 2}}); err != nil && !errors.Is(err, terminal.ErrChanged) {
					b.Fatal(err)
				}
			})
			plain := race(b, n, server, input.mark, func(pane terminal.Pane) {
				n.Do(append([]string{"select-window", "-t", pane.ID, ";"}, input.plain...)...)
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(guarded.hits), "hits")
			b.ReportMetric(guarded.window().Seconds()*1e6, "µs-window")
			b.ReportMetric(guarded.latest.Seconds()*1e6, "µs-latest")
			b.ReportMetric(plain.window().Seconds()*1e6, "µs-floor")
			b.ReportMetric(float64(guarded.window())/float64(plain.window()), "x-floor")
		})
	}
}

// odds is what came of sending input while dialogs opened at random moments.
type odds struct {
	// hits of the inputs that arrived went to a dialog.
	hits, inputs int
	// dialogs opened, after the box had been on show for this long in all.
	dialogs int
	boxed   time.Duration
	// latest is the longest time from a dialog's opening to a hit.
	latest time.Duration
}

// window is the mean: an input is a hit as often as a dialog opens within it.
func (o odds) window() time.Duration {
	return o.boxed / time.Duration(max(o.dialogs, 1)) * time.Duration(o.hits) / time.Duration(max(o.inputs, 1))
}

// race calls send b.N times, each after a look that found the box.
func race(b *testing.B, n *night.Night, server terminal.Server, mark string, send func(terminal.Pane)) (o odds) {
	p := n.Launch()
	p.Play(cue{Deaf: 1 << 30})
	ctx, stop := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() {
		var err error
		// With exponential gaps, a dialog is as likely at one moment as at any other.
		for dice := rand.New(rand.NewPCG(1, 0)); ctx.Err() == nil && err == nil; {
			time.Sleep(time.Duration(dice.ExpFloat64() * float64(30*time.Millisecond)))
			err = p.Cue(cue{Scene: fakeagent.Dialog, Text: "make"})
			time.Sleep(30 * time.Millisecond)
			err = errors.Join(err, p.Cue(cue{Scene: fakeagent.Idle}))
		}
		stopped <- err
	}()
	for sent := 0; sent < b.N; {
		pane, err := server.LookAt(ctx, p.ID)
		if err != nil {
			b.Fatal(err)
		}
		if pane.Cursor.Visible {
			send(pane)
			sent++
		}
	}
	if stop(); <-stopped != nil {
		b.Fatal("the agent missed a cue")
	}
	var since time.Time
	for _, e := range p.Log() {
		switch {
		case e.What == fakeagent.Received && e.Scene == fakeagent.Dialog:
			o.hits, o.inputs, o.latest = o.hits+1, o.inputs+1, max(o.latest, e.Real.Sub(since))
		case e.What == fakeagent.Received:
			o.inputs += strings.Count(e.Text, mark)
		case e.Cue.Scene == fakeagent.Dialog:
			o.dialogs, o.boxed, since = o.dialogs+1, o.boxed+e.Real.Sub(since), e.Real
		case e.What == fakeagent.Started, e.Cue.Scene == fakeagent.Idle:
			since = e.Real
		}
	}
	return o
}
