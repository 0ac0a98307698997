package witness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/confine"
)

// Fresh is the command line that starts a new session like the one that argv
// started in dir, through the same wrapper if there is one. mode is the
// permission mode to start in, or "" for that of argv.
func Fresh(a agent.Agent, argv []string, dir, mode string) ([]string, error) {
	return rewrite(a, argv, dir, func(own []string) []string { return a.WithMode(a.Fresh(own), mode) })
}

// Resumed is the command line that continues a session.
func Resumed(a agent.Agent, argv []string, dir, mode, sessionID string) ([]string, error) {
	return rewrite(a, argv, dir, func(own []string) []string { return a.WithMode(a.Resume(own, sessionID), mode) })
}

func rewrite(a agent.Agent, argv []string, dir string, edit func([]string) []string) ([]string, error) {
	head, own, standIn := split(a, argv, dir)
	switch {
	case len(own) == 0:
		return nil, fmt.Errorf("the command line of %q does not show how %s was started", program(argv), a.Name())
	case standIn:
		return slices.Concat(head, edit(own)[1:]), nil
	}
	return slices.Concat(head, edit(own)), nil
}

// split divides argv into a wrapper and the agent's own command line. Where the
// agent's name is nowhere in it, the wrapper stands in for the agent and takes
// its options, and own starts with that name. own is empty if it cannot be known.
func split(a agent.Agent, argv []string, dir string) (head, own []string, standIn bool) {
	if len(argv) == 0 || shellUse(argv) == shellCommand {
		return nil, nil, false
	}
	if a.Runs(argv) {
		return nil, argv, false
	}
	// A user, a host or a container may be named after the agent too. Such a
	// name comes earlier, or is an option's value.
	for i := len(argv) - 1; i > 0; i-- {
		value := strings.HasPrefix(argv[i-1], "-") && argv[i-1] != "--"
		if host := i == 1 && remote(argv); !value && !host && a.Runs(argv[i:]) {
			return argv[:i], argv[i:], false
		}
	}
	if remote(argv) {
		return nil, nil, false
	}
	n := 1
	if name := strings.TrimRight(program(argv), "0123456789."); shellUse(argv) == shellScript ||
		slices.Contains([]string{"node", "bun", "deno", "python", "perl", "ruby"}, name) {
		script := slices.IndexFunc(argv[1:], func(word string) bool {
			if !filepath.IsAbs(word) {
				word = filepath.Join(dir, word)
			}
			info, err := os.Stat(word)
			return err == nil && info.Mode().IsRegular()
		})
		if script < 0 {
			return nil, nil, false
		}
		n = script + 2
	}
	return argv[:n], append([]string{string(a.Name())}, argv[n:]...), true
}

// Given reads a command line that the owner gave for starting an agent. It parts
// a launcher, such as bwrap, from the rest. a is nil if no agent is named or found.
func Given(argv []string, named agent.Agent) (a agent.Agent, launcher, command []string) {
	isAgent := func(words []string) bool {
		if named == nil {
			return all.Running(words) != nil
		}
		_, err := exec.LookPath(words[0])
		return err == nil && shellUse(words[:1]) == notShell
	}
	if confine.IsLauncher(argv) {
		launcher, _ = confine.Prefix(argv, isAgent)
		if launcher == nil {
			return named, nil, nil
		}
	}
	command = argv[len(launcher):]
	if named != nil {
		return named, launcher, command
	}
	return all.Running(command), launcher, command
}
