package pi

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
)

var grammar = agent.NewGrammar(map[agent.Arity]string{
	agent.Flag: `-p --print -c --continue -r --resume --no-session -nbt --no-builtin-tools -nt --no-tools -ne --no-extensions
		--no-mcp -ns --no-skills -np --no-prompt-templates --no-themes -nc --no-context-files --verbose -a --approve
		-na --no-approve --offline -h --help -v --version`,
	agent.One: `--mode --export --provider --model --api-key --thinking --models --session --session-id --fork --session-dir
		--agent-dir -n --name -t --tools -xt --exclude-tools -e --extension --skill --prompt-template --theme --use-theme
		--system-prompt --append-system-prompt --tui-mode`,
})

var subcommands = []string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}

// Runs accepts a bare "pi". That is all that the process table shows once pi has set its title.
func (Agent) Runs(argv []string) bool {
	_, words := agent.SplitProgram(argv)
	path := agent.ProgramPath(argv)
	if filepath.Base(path) != "pi" && (!strings.Contains(path, "/pi-coding-agent/") || filepath.Base(path) != "cli.js") {
		return false
	}
	exits := grammar.Has(words, "-p", "--print", "--export", "--list-models", "-h", "--help", "-v", "--version")
	mode, _ := grammar.Value(words, "--mode")
	return !exits && (mode == "" || mode == "text") && !slices.Contains(subcommands, grammar.First(words))
}

// WipesOptions makes it an agent.Retitled.
func (Agent) WipesOptions() {}

// Fresh is argv less its prompt and any option that resumes or names a session.
func (Agent) Fresh(argv []string) []string {
	program, words := agent.SplitProgram(argv)
	return append(program, grammar.Without(words, "-c", "--continue", "-r", "--resume", "--session", "--session-id", "--fork", "-n", "--name")...)
}

// Resume is Fresh plus the option that continues the given session.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--session", sessionID)
}

// pi has no permission modes. What restrains it is which of these tools it has,
// so its mode is the list of those that it has, with commas between, or "none".
var powers = []string{"bash", "edit", "write"}

func modeOf(tools []string) string {
	had := slices.DeleteFunc(slices.Clone(powers), func(tool string) bool { return !slices.Contains(tools, tool) })
	if len(had) == 0 {
		return "none"
	}
	return strings.Join(had, ",")
}

// WithMode takes away the tools that the old session lacked. Its own options may be
// lost, since pi wipes them from the process table. No tool is ever added.
func (Agent) WithMode(argv []string, mode string) []string {
	had := strings.Split(mode, ",")
	lacked := slices.DeleteFunc(slices.Clone(powers), func(tool string) bool { return slices.Contains(had, tool) })
	if mode == "" || len(lacked) == 0 {
		return argv
	}
	program, words := agent.SplitProgram(argv)
	spellings := []string{"-xt", "--exclude-tools"}
	if excluded, _ := grammar.Value(words, spellings...); excluded != "" {
		lacked = append(lacked, strings.Split(excluded, ",")...)
	}
	slices.Sort(lacked)
	return append(program, grammar.Replace(words, spellings, "--exclude-tools", strings.Join(slices.Compact(lacked), ","))...)
}

// Folder is where pi keeps its settings and sessions.
func (Agent) Folder(env agent.Env) string { return env.Folder("PI_CODING_AGENT_DIR", ".pi/agent") }

// Permits nothing once there is an extension besides ours, since any of them may ask before a tool runs.
func (a Agent) Permits(p agent.Process, mode string) agent.Permits {
	_, words := agent.SplitProgram(p.Argv)
	if grammar.Has(words, "-e", "--extension") || hasExtensions(a.Folder(p.Env)) || hasExtensions(filepath.Join(p.Dir, ".pi")) {
		return agent.Permits{}
	}
	tools := strings.Split(mode, ",")
	return agent.Permits{Commands: slices.Contains(tools, "bash"), Files: slices.Contains(tools, "write")}
}

func hasExtensions(folder string) bool {
	files, _ := os.ReadDir(filepath.Join(folder, "extensions"))
	settings := agent.ReadJSON(filepath.Join(folder, "settings.json"))
	return slices.ContainsFunc(files, func(file os.DirEntry) bool { return file.Name() != "practice-watch.js" }) ||
		len(settings.Get("extensions").Array()) > 0 || len(settings.Get("packages").Array()) > 0
}

// Asks is false: pi runs every tool without asking.
func (Agent) Asks(agent.Process) (asks bool, fix string) { return false, "" }

// Window is the one that the owner gave the model in models.json. pi records no other.
func (a Agent) Window(p agent.Process, model string) int {
	for _, provider := range agent.ReadJSON(filepath.Join(a.Folder(p.Env), "models.json")).Get("providers").ForEach {
		if window := provider.Get("modelOverrides").Map()[model].Get("contextWindow").Int(); window > 0 {
			return int(window)
		}
		for _, listed := range provider.Get("models").ForEach {
			if listed.Get("id").Str == model {
				return int(max(listed.Get("contextWindow").Int(), 0))
			}
		}
	}
	return 0
}

// StartEnv is empty: pi needs nothing.
func (Agent) StartEnv() []string { return nil }

// Variables has the one that keeps pi from the network at its start.
func (Agent) Variables() []string { return []string{"PI_OFFLINE"} }
