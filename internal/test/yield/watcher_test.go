//go:build linux

package yield

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

const timerPeriod = 5 * time.Minute

// watcher is the practice-watch process that makes the passes. There is one at a time.
type watcher struct {
	*world
	argv, env []string
	// tick is when the timer next starts it, or zero under `run`.
	tick    time.Time
	process *os.Process
	exited  chan struct{}
	nap     nap
	// restless counts the naps in a row that were over before they began.
	restless int
}

func (w *world) startWatcher(timer bool) *watcher {
	p := &watcher{world: w, argv: []string{w.Binary, "run"}, env: w.Env}
	w.t.Cleanup(func() {
		if p.process != nil {
			_ = p.process.Kill()
			<-p.exited
		}
	})
	if timer {
		p.argv, p.env = w.service()
		p.tick = w.clock.now()
	} else {
		p.start()
	}
	return p
}

// service is the command and the environment in the unit that `install` writes, with what points it at this night.
func (w *world) service() (argv, env []string) {
	stage := []string{
		"HOME", "SHELL", "TZ", "XDG_RUNTIME_DIR", "DBUS_SYSTEM_BUS_ADDRESS", "GIT_CONFIG_NOSYSTEM", "WATCH_TMUX_SOCKET", "WATCH_ALERT_CMD",
		"CHAOS_CLOCK", "CHAOS_SLEEPS", fakeagent.DirVariable,
	}
	for _, entry := range w.Env {
		if key, _, _ := strings.Cut(entry, "="); slices.Contains(stage, key) {
			env = append(env, entry)
		}
	}
	for line := range strings.SplitSeq(w.Run("install", "--print"), "\n") {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "ExecStart":
			argv = strings.Fields(value)
		case "Environment":
			env = append(env, strings.Trim(value, `"`))
		}
	}
	return argv, env
}

func (p *watcher) start() {
	output, err := os.OpenFile(filepath.Join(p.Home, "watcher.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(p.t, err)
	defer output.Close()
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Home, p.env, output, output
	must(p.t, cmd.Start())
	exited := make(chan struct{})
	p.process, p.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// act ends a nap that is over, and starts the timer's pass. As in systemd, a
// tick that falls while a pass is running starts the next when that has ended.
func (p *watcher) act(now time.Time) {
	if p.nap.conn != nil && !now.Before(p.nap.until) {
		_ = p.nap.conn.Close()
		p.nap = nap{}
	}
	if p.process == nil && !p.tick.IsZero() && !now.Before(p.tick) {
		p.tick = now.Truncate(timerPeriod).Add(timerPeriod)
		p.start()
	}
}

// due is when it next has something to do, or zero.
func (p *watcher) due() time.Time {
	if p.process == nil {
		return p.tick
	}
	return p.nap.until
}

// oversleep leaves out the polls before a given time, for a minute at most. It
// adds whole naps, so that the later polls fall where they would have.
func (p *watcher) oversleep(latest time.Time) {
	if p.nap.length < time.Second {
		return
	}
	spare := min(latest.Sub(p.nap.until), time.Minute-p.nap.length)
	p.nap.until, p.nap.length = p.nap.until.Add(max(0, spare.Truncate(p.nap.length))), 0
}

func (p *watcher) awake() bool { return p.process != nil && p.nap.conn == nil }

// await waits for it to fall asleep or to exit, for at most d of real time.
func (p *watcher) await(d time.Duration) {
	select {
	case next := <-p.clock.naps:
		if p.nap.conn != nil {
			_ = p.nap.conn.Close()
		}
		p.nap, p.nap.length = next, next.until.Sub(p.clock.now())
		p.restless++
		if p.nap.length > 0 {
			p.restless = 0
		}
		if p.restless > 20 {
			p.t.Fatalf("the watcher spins: it keeps waiting for %v, which has passed", next.until)
		}
	case <-p.exited:
		p.process, p.exited = nil, nil
	case <-time.After(d):
	}
}
