package chaos

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
)

// arrival is a watcher that waits at a point until conn is closed.
type arrival struct {
	pid   int
	point failpoint.Point
	pane  string
	conn  net.Conn
}

// trap plays an event when a watcher next reaches a point on a line that it fits.
type trap struct {
	point failpoint.Point
	event event
	// sprung is called afterwards, if it is set.
	sprung func()
}

func (w *world) arm(point failpoint.Point, e event) {
	w.traps = append(w.traps, trap{point: point, event: e})
}

func (w *world) socket() string { return filepath.Join(w.Home, "points") }

func (w *world) listen() {
	listener, err := net.Listen("unix", w.socket())
	w.must(err)
	w.t.Cleanup(func() { _ = listener.Close() })
	points := make(chan arrival, 256)
	w.points = points
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			a := arrival{conn: conn}
			_, _ = fmt.Fscanln(conn, &a.pid, &a.point, &a.pane) // the points of an alert have no pane
			points <- a
		}
	}()
}

// passCommand numbers the pass for the alert command. Its process id may come round again in one night.
func (w *world) passCommand(number int) *exec.Cmd {
	cmd := w.Command("pass", "--apply")
	cmd.Env = append(slices.Clip(cmd.Env), fmt.Sprint("NIGHT_PASS=", number))
	if w.diskFull && w.disk == "" {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -S -f 0; exec "$@"`, "sh"}, cmd.Args...)
	}
	return cmd
}

// pass moves the clock on, and runs one pass through whatever traps are set.
func (w *world) pass(after time.Duration) {
	w.skip(after)
	w.topUpLists()
	var output bytes.Buffer
	cmd := w.passCommand(len(w.passes))
	cmd.Env, cmd.Stdout, cmd.Stderr = append(slices.Clip(cmd.Env), "CHAOS_SOCKET="+w.socket()), &output, &output
	// Its children inherit this pipe, so the pass is over only when a tmux client that outlives a kill has ended too.
	lives, held, err := os.Pipe()
	w.must(err)
	defer lives.Close()
	cmd.ExtraFiles = []*os.File{held}

	if w.stopNext {
		w.stopServer()
	}
	w.passes = append(w.passes, pass{clock: w.clock, elapsed: w.elapsed, blind: w.stopNext, mute: w.diskFull && w.mood != works, diskFull: w.diskFull, settings: w.settings})
	w.readyWebhook()
	w.mark(passBegins)
	w.must(cmd.Start())
	w.must(held.Close())
	w.watcher = cmd.Process
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // how it ended is in ProcessState
		close(ended)
	}()
	var fuse <-chan time.Time
	if w.fuse > 0 {
		fuse = time.After(w.fuse)
	}
	for running := true; running; {
		select {
		case a := <-w.points:
			w.spring(a)
		case <-fuse:
			w.kill()
			w.current().killedBeforeLaunch = true
		case <-ended:
			running = false
		}
	}
	w.continueServer()
	if w.serverDown { // a server that the pass starts inherits it too
		w.must(lives.SetReadDeadline(time.Now().Add(time.Second)))
	}
	_, _ = io.Copy(io.Discard, lives)
	p := w.current()
	p.killed, w.stopNext, w.fuse = !cmd.ProcessState.Exited(), false, 0
	w.write(filepath.Join(w.Home, fmt.Sprintf("pass-%03d.txt", len(w.passes)-1)), fmt.Sprintf("%+v\n%s", *p, &output))
	if cmd.ProcessState.ExitCode() > 1 && !p.badSettings || bytes.Contains(output.Bytes(), []byte("internal error")) {
		w.t.Errorf("pass %d broke down:\n%s", len(w.passes)-1, &output)
	}
	w.settle()
	w.noteTicks()
	w.searchPanes(output.String())
	w.mark(passEnds)
	for _, l := range w.live() {
		w.refresh(l)
	}
}

func (w *world) mark(d deed) {
	for _, l := range w.lines {
		l.add(step{deed: d, pass: len(w.passes) - 1})
	}
}

func (w *world) current() *pass { return &w.passes[len(w.passes)-1] }

func (w *world) kill() {
	_ = w.watcher.Kill() // it may have just ended
	w.current().killed = true
}

func (w *world) spring(a arrival) {
	defer a.conn.Close()
	if a.pid != w.watcher.Pid {
		return // an earlier pass was killed just as it came here
	}
	if a.point == failpoint.BeforeAlerts && !w.current().blind {
		w.continueServer()
	}
	if a.point == failpoint.BeforeTick {
		w.noteAccepting(a.pane)
	}
	if p := w.current(); p.killed || p.blind || p.cut {
		return
	}
	for i, t := range w.traps {
		if t.point != a.point {
			continue
		}
		var l *line
		if t.event.fits != nil {
			if l = w.lineIn(a.pane); l == nil || !t.event.fits(l, w.flush(l)) {
				continue
			}
		}
		w.traps = slices.Delete(w.traps, i, i+1)
		if t.event.play(w, l); t.sprung != nil {
			t.sprung()
		}
		w.current().killedBeforeLaunch = w.current().killed && a.point == failpoint.BeforeLaunch
		return
	}
}

func (w *world) lineIn(pane string) *line {
	for _, l := range w.live() {
		if w.states[l].handing || l.fallback {
			w.refresh(l)
		}
		if w.pane(l) == pane && !w.states[l].lost {
			return l
		}
	}
	return nil
}
