package doorbell

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
)

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func write(t fataler, path, text string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// parsed reads text as the conf of /h.
func parsed(text string) Config {
	var c Config
	c.adopt(parseConf("/h/"+ConfName, text), "/user")
	return c
}

func wantProblems(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("problems %q, want %q", got, want)
	}
}

const sample = `watch_files:
  - label: "hub mail"
    path: comms/lead.json
    instruction: "read it, then empty it"
    inject: true
  - path: ~/notes/*.md
watch_idle_minutes: 50
watch_retire_step: write the handoff and stop
watch_context_percent: 50, 60
`

func TestConfAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ConfName)
	want := Config{
		Home: dir, Project: realPath(dir), Confs: []string{path}, IdleAfter: 50 * time.Minute, RetireStep: "write the handoff and stop", ContextPercents: []int{50, 60},
		Bells: []Bell{{"hub mail", dir + "/comms/lead.json", "read it, then empty it", true}, {Path: "/user/notes/*.md"}},
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	list := sample[len("watch_files:"):strings.Index(sample, "watch_idle")]
	for name, text := range map[string]string{
		"clean":            sample,
		"CRLF and BOM":     "\uFEFF" + with("\n", "\r\n"),
		"comments":         "---\n# top\n" + with("\n", " # why: it's so\n# path: x\n\n"),
		"other case":       with("true", "True", "watch_files", "Watch_Files", "label", "LABEL"),
		"column 0":         with("\n  ", "\n"),
		"tabs":             with("\n    ", "\n\t\t", "\n  ", "\n\t"),
		"all indented":     "  " + with("\n", "\n  "),
		"one key indented": with("watch_retire", " watch_retire"),
		"uneven":           with("    path", "     path", "    inject", "   inject", "  - path", "    - path"),
		"lost indent":      with("    path", "path", "    inject", "inject", "watch_idle", "path: theirs\nwatch_idle"),
		"no colon":         with("watch_files:", "watch_files", "minutes:", "minutes", "step:", "step :"),
		"lone dash":        with("- ", "-\n    "),
		"no last break":    strings.TrimSpace(sample),
		"quotes":           with(`"`, `'`, "50\n", "\"50\"\n", "true", `"true"`, "50, 60", `"60%, 50%, 50"`),
		"no quotes":        with(`"`, ``),
		"curly quotes":     with(` "`, ` “`, "\"\n", "”\n"),
		"folded":           with(`"read it, then empty it"`, ">\n      read it,\n      then empty it", "write the handoff ", "|\n  write the handoff\n  "),
		"continued":        with(`"read it, then empty it"`, "read it,\n      then empty it"),
		"lists of marks":   with(" 50, 60", "\n- 60\n- 50"),
		"brackets":         with("50, 60", "[50, 60]", list, " [\n {label: hub mail, path: comms/lead.json, inject: True, instruction: 'read it, then empty it'},\n {path: ~/notes/*.md}\n]\n"),
		"braces":           with("path: ~/notes/*.md", `{path: "~/notes/*.md"}`),
		"other tools":      "a: \"open\nb: *x: [\n- y\nnot yaml\nc:\n  watch_files: no\nd: |\n  watch_idle_minutes: 1\n" + with("watch_idle", "E=1\n\t{{\nwatch_idle") + "z: @`\n",
	} {
		write(t, path, text)
		if got := Load(dir, "", "/user"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestValuesAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"note: read it": "note: read it", "*now*": "*now*", "007": "007", `"007"`: "007", "no": "no", "[a] b": "[a] b",
		"@lead & co": "@lead & co", "a#b # c": "a#b", `"a # b" # c`: "a # b", "'it''s'": "it's", `"a\tb\e"`: "a b", "": "",
		"|\n    path: x\n    - y": "path: x - y",
	} {
		c := parsed("watch_files:\n- path: *.md\n  instruction: " + typed + "\n")
		if !slices.Equal(c.Bells, []Bell{{Path: "/h/*.md", Instruction: want}}) || c.Problems != nil {
			t.Errorf("%q: got %+v", typed, c)
		}
	}
}

func TestOneBadEntryLeavesTheRest(t *testing.T) {
	for bad, want := range map[string]string{
		"- label: x":                  ":3: watch_files entry has no path",
		"- path:":                     ":3: watch_files entry has no path",
		"-":                           ":3: watch_files entry has no path",
		"- inbox.txt":                 ":3: watch_files entry is skipped: this line has no field name",
		"- path: x\n  colour: red":    `:4: watch_files entry is skipped: unknown field "colour"`,
		"- path: x\n  path: y":        ":4: watch_files entry repeats path",
		"- {path: x, path: y}":        ":3: watch_files entry repeats path",
		"- path: x\n  inject: yes":    `:4: watch_files entry is skipped: inject is "yes"; write true or false`,
		"- path: \"x":                 ":3: watch_files entry is skipped: path is not valid YAML",
		"- path: [x, y]":              "path is a list",
		"- path:\n  - x\n  - y":       "path is a list",
		"- path: ~bob/x":              "cannot be expanded",
		"- {path: x":                  ":3: watch_files is not a list",
		"- path: x\n    injekt: true": `:4: watch_files entry is skipped: unknown field "injekt"`,
		"- path: " + longText(1<<15):  "longer than 16 KiB",
	} {
		c := parsed("watch_files:\n- path: a\n" + bad + "\n- path: b\n")
		if !slices.Equal(c.Bells, []Bell{{Path: "/h/a"}, {Path: "/h/b"}}) {
			t.Errorf("%.40q: bells %+v", bad, c.Bells)
		}
		wantProblems(t, c.Problems, want)
	}
}

func longText(n int) string { return strings.Repeat("x", n) }

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		"watch_files: inbox.txt":                       ":1: watch_files is not a list",
		"watch_files:\n  path: x":                      ":2: watch_files is not a list",
		"watch_files: " + strings.Repeat("[", 1<<19):   "is not a list",
		"watch_idle_minutes: soon":                     `:1: watch_idle_minutes is "soon"`,
		"watch_idle_minutes: -5":                       "above 0",
		"watch_idle_minutes: NaN":                      "above 0",
		"watch_idle_minutes: 1\nwatch_idle_minutes: 2": ":2: watch_idle_minutes is repeated",
		"watch_context_percent: 0, 50, 100, 7.5":       `holds "0, 100, 7.5"`,
		"watch_sources:\n- x":                          "watch_sources is retired; use watch_files",
		"retireOnIdle: true":                           "retireOnIdle is retired; use watch_idle_minutes",
	} {
		wantProblems(t, parsed(text).Problems, want)
	}
	if got := parsed("watch_context_percent: 0, 50").ContextPercents; !slices.Equal(got, []int{50}) {
		t.Errorf("good marks: %v", got)
	}
	for _, off := range []string{"", "watch_files:", "watch_files: []", "watch_files: ~", "watch_idle_minutes:"} {
		if got := parsed(off); !reflect.DeepEqual(got, Config{Home: "/h"}) {
			t.Errorf("%q: got %+v", off, got)
		}
	}
}

func TestHome(t *testing.T) {
	root := t.TempDir()
	const own = "watch_files:\n- path: mail\nwatch_idle_minutes: 5\n"
	write(t, root+"/kit/"+ConfName, "kit_home: .\n"+own)
	write(t, root+"/chain/"+ConfName, "kit_home: ../kit\n")
	must(t, os.Symlink("kit", root+"/link"))
	for _, c := range []struct {
		name, start, conf, setting string
		home                       string
		rings, marks               bool
		problem                    string
	}{
		{"no conf", "a", "", "", "a", false, false, ""},
		{"own conf", "a", own, "", "a", true, true, ""},
		{"relative", "a", "kit_home: ../kit", "", "kit", true, true, ""},
		{"absolute, over the setting", "a", "kit_home: " + root + "/kit/", root + "/chain", "kit", true, true, ""},
		{"itself, over the setting", "a", "kit_home: .\n" + own, root + "/kit", "a", true, true, ""},
		{"left behind", "a", "kit_home: ../kit\n" + own, "", "kit", true, true, ":2: watch_files has no effect"},
		{"tilde", "a", "kit_home: ~/kit\n" + own, root + "/kit", "", false, false, "starts with ~"},
		{"chained", "a", "kit_home: ../chain", "", "", false, false, "points on to"},
		{"no conf there", "a", "kit_home: ../none\n" + own, "", "", false, false, "has no memory-kit.conf"},
		{"garbled", "a", "kit_home: \"../kit\n" + own, "", "", false, false, "not valid YAML"},
		{"repeated", "a", "kit_home: .\nkit_home: ../kit\n" + own, "", "", false, false, "repeated"},
		{"unreadable", "a", longText(1<<20 + 1), root + "/kit", "", false, false, "cannot read"},
		{"inside the setting", "kit/a", "", root + "/kit", "kit", true, true, ""},
		{"inside by a link", "kit/a", "", root + "/link", "link", true, true, ""},
		{"inside, with its own list", "kit/a", own, root + "/kit", "kit", true, true, "has no effect"},
		{"outside the setting", "kit2", own, root + "/kit", "kit", false, true, "outside WATCH_HOME"},
		{"setting with a tilde", "a", own, "~/kit", "", false, false, "not an absolute path"},
		{"setting with no conf", "a", own, root, "", false, false, "has no memory-kit.conf"},
	} {
		t.Run(c.name, func(t *testing.T) {
			start := filepath.Join(root, c.start)
			must(t, os.MkdirAll(start, 0o700))
			defer os.RemoveAll(start)
			if c.conf != "" {
				write(t, start+"/"+ConfName, c.conf)
			}
			got := Load(start, c.setting, root)
			if strings.TrimPrefix(got.Home, root+"/") != c.home || slices.Equal(got.Bells, []Bell{{Path: got.Home + "/mail"}}) != c.rings || (got.IdleAfter > 0) != c.marks {
				t.Errorf("got %+v", got)
			}
			wantProblems(t, got.Problems, slices.DeleteFunc([]string{c.problem}, func(p string) bool { return p == "" })...)
		})
	}
}

func FuzzConf(f *testing.F) {
	f.Add(sample)
	f.Add("watch_files: [{path: &a x, label: *a}]\nwatch_retire_step: >-\n  x\n")
	f.Add("watch_files:\n- {path: 'a'}\n-\n  path: \"b\\n\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		c := parsed(text)
		for _, bell := range c.Bells {
			if !filepath.IsAbs(bell.Path) {
				t.Errorf("path %q", bell.Path)
			}
		}
		if all := strings.Join(c.Problems, "") + c.RetireStep; strings.ContainsFunc(all, unicode.IsControl) {
			t.Errorf("not one line: %q", all)
		}
	})
}
