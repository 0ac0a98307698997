package tasks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T, source string) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "TONIGHT.md")
	save(t, path, source)
	return path
}

// save writes the file as if that had happened a minute ago.
func save(t fataler, path, source string) {
	must(t, os.WriteFile(path, []byte(source), 0o640))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
}

func look(t fataler, path, workID string) Status {
	t.Helper()
	s, err := Look(path, workID)
	must(t, err)
	return s
}

// takeNext gives the next task to the line of work "a".
func takeNext(t *testing.T, path string) string {
	t.Helper()
	id := look(t, path, "a").Next.ID
	must(t, Take(path, "a", id))
	return id
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := string(rawBytes(path)); got != want {
		t.Fatalf("the file is %q, want %q", got, want)
	}
}

func TestFinishChangesOneByte(t *testing.T) {
	const source = "See [孛嬀]\r\n\r\n* [X] old [a]\r\n* [ ] café  \r\n* [ ] café"
	for _, code := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		before, _ := code.NewEncoder().String(source)
		after, _ := code.NewEncoder().String(strings.Replace(source, "[ ]", "[x]", 1))
		path := newFile(t, before)
		link := path + ".link"
		must(t, os.Symlink(path, link))
		id := takeNext(t, link)
		for range 2 {
			must(t, Finish(link, "a", id))
			wantFile(t, path, after)
		}
		if s := look(t, path, "b"); s.Next.Number != 3 || s.Counts != (Counts{Finished: 1, NotBegun: 1, DoneBefore: 1}) {
			t.Fatalf("%+v", s)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o640 {
			t.Fatal(info.Mode())
		}
	}
}

func TestLookWritesNothing(t *testing.T) {
	look(t, newFile(t, "one\n"), "a")
	if _, err := os.Stat(dirs.State()); err == nil {
		t.Fatal("the state folder was made")
	}
}

func TestEditsOfAHeldTask(t *testing.T) {
	const start = "Be careful.\n- [ ] fix the login page\n- [ ] add tests\n"
	for _, c := range []struct {
		edit, title string
		claim       Claim
		finished    string
	}{
		{"- [ ] add tests\n- [ ] new\n- [ ] fix the login form", "fix the login form", NoClaim, "- [ ] add tests\n- [ ] new\n- [x] fix the login form"},
		{"- [x] fix the login page (done)\n- [ ] add tests", "fix the login page (done)", Ticked, ""},
		{
			"- [ ] fix the login page, with a test for each field\n- [ ] add tests\n- [ ] fix the logout page", "fix the login page, with a test for each field", NoClaim,
			"- [x] fix the login page, with a test for each field\n- [ ] add tests\n- [ ] fix the logout page",
		},
		{"- [ ] add tests", "fix the login page", Deleted, ""},
		{"Be careful.", "fix the login page", Deleted, ""},
		{"- [ ] upgrade Postgres\n- [ ] add tests", "upgrade Postgres", NoClaim, ""},
	} {
		path := newFile(t, start)
		id := takeNext(t, path)
		save(t, path, c.edit)
		if held := look(t, path, "a").Held; held.ID != id || held.Text.Title != c.title || held.Claim != c.claim || held.Reworded != (c.title != held.Given.Title) {
			t.Fatalf("%q: %+v", c.edit, held)
		}
		must(t, Finish(path, "a", id))
		if c.finished == "" {
			c.finished = c.edit
		}
		wantFile(t, path, c.finished)
		if s := look(t, path, "a"); s.Counts.Finished != 1 || s.Counts.NotBegun != strings.Count(c.finished, "[ ]") {
			t.Fatalf("%q: %+v", c.edit, s.Counts)
		}
	}
}

func TestAFileThatIsBeingSavedIsNoClaim(t *testing.T) {
	const source = "- [ ] one\n- [ ] two\n"
	path := newFile(t, source)
	id := takeNext(t, path)
	must(t, os.Remove(path))
	if s := look(t, path, "a"); !s.Missing || s.Held.Claim != NoClaim || s.Next != nil || look(t, path, "b").Ended() {
		t.Fatalf("%+v", s)
	}
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(settleTime-time.Millisecond)))
	if s := look(t, path, "a"); !s.Unsettled || s.Held.Claim != NoClaim {
		t.Fatalf("%+v", s)
	}
	must(t, Finish(path, "a", id))
	save(t, path, source)
	must(t, Sync(path, []string{"a"}))
	wantFile(t, path, "- [x] one\n- [ ] two\n")
}

func TestRunningAheadAndTheNextNight(t *testing.T) {
	path := newFile(t, "- [ ] one\n- [ ] two\n- [ ] three\n- [ ] four\n")
	_, err := Begin(path, "a", nil)
	must(t, err)
	save(t, path, "- [ ] one\n- [x] two\n- [ ] three\n")
	if s := look(t, path, "a"); s.Next.Text.Title != "two" || s.Next.Claim != Ticked || s.Counts.Removed != 1 {
		t.Fatalf("%+v", s)
	}
	id := takeNext(t, path)
	if !errors.Is(Take(path, "b", id), ErrNotFree) || !errors.Is(Finish(path, "b", id), ErrNotHeld) {
		t.Fatal("another line of work got the task")
	}
	must(t, SetAside(path, "a", id, "its check fails"))
	wantFile(t, path, "- [ ] one\n- [ ] two\n- [ ] three\n")
	must(t, Finish(path, "a", takeNext(t, path)))
	takeNext(t, path)
	must(t, Sync(path, nil))
	if s := look(t, path, "b"); s.Next.Text.Title != "three" || s.Tasks[1].Reason != "its check fails" {
		t.Fatalf("%+v", s)
	}
	// By day the owner reopens one task, and does another.
	save(t, path, "- [ ] one\n- [ ] two\n- [x] three\n")
	s, err := Begin(path, "c", nil)
	if err != nil || s.Counts != (Counts{NotBegun: 2, DoneBefore: 1}) || s.Next.Number != 1 {
		t.Fatalf("%+v, %v", s, err)
	}
}

func TestAnUncheckedTickOutlastsTheNight(t *testing.T) {
	path := newFile(t, "- [ ] one\n")
	takeNext(t, path)
	save(t, path, "- [x] one\n")
	must(t, GiveBack(path, "a"))
	if s, err := Begin(path, "b", nil); err != nil || s.Next == nil || s.Next.Claim != Ticked {
		t.Fatalf("%+v, %v", s, err)
	}
}

// BenchmarkLook reads the largest list, when nothing has changed and when every task was reworded.
func BenchmarkLook(b *testing.B) {
	b.Setenv("XDG_STATE_HOME", b.TempDir())
	path := filepath.Join(b.TempDir(), "TONIGHT.md")
	var source strings.Builder
	for i := range MaxTasks {
		fmt.Fprintf(&source, "- [ ] mend bug %d\n%s", i, strings.Repeat("  a line of detail, of about forty bytes\n", 24))
	}
	save(b, path, source.String())
	must(b, Sync(path, nil))
	for _, verb := range []string{"mend", "fix"} {
		save(b, path, strings.ReplaceAll(source.String(), "mend", verb))
		b.Run(verb, func(b *testing.B) {
			for b.Loop() {
				look(b, path, "a")
			}
		})
	}
}

func TestAListWithoutBoxes(t *testing.T) {
	path := newFile(t, "- mend the bug in issue 1041\n- two\n")
	must(t, Finish(path, "a", takeNext(t, path)))
	wantFile(t, path, "- mend the bug in issue 1041\n- two\n")
	for edit, next := range map[string]string{
		"- mend the bug in issue 1041 (done)\n- two\n": "two",
		"- [x] mend the bug in issue 1041\n- two\n":    "two",
		"- mend the bug in issue 1042\n- two\n":        "mend the bug in issue 1042",
	} {
		save(t, path, edit)
		if got := look(t, path, "a").Next.Text.Title; got != next {
			t.Errorf("%q: next is %q", edit, got)
		}
	}
}

func TestAKeyInTheListIsGivenButNeverStored(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	path := newFile(t, strings.ReplaceAll("Log in with KEY\n\n# KEY\n\n- [ ] Rotate KEY\n  KEY is old\n", "KEY", key))
	id := takeNext(t, path)
	if s := look(t, path, "a"); s.Held.Reworded || s.Held.Text != (Text{"Rotate " + key, key + " is old", key}) || !strings.Contains(s.Preamble, key) {
		t.Errorf("it holds %+v, after %q", s.Held, s.Preamble)
	}
	must(t, Finish(path, "a", id))
	if stored := string(rawBytes(notesPath(Resolve(path)))); strings.Contains(stored, key) || !strings.Contains(stored, "Rotate") {
		t.Errorf("the notes are %s", stored)
	}
	if s := look(t, path, "a"); s.Counts != (Counts{Finished: 1}) {
		t.Errorf("%+v", s.Counts)
	}
}

func TestATickDoesNotPassFromOnePaneToAnother(t *testing.T) {
	for _, leave := range []func(path string) error{
		func(path string) error { return GiveBack(path, "a") },
		func(path string) error { return Sync(path, []string{"b"}) },
	} {
		path := newFile(t, "- [ ] one\n")
		takeNext(t, path)
		_, err := Begin(path, "b", []string{"a", "b"})
		must(t, err)
		save(t, path, "- [x] one\n")
		must(t, leave(path))
		if next := look(t, path, "b").Next; next == nil || next.Claim != NoClaim {
			t.Errorf("the next is %+v", next)
		}
	}
}

func TestAListThatCannotBeTickedIsRefused(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	for source, refused := range map[string]bool{"- [ ] one\n": true, "- one\n": false} {
		path := newFile(t, source)
		must(t, os.Chmod(path, 0o400))
		if err := Validate(path); errors.Is(err, os.ErrPermission) != refused {
			t.Errorf("%q: %v", source, err)
		}
	}
}
