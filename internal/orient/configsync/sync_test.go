package configsync

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

const lines = "1\n2\n3\n4\n5\n6\n7\n"

func edit(changes ...string) string { return strings.NewReplacer(changes...).Replace(lines) }

func TestChangesTravelBothWaysOnOneLineOfHistory(t *testing.T) {
	a, b := pair(t, "settings.json", lines, "commands/old.md", "old", "hooks/only.sh", "true")
	a.write("settings.json", edit("1", "a"), "commands/né w*.md", "new", "CLAUDE.md", "made later")
	a.check(errors.Join(os.Remove(a.path("commands/old.md")), os.Remove(a.path("hooks/only.sh"))))
	b.write("settings.json", edit("7", "b"))
	a.sync(Neither)
	b.sync(Neither)
	a.sync(Neither)
	for _, m := range []machine{a, b} {
		m.want("settings.json", edit("1", "a", "7", "b"), "commands/né w*.md", "new", "CLAUDE.md", "made later")
		if status := m.git(m.repo(), "status", "--porcelain"); exists(m.path("commands/old.md")) || !m.linked("CLAUDE.md") || status != "" {
			t.Errorf("status %q", status)
		}
	}
	b.write("hooks/new.sh", "a dangling link would refuse this")
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	if log := a.git(a.hub, "log", "--format=%s"); log != strings.Repeat("sync ("+host+")\n", 3) {
		t.Error(log)
	}
}

func TestAReplacedLinkIsFoldedBack(t *testing.T) {
	a, b := pair(t, "settings.json", lines, "commands/one.md", "one")
	a.write("settings.json", edit("1", "a"))
	a.sync(Neither)
	b.check(errors.Join(os.Remove(b.path("settings.json")), os.Remove(b.path("commands"))))
	b.write("settings.json", edit("7", "b"), "commands/two.md", "two")
	b.sync(Neither)
	a.sync(Neither)
	for _, m := range []machine{a, b} {
		m.want("settings.json", edit("1", "a", "7", "b"), "commands/one.md", "one", "commands/two.md", "two")
	}
	if left, _ := os.ReadDir(b.path("")); !b.linked("settings.json") || !b.linked("commands") || len(left) != 2 {
		t.Error(left)
	}
}

func TestARebaseConflictStopsUntilASideIsChosen(t *testing.T) {
	for keep, want := range map[Side]string{Local: "from b", Remote: "from a"} {
		a, b := pair(t, "settings.json", "base", "CLAUDE.md", "base")
		a.write("settings.json", "from a", "CLAUDE.md", "only a")
		a.sync(Neither)
		b.write("settings.json", "from b")
		b.wantConflict()
		b.write("agents/meanwhile.md", "only b")
		b.wantConflict()
		b.want("settings.json", "from b", "CLAUDE.md", "base")
		if trees := b.git(b.repo(), "worktree", "list"); strings.Count(trees, "\n") != 1 || strings.Contains(b.pushed(), "from b") {
			t.Fatal(trees)
		}
		b.sync(keep)
		a.sync(Neither)
		for _, m := range []machine{a, b} {
			m.want("settings.json", want, "CLAUDE.md", "only a", "agents/meanwhile.md", "only b")
		}
		if all := a.pushed(); !strings.Contains(all, "from a") || !strings.Contains(all+b.setAside("settings.json"), "from b") || strings.Contains(all, "<<<<") {
			t.Error(all)
		}
	}
}

func TestEditingAgainstDeletingIsAConflictToo(t *testing.T) {
	for keep, survives := range map[Side]bool{Local: true, Remote: false} {
		a, b := pair(t, "commands/x.md", "base", "commands/y.md", "y")
		a.check(os.Remove(a.path("commands/x.md")))
		a.sync(Neither)
		b.write("commands/x.md", "edited")
		b.wantConflict()
		if b.sync(keep); exists(b.path("commands/x.md")) != survives {
			t.Error(keep)
		}
	}
}

func TestAConflictThatWasMendedByHandClears(t *testing.T) {
	a, b := pair(t, "CLAUDE.md", "base")
	a.write("CLAUDE.md", "from a")
	a.sync(Neither)
	b.write("CLAUDE.md", "from b")
	b.wantConflict()
	b.write("CLAUDE.md", "from a")
	b.sync(Neither)
}

func TestAHeldBackEditIsCarriedOverAPull(t *testing.T) {
	a, b := pair(t, "settings.json", lines)
	a.write("settings.json", edit("1", "a"))
	a.sync(Neither)
	b.write("settings.json", edit("7", madeUpKey), "CLAUDE.md", "from b")
	if notices := b.sync(Neither); !strings.HasPrefix(notices, "held back claude/settings.json, as line 7 may hold a key") {
		t.Error(notices)
	}
	b.want("settings.json", edit("1", "a", "7", madeUpKey))
	if info, err := os.Stat(filepath.Join(b.repo(), "claude")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("others can read the key: %v", err)
	}
	if all := b.pushed(); strings.Contains(all, madeUpKey) || !strings.Contains(all, "from b") {
		t.Error(all)
	}
}

func TestAnAutostashConflictStopsUntilASideIsChosen(t *testing.T) {
	for _, name := range []string{"commands/tracked.md", "commands/untracked.md"} {
		for keep, want := range map[Side]string{Local: madeUpKey, Remote: "from a"} {
			a, b := pair(t, "commands/tracked.md", "base")
			a.write(name, "from a")
			a.sync(Neither)
			b.write(name, madeUpKey)
			b.wantConflict()
			b.want(name, madeUpKey)
			b.sync(keep)
			b.sync(Neither)
			b.want(name, want)
			if strings.Contains(b.pushed(), madeUpKey) || keep == Remote && b.setAside(name) != madeUpKey {
				t.Error(name, keep)
			}
		}
	}
}

func TestAConflictThatAPersonLeftIsNeverCommitted(t *testing.T) {
	for _, commitFirst := range []bool{true, false} {
		a, b := pair(t, "CLAUDE.md", "base")
		a.write("CLAUDE.md", "from a")
		a.sync(Neither)
		if b.write("CLAUDE.md", "from b"); commitFirst {
			b.git(b.repo(), "commit", "-am", "by hand")
		}
		_, _ = b.tryGit(b.repo(), "pull", "--rebase", "--autostash")
		if _, stuck := Conflict(); commitFirst && !stuck {
			t.Error("a stopped rebase is not seen")
		}
		if b.wantConflict(); strings.Contains(b.pushed(), "<<<<") {
			t.Error("markers were pushed")
		}
	}
}

func TestAnEditDuringAPullIsNotOverwritten(t *testing.T) {
	a, b := pair(t, "CLAUDE.md", lines)
	a.write("CLAUDE.md", edit("1", "a"))
	a.sync(Neither)
	realGit, err := exec.LookPath("git")
	b.check(err)
	b.write("../bin/git", "#!/bin/sh\ncase \"$*\" in *read-tree\\ -m*) echo late >>\"$HOME/.claude/CLAUDE.md\";; esac\nexec "+realGit+` "$@"`)
	path := os.Getenv("PATH")
	t.Setenv("PATH", b.path("../bin")+":"+path)
	b.enter()
	_, _ = Sync(t.Context(), Neither)
	t.Setenv("PATH", path)
	b.sync(Neither)
	if got := string(contents(filepath.Join(b.repo(), "claude/CLAUDE.md"))); !strings.HasPrefix(got, edit("1", "a")+"late\n") {
		t.Errorf("%q", got)
	}
}

func TestWhatAKilledSyncLeftDoesNotStopTheNext(t *testing.T) {
	a, b := pair(t, "CLAUDE.md", "base")
	a.write("CLAUDE.md", "from a")
	a.sync(Neither)
	b.enter()
	b.check(os.WriteFile(own("index.lock"), nil, 0o600))
	b.write("CLAUDE.md", "from a") // the files were moved over, but not the branch
	b.sync(Neither)
	b.want("CLAUDE.md", "from a")
}

func TestSeveralAtOnce(t *testing.T) {
	a, b := pair(t, "CLAUDE.md", "base")
	a.write("commands/a.md", "a")
	a.sync(Neither)
	b.write("CLAUDE.md", "from b")
	b.enter()
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if _, err := Sync(t.Context(), Neither); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if count := b.git(b.hub, "rev-list", "--count", "HEAD"); count != "3\n" {
		t.Error(count)
	}
}

func TestARemoteThatWantsAPasswordIsNotAskedForOneAndTheCommitIsKept(t *testing.T) {
	m := newMachine(t)
	m.write("CLAUDE.md", "base", "../ask", "#!/bin/sh\ntouch \"$HOME/asked\"")
	m.init()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	m.git(m.repo(), "remote", "set-url", "origin", server.URL)
	m.git(m.repo(), "config", "core.askPass", m.path("../ask"))
	m.git(m.repo(), "config", "commit.gpgSign", "true")
	t.Setenv("SSH_ASKPASS", m.path("../ask"))
	t.Setenv("no_proxy", "*")
	m.write("CLAUDE.md", "offline")
	_, err := Sync(t.Context(), Neither)
	if _, stuck := Conflict(); err == nil || !strings.Contains(err.Error(), "prompts disabled") || stuck || exists(m.path("../asked")) {
		t.Fatal(err, stuck)
	}
	if got := m.git(m.repo(), "show", "HEAD:claude/CLAUDE.md"); got != "offline" {
		t.Error(got)
	}
}

func TestDetach(t *testing.T) {
	m := newMachine(t)
	m.enter()
	if _, stuck := Conflict(); Detach() != nil || stuck || exists(own("")) {
		t.Fatal("something happened while sync was off")
	}
	m.write("CLAUDE.md", "base")
	m.init()
	m.write("CLAUDE.md", "detached")
	// While we hold the lock the sync cannot finish, so Detach cannot have waited for it.
	lock := flock.New(own("lock"))
	m.check(lock.Lock())
	t.Setenv("GIT_DIR", m.home) // as in a hook of the agent's project
	m.check(errors.Join(Detach(), os.Unsetenv("GIT_DIR"), lock.Close()))
	testenv.Eventually(t, "the push", func() bool { return strings.Count(string(contents(own("sync.log"))), "pushed") == 2 })
	if !strings.Contains(m.pushed(), "detached") {
		t.Error("not pushed")
	}
}
