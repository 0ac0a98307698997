package configsync

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (m machine) wantTrouble(lines ...string) {
	m.Helper()
	m.enter()
	if got := Trouble(); !slices.Equal(got, lines) {
		m.Fatalf("trouble is %q, want %q", got, lines)
	}
}

func (m machine) hubFiles() string { return m.git(m.hub, "ls-tree", "-r", "--name-only", "HEAD") }

func TestAllowCoversOnlyWhatWasFlagged(t *testing.T) {
	const harmless = `{"env": {"BUCKET": "7f3a9c41e07b52d86a1c94e3b7d05f28"}`
	a, b := pair(t, "settings.json", "{}")
	allow := func(file string) error {
		a.enter()
		_, err := Allow(t.Context(), file)
		return err
	}
	if allow(a.path("settings.json")) == nil {
		t.Error("a file that was never flagged was allowed")
	}
	a.write("settings.json", harmless+"}")
	a.sync(Neither)
	a.wantTrouble("held back claude/settings.json")
	a.write("settings.json", harmless+`, "x": "`+madeUpKey+`"}`)
	a.check(allow(a.path("settings.json")))
	a.wantTrouble("held back claude/settings.json")
	a.write("settings.json", harmless+"}")
	a.sync(Neither)
	a.wantTrouble()

	// The other machine need not allow it again.
	b.sync(Neither)
	b.write("settings.json", harmless+`, "model": "opus"}`)
	b.sync(Neither)
	if all := b.pushed(); !strings.Contains(all, "opus") || strings.Contains(all, madeUpKey) {
		t.Error(all)
	}
}

func TestTheOwnersCommitsStayHereAndSettingsStillTravel(t *testing.T) {
	a, b := pair(t, "CLAUDE.md", lines)
	repo := a.repo()
	a.check(os.WriteFile(filepath.Join(repo, "zshrc"), []byte("PRIVATE"), 0o600))
	a.write("commands/key.md", madeUpKey)
	a.git(repo, "add", ".")
	a.git(repo, "commit", "-m", "PRIVATE")
	a.git(repo, "tag", "-a", "-m", "PRIVATE", "mine", "HEAD^")
	a.git(repo, "config", "push.followTags", "true")
	mine := strings.TrimSpace(a.git(repo, "rev-parse", "HEAD"))
	a.write("CLAUDE.md", edit("1", "a"))
	b.write("CLAUDE.md", edit("7", "b"))
	for _, m := range []machine{b, a, a, b} {
		m.sync(Neither)
	}
	b.want("CLAUDE.md", edit("1", "a", "7", "b"))
	a.want("CLAUDE.md", edit("1", "a", "7", "b"), "commands/key.md", madeUpKey)
	a.git(repo, "merge-base", "--is-ancestor", mine, "HEAD")

	a.git(repo, "checkout", "-b", "other")
	a.write("CLAUDE.md", "PRIVATE")
	if _, err := Sync(t.Context(), Neither); err == nil {
		t.Error("another branch was synced")
	}
	if all := a.pushed(); strings.Contains(all, "PRIVATE") || strings.Contains(all, madeUpKey) {
		t.Error(all)
	}
}

func TestWhatWasPurgedIsNotPushedAgain(t *testing.T) {
	for _, how := range []string{"rewind", "new root", "delete"} {
		a, b := pair(t, "CLAUDE.md", "base")
		a.write("commands/oops.md", "PURGED")
		a.sync(Neither)
		b.sync(Neither)
		switch how {
		case "rewind":
			a.git(a.hub, "update-ref", "HEAD", "HEAD^")
		case "new root":
			a.git(a.hub, "update-ref", "HEAD", strings.TrimSpace(a.git(a.hub, "commit-tree", "-m", "clean", "HEAD^^{tree}")))
		case "delete":
			a.git(a.hub, "update-ref", "-d", "HEAD")
		}
		a.git(a.hub, "gc", "--quiet", "--prune=now")
		b.git(b.repo(), "fetch", "--prune")
		b.write("CLAUDE.md", "from b")
		if how == "delete" {
			b.wantConflict()
			b.check(os.Remove(b.path("commands/oops.md")))
			b.sync(Local)
		}
		b.sync(Neither)
		if how != "delete" {
			a.sync(Neither)
			a.want("CLAUDE.md", "from b")
			if b.setAside("commands/oops.md") != "PURGED" {
				t.Error(how, "lost the file")
			}
		}
		if all := a.pushed(); strings.Contains(all, "PURGED") || !strings.Contains(all, "from b") {
			t.Error(how, all)
		}
	}
}

func TestAResetMachineWipesNobody(t *testing.T) {
	const settings = `{"permissions": {"deny": ["Bash(rm:*)"]}, "model": "opus"}`
	files := []string{"settings.json", settings, "CLAUDE.md", "Never push to main.", "skills/a.md", "a", "skills/b.md", "b"}
	for name, reset := range map[string]func(machine){
		"folder": func(m machine) {
			m.check(os.RemoveAll(m.path("")))
			m.write("settings.json", `{"permissions": {"deny": ["x"]}, "model": "default"}`)
		},
		"files": func(m machine) {
			m.check(errors.Join(os.Remove(m.path("settings.json")), os.Remove(m.path("CLAUDE.md"))))
			m.write("settings.json", `{"model": "opus"}`, "CLAUDE.md", "# Notes")
		},
		"through the links": func(m machine) {
			m.check(errors.Join(os.Remove(m.path("skills/a.md")), os.Remove(m.path("skills/b.md"))))
			m.write("settings.json", `{"theme": "dark"}`, "CLAUDE.md", "")
		},
		"the repository": func(m machine) { m.check(os.RemoveAll(filepath.Join(m.repo(), "claude"))) },
	} {
		t.Run(name, func(t *testing.T) {
			a, b := pair(t, files...)
			reset(b)
			b.sync(Neither)
			if b.sync(Neither); len(Trouble()) == 0 {
				t.Error("nobody is told")
			}
			a.sync(Neither)
			a.want(files...)
			b.sync(Remote)
			b.want(files...)
			b.wantTrouble()
		})
	}
}

func TestSettingsMergeByKeyAndKeepTheirModes(t *testing.T) {
	trust := func(dir string) string { return "\n[projects.\"" + dir + "\"]\ntrust_level = \"trusted\"\n" }
	const config, model = "../.codex/config.toml", "model = \"o3\"\n"
	a, b := pair(t, "settings.json", "{}\n", config, model, "hooks/run.sh", lines, "../.codex/skills/s/SKILL.md", "s", "../.codex/skills/.system/x", "x")
	a.write("settings.json", `{"permissions": {"deny": ["a"]}}`, config, model+trust("/a"), "hooks/run.sh", edit("1", "a"))
	b.write("settings.json", `{"permissions": {"deny": ["b"]}}`, config, model+trust("/b"))
	modes := map[string]os.FileMode{"settings.json": 0o600, "hooks/run.sh": 0o750}
	for name, mode := range modes {
		b.check(os.Chmod(b.path(name), mode))
	}
	for _, m := range []machine{a, b, a} {
		m.sync(Neither)
	}
	a.want("settings.json", "{\n  \"permissions\": {\n    \"deny\": [\n      \"b\",\n      \"a\"\n    ]\n  }\n}", config, model+trust("/b")+trust("/a"))
	for name, mode := range modes {
		if info, err := os.Stat(b.path(name)); err != nil || info.Mode() != mode {
			t.Error(name, info.Mode(), err)
		}
	}
	if files := a.hubFiles(); !strings.Contains(files, "codex/skills/s/SKILL.md") || strings.Contains(files, ".system") {
		t.Error(files)
	}
}

func TestAFileAgainstAFolderIsAConflict(t *testing.T) {
	for keep, name := range map[Side]string{Local: "skills/x/SKILL.md", Remote: "skills/x"} {
		a, b := pair(t, "skills/other", "other")
		a.write("skills/x", "x")
		a.sync(Neither)
		b.write("skills/x/SKILL.md", "x")
		b.wantConflict()
		b.wantTrouble("conflict in " + b.repo())
		b.sync(keep)
		a.sync(Neither)
		a.want(name, "x")
		b.want(name, "x")
	}
}

func TestStateOfTheFirstReleaseOpensWhole(t *testing.T) {
	fixture, err := os.ReadFile("testdata/state-f3f501f.json")
	a, b := pair(t, "CLAUDE.md", "base")
	b.check(err)
	old := strings.NewReplacer("/home/me/.local/share/practice-watch/config", b.repo(), "/home/me", b.home).Replace(string(fixture))
	b.check(os.WriteFile(own("state.json"), []byte(old), 0o600))
	b.wantTrouble()
	b.write("CLAUDE.md", "from b")
	b.sync(Neither)
	s, err := load()
	if err != nil || len(s.Paths) != strings.Count(old, `"live"`) || !s.Paths[1].Linked || s.Branch != "master" {
		t.Error(s, err)
	}
	a.sync(Neither)
	a.want("CLAUDE.md", "from b")

	a.check(os.Rename(a.hub, a.hub+".away"))
	_, _ = Sync(t.Context(), Neither)
	a.wantTrouble("the remote is failing")
}
