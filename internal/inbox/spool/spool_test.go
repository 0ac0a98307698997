package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func mail(ids ...string) (items []item) {
	for _, id := range ids {
		items = append(items, item{id, id})
	}
	return items
}

func TestItems(t *testing.T) {
	matching := func(expression, template string) Format {
		f, err := Matching(expression, template)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	for _, c := range []struct {
		name         string
		format       Format
		output, want string
		fails        bool
	}{
		{"either group", matching(`a(?P<id>\d)|b(?<id>\d)`, "{id}"), "a1 b2", "1|2", false},
		{"empty id", matching(`x(?P<id>\d*)`, ""), "x x1", "x1", true},
		{"words of any script", matching(`^(?P<id>\w+) [\w-.]+\W[^\W\d]+$`, "{id}"), "Jüri é-ß.李 ö\nAnn a bü1\nBo aüb", "Jüri", false},
		{"what only looks like a word class", matching(`(?P<id>\\w\Q\w\E[]\\w][[:digit:]\w])`, ""), `\w\w]ü \w\wüü`, `\w\w]ü`, false},
		{"breaks and colours", matching(`(?s)(?P<id>\d).*`, ""), "1 \x1b[1ma\x1b[0m\r b\u2028c\x00\n", "1 a b c", false},
		{"a value is not a template", JSON("{a} {id}"), `[{"id":1,"a":"{id}"}]`, "{id} 1", false},
		{"braces that name nothing", JSON(`{"n": {id}}`), `[{"id":1}]`, `{"n": 1}`, false},
		{"kinds of field", JSON("{a}|{b}|{c}|{d.e}|{*}"), `[{"id":"x","a":null,"b":false,"c":[1, 2],"d.e":1.50}]`, "|false|[1,2]|1.50|", false},
		{"blank line", JSON("{absent}"), `[{"id":"x"}]`, "x", false},
		{"empty inbox", JSON(""), "[1/1] ok\n[ ]\n", "", false},
		{"pages", JSON("{id}"), `[] [{"id":1}][{"id":2}] page 3: [{"id":3}] {"id":4} {"took":5}`, "1|2|3|4", false},
		{"a page cut short", JSON("{id}"), `[{"id":1}] [{"id":2`, "1", true},
		{"a wrapped page", JSON("{id}"), `[{"id":1}] {"items":[{"id":2}]}`, "1", true},
		{"one without an id", JSON("{id}"), `[{"id":1},{"ID":2},3,{"id":0}]`, "1|0", true},
		{"an error reply", JSON(""), `{"error":"no","details":[]}`, "", true},
		{"cut short", JSON(""), `[{"id":1,"tags":[]},{"id"`, "", true},
		{"no output", JSON(""), "", "", true},
		{"too many", JSON("x"), "[" + strings.Repeat(`{},`, maxItems) + "{}]", "", true},
	} {
		items, err := c.format.items(c.output)
		var lines []string
		for _, it := range items {
			lines = append(lines, it.line)
		}
		if got := strings.Join(lines, "|"); got != c.want || (err != nil) != c.fails {
			t.Errorf("%s: got %q, %v; want %q, fails %v", c.name, got, err, c.want, c.fails)
		}
	}
}

func TestAHealthLineHoldsNoPassword(t *testing.T) {
	stderr := ending{[]byte("first\ncannot reach https://ann:hunter2secret@mail.example.com/\n")}
	if got := stderr.lastLine(); !strings.HasPrefix(got, ": cannot reach") || strings.Contains(got, "hunter2") {
		t.Errorf("got %q", got)
	}
}

func FuzzItems(f *testing.F) {
	f.Add(`hello [{"id":1,"a":{"b":"x\ny"}}]`, "{a.b} {id}")
	f.Add("id=\x1b[1m\xff\n", "")
	f.Fuzz(func(t *testing.T, output, template string) {
		matching, _ := Matching(`(?s)id=(?P<id>.+)`, template)
		for _, format := range []Format{JSON(template), matching} {
			items, _ := format.items(output)
			for _, it := range items {
				if it.id == "" || it.line == "" || !utf8.ValidString(it.line) || strings.ContainsFunc(it.line, unicode.IsControl) {
					t.Fatalf("item %q", it)
				}
			}
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add(`[^\W\d]\w\Q\w\E[]\w-.][[:alpha:]]`)
	f.Fuzz(func(t *testing.T, expression string) {
		plain, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		wide, err := Pattern(expression)
		if text := `a_1 \w-]`; err != nil || wide.FindString(text) != plain.FindString(text) {
			t.Fatalf("%q means something else on ASCII text: %v", expression, err)
		}
	})
}

func TestRecord(t *testing.T) {
	down := errors.New("down")
	type run struct {
		minute    int
		peek      string
		failure   error
		wantLines string
	}
	for name, runs := range map[string][]run{
		"an id in the peek is never forgotten": {
			{0, "a b c d a", nil, "a|b|c|d"}, {1, "a b c d", nil, ""}, {2, "", down, ""}, {3, "", nil, ""}, {4, "d c b a", nil, ""},
		},
		"the longest gone is forgotten": {{0, "a", nil, "a"}, {1, "b", nil, "b"}, {2, "a", nil, ""}, {3, "c", nil, "c"}, {4, "a b", nil, "b"}},
		"one reminder":                  {{0, "a", nil, "a"}, {9, "a b", nil, "b"}, {10, "a b", nil, "waiting: a"}, {99, "a", nil, ""}},
		"a short outage is not told":    {{0, "", down, ""}, {1, "", down, ""}, {2, "", nil, ""}, {3, "", down, ""}},
		"a long outage": {
			{0, "", down, ""}, {1, "", down, ""}, {2, "", down, "health: down"}, {31, "", down, ""}, {32, "", down, "health: down"},
			{33, "a", nil, "health: recovered|a"}, {34, "a", nil, ""},
		},
	} {
		var m memory
		o := Options{Keep: 2, Tolerate: 3, HealthEvery: 30 * time.Minute, Remind: 10 * time.Minute}
		for _, r := range runs {
			lines := m.record(o, mail(strings.Fields(r.peek)...), r.failure, start.Add(time.Duration(r.minute)*time.Minute))
			if got := strings.Join(lines, "|"); got != r.wantLines {
				t.Errorf("%s, minute %d: got %q, want %q", name, r.minute, got, r.wantLines)
			}
		}
	}
}

// pollOnce starts a poller over the given files, and returns the spool after one peek.
func pollOnce(t *testing.T, dir string, files map[string]string, items []item) (spool string, warnings []string, err error) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := Open(Options{Path: filepath.Join(dir, "mail.log"), Keep: 500, Tolerate: 3, Warn: func(w string) { warnings = append(warnings, w) }})
	if err != nil {
		return "", nil, err
	}
	defer p.Close()
	err = p.write(items, nil, start)
	data, _ := os.ReadFile(p.Path)
	return string(data), warnings, err
}

func TestACrashAtAnyByteIsFinished(t *testing.T) {
	for before, want := range map[string]string{"": "a\nb\n", "old\n": "old\na\nb\n", "[]": "[]\na\nb\n"} {
		state := fmt.Sprintf(`{"version":1,"seen":[{"id":"a"},{"id":"b"}],"owed":"a\nb\n","owed_at":%d}`, len(before))
		for cut := len(before); cut <= len(want); cut++ {
			// By now a has left the inbox, so only the seen file knows of it.
			got, _, err := pollOnce(t, t.TempDir(), map[string]string{".mail-seen.json": state, "mail.log": want[:cut]}, mail("b"))
			if got != want || err != nil {
				t.Errorf("after %q: got %q, %v; want %q", want[:cut], got, err, want)
			}
		}
	}
}

func TestWhatIsOwedReachesASpoolThatChanged(t *testing.T) {
	for now, want := range map[string]string{"": "a\n", "old\nother\n": "old\nother\na\n"} {
		files := map[string]string{".mail-seen.json": `{"version":1,"owed":"a\n","owed_at":4}`, "mail.log": now}
		if got, _, err := pollOnce(t, t.TempDir(), files, nil); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestOddIDsAreRememberedAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("x", 1000)
	items := []item{{"\xff", "1"}, {"\xfe", "2"}, {long + "a", "3"}, {long + "b", "4"}}
	for range 2 {
		if got, _, err := pollOnce(t, dir, nil, items); got != "1\n2\n3\n4\n" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestSeenFileThatCannotBeUsed(t *testing.T) {
	got, warnings, err := pollOnce(t, t.TempDir(), map[string]string{".mail-seen.json": `{"vers`}, mail("a"))
	if got != "a\n" || err != nil || !slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, "damaged") }) {
		t.Errorf("damaged: got %q, %q, %v", got, warnings, err)
	}
	_, _, err = pollOnce(t, t.TempDir(), map[string]string{".mail-seen.json": `{"version":2}`}, mail("a"))
	if err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("newer: got %v", err)
	}
}
