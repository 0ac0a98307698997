package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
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

// batch lists the options with which Claude Code shows no conversation.
var batch = strings.Fields(`-p --print -v --version -h --help --bg --background --init-only --desktop --bg-pty-host --bg-spare
	--chrome-native-host --claude-in-chrome-mcp --ripgrep`)

// subcommands leaves out attach and import, which show an ordinary session.
var subcommands = strings.Fields(`agents auth auto-mode bg-pty-host bg-spare config daemon doctor gateway install kill logs mcp
	migrate-installer plugin plugins project purge rc remote-control respawn rm self-hosted-runner setup-token stop ultrareview update upgrade`)

// Runs reports whether argv is an interactive Claude Code.
func (Agent) Runs(argv []string) bool {
	if !isProgram(agent.ProgramPath(argv)) {
		return false
	}
	words := options(argv)
	return !grammar().Has(words, batch...) && !slices.Contains(subcommands, grammar().First(words))
}

func isProgram(path string) bool {
	dir, file := filepath.Split(path)
	switch file {
	case "claude", "claude.exe", ".claude-wrapped", ".claude-unwrapped":
		return true
	case "cli.js", "cli.mjs", "cli-wrapper.cjs":
		return strings.HasSuffix(dir, "/claude-code/")
	}
	return strings.HasSuffix(dir, "/claude/versions/") && file != ""
}

// options is the words after the program.
func options(argv []string) []string {
	_, words := agent.SplitProgram(argv)
	// Setting the process title blanks the arguments in place.
	if !slices.ContainsFunc(words, func(word string) bool { return word != "" }) {
		return nil
	}
	return grammar().Unbundle(words)
}

// Fresh is argv less its prompt and whatever picks, names, forks or moves a session.
func (Agent) Fresh(argv []string) []string {
	program, _ := agent.SplitProgram(argv)
	return slices.Concat(program, grammar().Without(options(argv),
		"-c", "--continue", "-r", "--resume", "--resume-session-at", "--session-id", "--fork-session", "--from-pr",
		"-n", "--name", "-w", "--worktree", "--tmux", "--teleport", "--cloud", "--remote", "--prefill"))
}

// Resume is Fresh plus the option that continues the given session.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--resume", sessionID)
}
