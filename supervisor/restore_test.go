package supervisor

import (
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/terminal"
)

func TestRunStaysUntilItIsKnownHowALostServerEnded(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	socket := filepath.Join(t.TempDir(), "tmux.sock")
	s := &survey{server: terminal.Server{Socket: socket}, roster: rosterOf(socket), err: terminal.ErrDown, gone: []string{"1-1%0"}}
	if err := s.roster.add(socket, s.gone[0], member{Version: 1, Line: "line", Dir: "/none/shop"}); err != nil {
		t.Fatal(err)
	}
	s.recordLosses(clock.Now())
	waiter := flock.New(s.roster.endNote("1-1"))
	for _, c := range []struct {
		act   func() error
		stays bool
	}{{waiter.Lock, true}, {waiter.Unlock, false}} {
		if err := c.act(); err != nil {
			t.Fatal(err)
		}
		var result Result
		w, _, _ := Load()
		w.restoreLost(t.Context(), []*survey{s}, &result)
		if result.watching != c.stays || result.soon != c.stays {
			t.Errorf("with the waiter at work %t: %+v", c.stays, result)
		}
	}
}
