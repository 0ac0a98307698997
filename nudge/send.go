// Package nudge is the only package that types. It holds the steps by which a
// message is sent, and does not know when to send.
package nudge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/terminal"
)

// Declined means that nothing was typed, because this is not the moment.
type Declined struct{ Why string }

func (d Declined) Error() string { return d.Why }

// ErrStuck means that text was pasted and stands in the box, where only a
// person may deal with it.
var ErrStuck = errors.New("the message stands in the box, not submitted")

const (
	// Codex takes an Enter within 120 ms of a burst of keys as a new line.
	settle = 200 * time.Millisecond
	// patience is how long an agent gets to draw a paste, or to act on a key.
	patience = 3 * time.Second
	// busy is added for the one Escape, which cannot be tried again.
	busy = 15 * time.Second
	// perByte is added for a paste, which Gemini CLI reads as so many keys.
	perByte = 100 * time.Microsecond
	glance  = 50 * time.Millisecond
	// tries allows for a look that fell in the middle of a redraw.
	tries  = 4
	redraw = 700 * time.Millisecond
)

// Sender types into one pane.
type Sender struct {
	Server terminal.Server
	Known  witness.Known
	// Seen is the look on which the decision to send was made.
	Seen witness.View
	// Grace is how much longer than usual the agent may take to draw a paste.
	Grace time.Duration
}

// Look observes the pane again.
func (s Sender) Look(ctx context.Context) (witness.View, error) {
	pane, err := s.Server.LookAt(ctx, s.Seen.Pane.ID)
	if err != nil {
		return witness.View{}, err
	}
	if pane.ServerID != s.Seen.Pane.ServerID {
		return witness.View{}, fmt.Errorf("%w: tmux was restarted", terminal.ErrNoPane)
	}
	return witness.At(s.Server.Socket, clock.Now()).Observe(pane, s.Known), nil
}

// admits says why no key may go to the pane, whatever its screen shows.
func (s Sender) admits(v witness.View) error {
	switch {
	case v.Agent == nil || v.ID != s.Seen.ID:
		return Declined{"another process has the pane now"}
	case v.Pane.Label != s.Seen.Pane.Label:
		return Declined{"the pane's label has changed"}
	case v.Barred != "":
		return Declined{v.Barred}
	case v.TypistMinuteLeft() > 0:
		return Declined{message.TypedLately}
	case v.Pane.Cooked():
		return errors.New("the pane's terminal is in line mode, so no agent is reading it")
	}
	return nil
}

// act looks, asks ready, and sends under a guard made from that same look.
func (s Sender) act(ctx context.Context, ready func(witness.View) error, send func(witness.View) error) error {
	for try := range tries {
		v, err := s.Look(ctx)
		if err != nil {
			return err
		}
		if err := ready(v); err != nil {
			// An agent that has just started draws itself afresh when its session has loaded.
			if v.Agent == nil || v.Screen.State != agent.Unknown || try == tries-1 {
				return err
			}
			if err := pause(ctx, clock.Shorten(redraw)); err != nil {
				return err
			}
			continue
		}
		if err := s.admits(v); err != nil {
			return err
		}
		if err := s.drained(ctx, v.Pane); errors.Is(err, terminal.ErrChanged) {
			continue
		} else if err != nil {
			return err
		}
		if err := send(v); !errors.Is(err, terminal.ErrChanged) {
			return err
		}
	}
	return terminal.ErrChanged
}

// drained waits for the agent to read its input. ErrChanged means that it has
// just done so, and that the last look is out of date.
func (s Sender) drained(ctx context.Context, pane terminal.Pane) error {
	if !pane.Unread() {
		return nil
	}
	if read, err := s.await(ctx, patience, func(v witness.View) bool { return !v.Pane.Unread() }); !read {
		return cmp.Or(err, errors.New("the agent is not reading its input"))
	}
	return terminal.ErrChanged
}

func boxGuard(v witness.View, receipt string) terminal.Guard {
	g := terminal.Guard{Pane: v.Pane, Receipt: receipt}
	if box := v.Screen.Box; box != nil {
		g.Rows = []int{box.Top - 2, box.Top - 1, box.Top, box.Bottom, box.Bottom + 1, box.Bottom + 2}
		// On a full screen a new turn leaves the box where it is, and shows only above it.
		g.Rows = append(g.Rows, written(v.Pane, box.Top-3, 4)...)
	}
	return g
}

// written lists the nearest rows that are not blank, from a row upward.
func written(pane terminal.Pane, from, most int) (rows []int) {
	lines := pane.Screen().Lines
	for row := min(from, len(lines)-1); row >= 0 && len(rows) < most; row-- {
		if !lines[row].Blank() {
			rows = append(rows, row)
		}
	}
	return rows
}

// Send types text into an empty box and submits it. note must store the intent.
// A nil error means that the agent took the message.
func (s Sender) Send(ctx context.Context, text string, note func(message.Intent) error) error {
	text, err := message.Clean(text)
	if err != nil {
		return err
	}
	return s.SendCommand(ctx, text, note)
}

// SendCommand is Send for one of the agent's own slash commands, which goes as it is.
func (s Sender) SendCommand(ctx context.Context, text string, note func(message.Intent) error) error {
	v := s.Seen
	defer v.Pane.SetReadAt(v.Pane.ReadAt())
	text = fitted(text, v)
	in := message.Intent{
		Token: rand.Text()[:10], Text: text, At: clock.Now(), Process: v.ID,
		TypedAt: v.Pane.TypedAt, Screen: fingerprint.Of(v.Progress), Record: v.Record.Fingerprint,
	}
	in.Echoed = in.OpensIn(v.Pane.Screen().Text())
	// What waits there may be our last message, whose intent this one would replace.
	if err := s.drained(ctx, v.Pane); err != nil {
		return err
	}
	if err := note(in); err != nil {
		return err
	}
	err := s.act(ctx, func(v witness.View) error {
		switch {
		case !v.State.Typable() || v.Screen.Box == nil:
			return Declined{fmt.Sprintf("the pane is %s: %s", v.State, v.Reason)}
		case v.State != s.Seen.State || v.Turn != s.Seen.Turn:
			return Declined{"the conversation has moved on"}
		case fitted(text, v) != text:
			return Declined{"the pane has just become too small for the message as it was written"}
		}
		return nil
	}, func(v witness.View) error {
		failpoint.Reach(failpoint.BeforePaste, v.Pane.ID)
		return s.Server.Paste(ctx, boxGuard(v, in.Receipt(0)), text)
	})
	if err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterPaste, v.Pane.ID)
	if err := pause(ctx, settle); err != nil {
		return err
	}
	shown, err := s.Shows(ctx, in)
	if !shown && in.HasLines() {
		s.TakeBack()
	}
	if err != nil {
		return err
	}
	return s.Finish(ctx, in)
}

// TakeBack throws away a paste that the agent has not read. If the agent died, a shell could run its lines.
func (s Sender) TakeBack() { s.Seen.Pane.Discard() }

func fitted(text string, v witness.View) string {
	if box, scrolls := v.Agent.(agent.Scrolling); scrolls {
		return message.Fit(text, box.Room(v.Pane.Width, v.Pane.Height))
	}
	return text
}

// Shows waits for the agent to draw a paste. A long one may be drawn in pieces,
// so only the whole text ends the wait, or a person at the keys.
func (s Sender) Shows(ctx context.Context, in message.Intent) (shown bool, err error) {
	limit := patience + s.Grace + min(perByte*time.Duration(len(in.Text)), time.Minute)
	_, err = s.await(ctx, limit, func(v witness.View) bool {
		shown = fate(in, v) == message.InBox
		return shown || v.TypistMinuteLeft() > 0
	})
	return shown, err
}

// Finish presses Enter on a box that holds our text and nothing else.
func (s Sender) Finish(ctx context.Context, in message.Intent) error {
	submitted := errors.New("submitted")
	for {
		err := s.act(ctx, func(v witness.View) error {
			switch became := fate(in, v); {
			case became == message.Submitted:
				return submitted
			case became == message.Refused:
				return fmt.Errorf("%w: Enter had no effect %d times", ErrStuck, message.MostPresses)
			case became == message.Mixed:
				return fmt.Errorf("%w: the box holds more or less than was pasted", ErrStuck)
			case became == message.Lost || became == message.Unsent:
				return errors.New("the agent did not take the message")
			case became == message.Hidden && v.State.Typable():
				return errors.New("the agent has yet to read the message")
			case became == message.Hidden || v.State != agent.Draft || v.Session.Live == agent.Blocked:
				return fmt.Errorf("the pane became %s before Enter: %s", v.State, v.Reason)
			}
			return nil
		}, func(v witness.View) error {
			_, presses := in.Progress(v.Pane.Receipt)
			failpoint.Reach(failpoint.BeforeEnter, v.Pane.ID)
			return s.Server.Press(ctx, boxGuard(v, in.Receipt(presses+1)), terminal.Enter)
		})
		if errors.Is(err, submitted) {
			return nil
		}
		if err != nil {
			return err
		}
		failpoint.Reach(failpoint.AfterEnter, s.Seen.Pane.ID)
		if taken, err := s.await(ctx, patience, func(v witness.View) bool { return fate(in, v) == message.Submitted }); taken || err != nil {
			return err
		}
	}
}

// await looks until done, or until the limit.
func (s Sender) await(ctx context.Context, limit time.Duration, done func(witness.View) bool) (bool, error) {
	for deadline := time.Now().Add(limit); ; {
		v, err := s.Look(ctx)
		if err != nil {
			return false, err
		}
		if ok := done(v); ok || time.Now().After(deadline) {
			return ok, nil
		}
		if err := pause(ctx, glance); err != nil {
			return false, err
		}
	}
}

// Ready waits for a new agent to show the same empty box twice running, since
// one that is starting may draw its box before a dialog. It gives up early on a
// dialog or an exit. Either way the Sender that it returns has the last look.
func (s Sender) Ready(ctx context.Context, limit time.Duration) (Sender, error) {
	for deadline := time.Now().Add(limit); ; {
		v, err := s.Look(ctx)
		if err != nil {
			return s, err
		}
		steady := v.State == s.Seen.State && v.ID == s.Seen.ID && v.Turn == s.Seen.Turn
		s.Seen = v
		if steady && (v.State.Typable() || v.State == agent.Blocked || v.State == agent.Ended) || time.Now().After(deadline) {
			return s, nil
		}
		if err := pause(ctx, clock.Shorten(500*time.Millisecond)); err != nil {
			return s, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
