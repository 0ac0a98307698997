package doorbell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

type fataler interface{ Fatal(...any) }

func appendTo(t fataler, path, text string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, err)
	must(t, f.Close())
}

// stored is b after a stay in the ledger.
func stored(t fataler, b Bookmarks) (back Bookmarks) {
	text, err := b.MarshalText()
	must(t, err)
	must(t, back.UnmarshalText(text))
	if !back.Equal(b) || strings.ContainsAny(string(text), "\"' ;\\") {
		t.Fatal("bookmarks changed in ", string(text))
	}
	return back
}

// session is a home whose every ring is submitted.
type session struct {
	*testing.T
	Config
	marks Bookmarks
}

func newSession(t *testing.T, bells ...Bell) *session {
	s := &session{T: t, Config: Config{Home: t.TempDir(), Bells: bells}}
	s.Project = realPath(s.Home)
	for i := range bells {
		bells[i].Path = s.at(bells[i].Path)
	}
	return s
}

func (s *session) at(name string) string { return filepath.Join(s.Home, name) }

func (s *session) poll() Poll {
	p := s.Poll(s.marks)
	if p.Rings == 0 && !p.Held.Equal(p.Rung) {
		s.Error("with no ring, Held and Rung differ")
	}
	s.marks = stored(s, p.Rung)
	return p
}

// hears polls, and compares the message with the home's path left out.
func (s *session) hears(want string) Poll {
	s.Helper()
	p := s.poll()
	if got := strings.ReplaceAll(p.Message, s.Home, ""); got != want {
		s.Errorf("heard %.300q, want %.300q", got, want)
	}
	return p
}

func TestOnlyGrowthRings(t *testing.T) {
	s := newSession(t, Bell{Label: "hub mail", Path: "a", Instruction: "read it, then empty it"})
	const ring = "[hub mail] /a grew. read it, then empty it"
	if p := s.hears(""); !p.Files[0].Missing || !p.Rung.IsZero() {
		t.Errorf("missing file: %+v", p)
	}
	for _, step := range [][2]string{{"", ""}, {"one", ring}, {"one", ""}, {"two", ring}, {"[]", ""}, {"[1]", ring}} {
		write(t, s.at("a"), step[0])
		s.hears(step[1])
	}
	must(t, os.Remove(s.at("a")))
	s.hears("")
	write(t, s.at("a"), "x")
	s.hears(ring)
}

func TestALogThatLosesItsStartIsNotInjectedAgain(t *testing.T) {
	s := newSession(t, Bell{Path: "a", Inject: true})
	kept := strings.Repeat("a line that stays\n", MaxTail/10)
	write(t, s.at("a"), "the oldest line\n"+kept)
	s.poll()
	write(t, s.at("a"), kept)
	s.hears("")
	appendTo(t, s.at("a"), "new\n")
	s.hears("[a] /a grew.\nnew")
}

func TestInjection(t *testing.T) {
	s := newSession(t, Bell{Path: "a", Inject: true})
	for _, step := range [][2]string{
		{"one\r\n\n  \ntwo\nth", "\none\ntwo"},
		{"one\r\n\n  \ntwo\nthr", ""},
		{"one\r\n\n  \ntwo\nthree\n", "\nthree"},
		{"same size as last\n\n", "\nsame size as last"},
		{"same size as last\n\nfour\n", "\nfour"},
		{"emptied and refilled\npast the bookmark\n", "\nemptied and refilled\npast the bookmark"},
		{"shorter\nhal", "\nshorter"},
		{"shorter\nhalf\n", "\nhalf"},
		{"half\n", ""}, // the reader took out what it had handled
		{"[ ]\n", ""},
	} {
		write(t, s.at("new"), step[0])
		must(t, os.Rename(s.at("new"), s.at("a")))
		if step[1] != "" {
			step[1] = "[a] /a grew." + step[1]
		}
		s.hears(step[1])
	}
}

func TestALargeTailIsCut(t *testing.T) {
	s := newSession(t, Bell{Path: "a", Inject: true})
	line := longText(999) + "\n"
	appendTo(t, s.at("a"), strings.Repeat(line, 20)+"hal")
	s.hears("[a] /a grew.\n" + strings.Repeat(line, 8) + "[watch] cut at 8192 bytes: 12000 more bytes are in /a from byte 8000 on.")
	appendTo(t, s.at("a"), "f\n"+strings.Repeat("€", 5000))
	s.hears("[a] /a grew.\nhalf")
	appendTo(t, s.at("a"), strings.Repeat("€", 5000))
	if p := s.hears(""); !p.Files[0].Unfinished {
		t.Errorf("files %+v", p.Files)
	}
	appendTo(t, s.at("a"), "\n")
	s.hears("[a] /a grew.\n" + strings.Repeat("€", 2730) + "\n[watch] cut at 8192 bytes: 21811 more bytes are in /a from byte 28195 on.")
	s.hears("")
}

func TestTwoBellsOnOneFile(t *testing.T) {
	s := newSession(t, Bell{Label: "x", Path: "a"}, Bell{Path: "a", Inject: true}, Bell{Path: "*", Inject: true})
	appendTo(t, s.at("a"), "hal")
	s.hears("[x] /a grew.")
	appendTo(t, s.at("a"), "f\n")
	s.hears("[watch] 2 doorbells:\n[x] /a grew.\n[a] /a grew.\nhalf")
	s.Bells = []Bell{{Label: "renamed", Path: s.at("a*")}}
	s.hears("")
}

func TestStars(t *testing.T) {
	s := newSession(t, Bell{Path: "*/[a]?*.m*d"})
	for _, name := range []string{"x/[a]?.md", "x/ab.md", "x/[a]?.mdx", ".x/[a]?.md", "x/[a]?dir.md/z", "file"} {
		write(t, s.at(name), "long")
	}
	must(t, syscall.Mkfifo(s.at("x/[a]?pipe.md"), 0o600))
	wantProblems(t, s.hears("[[a]?.md] /x/[a]?.md grew.").Problems)
	must(t, os.RemoveAll(s.at("x")))
	if p := s.hears(""); !p.Rung.IsZero() {
		t.Error("a file that is gone keeps its bookmark")
	}
	write(t, s.at("x/[a]?.md"), "x")
	s.hears("[[a]?.md] /x/[a]?.md grew.")
}

func TestWhatCannotBeWatchedKeepsItsBookmark(t *testing.T) {
	s := newSession(t, Bell{Path: "a", Inject: true}, Bell{Path: "box/*"})
	write(t, s.at("a"), "one\n")
	write(t, s.at("box/b"), "one\n")
	s.poll()
	bells := s.Bells
	for _, s.Bells = range [][]Bell{nil, bells[:1], bells} {
		s.hears("")
	}
	for name, obstacle := range map[string]func(string) error{
		"a":   func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"./a": func(path string) error { return os.Mkdir(path, 0o700) },
		"box": func(path string) error { return os.Symlink("box", path) },
	} {
		must(t, os.Rename(s.at(name), s.at("aside")))
		must(t, obstacle(s.at(name)))
		wantProblems(t, s.hears("").Problems, "cannot watch "+s.at(name))
		must(t, os.Remove(s.at(name)))
		must(t, os.Rename(s.at("aside"), s.at(name)))
		wantProblems(t, s.hears("").Problems)
	}
}

func TestAThousandBells(t *testing.T) {
	var conf strings.Builder
	s := newSession(t)
	for i := range 1000 {
		fmt.Fprintf(&conf, "  - label: \"bell %d\"\n    path: f%d\n    inject: true\n", i, i)
		write(t, s.at(fmt.Sprint("f", i)), "hello\n")
	}
	write(t, s.at(ConfName), "watch_files:\n"+conf.String())
	s.Config = Load(s.Home, "", "")
	if p := s.poll(); p.Rings != 1000 || !strings.HasPrefix(p.Message, "[watch] 1000 doorbells:\n") {
		t.Fatalf("%d rings: %.100q", p.Rings, p.Message)
	}

	// Now they need several messages, and the first 400 never fall quiet.
	var heard strings.Builder
	for i := range 1000 {
		appendTo(t, s.at(fmt.Sprint("f", i)), fmt.Sprintf("<%d>%s\n", i, longText(700)))
	}
	for range 6 {
		p := s.poll()
		if len(p.Message) > MaxMessage {
			t.Errorf("a message of %d bytes", len(p.Message))
		}
		heard.WriteString(p.Message)
		for i := range 400 {
			appendTo(t, s.at(fmt.Sprint("f", i)), longText(700)+"\n")
		}
	}
	if got := strings.Count(heard.String(), "\n<"); got != 1000 || !strings.Contains(heard.String(), "<999>") {
		t.Errorf("heard %d of 1000 lines", got)
	}
}

func TestStamp(t *testing.T) {
	dir := t.TempDir()
	c := Load(dir, "", "")
	changes := func(want bool, name, text string) {
		t.Helper()
		before := c.Stamp()
		write(t, filepath.Join(dir, name), text)
		if got := c.Stamp() != before; got != want {
			t.Errorf("writing %s: changed %v", name, got)
		}
		c = Load(dir, "", "")
	}
	changes(true, ConfName, "kit_home: kit")
	changes(true, "kit/"+ConfName, "watch_files:\n- path: a\n- path: box/*")
	changes(true, "kit/a", "x")
	changes(true, "kit/a", "xy")
	changes(true, "kit/box/b", "x")
	changes(false, "kit/box/.hidden", "x")
	changes(false, "kit/box/dir/c", "x")
	changes(false, "kit/other", "x")
}

func TestBookmarksOfFormat1StillOpen(t *testing.T) {
	var b Bookmarks
	must(t, b.UnmarshalText([]byte("1.AAAAAAAAAAAHAAAAAwAAAAKsAgE")))
	if want := (Bookmarks{marks: map[uint64]mark{7: {size: 300, open: 1, sum: 2, pattern: 3}}}); !b.Equal(want) {
		t.Errorf("got %+v", b)
	}
	if hash("/a") != 0x07d66707b49cd92d || MaxTail != 8192 {
		t.Errorf("stored bookmarks no longer match their files: %#x", hash("/a"))
	}
}

func FuzzBookmarks(f *testing.F) {
	f.Add("1.AAAAAAAAAAAHAAAAAwAAAAKsAgE")
	f.Add("2.AAAAAAAAAAAHAAAAAwAAAAKsAgEBBQ")
	f.Fuzz(func(t *testing.T, text string) {
		var b Bookmarks
		if b.UnmarshalText([]byte(text)) == nil {
			stored(t, b)
		}
	})
}
