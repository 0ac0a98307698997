package gemini

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// grammar holds today's options and those of older versions. A list is given
// with commas or by repeating its option, so it takes one word.
var grammar = sync.OnceValue(func() agent.Grammar {
	withCamelCase := func(options string) string { return strings.Join(spellings(options), " ") }
	return agent.NewGrammar(map[agent.Arity]string{
		agent.Optional: `-r --resume -w --worktree`,
		agent.Flag: withCamelCase(`-d --debug -s --sandbox -y --yolo --skip-trust --acp --experimental-acp -l --list-extensions
			--list-sessions --screen-reader --raw-output --accept-raw-output-risk -v --version -h --help
			-a --all-files -c --checkpointing --show-memory-usage --telemetry --telemetry-log-prompts`),
		agent.One: withCamelCase(`-m --model -p --prompt -i --prompt-interactive --approval-mode --policy --admin-policy
			--allowed-mcp-server-names --allowed-tools -e --extensions --session-file --session-id --delete-session --include-directories
			-o --output-format --fake-responses --fake-responses-non-strict --record-responses --sandbox-image --proxy
			--telemetry-target --telemetry-otlp-endpoint --telemetry-otlp-protocol --telemetry-outfile`),
	}).Negatable()
})

// spellings adds the camel case that Gemini CLI accepts for each long option.
func spellings(options string) []string {
	all := strings.Fields(options)
	for _, option := range all {
		if words := strings.Split(strings.TrimLeft(option, "-"), "-"); len(words) > 1 {
			for i, word := range words[1:] {
				words[i+1] = strings.ToUpper(word[:1]) + word[1:]
			}
			all = append(all, "--"+strings.Join(words, ""))
		}
	}
	return all
}

// split parts argv into the program, with its interpreter, and its arguments.
func split(argv []string) (program, args []string) {
	program, args = agent.SplitProgram(argv)
	return program, grammar().Yargs(args)
}

// Runs reports whether argv is the interactive program: the script under node,
// the child that it relaunches with a larger heap, or the single binary.
func (Agent) Runs(argv []string) bool {
	path := agent.ProgramPath(argv)
	switch base := filepath.Base(path); {
	case base == "gemini" || base == "gemini.js" || base == "gemini.mjs":
	case base == "index.js" && strings.Contains(path, "/gemini-cli/") && strings.HasSuffix(path, "/dist/index.js") && strings.LastIndex(path, "/node_modules/") < strings.LastIndex(path, "/gemini-cli/"):
	default:
		return false
	}
	_, args := split(argv)
	batch := spellings("-p --prompt --acp --experimental-acp -l --list-extensions --list-sessions --delete-session -v --version -h --help")
	subcommands := []string{"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma"}
	return !grammar().Has(args, batch...) && !slices.Contains(subcommands, grammar().First(args))
}

// Fresh is argv less its prompt and whatever picks a session.
func (Agent) Fresh(argv []string) []string {
	program, args := split(argv)
	return slices.Concat(program, grammar().Without(args, spellings("-p --prompt -i --prompt-interactive -r --resume --session-id --session-file -w --worktree")...))
}

// Resume is Fresh plus --resume.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--resume", sessionID)
}

// SuccessorDir is the folder that p works in.
func (Agent) SuccessorDir(p agent.Process, _ string) string { return workDir(p) }

// workDir allows for --worktree, which moves only the child that Gemini CLI relaunches itself as.
func workDir(p agent.Process) string { return cmp.Or(p.WorkerDir, p.Dir) }
