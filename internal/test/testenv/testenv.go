// Package testenv gives tests a throw-away HOME, a private tmux server and the
// real programs.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const module = "github.com/practice-watch/practice-watch"

var (
	startEnv = os.Environ() // go build needs the real HOME for its caches
	startDir = must(os.Getwd())
	binDir   string
	builds   sync.Map
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Main is the TestMain of a package that calls Build.
func Main(m *testing.M) {
	os.Exit(Run(m))
}

// Run runs a package's tests and removes what Build made.
func Run(m interface{ Run() int }) int {
	binDir = must(os.MkdirTemp("", "pwbin"))
	defer os.RemoveAll(binDir)
	return m.Run()
}

// Binary is the real practice-watch.
func Binary(t testing.TB) string { return Build(t, "cmd/practice-watch") }

// Build compiles one of the module's programs, as a release would be, once per test run.
func Build(t testing.TB, pkg string, tags ...string) string {
	t.Helper()
	return BuildAs(t, strings.Join(tags, "-"), pkg, "-tags="+strings.Join(tags, ","))
}

// BuildAs is Build with any flags for go build. Each variant is built once.
func BuildAs(t testing.TB, variant, pkg string, flags ...string) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("call testenv.Main from TestMain")
	}
	out := filepath.Join(binDir, variant, filepath.Base(pkg))
	build, _ := builds.LoadOrStore(out, sync.OnceValue(func() error {
		cmd := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w"}, flags, []string{"-o", out, module + "/" + pkg})...)
		cmd.Dir, cmd.Env = startDir, append(slices.Clip(startEnv), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return nil
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatalf("build %s: %v", pkg, err)
	}
	return out
}

// Home makes a throw-away HOME, and an environment that points at nothing
// outside it. Its path is short enough to hold a socket.
func Home(t testing.TB) (home string, env []string) {
	t.Helper()
	home = must(filepath.EvalSymlinks(must(os.MkdirTemp("", "pw"))))
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return home, []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TMUX_TMPDIR=" + home, "SHELL=/bin/sh", "TERM=xterm-256color",
		"LANG=C.UTF-8", "TZ=UTC", "WATCH_AUTOSTART=0", "GIT_CONFIG_NOSYSTEM=1",
		"DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + home + "/no-bus", "XDG_RUNTIME_DIR=" + home,
	}
}

// Eventually waits for done, and fails the test if that takes a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
