package witness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Fresh is the command line that starts a new session like the one that argv
// started in dir, through the same wrapper if there is one.
func Fresh(a agent.Agent, argv []string, dir string) ([]string, error) {
	return rewrite(a, argv, dir, a.Fresh)
}

// Resumed is the command line that continues a session.
func Resumed(a agent.Agent, argv []string, dir, sessionID string) ([]string, error) {
	return rewrite(a, argv, dir, func(own []string) []string { return a.Resume(own, sessionID) })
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
