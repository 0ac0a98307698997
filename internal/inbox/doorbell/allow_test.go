package doorbell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// clone makes a project beside a folder of private files, and returns their parent.
func clone(t *testing.T, conf string) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	root := realPath(t.TempDir())
	write(t, root+"/private/diary", "dear diary\n")
	write(t, root+"/private/other", "other words\n")
	write(t, root+"/shop/"+ConfName, conf)
	write(t, root+"/shop/box/mail", "hello\n")
	must(t, os.Symlink("../../private/diary", root+"/shop/box/link"))
	must(t, os.Symlink("../private", root+"/shop/folder"))
	must(t, os.Symlink("box/mail", root+"/shop/inner"))
	return root
}

func injects(path string) string { return "watch_files:\n- path: " + path + "\n  inject: true\n" }

func allowAll(t *testing.T, c Config) {
	for _, g := range c.Waiting {
		must(t, g.Allow())
	}
}

func TestAnOutsideFileIsInjectedOnlyWhileAllowed(t *testing.T) {
	for _, conf := range []string{
		injects("~/private/diary"), injects("../private/diary"), injects("~/pri*/d*"), injects("box/link"), injects("box/*"),
		injects("folder/diary"), injects("f*/diary"),
	} {
		root := clone(t, conf)
		expect := func(allowed bool) Config {
			t.Helper()
			c := Load(root+"/shop", "", root)
			if message := c.Poll(Bookmarks{}).Message; strings.Contains(message, "dear diary") != allowed || !allowed && message != "" {
				t.Errorf("%q, allowed %v: heard %q", conf, allowed, message)
			}
			return c
		}
		c := expect(false)
		wantProblems(t, c.Problems, "practice-watch allow")
		before := c.Stamp()
		allowAll(t, c)
		if c.Stamp() == before {
			t.Errorf("%q: allowing does not change the stamp", conf)
		}
		wantProblems(t, expect(true).Problems)
		_, err := Revoke(root + "/shop")
		must(t, err)
		expect(false)
	}
}

func TestFilesInTheHomeNeedNoGrant(t *testing.T) {
	root := clone(t, injects("inner"))
	must(t, os.Symlink("shop", root+"/alias"))
	write(t, root+"/branch/"+ConfName, "kit_home: ../shop")
	for _, c := range []Config{Load(root+"/alias", "", root), Load(root+"/branch", "", root), Load(root+"/shop/box", root+"/shop", root)} {
		if message := c.Poll(Bookmarks{}).Message; !strings.HasSuffix(message, "\nhello") || c.Problems != nil {
			t.Errorf("heard %q, problems %q", message, c.Problems)
		}
	}
}

func TestPointingAtAHomeDoesNotBorrowItsGrants(t *testing.T) {
	root := clone(t, injects("box/link"))
	allowAll(t, Load(root+"/shop", "", root))
	write(t, root+"/stranger/"+ConfName, "kit_home: ../shop")
	wantProblems(t, Load(root+"/stranger", "", root).Problems, "private/diary")
}

func TestAGrantEndsWhenTheEntryOrItsSymlinkChanges(t *testing.T) {
	root := clone(t, injects("box/link"))
	load := func() Config { return Load(root+"/shop", "", root) }
	allowAll(t, load())
	loaded := load()

	write(t, root+"/shop/"+ConfName, injects("box/link")+"  instruction: post it\n")
	wantProblems(t, load().Problems, "private/diary")

	write(t, root+"/shop/"+ConfName, injects("box/link"))
	must(t, os.Remove(root+"/shop/box/link"))
	must(t, os.Symlink(root+"/private/other", root+"/shop/box/link"))
	wantProblems(t, load().Problems, "private/other")
	if p := loaded.Poll(Bookmarks{}); p.Message != "" || len(p.Problems) != 1 {
		t.Errorf("with the conf loaded earlier: %+v", p)
	}
}

func TestInjectedTextIsMasked(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3x", 9)
	for _, text := range []string{"use " + key, "use " + key[:8] + "\x1b[0m" + key[8:], strings.Repeat(" ", MaxTail-20) + "use " + key} {
		s := newSession(t, Bell{Path: "a", Inject: true})
		write(t, s.at("a"), text+"\n")
		if message := s.poll().Message; !strings.Contains(message, "use") || strings.Contains(message, "aB3x") {
			t.Errorf("heard %q", strings.Fields(message))
		}
	}
}

func TestRememberAndRecall(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s := newSession(t, Bell{Path: "a", Inject: true})
	write(t, s.at("a"), "one\n")
	s.poll()
	must(t, Remember("old", s.marks))
	longAgo := time.Now().Add(-rememberFor - time.Hour)
	must(t, os.Chtimes(rememberedPath("old"), longAgo, longAgo))
	must(t, Remember("../session", s.marks))
	if !Recall("old").IsZero() || !Recall("").IsZero() {
		t.Error("recalled a session that is too old, or has no key")
	}
	appendTo(t, s.at("a"), "two\n")
	s.marks = Recall("../session")
	s.hears("[a] /a grew.\ntwo")
	for _, path := range []string{rememberedPath("../session"), filepath.Dir(rememberedPath(""))} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}
