package configsync

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Detach starts this binary again, which then stands in for the sync command.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "sync" {
		if _, err := Sync(context.Background(), Neither); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// madeUpKey is joined at run time, so that no scanner takes this file for a leak.
var madeUpKey = strings.Join([]string{"sk-ant-api03", "q7Zt2LmX9vKd4RbW8nHs3YcF6gJp1TeU5aVo"}, "-")

// machine is a HOME. Each of its methods makes it this process's.
type machine struct {
	*testing.T
	home, hub string
}

func newMachine(t *testing.T) machine {
	for _, key := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(key, "")
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, _ := testenv.Home(t)
	m := machine{t, dir, filepath.Join(dir, "hub.git")}
	m.git(dir, "init", "--quiet", "--bare", "--initial-branch=master", m.hub)
	return m.another()
}

func (m machine) another() machine {
	dir, _ := testenv.Home(m.T)
	m.home = filepath.Join(dir, "a home")
	m.check(os.Mkdir(m.home, 0o700))
	return m
}

// pair is two machines that share the given files, as names and contents in turn.
func pair(t *testing.T, files ...string) (a, b machine) {
	a = newMachine(t)
	a.write(files...)
	a.init()
	b = a.another()
	b.init()
	return a, b
}

func (m machine) enter() { m.Setenv("HOME", m.home) }

func (m machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) path(name string) string { return filepath.Join(m.home, ".claude", name) }

func (m machine) repo() string {
	m.enter()
	s, err := load()
	m.check(err)
	return s.Repo
}

// write goes through any link, as an editor does.
func (m machine) write(files ...string) {
	m.Helper()
	for i := 0; i < len(files); i += 2 {
		path := m.path(files[i])
		m.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o700)))
	}
}

func (m machine) want(files ...string) {
	m.Helper()
	for i := 0; i < len(files); i += 2 {
		if got, err := os.ReadFile(m.path(files[i])); err != nil || string(got) != files[i+1] {
			m.Fatalf("%s: got %q, %v; want %q", files[i], got, err, files[i+1])
		}
	}
}

func (m machine) linked(name string) bool {
	_, err := os.Readlink(m.path(name))
	return err == nil
}

func (m machine) git(dir string, args ...string) string {
	m.Helper()
	out, err := m.tryGit(dir, args...)
	if err != nil {
		m.Fatalf("git %q: %v: %s", args, err, out)
	}
	return out
}

func (m machine) tryGit(dir string, args ...string) (string, error) {
	m.enter()
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@t"}, args...)...).CombinedOutput()
	return string(out), err
}

// pushed is every object that has reached the hub.
func (m machine) pushed() string { return m.git(m.hub, "cat-file", "--batch-all-objects", "--batch") }

func (m machine) init(wanted ...string) (notices string) {
	m.Helper()
	m.enter()
	report, err := Init(m.Context(), m.hub, wanted)
	m.check(err)
	return strings.Join(report.Notices, "\n")
}

func (m machine) sync(keep Side) (notices string) {
	m.Helper()
	m.enter()
	report, err := Sync(m.Context(), keep)
	m.check(err)
	if _, stuck := Conflict(); stuck {
		m.Fatal("still stuck")
	}
	return strings.Join(report.Notices, "\n")
}

func (m machine) wantConflict() {
	m.Helper()
	m.enter()
	_, err := Sync(m.Context(), Neither)
	if path, stuck := Conflict(); !errors.As(err, &conflictError{}) || !stuck || path != m.repo() {
		m.Fatal(err, path, stuck)
	}
}

// setAside is what was kept of a file that lost.
func (m machine) setAside(name string) string {
	m.enter()
	var all []byte
	files, _ := filepath.Glob(own("set-aside/*/claude/" + name))
	for _, file := range files {
		all = append(all, contents(file)...)
	}
	return string(all)
}
