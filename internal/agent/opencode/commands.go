package opencode

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

var grammar = sync.OnceValue(func() agent.Grammar {
	return agent.NewGrammar(map[agent.Arity]string{
		agent.Several: `--cors`,
		agent.One: `-m --model -s --session --prompt --agent --port --hostname --mdns-domain
			--log-level --replay-limit --dir -p --password -u --username`,
		agent.Flag: `-c --continue --fork --auto --yolo --dangerously-skip-permissions --mini --replay
			--demo --mdns --print-logs --pure -h --help -v --version`,
	}).Negatable()
})

// subcommands have no interface of their own. The one that has is attach.
var subcommands = []string{
	"acp", "agent", "auth", "completion", "console", "db", "debug", "export", "generate", "github", "import", "mcp", "models",
	"plug", "plugin", "pr", "providers", "run", "serve", "session", "stats", "uninstall", "upgrade", "web",
	// The binary also stands in for bun, to install plugins and run language servers.
	"add", "install", "x",
}

// command is a command line taken apart.
type command struct {
	// program is the binary, or the interpreter with its options and the launcher script.
	program []string
	words   []string
	// launcher is true of the script, which stays where it was started. The binary moves into the project's folder.
	launcher bool
}

// parse also takes apart the command line of a wrapper.
func parse(argv []string) command {
	program, words := agent.SplitProgram(argv)
	// opencode ignores what follows "--".
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return command{program: program, words: grammar().Yargs(words), launcher: len(program) > 1}
}

func (c command) value(spellings ...string) string {
	value, _ := grammar().Value(c.words, spellings...)
	return value
}

func (c command) on(spellings ...string) bool { return grammar().On(c.words, spellings...) }

// first is the subcommand or the project's folder, if there is either.
func (c command) first() string { return grammar().First(c.words) }

func (c command) attaches() bool { return c.first() == "attach" }

// Runs reports whether argv is opencode's interface, as the binary or as npm's launcher.
func (Agent) Runs(argv []string) bool {
	names := []string{"opencode", "opencode.exe", ".opencode", ".opencode-wrapped", "opencode-cli"}
	if !slices.Contains(names, filepath.Base(agent.ProgramPath(argv))) {
		return false
	}
	c := parse(argv)
	return !slices.Contains(subcommands, c.first()) && !c.on("--stdio") && !c.on("-h", "--help") && !c.on("-v", "--version")
}

// Fresh is argv less its prompt and its session, to be run in the old process's
// working directory. The binary is already inside the project's folder, so a
// relative path to it goes too.
func (Agent) Fresh(argv []string) []string {
	c := parse(argv)
	fresh := slices.Clone(c.program)
	for _, arg := range grammar().Split(c.words) {
		isFolder := arg.Option == "--dir" && len(arg.Values) > 0 || arg.Option == "" && !c.attaches()
		entered := isFolder && !c.launcher && !filepath.IsAbs(arg.Values[0])
		if !entered && !slices.Contains([]string{"--prompt", "-c", "--continue", "-s", "--session", "--fork"}, arg.Option) {
			fresh = append(fresh, arg.Words...)
		}
	}
	return fresh
}

// Resume is Fresh with the option that continues a session.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--session", sessionID)
}

// projectDir is the folder that p works in, as its sessions record it.
func projectDir(p agent.Process, c command) string {
	dir := c.first()
	if c.attaches() {
		dir = c.value("--dir")
	}
	if !c.launcher || dir == "" {
		return p.Dir
	}
	return locate.Resolve(agent.Within(p.Dir, dir))
}
