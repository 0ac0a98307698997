package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Program is something to run in a pane.
type Program struct {
	Argv []string
	Dir  string
	// Env holds KEY=value entries to lay over the session's environment.
	Env []string
	// Tag, of letters and digits, lets Tagged find the pane again.
	Tag string
}

// paneOwn are the variables that tmux or a shell sets afresh for each pane.
var paneOwn = []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PWD", "OLDPWD", "SHLVL", "_", "COLUMNS", "LINES"}

// opening makes a command print the id of the pane that it opens, which opened finds.
const opening = "-d -P -F 'opened #{pane_id}'"

var opened = regexp.MustCompile(`(?m)^opened (%\d+)$`)

// Beside runs a program in a new window after the pane's, and returns its pane id.
func (s Server) Beside(ctx context.Context, pane string, p Program) (string, error) {
	window, err := s.run(ctx, "display-message", "-p", "-t", pane, "#{session_id}:#{window_id}")
	if err != nil {
		return "", err
	}
	return s.launch(ctx, "new-window -a "+opening+" -t "+quote(window), p)
}

// Place names a session and a window. tmux chooses any name that is empty.
type Place struct {
	Session string `json:"session,omitempty"`
	Window  string `json:"window,omitempty"`
}

// Open runs a program in a new window of a session. It starts the session, and the server, if need be.
func (s Server) Open(ctx context.Context, at Place, p Program) (string, error) {
	options := opening
	if at.Window != "" {
		options += " -n " + literal(at.Window)
	}
	if _, err := s.run(ctx, "has-session", "-t", "="+at.Session+":"); at.Session != "" && err == nil {
		return s.launch(ctx, "new-window "+options+" -t "+quote("="+at.Session+":"), p)
	}
	if at.Session != "" {
		options += " -s " + literal(at.Session)
	}
	if err := os.MkdirAll(filepath.Dir(s.Socket), 0o700); err != nil {
		return "", err
	}
	// The size holds until a client attaches.
	pane, err := s.launch(ctx, "new-session -x 160 -y 48 "+options, p, "start-server", ";")
	if err != nil {
		return "", err
	}
	// A new session keeps the variables that its first program was given.
	forget := "set-environment -u -t " + pane + " " + commandVariable + "\n"
	for _, name := range mask.KeyVariables(p.Env) {
		forget += "set-environment -u -t " + pane + " -- " + quote(name) + "\n"
	}
	_, _ = s.script(ctx, forget) // it fails if the program has exited, and its session with it
	return pane, nil
}

// Respawn runs a program in a dead pane. It fails on a live one.
func (s Server) Respawn(ctx context.Context, pane string, p Program) error {
	_, err := s.launch(ctx, "respawn-pane -t "+pane, p)
	return err
}

// Close ends a pane that the watcher has opened, and its program.
func (s Server) Close(ctx context.Context, pane string) error {
	_, err := s.run(ctx, "kill-pane", "-t", pane)
	return err
}

// commandVariable carries a command line that holds a key, since tmux keeps a pane's arguments.
const commandVariable = "PRACTICE_WATCH_COMMAND"

// A program is started through a shell script, whose name carries its tag.
const (
	runArguments = `exec "$@"`
	tagPrefix    = "practice-watch-"
)

// WithoutTag takes our own script and tag off the words of a start command, if it has them.
func WithoutTag(start []string) []string {
	if len(start) > 4 && start[2] == runArguments && strings.HasPrefix(start[3], tagPrefix) {
		return start[4:]
	}
	return start
}

func (s Server) launch(ctx context.Context, command string, p Program, first ...string) (string, error) {
	// tmux would quietly start it in the home folder instead.
	if _, err := os.Stat(p.Dir); err != nil {
		return "", err
	}
	if len(p.Argv) == 0 {
		return "", errors.New("no command to run")
	}
	c := s.call(ctx, append(first, "source-file", "-")...)
	// A server that this call starts keeps the call's environment.
	c.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return mask.KeyVariables([]string{entry}) != nil })
	words := []string{command, "-c", literal(p.Dir)}
	for _, entry := range p.Env {
		key, _, found := strings.Cut(entry, "=")
		if found && key != "" && !slices.Contains(paneOwn, key) {
			words = append(words, "-e", quote(entry))
		}
		if key == "PATH" {
			c.Env = append(c.Env, entry) // tmux prefers its client's PATH to -e
		}
	}
	// tmux hands a lone word to the shell as code; several words it runs as they are.
	script, argv := runArguments, p.Argv
	if mask.ArgvHolds(argv) {
		words = append(words, "-e", quote(commandVariable+"="+shellquote.Join(argv...)))
		script, argv = fmt.Sprintf(`eval "set -- $%[1]s"; unset %[1]s; %s`, commandVariable, script), nil
	}
	for _, word := range append([]string{"/bin/sh", "-c", script, tagPrefix + p.Tag}, argv...) {
		words = append(words, quote(word))
	}
	out, err := c.output(strings.Join(words, " ") + "\n")
	// One of the owner's hooks can fail the call after the pane has opened.
	if pane := opened.FindStringSubmatch(out); pane != nil {
		return pane[1], nil
	}
	return "", err
}

// literal quotes an argument that tmux would expand as a format.
func literal(text string) string { return quote(strings.ReplaceAll(text, "#", "##")) }

// StartCommand is the command that a pane was opened with, as tmux prints it.
func (s Server) StartCommand(ctx context.Context, pane string) (string, error) {
	return s.run(ctx, "display-message", "-p", "-t", pane, "#{pane_start_command}")
}

// WindowName is the name of a pane's window.
func (s Server) WindowName(ctx context.Context, pane string) (string, error) {
	return s.run(ctx, "display-message", "-p", "-t", pane, "#{window_name}")
}

// Tagged finds the pane that was launched with a tag, or returns "".
func (s Server) Tagged(ctx context.Context, tag string) (string, error) {
	filter := fmt.Sprintf("#{m:*%s*,#{pane_start_command}}", tagPrefix+tag)
	out, err := s.run(ctx, "list-panes", "-a", "-f", filter, "-F", "#{pane_id}")
	id, _, _ := strings.Cut(out, "\n")
	return id, err
}
