package board

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func (b *board) press(ctx context.Context, event *tcell.EventKey) {
	key, letter := event.Key(), rune(0)
	if key == tcell.KeyRune && event.Modifiers()&^tcell.ModShift == 0 {
		letter = event.Rune()
	}
	b.message = nil
	switch {
	case key == tcell.KeyCtrlC:
		b.stop(nil)
	case b.pasting && b.request != nil && b.request.typing:
		b.request.edit(key, letter)
	case b.pasting: // pasted words are not commands
	case key == tcell.KeyCtrlZ:
		b.lend(stopJob)
	case key == tcell.KeyCtrlL:
		b.display.Sync()
	case b.request != nil:
		b.pressOnRequest(ctx, key, letter)
	case b.help:
		b.help = false
	case letter == 'q', key == tcell.KeyEscape:
		b.stop(nil)
	case letter == '?', letter == 'h':
		b.help = true
	case letter == 'j', key == tcell.KeyDown:
		b.move(1)
	case letter == 'k', key == tcell.KeyUp:
		b.move(-1)
	case key == tcell.KeyPgDn:
		b.move(b.page)
	case key == tcell.KeyPgUp:
		b.move(-b.page)
	case letter == 'G', key == tcell.KeyEnd:
		b.move(len(b.rows))
	case letter == 'g', key == tcell.KeyHome:
		b.move(-b.last - 1)
	case letter == 'r':
		for host := range b.again {
			b.refresh(host)
		}
	case key == tcell.KeyEnter:
		b.visit(ctx)
	case letter == 'a':
		b.openRequest()
	case letter == 'o':
		b.label(ctx, rules.On)
	case letter == 'w':
		b.label(ctx, rules.Waits)
	case letter == 'x':
		b.label(ctx, rules.Off)
	}
}

// chosenPane says so if there is no pane for a key to act on.
func (b *board) chosenPane() (row, bool) {
	switch i := b.index(); {
	case i < 0 || b.rows[i].isNote():
		b.tell(say(plain, "choose a pane first"))
	case b.rows[i].id.gone:
		b.tell(say(plain, "that pane has closed; its row goes at the next pass"))
	default:
		return b.rows[i], true
	}
	return row{}, false
}

func (b *board) lend(guest func()) {
	if err := b.display.lend(guest); err != nil {
		b.stop(nil) // the terminal has gone
	}
}

func (b *board) visit(ctx context.Context) {
	r, ok := b.chosenPane()
	if !ok {
		return
	}
	var err error
	b.lend(func() { err = b.source.Visit(ctx, r.id.Target) })
	if b.refresh(r.id.Host); err != nil {
		b.tell(say(urgent, fmt.Sprintf("cannot go to %s: %v", r.name(), err)))
	}
}

// order is a change of label, or an answer. It may wait for a pass, so it runs beside the keys.
type order struct {
	done <-chan struct{}
	// untold is the errors, its own and earlier ones, that came too late for the board to show.
	untold error
}

func (b *board) label(ctx context.Context, label rules.Label) {
	r, ok := b.chosenPane()
	if !ok {
		return
	}
	command, outcome := string(label), "is on the watch"
	switch label {
	case rules.Waits:
		outcome = "waits: no nudges until the next on"
	case rules.Off:
		command, outcome = "off", "is off the watch; its orders are forgotten"
	default:
	}
	b.order(ctx, r, command, func() (string, error) {
		terms, err := b.source.Label(b.life, r.id.Target, label)
		return outcome + terms, err
	})
}

// order runs a command on a row's pane after those before it, and tells how it went.
func (b *board) order(ctx context.Context, r row, command string, run func() (outcome string, err error)) {
	name := r.name() + " " + r.id.Pane
	b.tell(say(dim, fmt.Sprintf("%s %s…", command, name)))
	before, o := b.orders[r.id.Host], &order{}
	b.orders[r.id.Host] = o
	o.done = b.spawn(func() {
		if before != nil {
			<-before.done
			o.untold = before.untold
		}
		outcome, err := run()
		message := say(green, name+" "+outcome)
		if err != nil {
			err = fmt.Errorf("%s %s: %w", command, name, err)
			message = say(urgent, err.Error())
		}
		if !b.post(ctx, func() {
			b.tell(message)
			b.refresh(r.id.Host)
			b.display.Sync() // starting `run` prints a line
		}) {
			o.untold = errors.Join(o.untold, err)
		}
	})
}

func (b *board) finishOrders() (err error) {
	for _, o := range b.orders {
		select {
		case <-o.done:
		case <-time.After(time.Second):
			fmt.Fprintln(os.Stderr, "practice-watch: waiting for the last key to take effect")
			<-o.done
		}
		err = errors.Join(err, o.untold)
	}
	return err
}
