package terminal

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// What the pane's terminal device knows, and tmux does not.

// Cooked reports whether the pane's terminal is in line mode. An agent's box
// never is, and what is typed then waits for whoever reads next: often a shell.
func (p Pane) Cooked() bool {
	return p.askTTY(func(fd int) bool {
		mode, err := unix.IoctlGetTermios(fd, getTermios)
		return err == nil && mode.Lflag&unix.ICANON != 0
	})
}

// Unread reports whether input waits in the pane's terminal. The screen is then
// out of date: it does not show what that input will do.
func (p Pane) Unread() bool {
	return p.askTTY(func(fd int) bool {
		// select, because poll does not work on a terminal on macOS.
		var readable unix.FdSet
		readable.Set(fd)
		n, err := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{})
		return err == nil && n > 0
	})
}

func (p Pane) askTTY(ask func(fd int) bool) bool {
	fd, err := unix.Open(p.TTY, syscall.O_RDONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	return ask(fd)
}

// Discard throws away the input that waits in the pane's terminal, so that nothing ever reads it.
func (p Pane) Discard() {
	// The terminal holds a few thousand bytes at a time, and tmux feeds it the rest as it empties.
	const rounds, refill = 1000, 20 * time.Millisecond
	for range rounds {
		if !p.Unread() || !p.askTTY(func(fd int) bool { return flushInput(fd) == nil }) {
			return
		}
		time.Sleep(refill)
	}
}

// ReadAt is when the pane's program last read any input. Linux keeps it only to within readGrain.
func (p Pane) ReadAt() time.Time {
	var device unix.Stat_t
	if unix.Stat(p.TTY, &device) != nil {
		return time.Time{}
	}
	return time.Unix(device.Atim.Unix())
}

const readGrain = 8 * time.Second

// SetReadAt puts ReadAt back, so that a message of ours is not taken for a person's keys.
// If that fails, the next message only waits a minute longer.
func (p Pane) SetReadAt(at time.Time) { _ = os.Chtimes(p.TTY, at, time.Time{}) }

// LastKey is the latest that a person may have typed in the pane, even if they
// have since moved to another. tmux then knows only of keys somewhere in the
// session, and the terminal only of input from someone, so both must agree.
func (p Pane) LastKey() time.Time {
	if !p.TypedAt.IsZero() || p.sessionKey.IsZero() {
		return p.TypedAt
	}
	if read := p.ReadAt().Truncate(readGrain).Add(readGrain - time.Second); read.Before(p.sessionKey) {
		return read
	}
	return p.sessionKey
}
