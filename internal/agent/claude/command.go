package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

var grammar = sync.OnceValue(func() agent.Grammar {
	return agent.NewGrammar(map[agent.Arity]string{
		agent.Flag: `--allow-dangerously-skip-permissions --ax-screen-reader --background --bare --bg --brief
			--chrome -c --continue --dangerously-skip-permissions --debug-to-stderr --desktop --disable-slash-commands
			--enable-auto-mode --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text
			-h --help --ide --include-hook-events --include-partial-messages --init --init-only --maintenance
			--mcp-debug --no-chrome --no-session-persistence -p --print --replay-user-messages --restricted
			--safe-mode --strict-mcp-config --tmux --verbose -v --version`,
		agent.One: `--advisor --agent --agents --append-subagent-system-prompt --append-subagent-system-prompt-file
			--append-system-prompt --append-system-prompt-file --autocompact --correlation-id --debug-file --effort
			--environment --exec --fallback-model --input-format --json-schema --max-budget-usd --max-thinking-tokens
			--max-turns --metadata --model -n --name --output-format --permission-mode --permission-prompt-tool
			--permission-prompts --plugin-dir --plugin-url --prefill --ref --remote-control-session-name-prefix
			--resume-session-at --session-id --setting-sources --settings --system-prompt --system-prompt-file
			--system-prompt-snapshot --teammate-mode --thinking --thinking-display`,
		agent.Optional: `--cloud -d --debug --from-pr --prompt-suggestions --rc --remote --remote-control
			-r --resume --teleport -w --worktree`,
		agent.Several: `--add-dir --allowed-tools --allowedTools --betas --channels
			--dangerously-load-development-channels --disallowed-tools --disallowedTools --file --mcp-config --tools`,
	})
})

// Runs reports whether argv is an interactive Claude Code.
func (Agent) Runs(argv []string) bool {
	n := programLength(argv)
	if n == 0 {
		return false
	}
	words := options(argv)
	first := !slices.Contains(words, "--")
	for _, arg := range grammar().Split(words) {
		switch arg.Option {
		case "-p", "--print", "-v", "--version", "-h", "--help", "--bg", "--background", "--init-only",
			"--desktop", "--bg-pty-host", "--bg-spare", "--chrome-native-host", "--claude-in-chrome-mcp", "--ripgrep":
			return false
		case "":
			if first && isSubcommand(arg.Values[0]) {
				return false
			}
			first = false
		}
	}
	return true
}

// isSubcommand leaves out attach and import, which show an ordinary session.
func isSubcommand(word string) bool {
	switch word {
	case "agents", "auth", "auto-mode", "bg-pty-host", "bg-spare", "config", "daemon", "doctor", "gateway", "install",
		"kill", "logs", "mcp", "migrate-installer", "plugin", "plugins", "project", "purge", "rc", "remote-control",
		"respawn", "rm", "self-hosted-runner", "setup-token", "stop", "ultrareview", "update", "upgrade":
		return true
	}
	return false
}

// programLength is how many leading words of argv name Claude Code, with its
// interpreter if it has one. It is 0 for any other program.
func programLength(argv []string) int {
	if len(argv) == 0 {
		return 0
	}
	if isProgram(argv[0]) {
		return 1
	}
	switch filepath.Base(argv[0]) {
	case "node", "nodejs", "bun":
		for i := 1; i < len(argv); i++ {
			switch word := argv[i]; {
			case word == "-r" || word == "--require" || word == "--import" || word == "--preload":
				i++
			case isProgram(word):
				return i + 1
			case word != "run" && !strings.HasPrefix(word, "-"):
				return 0
			}
		}
	}
	return 0
}

func isProgram(path string) bool {
	dir, file := filepath.Split(strings.TrimRight(path, " "))
	switch file {
	case "claude", "claude.exe", ".claude-wrapped", ".claude-unwrapped":
		return true
	case "cli.js", "cli.mjs", "cli-wrapper.cjs":
		return strings.HasSuffix(dir, "/claude-code/")
	}
	return strings.HasSuffix(dir, "/claude/versions/") && file != ""
}

// options is the words after the program, with bundles such as -cp taken apart.
// A wrapper that hides the program counts as one word.
func options(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	words := argv[max(programLength(argv), 1):]
	// Setting the process title blanks the arguments in place.
	if !slices.ContainsFunc(words, func(word string) bool { return word != "" }) {
		return nil
	}
	i := 0
	for _, arg := range grammar().Split(words) {
		if bundle := arg.Option; len(bundle) == 3 && wording.Starts(bundle, "-c", "-p") && words[i] == bundle {
			return slices.Concat(words[:i], []string{bundle[:2], "-" + bundle[2:]}, words[i+1:])
		}
		i += len(arg.Words)
	}
	return words
}

// Fresh is argv less its prompt and whatever picks, names, forks or moves a session.
func (Agent) Fresh(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	return slices.Concat(argv[:max(programLength(argv), 1)], grammar().Without(options(argv),
		"-c", "--continue", "-r", "--resume", "--resume-session-at", "--session-id", "--fork-session", "--from-pr",
		"-n", "--name", "-w", "--worktree", "--tmux", "--teleport", "--cloud", "--remote", "--prefill"))
}

// Resume is Fresh plus the option that continues the given session.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--resume", sessionID)
}
