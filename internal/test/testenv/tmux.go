package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Tmux is a private tmux server with its own throw-away HOME.
type Tmux struct {
	Home, Socket string
	// Env points practice-watch at this server and HOME.
	Env []string
	pid int
	t   testing.TB
}

// NewTmux starts a server that has one session, "main", and ends with the test.
func NewTmux(t testing.TB) *Tmux {
	t.Helper()
	home, env := Home(t)
	socket := filepath.Join(home, "tmux.sock")
	server := &Tmux{Home: home, Socket: socket, Env: append(env, "WATCH_TMUX_SOCKET="+socket), t: t}
	server.Start()
	t.Cleanup(func() { _ = server.Command("kill-server").Run() })
	return server
}

// Start starts the server, or starts it again after kill-server.
func (s *Tmux) Start() {
	s.t.Helper()
	s.pid, _ = strconv.Atoi(s.Do("new-session", "-d", "-P", "-F", "#{pid}", "-s", "main", "-x", "120", "-y", "40", "sleep", "86400"))
}

// processorTime needs Linux.
func (s *Tmux) processorTime() (spent time.Duration) {
	stats, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", s.pid))
	if _, err := fmt.Sscan(string(stats), &spent); err != nil {
		s.t.Fatalf("cannot read the processor time of the test's tmux: %v", err)
	}
	return spent
}

// Freeze stops the server's process until thaw is called, or the test ends.
func (s *Tmux) Freeze() (thaw func()) {
	s.t.Helper()
	pid, _ := strconv.Atoi(s.Do("display", "-p", "#{pid}"))
	if pid <= 1 || syscall.Kill(pid, syscall.SIGSTOP) != nil {
		s.t.Fatal("cannot stop the test's tmux")
	}
	thaw = sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	s.t.Cleanup(thaw)
	return thaw
}

// Command is a tmux command for this server.
func (s *Tmux) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", s.Socket}, args...)...)
	cmd.Dir, cmd.Env = s.Home, s.Env
	return cmd
}

// Do runs a tmux command that must succeed, and returns its output.
func (s *Tmux) Do(args ...string) string {
	s.t.Helper()
	out, err := s.Command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

// Open runs argv in a new window and returns its pane's id.
func (s *Tmux) Open(dir string, argv ...string) string {
	s.t.Helper()
	return s.Do(append([]string{"new-window", "-d", "-t", "main:", "-c", dir, "-P", "-F", "#{pane_id}"}, argv...)...)
}
