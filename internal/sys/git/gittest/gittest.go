// Package gittest builds real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Home gives this process a throw-away HOME in which git can commit, outside any tmux pane.
func Home(t testing.TB) string {
	t.Helper()
	home, env := testenv.Home(t)
	for _, entry := range os.Environ() {
		key, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"GIT_", "XDG_", "TMUX", "WATCH_", "CLAUDE", "CODEX_", "GEMINI_"} {
			if strings.HasPrefix(key, prefix) {
				t.Setenv(key, "") // restores it afterwards
				_ = os.Unsetenv(key)
			}
		}
	}
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		t.Setenv(key, value)
	}
	config := "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" +
		"[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

// Shop makes a Home that holds the repository shop, where a.txt is committed on main.
func Shop(t testing.TB) string {
	t.Helper()
	home := Home(t)
	Sh(t, home, "git init -q shop; cd shop; echo one >a.txt; git add .; git commit -qm first")
	return filepath.Join(home, "shop")
}

// Diverge is a script after which main and side have changed a.txt in ways that conflict.
const Diverge = `git checkout -qb side; echo side >a.txt; git commit -qam side
git checkout -q main; echo main >a.txt; git commit -qam main
`

// Sh runs a shell script that must succeed, and returns its output.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}
