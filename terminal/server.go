// Package terminal drives tmux: list, capture, label, paste and launch, each
// under a timeout. It knows nothing of agents or of when to act.
package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The ways in which there can be nothing to talk to.
var (
	ErrDown   = errors.New("no tmux server is running")
	ErrHung   = errors.New("tmux does not answer")
	ErrNoPane = errors.New("no such pane")
)

// Server is one tmux server.
type Server struct {
	Socket  string
	timeout time.Duration
}

// New addresses the server at a socket path. Each call to it gets timeout.
func New(socket string, timeout time.Duration) Server { return Server{socket, timeout} }

// Socket is the path of the socket that a setting names, as a path or as a name
// for tmux -L. With no setting it is the one in $TMUX, then tmux's default.
func Socket(setting string) string {
	if setting == "" {
		setting = Enclosing()
	}
	if setting == "" {
		setting = "default"
	}
	if !strings.Contains(setting, "/") {
		dir := os.Getenv("TMUX_TMPDIR")
		if dir == "" {
			dir = "/tmp"
		}
		setting = filepath.Join(dir, fmt.Sprint("tmux-", os.Getuid()), setting)
	}
	// One server must have one name, or a pass would visit it twice.
	setting, _ = filepath.Abs(setting)
	if resolved, err := filepath.EvalSymlinks(setting); err == nil {
		return resolved
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(setting)); err == nil {
		return filepath.Join(dir, filepath.Base(setting))
	}
	return setting
}

// Enclosing is the socket of the tmux that this process runs in, or "".
func Enclosing() string {
	fields := strings.Split(os.Getenv("TMUX"), ",") // socket,pid,session
	return strings.Join(fields[:max(1, len(fields)-2)], ",")
}

// call is one tmux client process.
type call struct {
	*exec.Cmd
	server Server
	ctx    context.Context
	cancel context.CancelFunc
	stderr bytes.Buffer
}

// command passes -u, since tmux otherwise prints tabs and non-ASCII as _ where there is no LANG.
func (s Server) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", s.Socket}, args...)...)
}

func (s Server) call(ctx context.Context, args ...string) *call {
	c := &call{server: s}
	c.ctx, c.cancel = context.WithTimeout(ctx, s.timeout)
	c.Cmd = s.command(c.ctx, args...)
	c.Stderr = &c.stderr
	// The client hands its pipes to the server, so a stopped server keeps them
	// open. Only a call that has failed may be cut short: output could be lost.
	c.WaitDelay = s.timeout
	c.Cancel = func() error {
		c.WaitDelay = 100 * time.Millisecond
		return c.Process.Kill()
	}
	return c
}

// explain turns a failed call into one line.
func (c *call) explain(err error) error {
	s := c.server
	said, _, _ := strings.Cut(strings.TrimSpace(c.stderr.String()), "\n")
	switch {
	case err == nil:
		return nil
	case errors.Is(c.ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%w on %s", ErrHung, s.Socket)
	case strings.HasPrefix(said, "no server running"), said == "no current target",
		strings.HasPrefix(said, "error connecting") && strings.Contains(said, "No such file"):
		return fmt.Errorf("%w on %s", ErrDown, s.Socket)
	case strings.HasPrefix(said, "can't find "), strings.HasPrefix(said, "no such "):
		return fmt.Errorf("%w: %s", ErrNoPane, said)
	case said != "":
		return fmt.Errorf("tmux: %s", said)
	}
	return fmt.Errorf("tmux: %w", err)
}

func (c *call) output(stdin string) (string, error) {
	defer c.cancel()
	if stdin != "" {
		c.Stdin = strings.NewReader(stdin)
	}
	out, err := c.Output()
	return strings.TrimSuffix(string(out), "\n"), c.explain(err)
}

func (s Server) run(ctx context.Context, args ...string) (string, error) {
	return s.call(ctx, args...).output("")
}

// script runs commands from stdin, one a line. Unlike arguments, these have no
// 16 KB limit and do not show in ps, and one that fails does not stop the rest.
func (s Server) script(ctx context.Context, lines string) (string, error) {
	return s.call(ctx, "source-file", "-").output(lines)
}

// quote makes any text one word of a script.
func quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, c := range []byte(text) {
		if c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '-' || c == '_' || c == '/' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// Version is what tmux -V prints.
func (s Server) Version(ctx context.Context) (string, error) { return s.run(ctx, "-V") }

// Resolve turns any tmux target into a pane id.
func (s Server) Resolve(ctx context.Context, target string) (string, error) {
	if strings.HasSuffix(target, ";") {
		target = target[:len(target)-1] + `\;`
	}
	// For a missing pane display-message succeeds, so capture-pane goes first.
	out, err := s.run(ctx, "capture-pane", "-p", "-E", "0", "-t", target, ";", "display-message", "-p", "-t", target, "#{pane_id}")
	if err != nil {
		return "", err
	}
	return out[strings.LastIndexByte(out, '\n')+1:], nil
}

// Show brings a pane to the front: for the enclosing tmux client if there is
// one, and otherwise by attaching this terminal until the user detaches.
func (s Server) Show(ctx context.Context, pane string) error {
	if _, err := s.run(ctx, "select-window", "-t", pane, ";", "select-pane", "-t", pane); err != nil {
		return err
	}
	if inside := Enclosing(); inside != "" && Socket(inside) == s.Socket {
		_, err := s.run(ctx, "switch-client", "-t", pane)
		return err
	}
	attach := s.command(ctx, "attach-session", "-t", pane)
	attach.Env = append(os.Environ(), "TMUX=")
	attach.Stdin, attach.Stdout, attach.Stderr = os.Stdin, os.Stdout, os.Stderr
	return attach.Run()
}
