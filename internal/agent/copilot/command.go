package copilot

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Options that take one value or none are left out, since that is what a Grammar assumes.
var grammar = agent.NewGrammar(map[agent.Arity]string{
	agent.Flag: `-v --version -h --help --fleet -s --silent --continue --allow-all --yolo --allow-all-tools --allow-all-paths
		--allow-all-urls --autopilot --plan --acp --assisted-approval --experimental --banner --no-ask-user --no-color --no-auto-update`,
	agent.One:     `-i --interactive -p --prompt -n --name -C --session-id --mode --model --agent --add-dir --additional-mcp-config`,
	agent.Several: `--allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars --allow-url --deny-url`,
})

// Runs accepts the npm launcher and the native program. Any positional word is a subcommand.
func (Agent) Runs(argv []string) bool {
	path := agent.ProgramPath(argv)
	if filepath.Base(path) != "copilot" && !strings.HasSuffix(path, "/@github/copilot/npm-loader.js") {
		return false
	}
	_, words := agent.SplitProgram(argv)
	return grammar.First(words) == "" &&
		!grammar.Has(words, "-p", "--prompt", "--acp", "--server", "--headless", "--environment-host", "-h", "--help", "-v", "--version", "--binary-version")
}

// Fresh is argv less its prompt and any option that resumes or names a session, or changes folder.
func (Agent) Fresh(argv []string) []string {
	program, words := agent.SplitProgram(argv)
	return append(program, grammar.Without(words,
		"-i", "--interactive", "--fleet", "-r", "--resume", "--continue", "--session-id", "--connect", "-n", "--name", "-C", "-w", "--worktree")...)
}

// Resume is Fresh plus the option that continues the given session.
func (a Agent) Resume(argv []string, sessionID string) []string {
	return append(a.Fresh(argv), "--resume="+sessionID)
}

// SuccessorDir prefers the recorded folder, since the npm launcher does not follow -C, /cd or a worktree.
func (Agent) SuccessorDir(p agent.Process, recorded string) string {
	_, words := agent.SplitProgram(p.Argv)
	switch {
	case recorded != "":
		return recorded
	case grammar.Has(words, "-C", "-w", "--worktree"):
		return ""
	default:
		return p.Dir
	}
}

// A mode is how tools are approved, and, if it is known, a comma and how the agent works, as in "manual,plan".
const (
	manual   = "manual"
	allowAll = "allow-all"
	assisted = "assisted"
)

var allowAllOptions = []string{"--allow-all", "--yolo"}

// WithMode follows a change that a person made with /allow-all or Shift+Tab.
func (Agent) WithMode(argv []string, mode string) []string {
	if mode == "" {
		return argv
	}
	program, words := agent.SplitProgram(argv)
	approval, work, _ := strings.Cut(mode, ",")
	switch {
	case approval == allowAll && !grammar.Has(words, allowAllOptions...):
		words = grammar.Replace(words, []string{"--assisted-approval"}, "--allow-all")
	case approval == assisted && grammar.Has(words, "--assisted-approval"):
		// It was started so.
	case approval != allowAll:
		words = grammar.Replace(words, allowAllOptions)
	}
	workOptions := []string{"--mode", "--plan", "--autopilot"}
	switch work {
	case "interactive":
		words = grammar.Replace(words, workOptions)
	case "plan", "autopilot":
		words = grammar.Replace(words, workOptions, "--mode", work)
	}
	return append(program, words...)
}

// Folder is where Copilot CLI keeps its settings and sessions.
func (Agent) Folder(env agent.Env) string { return env.Folder("COPILOT_HOME", ".copilot") }

// Permits nothing in plan mode, or beside a rule that denies some tool. A
// command also needs every path allowed, since ours lies outside the folder.
func (a Agent) Permits(p agent.Process, mode string) agent.Permits {
	_, words := agent.SplitProgram(a.WithMode(p.Argv, mode))
	if work, _ := grammar.Value(words, "--mode"); work == "plan" ||
		grammar.Has(words, "--plan", "--deny-tool", "--available-tools", "--excluded-tools", "--assisted-approval") {
		return agent.Permits{}
	}
	everything := grammar.Has(words, allowAllOptions...)
	tools := everything || grammar.Has(words, "--allow-all-tools")
	paths := everything || grammar.Has(words, "--allow-all-paths")
	sandboxed := agent.ReadJSON(filepath.Join(a.Folder(p.Env), "settings.json")).Get("sandbox.enabled").Bool()
	return agent.Permits{
		Commands: tools && paths && !sandboxed,
		Files:    tools || slices.Contains(grammar.Values(words, "--allow-tool"), "write"),
	}
}

// Asks is true unless every tool is allowed.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	_, words := agent.SplitProgram(p.Argv)
	if grammar.Has(words, "--allow-all", "--yolo", "--allow-all-tools") || p.Env.Get("COPILOT_ALLOW_ALL") == "true" {
		return false, ""
	}
	return true, "start it with --allow-tool for the tools that it needs, or with --allow-all-tools"
}

// Window is 0, because each response's record names the window.
func (Agent) Window(agent.Process, string) int { return 0 }

// StartEnv is empty: Copilot CLI needs nothing.
func (Agent) StartEnv() []string { return nil }

// Variables has those that choose a provider other than GitHub.
func (Agent) Variables() []string {
	return []string{
		"COPILOT_OFFLINE", "COPILOT_AUTO_UPDATE", "COPILOT_PROVIDER_TYPE", "COPILOT_PROVIDER_WIRE_API",
		"COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS",
	}
}
