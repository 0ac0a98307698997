// Package install adds our hooks to each agent's settings, and takes them out.
package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/orient/hook/userfile"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

const (
	programName = "practice-watch"
	maxSize     = 4 << 20
)

// Target is the file in which one agent looks for hooks.
type Target struct {
	Agent agent.Name
	Path  string
	// Hooks are those for which the agent has a hook point.
	Hooks []hook.Name
	// Next is what the user must do before the agent runs them.
	Next string

	home   string
	format format
}

// A format edits one kind of file. No file is nil.
type format interface {
	install(file []byte, program string) ([]byte, error)
	uninstall(file []byte) ([]byte, error)
	installed(file []byte) ([]hook.Name, error)
}

// Targets lists every agent's.
func Targets() []Target {
	const restart = "sessions that are running now may need a restart"
	user := filepath.Join("/", os.Getenv("HOME"))
	claude := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude"))
	codex := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(user, ".codex"))
	gemini := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), user), ".gemini")
	opencode := filepath.Join(dirs.Config(), "opencode")
	return []Target{
		{"claude", filepath.Join(claude, "settings.json"), hook.Names(), restart, claude, settings{}},
		{
			hook.Codex, filepath.Join(codex, "hooks.json"), hook.Names(),
			"start Codex and trust them in /hooks, or it will not run them", codex, settings{agent: hook.Codex},
		},
		{hook.Gemini, filepath.Join(gemini, "settings.json"), hook.Names(), restart, gemini, settings{agent: hook.Gemini}},
		{hook.Opencode, filepath.Join(opencode, "plugins", programName+".js"), pluginHooks(), restart, opencode, plugin{}},
	}
}

// Named is the target of the agent that --agent names.
func Named(name string) (Target, error) {
	var names []string
	for _, t := range Targets() {
		if strings.EqualFold(string(t.Agent), name) {
			return t, nil
		}
		names = append(names, string(t.Agent))
	}
	return Target{}, fmt.Errorf("no agent is called %q: want one of %s", name, strings.Join(names, ", "))
}

// Present reports whether the agent is on this machine: its folder or its program.
func (t Target) Present() bool {
	_, noFolder := os.Stat(t.home)
	_, noProgram := exec.LookPath(string(t.Agent))
	return noFolder == nil || noProgram == nil
}

// Missing lists the agent's Hooks that are not installed.
func (t Target) Missing() ([]hook.Name, error) {
	var have []hook.Name
	_, err := t.plan(func(file []byte) (_ []byte, err error) {
		have, err = t.format.installed(file)
		return file, err
	})
	return slices.DeleteFunc(slices.Clone(t.Hooks), func(n hook.Name) bool { return slices.Contains(have, n) }), err
}

// SwitchedOff names the setting with which the agent's file turns every hook off, if it does.
func (t Target) SwitchedOff() (setting string) {
	if s, ok := t.format.(settings); ok {
		_, _ = t.plan(func(file []byte) ([]byte, error) { // Missing reports a file that cannot be read
			setting = s.switchedOff(file)
			return file, nil
		})
	}
	return setting
}

// Install plans to add the hooks, each running program.
func (t Target) Install(program string) (Change, error) {
	return t.plan(func(file []byte) ([]byte, error) { return t.format.install(file, program) })
}

// Uninstall plans to remove the hooks.
func (t Target) Uninstall() (Change, error) { return t.plan(t.format.uninstall) }

func (t Target) plan(edit func([]byte) ([]byte, error)) (Change, error) {
	c := Change{Path: t.Path}
	switch info, err := os.Stat(t.Path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return c, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return c, fmt.Errorf("%s: want a regular file of at most %d MiB", t.Path, maxSize>>20)
	default:
		if c.Before, err = os.ReadFile(t.Path); err != nil {
			return c, err
		}
	}
	after, err := edit(bytes.Clone(c.Before))
	if err != nil {
		return c, fmt.Errorf("%s: %w", t.Path, err)
	}
	c.After = after
	return c, nil
}

// Change is a file as it is and as it would be. No file is nil.
type Change struct {
	Path          string
	Before, After []byte
}

// None reports whether the file is already as wanted.
func (c Change) None() bool { return bytes.Equal(c.Before, c.After) }

// Apply makes the change.
func (c Change) Apply() error {
	switch {
	case c.None():
		return nil
	case c.After == nil:
		return os.Remove(c.Path)
	}
	return userfile.Write(c.Path, c.After)
}

// Program is the path by which hooks should run this program. It prefers the
// one on PATH, which a package manager keeps pointing at the newest version.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath(programName); err == nil {
		a, _ := os.Stat(self)
		if b, _ := os.Stat(onPath); os.SameFile(a, b) {
			return onPath, nil
		}
	}
	return self, nil
}

// underHome is program's path from the home folder, if it is inside. Settings
// that name it so still work when they are synced to another machine.
func underHome(program string) (string, bool) {
	return strings.CutPrefix(program, filepath.Join("/", os.Getenv("HOME"))+"/")
}
