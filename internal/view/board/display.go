package board

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gdamore/tcell/v2"
	"golang.org/x/term"
)

// ErrNoTerminal means that the board has nothing to draw on.
var ErrNoTerminal = errors.New("the board needs a terminal")

// display is the viewer's terminal.
type display struct {
	tcell.Screen
	events chan tcell.Event
	// found is its modes from before the board.
	found *term.State
}

func openDisplay() (*display, error) {
	found, err := term.GetState(int(os.Stdout.Fd()))
	if err != nil {
		return nil, ErrNoTerminal
	}
	tcell.SetEncodingFallback(tcell.EncodingFallbackASCII)
	screen, err := tcell.NewScreen()
	if err != nil {
		return nil, fmt.Errorf("%w that it can draw on, and TERM is %q", ErrNoTerminal, os.Getenv("TERM"))
	}
	if err := screen.Init(); err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNoTerminal, err)
	}
	for r, ascii := range asciiFallbacks() {
		screen.RegisterRuneFallback(r, ascii)
	}
	screen.EnablePaste()
	d := &display{screen, make(chan tcell.Event, 64), found}
	go d.ChannelEvents(d.events, nil)
	return d, nil
}

func (d *display) close() {
	d.letGo()
	d.Fini()
}

// letGo discards keys while tcell gives the terminal up, which it cannot do with a full queue.
func (d *display) letGo() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = d.Suspend() // it never fails
	}()
	for {
		select {
		case <-d.events:
		case <-done:
			return
		}
	}
}

// lend gives the terminal to a guest, as it was found.
func (d *display) lend(guest func()) error {
	d.letGo()
	guest()
	// A guest that was killed leaves it raw, which tcell would take as the modes to go back to.
	if err := term.Restore(int(os.Stdout.Fd()), d.found); err != nil {
		return err
	}
	defer d.Sync()
	return d.Resume()
}

// stopJob does what Ctrl-Z would on a terminal that is not raw.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP) // we may always signal our own job
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to go back to, the signal is ignored
	}
}
