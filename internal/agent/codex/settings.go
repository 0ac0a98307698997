package codex

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Folder is where Codex keeps its settings and rollouts.
func (Agent) Folder(env agent.Env) string { return home(env) }

func home(env agent.Env) string { return env.Folder("CODEX_HOME", ".codex") }

// StartEnv is empty: Codex needs nothing.
func (Agent) StartEnv() []string { return nil }

// Variables are those that choose a local model's server, and the account.
func (Agent) Variables() []string {
	return []string{"CODEX_OSS_PORT", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"}
}

// SessionVariable is set for the commands that Codex runs.
func (Agent) SessionVariable() string { return "CODEX_THREAD_ID" }

// config is the part of config.toml that the watcher reads.
type config struct {
	// Approval is a word, or a table of finer rules.
	Approval any               `toml:"approval_policy"`
	Sandbox  string            `toml:"sandbox_mode"`
	Window   int               `toml:"model_context_window"`
	Profile  string            `toml:"profile"`
	Profiles map[string]config `toml:"profiles"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
	Features struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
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

// The words for when Codex asks, and for where its commands run.
const (
	askAlways, askOnRequest, askNever   = "untrusted", "on-request", "never"
	readOnly, workspaceWrite, noSandbox = "read-only", "workspace-write", "danger-full-access"
)

var (
	approvals = []string{askAlways, "on-failure", askOnRequest, askNever}
	sandboxes = []string{readOnly, workspaceWrite, noSandbox}
	// These options set both at once.
	unconfined = []string{bypass, "--yolo"}
	automatic  = []string{"--full-auto", "--approve-for-me", "--not-so-yolo"}
)

// policy is what is in force for one process. A field is empty where Codex's default holds.
type policy struct {
	approval, sandbox string
	window            int
	// permissions is a permission profile of the owner's own, which takes the sandbox's place.
	permissions string
}

// policyOf takes each value from the options, or else the profile, or else the rest of the config.
func policyOf(p agent.Process) policy {
	_, words := agent.SplitProgram(p.Argv)
	overrides := map[string]string{}
	for _, override := range grammar().Values(words, "-c", "--config") {
		key, value, _ := strings.Cut(override, "=")
		overrides[strings.TrimSpace(key)] = strings.Trim(value, ` "'`)
	}
	option := func(key string, spellings ...string) string {
		value, _ := grammar().Value(words, spellings...)
		return cmp.Or(value, overrides[key])
	}
	set := policy{approval: option("approval_policy", "-a", "--ask-for-approval"), sandbox: option("sandbox_mode", "-s", "--sandbox")}
	set.window, _ = strconv.Atoi(overrides["model_context_window"])
	if grammar().Has(words, automatic...) {
		set.approval, set.sandbox = askOnRequest, workspaceWrite
	}
	if grammar().Has(words, unconfined...) {
		set.approval, set.sandbox = askNever, noSandbox
	}
	base := readConfig(filepath.Join(home(p.Env), "config.toml"))
	layers := []config{base}
	if profile := cmp.Or(option("profile", "-p", "--profile"), base.Profile); profile != "" {
		layers = []config{readConfig(filepath.Join(home(p.Env), profile+".config.toml")), base.Profiles[profile], base}
	}
	for _, layer := range layers {
		word, _ := layer.Approval.(string)
		set = policy{approval: cmp.Or(set.approval, word), sandbox: cmp.Or(set.sandbox, layer.Sandbox), window: cmp.Or(set.window, layer.Window)}
	}
	if set.approval == "" && base.Projects[workDir(p)].Trust == "untrusted" {
		set.approval = askAlways
	}
	return set
}

// ownProfile comes before the name of the owner's permission profile, in a mode.
const ownProfile = "permissions="

// readMode takes apart a mode: an approval policy, a sandbox, or both with a space between.
func readMode(mode string) policy {
	var set policy
	for word := range strings.FieldsSeq(mode) {
		switch {
		case slices.Contains(sandboxes, word):
			set.sandbox = word
		case slices.Contains(approvals, word):
			set.approval = word
		case strings.HasPrefix(word, ownProfile):
			set.permissions, _ = url.QueryUnescape(strings.TrimPrefix(word, ownProfile)) // recordedSandbox escaped it
		default:
			set.approval = askOnRequest
		}
	}
	return set
}

// recordedSandbox is the sandbox or the owner's permission profile in a rollout's settings. It is
// "" for a profile with no name that hides files, since a --sandbox option would show them again.
func recordedSandbox(settings transcript.Object) string {
	if profile := settings.Get("active_permission_profile").Get("id"); profile.Exists() {
		builtIn := map[string]string{":read-only": readOnly, ":workspace": workspaceWrite, ":danger-full-access": noSandbox}
		return cmp.Or(builtIn[profile.Str], ownProfile+url.QueryEscape(profile.Str))
	}
	hidesFiles := slices.ContainsFunc(settings.Get("permission_profile").Get("file_system.entries.#.access").Array(), func(access gjson.Result) bool {
		return access.Str != "read" && access.Str != "write"
	})
	if sandbox := settings.Get("sandbox_policy").Get("type").Str; slices.Contains(sandboxes, sandbox) && !hidesFiles {
		return sandbox
	}
	return ""
}

// Permits no command in the sandbox, from which tmux cannot be reached.
func (Agent) Permits(p agent.Process, mode string) agent.Permits {
	atStart, chosen := policyOf(p), readMode(mode)
	approval, sandbox := cmp.Or(chosen.approval, atStart.approval), cmp.Or(chosen.sandbox, atStart.sandbox)
	if chosen.permissions != "" || chosen.sandbox == "" && atStart.approval == askNever && approval != askNever {
		return agent.Permits{} // the owner has chosen a profile or a stricter preset, whose rules are not known
	}
	return agent.Permits{Commands: approval != askAlways && sandbox == noSandbox, Files: approval != askAlways && sandbox != readOnly}
}

// WithMode never takes the sandbox away: a record is a file that the agent can write.
func (Agent) WithMode(argv []string, mode string) []string {
	program, words := agent.SplitProgram(argv)
	chosen := readMode(mode)
	if chosen.permissions != "" {
		return slices.Concat(program, withProfile(words, chosen))
	}
	free := grammar().Has(words, unconfined...)
	// An owner who makes it ask again has left the preset that has no sandbox.
	asked, _ := grammar().Value(words, "-a", "--ask-for-approval")
	if sandbox, _ := grammar().Value(words, "-s", "--sandbox"); sandbox == noSandbox && asked == askNever && cmp.Or(chosen.approval, askNever) != askNever {
		chosen.sandbox = cmp.Or(chosen.sandbox, workspaceWrite)
	}
	confines := chosen.sandbox != "" && chosen.sandbox != noSandbox
	if free && !confines && (chosen.approval == "" || chosen.approval == askNever) {
		return argv
	}
	if free {
		words = grammar().Replace(words, unconfined, "--sandbox", cmp.Or(chosen.sandbox, workspaceWrite))
	}
	// These options ask on request in a writable workspace, and cannot stand beside another choice.
	if grammar().Has(words, automatic...) {
		if cmp.Or(chosen.approval, askOnRequest) == askOnRequest && chosen.sandbox != readOnly {
			return argv
		}
		words = grammar().Replace(words, automatic, "--sandbox", workspaceWrite)
	}
	if confines {
		words = grammar().Replace(words, []string{"-s", "--sandbox"}, "--sandbox", chosen.sandbox)
	}
	return slices.Concat(program, withApproval(words, chosen.approval))
}

// withProfile chooses a permission profile, and takes out the options that would override it.
func withProfile(words []string, chosen policy) []string {
	words = grammar().Replace(words, slices.Concat(unconfined, automatic, []string{"-s", "--sandbox"}))
	override := "default_permissions=" + strconv.Quote(chosen.permissions)
	if given := grammar().Values(words, "-c", "--config"); len(given) == 0 || given[len(given)-1] != override {
		words = grammar().Replace(words, nil, "-c", override)
	}
	return withApproval(words, chosen.approval)
}

func withApproval(words []string, approval string) []string {
	if approval == "" {
		return words
	}
	return grammar().Replace(words, []string{"-a", "--ask-for-approval"}, "--ask-for-approval", approval)
}

// Asks is false for Codex's default, which runs commands in its sandbox and
// asks only to leave it.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	if set := policyOf(p); set.approval == askAlways || set.sandbox == readOnly && set.approval != askNever {
		return true, "start it with --sandbox workspace-write --ask-for-approval never, or choose another mode with /permissions"
	}
	return false, ""
}

// Window is the one that the owner set. Otherwise only the rollout knows it.
func (Agent) Window(p agent.Process, _ string) int { return max(policyOf(p).window, 0) }

// Offer is the menu that ends a turn once nine tenths of a plan's limit are used.
func (Agent) Offer(p agent.Process) (menu, fix string) {
	path := filepath.Join(home(p.Env), "config.toml")
	if readConfig(path).Notice.NoModelOffer || slices.Contains(p.Argv, "notice.hide_rate_limit_model_nudge=true") {
		return "", ""
	}
	return "near a plan's usage limit it will stop on a menu that offers a cheaper model",
		"set hide_rate_limit_model_nudge = true under [notice] in " + path + ", and start it again"
}
