package configsync

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCredentialsTranscriptsAndKeysStayHome(t *testing.T) {
	m := newMachine(t)
	files := []string{
		".credentials.json", "SECRET", "projects/p/s.jsonl", "SECRET", "history.jsonl", "SECRET", "../.codex/auth.json", "SECRET",
		"settings.json", madeUpKey, "skills/s/SKILL.md", "shared", "skills/s/.env", "SECRET", "skills/s/run.sh", "key=" + madeUpKey,
		"skills/s/chat.JSONL", "SECRET", "skills/s/wide.txt", strings.Join(strings.Split(madeUpKey, ""), "\x00"),
		"skills/s/node_modules/x.js", "SECRET", "skills/s/big", strings.Repeat("SECRET", 1<<20), "skills/cloned/x", "SECRET",
	}
	m.write(files...)
	m.git(m.path("skills/cloned"), "init", "--quiet")
	notices := m.init()
	if got := m.git(m.hub, "ls-tree", "-r", "--name-only", "HEAD"); got != "claude/skills/s/SKILL.md\n" {
		t.Error(got)
	}
	for _, name := range []string{"settings.json", ".env", "run.sh", "chat.JSONL", "wide.txt", "big", "cloned"} {
		if !strings.Contains(notices, name) {
			t.Errorf("no notice of %s in %s", name, notices)
		}
	}
	if m.want(files...); strings.Contains(notices, madeUpKey) {
		t.Error(notices)
	}
	for _, name := range []string{".credentials.json", "projects", "history.jsonl", "../.codex/auth.json", "../.ssh", ""} {
		if _, err := Init(t.Context(), m.hub, []string{m.path(name)}); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestAFurtherMachineOverwritesNothing(t *testing.T) {
	for keep, want := range map[Side]string{Local: "from b", Remote: "from a"} {
		a := newMachine(t)
		a.write("settings.json", "from a", "CLAUDE.md", "same", "commands/a.md", "a")
		a.init()
		b := a.another()
		b.write("settings.json", "from b", "CLAUDE.md", "same", "commands/b.md", "b")
		if notices := b.init(); !strings.Contains(notices, "settings.json is not linked: it differs") || !b.linked("CLAUDE.md") {
			t.Fatal(notices)
		}
		b.sync(Neither)
		a.sync(Neither)
		a.want("settings.json", "from a", "commands/b.md", "b")
		b.want("settings.json", "from b", "commands/a.md", "a")
		b.sync(keep)
		a.sync(Neither)
		a.want("settings.json", want)
		if b.want("settings.json", want); !b.linked("settings.json") || keep == Remote && b.setAside("settings.json") != "from b" {
			t.Error(keep)
		}
	}
}

func TestGitSettingsThatDifferDoNotKeepMachinesApart(t *testing.T) {
	a := newMachine(t)
	a.write("CLAUDE.md", "from a", "../.gitconfig", "[init]\ndefaultBranch = trunk\n", "../.config/git/ignore", "CLAUDE.md\n")
	a.git(a.home, "init", "--quiet", "own")
	a.git(filepath.Join(a.home, "own"), "remote", "add", "origin", a.hub)
	_, err := Init(t.Context(), filepath.Join(a.home, "own"), nil)
	a.check(err)
	b := a.another()
	b.init()
	b.want("CLAUDE.md", "from a")
}

func TestAWorkingTreeIsUsedInPlaceAndOnlyOurPathsAreCommitted(t *testing.T) {
	m := newMachine(t)
	m.write("CLAUDE.md", "notes", "settings.json", "not chosen", "../dotfiles/staged", "mine")
	dir := filepath.Join(m.home, "dotfiles")
	m.git(dir, "init", "--quiet")
	m.git(dir, "add", "staged")
	report, err := Init(t.Context(), dir, []string{m.path("CLAUDE.md")})
	if err != nil || !strings.Contains(strings.Join(report.Notices, ""), "has no remote") {
		t.Fatal(report, err)
	}
	if got := m.git(dir, "ls-tree", "-r", "--name-only", "HEAD") + m.git(dir, "status", "--short"); got != "claude/CLAUDE.md\nA  staged\n" {
		t.Error(got)
	}
	if _, err := Init(t.Context(), m.hub, nil); err == nil || m.linked("settings.json") {
		t.Error("a second repository was taken")
	}
}

func TestAFailedInitChangesNothing(t *testing.T) {
	m := newMachine(t)
	m.write("CLAUDE.md", "notes")
	m.enter()
	for _, source := range []string{"", filepath.Join(m.home, "typo.git"), filepath.Join(m.home, "no/such"), m.path("sync"), m.path("CLAUDE.md")} {
		_, err := Init(t.Context(), source, nil)
		if _, off := load(); err == nil || !errors.Is(off, ErrOff) || m.linked("CLAUDE.md") {
			t.Error(source, err, off)
		}
	}
}

func TestOtherToolsLinksKeepWorking(t *testing.T) {
	m := newMachine(t)
	m.write("../elsewhere/SKILL.md", "installed", "skills/own/SKILL.md", "own")
	m.check(errors.Join(
		os.Symlink("../../elsewhere", m.path("skills/installed")),
		os.Symlink("own", m.path("skills/alias")),
		os.Symlink("../elsewhere/SKILL.md", m.path("CLAUDE.md")),
	))
	m.init()
	m.want("skills/installed/SKILL.md", "installed", "skills/alias/SKILL.md", "own", "CLAUDE.md", "installed")
	if got := m.git(m.hub, "ls-tree", "-r", "--name-only", "HEAD"); got != "claude/skills/alias\nclaude/skills/own/SKILL.md\n" {
		t.Error(got)
	}
}

func TestOffLeavesOrdinaryFiles(t *testing.T) {
	m := newMachine(t)
	m.write("CLAUDE.md", "notes", "hooks/run.sh", "true")
	m.init()
	repo := m.repo()
	_, err := Off(t.Context())
	m.check(errors.Join(err, os.RemoveAll(repo)))
	m.want("CLAUDE.md", "notes", "hooks/run.sh", "true")
	info, _ := os.Stat(m.path("hooks/run.sh"))
	if _, err := Sync(t.Context(), Neither); !errors.Is(err, ErrOff) || info.Mode().Perm() != 0o700 {
		t.Error(err, info.Mode())
	}
}
