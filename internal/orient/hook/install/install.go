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
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/orient/hook/userfile"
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

	folder string
	setup  agent.Hooks
	format format
}

// A format edits one kind of file. No file is nil.
type format interface {
	install(file []byte, program string, usage bool) ([]byte, error)
	uninstall(file []byte) ([]byte, error)
	installed(file []byte) ([]hook.Name, error)
}

// Targets lists the file of every agent that has hooks.
func Targets() []Target {
	var targets []Target
	for _, a := range all.Agents() {
		if hooked, ok := a.(agent.Hooked); ok {
			targets = append(targets, newTarget(hooked))
		}
	}
	return targets
}

func newTarget(a agent.Hooked) Target {
	t := Target{Agent: a.Name(), folder: cmp.Or(a.Folder(os.Getenv), "/"), setup: a.Hooks()}
	t.Path = filepath.Join(t.folder, t.setup.File)
	t.Next = cmp.Or(t.setup.Next, "sessions that are running now may need a restart")
	for _, point := range t.setup.Points {
		t.Hooks = append(t.Hooks, point.Hook)
	}
	t.Hooks = slices.Compact(t.Hooks)
	t.format = settings{agent: t.Agent, setup: t.setup}
	if t.setup.Plugin != "" {
		t.format = plugin{source: t.setup.Plugin, hooks: t.Hooks}
	}
	return t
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
	return Target{}, fmt.Errorf("no agent with hooks is called %q: want one of %s", name, strings.Join(names, ", "))
}

// Present reports whether the agent is on this machine: its folder or its program.
func (t Target) Present() bool {
	_, noFolder := os.Stat(t.folder)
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

// OffSwitch names the setting that turns every hook of the agent's off, and its file, if there is one.
func (t Target) OffSwitch() (setting, path string) {
	if t.setup.SwitchedOff == nil {
		return "", ""
	}
	return t.setup.SwitchedOff(t.folder)
}

// SwitchedOff is OffSwitch's setting, with the name of its file if that is not the target.
func (t Target) SwitchedOff() string {
	setting, path := t.OffSwitch()
	if setting == "" || path == t.Path {
		return setting
	}
	return filepath.Base(path) + "'s " + setting + ", beside the hooks"
}

// HasStatusLine reports whether the usage hook can be installed for this agent.
func (t Target) HasStatusLine() bool { return t.setup.StatusLine }

// Install plans to add the hooks, each running program.
func (t Target) Install(program string) (Change, error) {
	return t.plan(func(file []byte) ([]byte, error) { return t.format.install(file, program, false) })
}

// InstallWithUsage is Install, and also puts the usage hook into the status line if the agent has one.
func (t Target) InstallWithUsage(program string) (Change, error) {
	return t.plan(func(file []byte) ([]byte, error) { return t.format.install(file, program, t.HasStatusLine()) })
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
