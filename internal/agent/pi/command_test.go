package pi

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"pi": true, "node /usr/local/bin/pi --model m hello": true, "node /lib/pi-coding-agent/dist/bundle/cli.js": true,
		"pi -p hello": false, "pi --mode rpc": false, "pi mcp list": false, "pip": false, "node cli.js": false, "": false,
	} {
		if got := (Agent{}).Runs(strings.Fields(line)); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
}

func TestResume(t *testing.T) {
	argv := strings.Fields("pi -c --model m -n name -e ask.js hello")
	if got, want := strings.Join(Agent{}.Resume(argv, "new"), " "), "pi --model m -e ask.js --session new"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithModeNeverAddsATool(t *testing.T) {
	for _, c := range []struct{ line, mode, want string }{
		{"pi", "", "pi"},
		{"pi", "bash,edit,write", "pi"},
		{"pi", "none", "pi --exclude-tools bash,edit,write"},
		{"pi -xt read", "edit,write", "pi --exclude-tools bash,read"},
	} {
		if got := strings.Join(Agent{}.WithMode(strings.Fields(c.line), c.mode), " "); got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.line, c.mode, got, c.want)
		}
	}
}

func TestAnotherExtensionMayAsk(t *testing.T) {
	home := t.TempDir()
	p := agent.Process{Argv: []string{"pi"}, Dir: t.TempDir(), Env: homeEnv(home)}
	for _, c := range []struct {
		added string
		want  bool
	}{{"practice-watch.js", true}, {"ask.js", false}} {
		write(t, filepath.Join(home, ".pi/agent/extensions", c.added), "")
		if got := (Agent{}).Permits(p, "bash,edit,write"); got != (agent.Permits{Commands: c.want, Files: c.want}) {
			t.Errorf("with %s: got %+v", c.added, got)
		}
	}
}

func homeEnv(home string) agent.Env {
	return func(key string) string { return map[string]string{"HOME": home}[key] }
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}
