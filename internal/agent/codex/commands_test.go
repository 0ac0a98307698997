package codex

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

func argv(t *testing.T, line string) []string {
	t.Helper()
	words, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return words
}

func TestRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"codex": true, "/x/vendor/bin/codex --yolo 'review this'": true, "codex-x86_64-unknown-linux-musl": true,
		"node --no-warnings /usr/bin/codex resume --last": true, "bun /x/bin/codex.js fork": true,
		"codex -m exec": true, "codex -- exec": true,

		"": false, "node": false, "node server.js codex": false, "vim codex": false, "codex-linux-sandbox": false,
		"codex exec hi": false, "codex -c a=b app-server": false, "codex --search e hi": false, "codex --version": false,
		"codex --codex-run-as-apply-patch x": false,
	} {
		if got := (Agent{}).Runs(argv(t, line)); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
}

func TestFreshAndResume(t *testing.T) {
	for _, c := range [][3]string{
		{"codex 'fix it'", "codex", "codex resume ID"},
		{"codex --yolo hi -C ../shop", "codex --yolo -C ../shop", "codex resume ID --yolo -C ../shop"},
		{"node /bin/codex -c 'a=\"b c\"' resume 019a --all -mo3 go", "node /bin/codex -c 'a=\"b c\"' -mo3", "node /bin/codex resume ID -c 'a=\"b c\"' -mo3"},
		{"codex fork --last -i a.png b.png --add-dir=x", "codex --add-dir=x", "codex resume ID --add-dir=x"},
		{"codex --worktree hi", "codex", "codex resume ID"},
	} {
		old := argv(t, c[0])
		if got := (Agent{}).Fresh(old); !slices.Equal(got, argv(t, c[1])) {
			t.Errorf("%s: fresh is %q", c[0], got)
		}
		if got := (Agent{}).Resume(old, "ID"); !slices.Equal(got, argv(t, c[2])) {
			t.Errorf("%s: resume is %q", c[0], got)
		}
		if !slices.Equal(old, argv(t, c[0])) {
			t.Errorf("%s was changed to %q", c[0], old)
		}
	}
}

func TestAsks(t *testing.T) {
	const strict = "\ufeffapproval_policy = \"untrusted\"\r\n[profiles.night]\r\napproval_policy = \"never\"\r\n"
	for _, c := range []struct {
		line, config string
		want         bool
	}{
		{"codex", "", false},
		{"codex -a untrusted", "", true},
		{"codex -s read-only", "", true},
		{"codex -s read-only -a never", "", false},
		{"codex", strict, true},
		{"codex --yolo", strict, false},
		{"codex -p night", strict, false},
		{`codex -c 'approval_policy="never"'`, strict, false},
		{"codex", "[projects.\"/shop\"]\ntrust_level = \"untrusted\"", true},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(c.config), 0o600); err != nil {
			t.Fatal(err)
		}
		asks, fix := Agent{}.Asks(agent.Process{Argv: argv(t, c.line), Dir: "/shop", Env: envWith(dir)})
		if asks != c.want || asks != (fix != "") {
			t.Errorf("%s with %q: got %t, %q", c.line, c.config, asks, fix)
		}
	}
}

func TestRecordedSandbox(t *testing.T) {
	const writes = `"sandbox_policy":{"type":"workspace-write"}`
	for settings, want := range map[string]string{
		writes: workspaceWrite,
		`"sandbox_policy":{"type":"external-sandbox"}`:                                                      "",
		`"active_permission_profile":{"id":":read-only"}`:                                                   readOnly,
		writes + `,"active_permission_profile":{"id":"no secrets"}`:                                         "permissions=no+secrets",
		writes + `,"permission_profile":{"file_system":{"entries":[{"access":"read"},{"access":"write"}]}}`: workspaceWrite,
		writes + `,"permission_profile":{"file_system":{"entries":[{"access":"read"},{"access":"deny"}]}}`:  "",
	} {
		if got := recordedSandbox(transcript.Members(gjson.Parse("{" + settings + "}"))); got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}
