package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var samples = []struct {
	name, source, preamble string
	want                   []string
}{
	{"checklist", "# Tonight\n\nNever push.\n\n- [ ] one\n  more\n  - [ ] nested\n\n* [X] two\n\nThanks!\n", "# Tonight\n\nNever push.", []string{"one|more\n- [ ] nested", "two|"}},
	{"rules above", "Rules:\n- no push\n\n- [ ] one\n- forgot the box\n- [] typo\n\n## Notes\n- a note\n", "Rules:\n- no push", []string{"one|", "forgot the box|", "typo|"}},
	{"fences", "```\n- [ ] no\n```\n- [ ] one\n  ```\n  - [ ] inside\n  ```\n~~~\n- [ ] no\n~~~\n<!--\n- [ ] no\n-->\n", "```\n- [ ] no\n```", []string{"one|```\n- [ ] inside\n```"}},
	{"plain", "Do these:\n\n- one\n-\n+ [a link](x)", "Do these:", []string{"one|", "[a link](x)|"}},
	{"numbered", "1. one\n\tdetail\n2) [ ] two\n", "1. one\n\tdetail", []string{"two|"}},
	{"numbers only", "1. one\n\tdetail\n2. two\n", "", []string{"one|detail", "two|"}},
	{"lines", "# Tonight\none\n  detail\ntwo\n\n[ ] three\n```\nno\n```\n", "# Tonight", []string{"one|detail", "two|", "three|"}},
	{"setext heading", "- [ ] one\n\nLater\n-----\n- [ ] two\n", "", []string{"one|", "two|"}},
	{"no-break spaces", "-\u00a0[ ]\u00a0one\n", "", []string{"one|"}},
	{"empty", "# Tonight\n- [ ]\n", "", nil},
}

func TestParse(t *testing.T) {
	for _, sample := range samples {
		doc, err := parse(sample.source, undecided)
		var got []string
		for _, it := range doc.items {
			got = append(got, it.Title+"|"+it.Detail)
		}
		if err != nil || doc.preamble != sample.preamble || !slices.Equal(got, sample.want) {
			t.Errorf("%s: got %q after %q, %v", sample.name, got, doc.preamble, err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for want, source := range map[string]string{
		"has no task":          "# Tonight\n",
		"more than 1000 tasks": strings.Repeat("- [ ] a\n", MaxTasks+1),
		"larger than":          strings.Repeat("a", 1<<20+1),
		"too deeply":           strings.Repeat("- ", 50) + "a" + strings.Repeat("\n", 500_000),
		"line 2 nests":         "a\n" + strings.Repeat("> - ", 100_000),
	} {
		if err := Validate(newFile(t, source)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(strings.ReplaceAll(source, "\r", "\n"), "?")
		doc, _ := parse(source, undecided)
		for _, it := range doc.items {
			if at := boxOffset([]byte(source), it.box); it.box > 0 && (at < 0 || source[at+1] != ']' || it.ticked == (source[at] == ' ')) {
				t.Fatalf("the box of %q is not at %d", it.Title, at)
			}
		}
	})
}
