package alert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
)

// commandChannel throws the command's output away: curl and its like print the
// URL that they failed on, token and all.
func commandChannel(command string) channel {
	return channel{name: "command", kind: Command, id: string(Command), flaw: neverReads(command), send: func(ctx context.Context, m message) error {
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script(command), "practice-watch", m.text)
		cmd.Env = append(os.Environ(), "WATCH_ALERT_CODE="+m.about.Code, "WATCH_ALERT_LEVEL="+string(m.level),
			"WATCH_ALERT_PANE="+m.about.Pane, "WATCH_ALERT_PROJECT="+m.about.Project)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		err := cmd.Run()
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
			switch exit.ExitCode() {
			case 126:
				return fmt.Errorf("%w: not executable", err)
			case 127:
				return fmt.Errorf("%w: not found", err)
			}
		}
		return err
	}}
}

// script is what sh runs for the user's command.
func script(command string) string {
	// The settings file has taken the quotes off a path with spaces in it.
	if strings.HasPrefix(command, "/") {
		if info, err := os.Stat(command); err == nil && info.Mode().IsRegular() {
			command = shellquote.Join(command)
		}
	}
	if lacksMessage(command) {
		return command + ` "$1"`
	}
	return command
}

// neverReads is an error for a command that succeeds with no word of the message.
func neverReads(command string) error {
	if _, usesMessage := readCommand(script(command)); usesMessage {
		return nil
	}
	return errors.New(`it never reads the message: put "$1" where the message belongs`)
}

// lacksMessage reports whether command is one simple command that never
// mentions its arguments.
func lacksMessage(command string) bool {
	simple, usesMessage := readCommand(command)
	return simple && !usesMessage
}

// readCommand says whether command is one simple command, and whether it mentions its arguments.
func readCommand(command string) (simple, usesMessage bool) {
	simple = true
	var quote byte // a comment counts as quoted up to the end of its line
	for i := 0; i < len(command); i++ {
		c, after := command[i], func(chars string) bool { return i == 0 || strings.IndexByte(chars, command[i-1]) >= 0 }
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'' || quote == '\n':
		case c == '\\':
			i++
			simple = simple && i < len(command)
		case c == '$':
			name := strings.TrimPrefix(command[i+1:], "{")
			usesMessage = usesMessage || name != "" && strings.IndexByte("1@*", name[0]) >= 0
		case quote == '"':
		case c == '\'' || c == '"':
			quote = c
		case c == '#' && after(" \t"):
			simple, quote = false, '\n'
		case c == '&' && !after("<>"), strings.IndexByte("|;()`\n", c) >= 0:
			simple = false
		}
	}
	return simple && quote == 0, usesMessage
}
