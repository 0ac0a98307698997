// Package hosts asks the watchers of other machines, over the user's own OpenSSH.
package hosts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

const (
	// Timeout is how long a host has to answer a look, connection included.
	Timeout = 15 * time.Second
	// slowTimeout is for a command that reads whole transcripts, or waits for a pass.
	slowTimeout = time.Minute
	// maxAnswer is room for a thousand panes with their screens.
	maxAnswer = 32 << 20
	// maxComplaint is the most that is kept of what ssh and the host say on stderr.
	maxComplaint = 64 << 10
)

// Check refuses what cannot be an ssh destination.
func Check(host string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@:/[]%+", r)
	}
	// A ProxyCommand gets the user and the name as words of their own.
	dashed := strings.HasPrefix(host, "-") || strings.Contains(host, "@-") || strings.Contains(host, "/-")
	if host == "" || dashed || strings.ContainsFunc(host, odd) {
		return fmt.Errorf("%q is not a host: give one name for each --host, such as box, me@box or ssh://box:2222", host)
	}
	return nil
}

// marker parts whatever the login shell prints from the answer.
const marker = "practice-watch-answers"

// script adds the folders that only an interactive shell would have on its PATH.
// It is one line with no single quote or backslash, so that any login shell passes it on.
const script = `PATH="$PATH:$HOME/go/bin:$HOME/.local/bin:$HOME/bin:/usr/local/bin:/opt/homebrew/bin"; echo ` + marker + `; exec env "$@"`

// call runs words, which are as env(1) takes them, and returns their stdout even if they fail.
func call(ctx context.Context, host string, timeout time.Duration, words ...string) ([]byte, error) {
	if err := Check(host); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %s", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, "ssh", "-T", "-x", "-a",
		"-o", "BatchMode=yes", "-o", "ConnectTimeout=5", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		"--", host, "sh -c '"+script+"' sh "+shellquote.Join(words...))
	stdout := &bounded{most: maxAnswer, full: func() { stop(fmt.Errorf("its answer is over %d MB", maxAnswer>>20)) }}
	stderr := &bounded{most: maxComplaint, full: func() {}}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A jump host does not inherit BatchMode. With no terminal it cannot prompt either.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), "SSH_ASKPASS_REQUIRE=never")
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 500 * time.Millisecond // a ControlPersist master can keep the pipes open
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	_, answer, began := bytes.Cut(stdout.kept.Bytes(), []byte(marker+"\n"))
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit) && exit.ExitCode() == 127 && began:
		return nil, errors.New("practice-watch is not installed there, or not on the PATH that ssh gives it")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return answer, errors.New(cmp.Or(lastLine(stderr.kept.String()), err.Error()))
	case !began:
		return nil, errors.New("its login did not run the command")
	}
	return answer, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	line := []rune(screen.Inert(strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "practice-watch: ")))
	return string(line[:min(len(line), 300)])
}

// bounded keeps the first bytes written to it.
type bounded struct {
	kept bytes.Buffer
	most int
	full func()
}

func (b *bounded) Write(p []byte) (int, error) {
	room := b.most - b.kept.Len()
	if b.kept.Write(p[:min(room, len(p))]); len(p) > room {
		b.full()
	}
	return len(p), nil
}
