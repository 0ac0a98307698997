// Package e2e tests the real binary against real tmux, and judges it by the
// bytes that each pane received.
package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type cue = fakeagent.Cue

// world is a night with the checks that these tests share.
type world struct {
	*night.Night
	t     *testing.T
	ahead time.Duration
}

func newWorld(t *testing.T, tags ...string) *world {
	t.Parallel()
	return &world{Night: night.New(t, tags...), t: t}
}

// newChaosWorld has the default quiet time, a clock that skip moves, and points to stop at.
func newChaosWorld(t *testing.T) *world {
	w := newWorld(t, "chaos")
	w.Share("CHAOS_CLOCK", filepath.Join(w.Home, "clock"))
	w.Set("WATCH_QUIET_MIN=30")
	return w
}

func (w *world) skip(d time.Duration) {
	w.ahead += d
	w.write(filepath.Join(w.Home, "clock"), w.ahead.String())
}

func (w *world) now() time.Time { return time.Now().Add(w.ahead).UTC() }

// at runs event the first time that a watcher reaches a point, while it waits.
func (w *world) at(point failpoint.Point, event func(watcher *os.Process)) {
	path := filepath.Join(w.Home, fmt.Sprint("points", len(w.Env)))
	listener, err := net.Listen("unix", path)
	if err != nil {
		w.t.Fatal(err)
	}
	w.Set("CHAOS_SOCKET=" + path)
	var wg sync.WaitGroup
	w.t.Cleanup(func() { _ = listener.Close(); wg.Wait() })
	wg.Go(func() {
		defer listener.Close()
		for reached := failpoint.Point(""); reached != point; {
			conn, err := listener.Accept()
			if err != nil {
				w.t.Errorf("no watcher reached %s", point)
				return
			}
			var pid int
			if _, _ = fmt.Fscan(conn, &pid, &reached); reached == point {
				watcher, _ := os.FindProcess(pid)
				event(watcher)
			}
			_ = conn.Close()
		}
	})
}

func kill(watcher *os.Process) { _ = watcher.Kill() }

func (w *world) write(path, text string) {
	w.t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) grow(path, text string) {
	w.t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		w.t.Fatal(err)
	}
	defer f.Close()
	if _, err := io.WriteString(f, text); err != nil {
		w.t.Fatal(err)
	}
}

// pass applies one pass for each step, and wants it to be "STATE STEP" for the pane.
func (w *world) pass(p night.Pane, steps ...string) (last supervisor.Entry) {
	w.t.Helper()
	for _, want := range steps {
		last = w.Pass("--apply")[p.ID]
		got := fmt.Sprint(last.State, " ", last.Step)
		if last.Error != "" {
			got += " failed"
		}
		if got != want {
			w.t.Fatalf("got %q (%s; %s), want %q\n%s", got, last.Reason, last.Error, want, last.Pane+"\n"+w.screen(p))
		}
		if last.State.Typable() && last.Step != rules.Nothing {
			p.Rest()
		}
	}
	return last
}

func (w *world) screen(p night.Pane) string {
	out, _ := w.Tmux.Command("capture-pane", "-p", "-t", p.ID).Output()
	return strings.TrimRight(string(out), "\n")
}

func (w *world) label(id string) string { return w.Do("show-options", "-pqv", "-t", id, "@watch") }

// each wants one text for each part, holding that part.
func (w *world) each(what string, texts []string, parts ...string) {
	w.t.Helper()
	if len(texts) != len(parts) {
		w.t.Fatalf("got %d %s, want %d: %.2000q", len(texts), what, len(parts), texts)
	}
	for i, part := range parts {
		if !strings.Contains(texts[i], part) {
			w.t.Errorf("%s %d is %.2000q, want it to hold %.200q", what, i+1, texts[i], part)
		}
	}
}

func (w *world) alerts(parts ...string) {
	w.t.Helper()
	w.each("alerts", w.Alerts(), parts...)
}

func (w *world) messages(p night.Pane, parts ...string) {
	w.t.Helper()
	w.each("messages", p.Messages(), parts...)
}

func (w *world) untouched(p night.Pane) {
	w.t.Helper()
	if got := p.Bytes(); got != "" {
		w.t.Errorf("the pane received %q", got)
	}
}

// refused wants a command to fail with a code and a reason.
func (w *world) refused(code int, reason string, args ...string) {
	w.t.Helper()
	if _, stderr, got := w.Try(args...); got != code || !strings.Contains(stderr, reason) {
		w.t.Errorf("%q exited %d with %q, want %d with %q", args, got, stderr, code, reason)
	}
}
