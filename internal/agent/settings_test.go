package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// process is an agent started by a command line, in a home that has some files. Variables may stand before the program.
func process(t *testing.T, line string, files map[string]string) (agent.Agent, agent.Process) {
	t.Helper()
	home, argv := t.TempDir(), strings.Fields(line)
	env := map[string]string{"HOME": home, "PATH": filepath.Join(home, "bin")}
	for ; strings.Contains(argv[0], "="); argv = argv[1:] {
		key, value, _ := strings.Cut(argv[0], "=")
		env[key] = value
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return agents[filepath.Base(argv[0])], agent.Process{Argv: argv, Dir: home, Root: home, Env: func(key string) string { return env[key] }}
}

func TestFolder(t *testing.T) {
	for line, want := range map[string]string{
		"HOME=/h claude": "/h/.claude", "CLAUDE_CONFIG_DIR=/c claude": "/c", "HOME= claude": "",
		"HOME=/h codex": "/h/.codex", "CODEX_HOME=/c codex": "/c", "HOME= codex": "",
		"HOME=/h gemini": "/h/.gemini", "GEMINI_CLI_HOME=/c gemini": "/c/.gemini", "HOME= gemini": "",
		"HOME=/h opencode": "/h/.config/opencode", "XDG_CONFIG_HOME=/c opencode": "/c/opencode", "HOME= opencode": "",
	} {
		if a, p := process(t, line, nil); a.Folder(p.Env) != want || a.Folder(nil) != "" {
			t.Errorf("%s: got %q, want %q", line, a.Folder(p.Env), want)
		}
	}
}

func TestPermits(t *testing.T) {
	none, files, both := agent.Permits{}, agent.Permits{Files: true}, agent.Permits{Commands: true, Files: true}
	const npm = "lib/@anthropic-ai/claude-code/"
	installed := func(version string) map[string]string {
		return map[string]string{npm + "bin/claude": "", npm + "package.json": `{"version":"` + version + `"}`}
	}
	for _, c := range []struct {
		line, mode string
		files      map[string]string
		want       agent.Permits
	}{
		{"claude", "", nil, none},
		{npm + "bin/claude", "", installed("2.1.358"), both},
		{npm + "bin/claude", "", installed("2.1.200"), none},
		{"claude", "auto", nil, both},
		{"claude", "acceptEdits", nil, files},
		{"claude", "dontAsk", nil, none},
		{"claude --dangerously-skip-permissions", "", nil, both},
		{"claude --dangerously-skip-permissions", "default", nil, none},
		{"claude --allowedTools Bash,Write", "default", nil, both},
		{"claude --allowedTools Bash,Write", "plan", nil, none},
		{"claude", "auto", map[string]string{".claude/settings.json": `{"permissions":{"ask":["Bash"]}}`}, files},
		{"claude", "auto", map[string]string{".claude/settings.json": `{"sandbox":{"enabled":true}}`}, files},
		{"claude", "auto", map[string]string{"etc/claude-code/managed-settings.json": `{"permissions":{"ask":["Bash"]}}`}, files},
		{"claude", "auto", map[string]string{"Library/Application Support/ClaudeCode/managed-settings.d/1.json": `{"sandbox":{"enabled":true}}`}, files},
		{"claude --allowedTools Bash,Write", "default", map[string]string{"etc/claude-code/managed-settings.json": `{"allowManagedPermissionRulesOnly":true}`}, none},
		{"codex", "", nil, files},
		{"codex --yolo", "never", nil, both},
		{"codex --yolo", "on-request", nil, none},
		{"codex", "untrusted", nil, none},
		{"codex --yolo", "never permissions=own", nil, none},
		{"codex", "", map[string]string{".codex/config.toml": `sandbox_mode = "read-only"`}, none},
		{"gemini", "", nil, none},
		{"gemini -y", "", nil, both},
		{"gemini -y", "autoEdit", nil, files},
		{"gemini -y -s", "", nil, files},
		{"opencode", "build", nil, both},
		{"opencode", "plan", nil, none},
		{"opencode", "", map[string]string{"opencode.json": `{"permission":{"bash":"ask"}}`}, files},
		{"opencode --auto", "", map[string]string{"opencode.json": `{"permission":{"bash":"ask"}}`}, both},
	} {
		a, p := process(t, c.line, c.files)
		if got := a.Permits(p, c.mode); got != c.want {
			t.Errorf("%s in mode %q with %v: got %+v", c.line, c.mode, c.files, got)
		}
	}
}

func TestASuccessorIsNoLessConfined(t *testing.T) {
	for _, c := range [][3]string{
		{"claude -w cart --dangerously-skip-permissions", "", "claude --dangerously-skip-permissions"},
		{"claude --dangerously-skip-permissions --model x", "plan", "claude --model x --permission-mode plan"},
		{"claude --permission-mode=auto", "a new mode", "claude --permission-mode default"},
		{"claude", "bypassPermissions", "claude"},
		{"claude --allow-dangerously-skip-permissions", "bypassPermissions", "claude --allow-dangerously-skip-permissions --permission-mode bypassPermissions"},
		{"codex --worktree --yolo", "never", "codex --yolo"},
		{"codex -C shop --worktree", "", "codex"},
		{"codex --yolo", "on-request", "codex --sandbox workspace-write --ask-for-approval on-request"},
		{"codex -s danger-full-access -a never", "untrusted read-only", "codex --sandbox read-only --ask-for-approval untrusted"},
		{"codex -s danger-full-access -a never", "on-request", "codex --sandbox workspace-write --ask-for-approval on-request"},
		{"codex -s read-only", "never danger-full-access", "codex -s read-only --ask-for-approval never"},
		{"codex --full-auto", "on-request", "codex --full-auto"},
		{"codex --yolo -m x", "never permissions=no+secrets", `codex -m x -c default_permissions="no secrets" --ask-for-approval never`},
		{`codex -s workspace-write -c default_permissions="own"`, "permissions=own", `codex -c default_permissions="own"`},
		{"gemini -w cart -y", "default", "gemini --approval-mode default"},
		{"gemini", "yolo", "gemini"},
		{"opencode --agent build", "plan", "opencode --agent plan"},
		{"opencode", "compaction", "opencode"},
	} {
		a, p := process(t, c[0], nil)
		if got := strings.Join(a.WithMode(a.Fresh(p.Argv), c[1]), " "); got != c[2] {
			t.Errorf("%s in mode %q: got %s", c[0], c[1], got)
		}
	}
}

func TestWindow(t *testing.T) {
	for _, c := range []struct {
		line, model string
		files       map[string]string
		want        int
	}{
		{"claude", "claude-opus-5-5", nil, 1_000_000},
		{"CLAUDE_CODE_DISABLE_1M_CONTEXT=1 claude", "claude-opus-5-5", nil, 200_000},
		{"claude", "claude-opus-5-5", map[string]string{".claude/settings.json": `{"env":{"CLAUDE_CODE_DISABLE_1M_CONTEXT":"1"}}`}, 200_000},
		{"CLAUDE_CODE_AUTO_COMPACT_WINDOW=300000 claude", "claude-opus-5-5", nil, 300_000},
		{"ANTHROPIC_BASE_URL=http://gateway.test claude", "claude-opus-5-5", nil, 0},
		{"claude", "claude-sonnet-4-5-20250929", nil, 200_000},
		{"claude --model sonnet[1m]", "claude-sonnet-4-5-20250929", nil, 1_000_000},
		{"claude --model sonnet[1m]", "claude-haiku-4-5", nil, 200_000},
		{"codex", "gpt-5.5", nil, 0},
		{"codex -c model_context_window=64000", "gpt-5.5", nil, 64_000},
		{"gemini", "gemini-3-pro", nil, 1 << 20},
		{"opencode", "qwen3.5", map[string]string{"opencode.json": `{"provider":{"a":{"models":{"qwen3.5":{"limit":{"context":32000}}}}}}`}, 32_000},
		{"opencode", "a/b", map[string]string{".cache/opencode/models.json": `{"a":{"models":{"b":{"limit":{"context":9000}}}}}`}, 9000},
	} {
		if a, p := process(t, c.line, c.files); a.Window(p, c.model) != c.want {
			t.Errorf("%s with %s: got %d, want %d", c.line, c.model, a.Window(p, c.model), c.want)
		}
	}
}

func TestStorable(t *testing.T) {
	for entry, want := range map[string]bool{
		"PATH=/bin": true, "CLAUDE_CONFIG_DIR=/c": true, "ANTHROPIC_MODEL=opus": true, "CLAUDE_CODE_USE_BEDROCK=1": true,
		"CLAUDE_CODE_DISABLE_1M_CONTEXT=1": true, "https_proxy=http://proxy.test:3128": true, "no_proxy=localhost": true,
		"HTTPS_PROXY=http://me:hunter2@proxy.test": false, "ANTHROPIC_BASE_URL=https://a.test/?key=1": false,
		"ANTHROPIC_API_KEY=abc": false, "OPENCODE_DB=work.db": false,
	} {
		if agent.Storable(agents["claude"], entry) != want {
			t.Errorf("%s: got %t", entry, !want)
		}
	}
}

func TestResumeLine(t *testing.T) {
	got := agent.ResumeLine(agents["codex"], nil, []string{"codex", "-m", "gpt-5.5", "mend it"}, "/srv/my shop", "id")
	if want := "cd '/srv/my shop' && codex resume id -m gpt-5.5"; got != want {
		t.Errorf("got %s", got)
	}
	const id = "3f2b8c1e-7a54-4d09-9e61-b0c4d5a2f817"
	if got := agent.ResumeLine(agents["claude"], nil, nil, "", id); got != "claude --resume "+id {
		t.Errorf("with no command line: got %s", got)
	}
	if got := agent.ResumeLine(agents["opencode"], nil, []string{"opencode", "attach", "http://a.test", "--password", "hunter2hunter2"}, "", "id"); strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

func TestSuccessorDir(t *testing.T) {
	for _, c := range []struct{ line, workerDir, recorded, want string }{
		{"claude -w cart", "/teammate", "/shop/src", "/shop"},
		{"codex -C web", "/shop", "/shop/web", "/shop"},
		{"codex --worktree", "/shop", "/trees/cart", "/trees/cart"},
		{"codex --worktree", "/shop", "", ""},
		{"gemini -w cart", "/trees/cart", "", "/trees/cart"},
		{"gemini", "", "", "/shop"},
		{"opencode web", "/shop/web", "/shop/web", "/shop"},
	} {
		a, p := process(t, c.line, nil)
		p.Dir, p.WorkerDir = "/shop", c.workerDir
		if got := agent.SuccessorDir(a, p, c.recorded); got != c.want {
			t.Errorf("%s that recorded %q: got %q, want %q", c.line, c.recorded, got, c.want)
		}
	}
}
