package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func words(t *testing.T, line string) []string {
	t.Helper()
	argv, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return argv
}

func TestRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"gemini":                   true,
		"node /usr/bin/gemini -y":  true,
		"gemini -i 'use -p' -m x":  true,
		"gemini -m mcp 'fix this'": true,
		"/usr/bin/node --max-old-space-size=8192 /usr/lib/node_modules/@google/gemini-cli/bundle/gemini.js": true,
		"node --no-warnings=DEP0040 /usr/lib/node_modules/@google/gemini-cli/dist/index.js":                 true,
		"node /usr/lib/node_modules/@google/gemini-cli/node_modules/other/dist/index.js":                    false,
		"node /usr/bin/gemini -p hello": false,
		"gemini --prompt=hello":         false,
		"gemini -yp hello":              false,
		"gemini -d mcp list":            false,
		"gemini --listSessions":         false,
		"gemini --acp":                  false,
		"node server.js gemini":         false,
		"vim gemini":                    false,
		"node --require":                false,
		"":                              false,
	} {
		if got := (Agent{}).Runs(words(t, line)); got != want {
			t.Errorf("Runs(%s) = %t", line, got)
		}
	}
}

func TestFreshAndResume(t *testing.T) {
	for line, want := range map[string]string{
		"node /usr/bin/gemini -y 'mend it' -m pro":                    "node /usr/bin/gemini -y -m pro",
		"node -r hook.js /usr/bin/gemini -r":                          "node -r hook.js /usr/bin/gemini",
		"gemini --resume latest --include-directories 'a b,c' prompt": "gemini --include-directories 'a b,c'",
		"gemini -e one -e two --session-id=abc --promptInteractive x": "gemini -e one -e two",
		"gemini -yi 'mend it'":                                        "gemini -y",
		"gemini --sandbox false --no-debug mend it":                   "gemini --sandbox=false --no-debug",
		"gemini --newer value -- --yolo":                              "gemini --newer value",
	} {
		if got := (Agent{}).Fresh(words(t, line)); !slices.Equal(got, words(t, want)) {
			t.Errorf("Fresh(%s) = %q", line, got)
		}
		if got := (Agent{}).Resume(words(t, line), "id"); !slices.Equal(got, words(t, want+" --resume id")) {
			t.Errorf("Resume(%s) = %q", line, got)
		}
	}
}

func TestAsks(t *testing.T) {
	for _, c := range []struct {
		line, settings string
		// want means that it asks before any command, and not only about build files.
		want bool
	}{
		{"gemini", "", true},
		{"gemini -y", "", false},
		{"gemini --yolo false", "", true},
		{"gemini --approval-mode=yolo", "", false},
		{"gemini --approval-mode auto_edit", "", true},
		{"gemini --allowed-tools replace,run_shell_command", "", false},
		{"gemini", `{"tools": {"allowed": ["run_shell_command(git)"]}}`, true},
		{"gemini", "\ufeff{\r\n// mine\r\n\"tools\": {\"allowed\": [\"run_shell_command\"]}}", false},
	} {
		h := newHome(t)
		write(t, filepath.Join(h.config, "settings.json"), c.settings)
		if asks, fix := (Agent{}).Asks(agent.Process{Argv: words(t, c.line), Env: h.env}); !asks || strings.HasPrefix(fix, "start it") != c.want {
			t.Errorf("%s with %q: asks %t, fix %q", c.line, c.settings, asks, fix)
		}
	}
}

func FuzzCommand(f *testing.F) {
	f.Add("node -r x gemini -yi hello --sandbox false -- x")
	f.Fuzz(func(t *testing.T, line string) {
		argv := strings.Split(line, " ")
		if a := (Agent{}); a.Runs(argv) && a.Fresh(argv)[0] != argv[0] {
			t.Errorf("%q lost its program", argv)
		}
	})
}
