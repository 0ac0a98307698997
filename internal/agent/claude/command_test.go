package claude

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
)

func split(t *testing.T, line string) []string {
	t.Helper()
	argv, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return argv
}

func TestRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"claude":                           true,
		"claude '' ''":                     true,
		"/usr/bin/claude 'update the ui'":  true,
		"claude --model mcp":               true,
		"claude --append-system-prompt -p": true,
		"claude -- update":                 true,
		"/opt/dev/.local/share/claude/versions/2.1.314 -c":           true,
		"node --no-warnings /lib/@anthropic-ai/claude-code/cli.js":   true,
		"bun run /opt/bin/claude":                                    true,
		"/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe": true,
		"claude mcp add x -- npx y":                                  false,
		"claude -p hello":                                            false,
		"claude -cp hello":                                           false,
		"claude hello --print":                                       false,
		"claude --verbose mcp serve":                                 false,
		"node /bin/claude update":                                    false,
		"node /srv/cli.js":                                           false,
		"node server.js claude":                                      false,
		"vim claude":                                                 false,
		"claude-monitor":                                             false,
		"":                                                           false,
	} {
		if got := (Agent{}).Runs(split(t, line)); got != want {
			t.Errorf("Runs(%s) is %t", line, got)
		}
	}
}

func TestFreshAndResume(t *testing.T) {
	for line, want := range map[string]string{
		"claude 'fix it'": "claude",
		"claude '' ''":    "claude",
		"claude -c --dangerously-skip-permissions 'fix it'": "claude --dangerously-skip-permissions",
		"claude --resume abc --fork-session --model opus":   "claude --model opus",
		"claude -r --session-id=abc -n cart --effort=high":  "claude --effort=high",
		"claude -w cart --tmux --verbose go":                "claude --verbose",
		"claude --append-system-prompt '-c it' go":          "claude --append-system-prompt '-c it'",
		"claude --append-system-prompt -cp go":              "claude --append-system-prompt -cp",
		"claude --tools '' --novel 3 -- -c":                 "claude --tools '' --novel 3",
		"node --no-warnings /bin/claude --continue":         "node --no-warnings /bin/claude",

		"claude go --add-dir a 'b c' --allowedTools 'Bash(git *)' Edit -c": "claude --add-dir a 'b c' --allowedTools 'Bash(git *)' Edit",
	} {
		argv := split(t, line)
		if got := (Agent{}).Fresh(argv); !slices.Equal(got, split(t, want)) {
			t.Errorf("Fresh(%s) is %q", line, got)
		}
		if got := (Agent{}).Resume(argv, "id"); !slices.Equal(got, split(t, want+" --resume id")) || !slices.Equal(argv, split(t, line)) {
			t.Errorf("Resume(%s) is %q, leaving %q", line, got, argv)
		}
	}
}

func TestAsks(t *testing.T) {
	const bypass = `{"permissions":{"defaultMode":"bypassPermissions"}}`
	for name, c := range map[string]struct {
		options, user, project string
		recent, want           bool
	}{
		"by default":          {want: true},
		"recent default":      {recent: true},
		"auto mode disabled":  {recent: true, user: `{"disableAutoMode":"disable"}`, want: true},
		"skipping":            {options: "--dangerously-skip-permissions"},
		"only able to skip":   {options: "--allow-dangerously-skip-permissions", want: true},
		"accepting edits":     {options: "--permission-mode acceptEdits", want: true},
		"any command":         {options: "--allowedTools Edit,Bash"},
		"some commands":       {options: "--allowedTools 'Bash(git *)'", want: true},
		"user's mode":         {user: "\ufeff" + bypass + "\r\n"},
		"option over setting": {options: "--permission-mode=plan", user: bypass, want: true},
		"source left out":     {options: "--setting-sources project", user: bypass, want: true},
		"inline settings":     {options: "--settings '" + bypass + "'"},
		"project's rule":      {project: `{"permissions":{"allow":["Bash"]}}`},
		"project's mode":      {recent: true, project: bypass, want: true},
		"sandbox":             {project: `{"sandbox":{"enabled":true}}`},
		"broken file":         {user: bypass[:len(bypass)-1], want: true},
	} {
		h := newHome(t)
		p := h.process(7, 0, split(t, c.options)...)
		p.Dir = t.TempDir()
		write(t, filepath.Join(h.config, "settings.json"), c.user)
		write(t, filepath.Join(p.Dir, ".claude", "settings.local.json"), c.project)
		if c.recent {
			h.status(7, 0, "a", "idle")
		}
		if asks, fix := (Agent{}).Asks(p); asks != c.want || asks != (fix != "") {
			t.Errorf("%s: got %t, %q", name, asks, fix)
		}
	}
}
