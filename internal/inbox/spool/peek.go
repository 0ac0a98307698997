package spool

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const (
	maxOutput = 16 << 20
	// maxErrors is how much of the end of standard error is kept.
	maxErrors = 64 << 10
	// linger is how long a child of the command, such as an ssh master, may hold
	// its output open once the command itself has ended.
	linger = 2 * time.Second
)

var errTooLarge = fmt.Errorf("the command printed more than %d MiB", maxOutput>>20)

// peek runs the command once. With an error come the items that can be trusted.
func (o Options) peek(parent context.Context) ([]item, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	defer time.AfterFunc(o.Timeout, func() { stop(fmt.Errorf("the command timed out after %v", o.Timeout)) }).Stop()

	stdout, stderr := &capped{full: func() { stop(errTooLarge) }}, &ending{}
	cmd := exec.CommandContext(ctx, o.Command[0], o.Command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, linger
	// In a session of its own it has no terminal to ask for a password on, and
	// everything that it starts can be ended with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("the command could not start: %w", err)
	}
	err := cmd.Wait()
	// A lone CR ends a line too: a progress line is drawn over by the first item.
	output := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stdout.text.String(), "\uFEFF"))
	switch {
	case ctx.Err() != nil:
		_ = cmd.Cancel() // the command may have ended before its children
		return nil, context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("the command failed with %w%s", err, stderr.lastLine())
	case o.Healthy != nil && !o.Healthy.MatchString(output) && !o.Healthy.Match(stderr.data):
		return nil, fmt.Errorf("the output does not match --healthy%s", stderr.lastLine())
	}
	return o.Format.items(output)
}

// capped collects up to maxOutput bytes.
type capped struct {
	text strings.Builder
	full func()
}

func (c *capped) Write(data []byte) (int, error) {
	if c.text.Len()+len(data) > maxOutput {
		c.full()
		return 0, errTooLarge
	}
	return c.text.Write(data)
}

// ending keeps the last maxErrors bytes.
type ending struct{ data []byte }

func (e *ending) Write(data []byte) (int, error) {
	e.data = append(e.data, data...)
	e.data = e.data[max(len(e.data)-maxErrors, 0):]
	return len(data), nil
}

// lastLine is masked because it goes to the spool, and from there to a model.
func (e *ending) lastLine() string {
	text := strings.TrimSpace(string(e.data))
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.200s", mask.Secrets(singleLine(text[strings.LastIndexByte(text, '\n')+1:])))
}
