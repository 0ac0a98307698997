package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const bypass = "--dangerously-bypass-approvals-and-sandbox"

var grammar = sync.OnceValue(func() agent.Grammar {
	return agent.NewGrammar(map[agent.Arity]string{
		agent.Several: `-i --image`,
		agent.One: `-c --config -m --model -p --profile -s --sandbox -a --ask-for-approval -C --cd
			--add-dir --enable --disable --local-provider --remote --remote-auth-token-env`,
		agent.Flag: bypass + ` --yolo --full-auto --approve-for-me --not-so-yolo --dangerously-bypass-hook-trust
			--oss --search --no-alt-screen --no-daemon --strict-config --worktree --trust --last --all --include-non-interactive
			--print-startup-config -h --help -V --version`,
	})
})

// batch lists the subcommands that open no conversation.
const batch = `exec e review login logout git-credential mcp mcp-server plugin app-server remote-control app completion update doctor
	sandbox debug execpolicy apply a queue archive unarchive delete migrate-rollouts migrate-nfs-db cloud cloud-tasks proto
	responses responses-api-proxy stdio-to-uds tcp-tunnel exec-server features generate-ts help`

// Runs reports whether argv is Codex's terminal interface, or npm's launcher,
// a script that starts it with the same arguments.
func (Agent) Runs(argv []string) bool {
	_, words := agent.SplitProgram(argv)
	name := filepath.Base(agent.ProgramPath(argv))
	if name != "codex" && name != "codex.js" && !wording.Starts(name, "codex-x86_64-", "codex-aarch64-") {
		return false
	}
	if grammar().Has(words, "-h", "--help", "-V", "--version", "--print-startup-config") {
		return false
	}
	// Codex runs its own binary again to apply a patch or enter a sandbox.
	if len(words) > 0 && strings.HasPrefix(words[0], "--codex-run-as-") {
		return false
	}
	return !slices.Contains(strings.Fields(batch), grammar().First(words))
}

// Fresh drops images with the prompt that they belong to. -C stays as written,
// since Codex does not change its own working directory, unless a worktree was made from it.
func (Agent) Fresh(argv []string) []string {
	program, words := agent.SplitProgram(argv)
	drop := []string{"-i", "--image", "--last", "--all", "--include-non-interactive"}
	if makesWorktree(argv) {
		drop = append(drop, "--worktree", "-C", "--cd")
	}
	return append(program, grammar().Without(words, drop...)...)
}

func makesWorktree(argv []string) bool {
	_, words := agent.SplitProgram(argv)
	return grammar().Has(words, "--worktree")
}

// SuccessorDir needs the rollout for a worktree, which nothing else names.
func (Agent) SuccessorDir(p agent.Process, recorded string) string {
	if makesWorktree(p.Argv) {
		return recorded
	}
	return p.Dir
}

// Resume puts the subcommand before the options.
func (a Agent) Resume(argv []string, sessionID string) []string {
	program, options := agent.SplitProgram(a.Fresh(argv))
	return slices.Concat(program, []string{"resume", sessionID}, options)
}

// workDir is the folder that p was told to work in.
func workDir(p agent.Process) string {
	_, words := agent.SplitProgram(p.Argv)
	dir, _ := grammar().Value(words, "-C", "--cd")
	if dir == "" {
		return p.Dir
	}
	return locate.Resolve(agent.Within(p.Dir, dir))
}

// sessionDir is the folder that p's sessions record, or "" if that is not known.
func sessionDir(p agent.Process) string {
	if makesWorktree(p.Argv) {
		return ""
	}
	return workDir(p)
}
