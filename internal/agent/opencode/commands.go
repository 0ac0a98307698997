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
	args    []agent.Argument
	// launcher is true of the script, which stays where it was started. The binary moves into the project's folder.
	launcher bool
}

// parse also takes apart the command line of a wrapper.
func parse(argv []string) command {
	program, args := agent.SplitProgram(argv)
	c := command{program: program, launcher: len(program) > 1}
	for _, arg := range grammar().Split(unbundle(args)) {
		// yargs lets true or false follow a flag.
		if n := len(c.args); n > 0 && arg.Option == "" && grammar()[c.args[n-1].Option] == agent.Flag && (arg.Words[0] == "true" || arg.Words[0] == "false") {
			c.args[n-1].Values, c.args[n-1].Words = arg.Values, slices.Concat(c.args[n-1].Words, arg.Words)
			continue
		}
		c.args = append(c.args, arg)
	}
	return c
}

// unbundle spells -cm and -cs as two options, and leaves out what follows "--", which opencode ignores.
func unbundle(words []string) []string {
	var out []string
	for _, word := range words {
		switch word {
		case "--":
			return out
		case "-cm", "-cs":
			out = append(out, "-c", "-"+word[2:])
		default:
			out = append(out, word)
		}
	}
	return out
}

// value is the last value of an option. A flag that is on has the value "true".
func (c command) value(spellings ...string) string {
	for _, arg := range slices.Backward(c.args) {
		if slices.Contains(spellings, arg.Option) {
			if len(arg.Values) == 0 {
				return "true"
			}
			return arg.Values[0]
		}
	}
	return ""
}

func (c command) on(spellings ...string) bool { return c.value(spellings...) == "true" }

// first is the subcommand or the project's folder, if there is either.
func (c command) first() string {
	for _, arg := range c.args {
		if arg.Option == "" {
			return arg.Words[0]
		}
	}
	return ""
}

func (c command) attaches() bool { return c.first() == "attach" }

// Runs reports whether argv is opencode's interface, as the binary or as npm's launcher.
func (Agent) Runs(argv []string) bool {
	names := []string{"opencode", "opencode.exe", ".opencode", ".opencode-wrapped", "opencode-cli"}
	if program, _ := agent.SplitProgram(argv); len(program) == 0 || !slices.Contains(names, filepath.Base(program[len(program)-1])) {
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
	for _, arg := range c.args {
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
