package confine

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// probeTimeout is far above what a launcher needs on a busy machine.
const probeTimeout = 30 * time.Second

// Probe runs a launcher on a shell that only waits, and measures that shell
// against the calling process. A nil env is the caller's environment. The
// launcher gets no terminal, so one that would ask for a password fails.
func Probe(ctx context.Context, prefix []string, dir string, env []string) (Limits, error) {
	if len(prefix) == 0 {
		return Limits{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// The shell ends when its input closes, even as a user whom we cannot signal.
	token := rand.Text()
	shell := []string{"/bin/sh", "-c", "echo " + token + "; read line"}
	cmd := exec.CommandContext(ctx, prefix[0], slices.Concat(prefix[1:], shell)...)
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, env, &complaints, 5*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return Limits{Unknown: true}, err
	}
	if err := cmd.Start(); err != nil {
		return Limits{Unknown: true}, fmt.Errorf("the launcher cannot start: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = output.Close() })

	limits := Limits{Unknown: true}
	if prints(output, token) {
		limits = Of(running(shell), os.Getpid())
	}
	_ = input.Close()
	_ = cmd.Wait() // the shell's read fails, so the exit code says nothing
	if limits.Unknown {
		why := strings.Join(strings.Fields(mask.Secrets(complaints.String())), " ")
		return limits, errors.Join(fmt.Errorf("%s started no program that could be measured: %.200q", prefix[0], why), ctx.Err())
	}
	return limits.StartedBy(prefix), nil
}

// prints reads until a line ends with the token.
func prints(output io.Reader, token string) bool {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), token) {
			return true
		}
	}
	return false
}

// running finds a process by its command line, or returns -1. It looks at every
// process, because some launchers have a service start the program.
func running(argv []string) int {
	for _, pid := range slices.Backward(proc.All()) {
		if info, _ := proc.Get(pid); slices.Equal(info.Argv, argv) {
			return pid
		}
	}
	return -1
}
