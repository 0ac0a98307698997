package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

const bypass = "--dangerously-bypass-approvals-and-sandbox"

var grammar = sync.OnceValue(func() agent.Grammar {
	g := agent.Grammar{"-i": agent.Several, "--image": agent.Several}
	for option := range strings.FieldsSeq(`-c --config -m --model -p --profile -s --sandbox -a --ask-for-approval -C --cd
		--add-dir --enable --disable --local-provider --remote --remote-auth-token-env`) {
		g[option] = agent.One
	}
	for option := range strings.FieldsSeq(bypass + ` --yolo --full-auto --approve-for-me --not-so-yolo --dangerously-bypass-hook-trust
		--oss --search --no-alt-screen --no-daemon --strict-config --worktree --trust --last --all --include-non-interactive
		--print-startup-config -h --help -V --version`) {
		g[option] = agent.Flag
	}
	return g
})

// batch lists the subcommands that open no conversation.
const batch = `exec e review login logout git-credential mcp mcp-server plugin app-server remote-control app completion update doctor
	sandbox debug execpolicy apply a queue archive unarchive delete migrate-rollouts migrate-nfs-db cloud cloud-tasks proto
	responses responses-api-proxy stdio-to-uds tcp-tunnel exec-server features generate-ts help`

// positionals are the subcommand and its operands. What follows "--" is a prompt.
func positionals(words []string) []string {
	if i := slices.Index(words, "--"); i >= 0 {
		words = words[:i]
	}
	var found []string
	for _, arg := range grammar().Split(words) {
		if arg.Option == "" {
			found = append(found, arg.Values...)
		}
	}
	return found
}

// Runs reports whether argv is Codex's terminal interface, or npm's launcher,
// a script that starts it with the same arguments.
func (Agent) Runs(argv []string) bool {
	program, words := agent.SplitProgram(argv)
	if len(program) == 0 {
		return false
	}
	name := filepath.Base(program[len(program)-1])
	if name != "codex" && name != "codex.js" && !wording.Starts(name, "codex-x86_64-", "codex-aarch64-") {
		return false
	}
	if _, exits := grammar().Value(words, "-h", "--help", "-V", "--version", "--print-startup-config"); exits {
		return false
	}
	// Codex runs its own binary again to apply a patch or enter a sandbox.
	if len(words) > 0 && strings.HasPrefix(words[0], "--codex-run-as-") {
		return false
	}
	operands := positionals(words)
	return len(operands) == 0 || !slices.Contains(strings.Fields(batch), operands[0])
}

// Fresh drops images with the prompt that they belong to. -C stays as written:
// Codex does not change its own working directory, so a relative one still holds.
func (Agent) Fresh(argv []string) []string {
	program, words := agent.SplitProgram(argv)
	return append(program, grammar().Without(words, "-i", "--image", "--last", "--all", "--include-non-interactive")...)
}

// Resume drops --worktree too, since the session already has its folder.
func (a Agent) Resume(argv []string, sessionID string) []string {
	program, options := agent.SplitProgram(a.Fresh(argv))
	return slices.Concat(program, []string{"resume", sessionID}, grammar().Without(options, "--worktree"))
}

// workDir is the folder that p's sessions record.
func workDir(p agent.Process) string {
	_, words := agent.SplitProgram(p.Argv)
	dir, _ := grammar().Value(words, "-C", "--cd")
	return within(p.Dir, dir)
}

// within resolves a path that may be relative to dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// config is the part of config.toml that decides when Codex asks.
type config struct {
	// Approval is a word, or a table of finer rules.
	Approval any               `toml:"approval_policy"`
	Sandbox  string            `toml:"sandbox_mode"`
	Profile  string            `toml:"profile"`
	Profiles map[string]config `toml:"profiles"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
	Notice struct {
		NoModelOffer bool `toml:"hide_rate_limit_model_nudge"`
	} `toml:"notice"`
}

// readConfig takes a missing or broken file for an empty one: Codex reports those itself.
func readConfig(path string) config {
	var c config
	if text, err := textfile.Read(path); err != nil || toml.Unmarshal([]byte(text), &c) != nil {
		return config{}
	}
	return c
}

// Offer is the menu that ends a turn once nine tenths of a plan's limit are used.
func (Agent) Offer(p agent.Process) (menu, fix string) {
	path := filepath.Join(home(p.Env), "config.toml")
	if readConfig(path).Notice.NoModelOffer || slices.Contains(p.Argv, "notice.hide_rate_limit_model_nudge=true") {
		return "", ""
	}
	return "near a plan's usage limit it will stop on a menu that offers a cheaper model",
		"set hide_rate_limit_model_nudge = true under [notice] in " + path + ", and start it again"
}

// Asks is false for Codex's default, which runs commands in its sandbox and
// asks only to leave it.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	_, words := agent.SplitProgram(p.Argv)
	if _, free := grammar().Value(words, bypass, "--yolo", "--full-auto", "--approve-for-me", "--not-so-yolo"); free {
		return false, ""
	}
	overrides := map[string]string{}
	for _, arg := range grammar().Split(words) {
		if (arg.Option == "-c" || arg.Option == "--config") && len(arg.Values) == 1 {
			key, value, _ := strings.Cut(arg.Values[0], "=")
			overrides[strings.TrimSpace(key)] = strings.Trim(value, ` "'`)
		}
	}
	option := func(key string, spellings ...string) string {
		value, _ := grammar().Value(words, spellings...)
		return cmp.Or(value, overrides[key])
	}
	approval, sandbox := option("approval_policy", "-a", "--ask-for-approval"), option("sandbox_mode", "-s", "--sandbox")
	base := readConfig(filepath.Join(home(p.Env), "config.toml"))
	layers := []config{base}
	if profile := cmp.Or(option("profile", "-p", "--profile"), base.Profile); profile != "" {
		layers = []config{readConfig(filepath.Join(home(p.Env), profile+".config.toml")), base.Profiles[profile], base}
	}
	for _, layer := range layers {
		word, _ := layer.Approval.(string)
		approval, sandbox = cmp.Or(approval, word), cmp.Or(sandbox, layer.Sandbox)
	}
	if approval == "" && base.Projects[workDir(p)].Trust == "untrusted" {
		approval = "untrusted"
	}
	if approval == "untrusted" || sandbox == "read-only" && approval != "never" {
		return true, "start it with --sandbox workspace-write --ask-for-approval never, or choose another mode with /permissions"
	}
	return false, ""
}
