package opencode

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Folder is where opencode keeps its settings.
func (Agent) Folder(env agent.Env) string { return folder(env, "XDG_CONFIG_HOME", ".config") }

// folder is one of opencode's XDG folders, or "" where env names no home.
func folder(env agent.Env, key, fallback string) string {
	base := env.Folder(key, fallback)
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "opencode")
}

// StartEnv is empty: opencode needs nothing.
func (Agent) StartEnv() []string { return nil }

// Variables are those that choose the settings, the permissions and the database.
func (Agent) Variables() []string {
	return []string{"OPENCODE_CONFIG", "OPENCODE_DB", "OPENCODE_PERMISSION", "OPENCODE_DISABLE_PROJECT_CONFIG"}
}

// config is one source of settings.
type config struct {
	source string
	gjson.Result
}

// configs reads the settings that apply in dir, weakest first.
func configs(env agent.Env, dir string) []config {
	var found []config
	addFile := func(path string) { found = append(found, config{path, agent.ReadJSON(path)}) }
	addFolder := func(dir string) {
		addFile(filepath.Join(dir, "opencode.json"))
		addFile(filepath.Join(dir, "opencode.jsonc"))
	}
	global := Agent{}.Folder(env)
	addFile(filepath.Join(global, "config.json"))
	addFolder(global)
	if path := env.Get("OPENCODE_CONFIG"); path != "" {
		addFile(agent.Within(dir, path))
	}
	if off := env.Get("OPENCODE_DISABLE_PROJECT_CONFIG"); off != "1" && off != "true" {
		parents := upToRepository(dir)
		for _, parent := range slices.Backward(parents) {
			addFolder(parent)
		}
		for _, parent := range parents {
			addFolder(filepath.Join(parent, ".opencode"))
		}
	}
	addFolder(filepath.Join(env.Get("HOME"), ".opencode"))
	addFolder(env.Get("OPENCODE_CONFIG_DIR"))
	return append(found,
		config{"OPENCODE_CONFIG_CONTENT", agent.ParseJSON(env.Get("OPENCODE_CONFIG_CONTENT"))},
		config{"OPENCODE_PERMISSION", agent.ParseJSON(`{"permission":` + env.Get("OPENCODE_PERMISSION") + `}`)})
}

// upToRepository lists dir and its parents, as far as the root of its repository.
func upToRepository(dir string) []string {
	dirs := []string{dir}
	for filepath.Dir(dir) != dir {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// The mode of opencode is the name of the agent that the prompts go to. These
// run a step of a session by themselves, and nobody can choose them.
var hiddenModes = []string{"compaction", "summary", "title"}

// modeLabels are how the box names the built-in agents. The owner's own may be spelled otherwise in the settings.
var modeLabels = wording.Meanings{"Build · ": "build", "Plan · ": "plan"}

func isMode(mode string) bool {
	return mode != "" && mode[0] != '-' && !slices.Contains(hiddenModes, mode)
}

// policy is what p's command line and settings say about permissions.
type policy struct {
	configs []config
	mode    string
	// approves means that it answers its own dialogs.
	approves bool
}

func policyOf(p agent.Process, mode string) policy {
	c := parse(p.Argv)
	set := policy{configs: configs(p.Env, projectDir(p, c)), mode: "build"}
	set.approves = c.on("--auto") || c.on("--yolo") || c.on("--dangerously-skip-permissions")
	for _, settings := range set.configs {
		set.mode = cmp.Or(settings.Get("default_agent").Str, set.mode)
	}
	set.mode = cmp.Or(c.value("--agent"), set.mode)
	if isMode(mode) {
		set.mode = mode
	}
	return set
}

// rule is "allow", "ask" or "deny", with the settings that say so.
func (set policy) rule(tool string) (action, source string) {
	action = "allow"
	// An agent's own rules beat the general ones, and a tool's own rule beats the one for all tools.
	for _, rules := range []string{"permission", "agent." + gjson.Escape(set.mode) + ".permission"} {
		for _, rule := range []string{"", `.\*`, "." + tool, "." + tool + `.\*`} {
			for _, settings := range set.configs {
				if given := settings.Get(rules + rule).Str; given != "" {
					action, source = given, settings.source
				}
			}
		}
	}
	if action == "ask" && set.approves {
		return "allow", source
	}
	return action, source
}

// Permits nothing to a client of a server, whose settings are out of sight.
func (Agent) Permits(p agent.Process, mode string) agent.Permits {
	set := policyOf(p, mode)
	if set.mode == "plan" || parse(p.Argv).attaches() {
		return agent.Permits{}
	}
	commands, _ := set.rule("bash")
	files, _ := set.rule("edit")
	return agent.Permits{Commands: commands == "allow", Files: files == "allow"}
}

// Asks reports whether p's settings ask before each command or edit. By default opencode does not.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	if parse(p.Argv).attaches() {
		return false, ""
	}
	set := policyOf(p, "")
	for _, tool := range []string{"bash", "edit"} {
		if action, source := set.rule(tool); action == "ask" {
			return true, "start it with --auto, or set the " + tool + ` permission to "allow" in ` + source
		}
	}
	return false, ""
}

// WithMode names the agent, which a client of a server cannot do.
func (Agent) WithMode(argv []string, mode string) []string {
	if !isMode(mode) || parse(argv).attaches() {
		return argv
	}
	program, words := agent.SplitProgram(argv)
	return slices.Concat(program, grammar().Replace(words, []string{"--agent"}, "--agent", mode))
}

// Window takes a model as "provider/model", or by its name alone if the settings list it.
func (Agent) Window(p agent.Process, model string) int {
	settings := configs(p.Env, projectDir(p, parse(p.Argv)))
	if size := windowIn(p.Env, settings, "", model); size > 0 {
		return size
	}
	provider, name, _ := strings.Cut(model, "/")
	return windowIn(p.Env, settings, provider, name)
}

// window is a model's context window, or 0 where it is not certain. opencode
// does not record it, so it comes from the settings or the cached catalogue of
// the home that holds the database.
func window(database, dir, provider, model string) int {
	home := filepath.Clean(filepath.Join(database, "../../../.."))
	env := func(key string) string {
		if key == "HOME" {
			return home
		}
		return ""
	}
	if filepath.Dir(database) != folder(env, "XDG_DATA_HOME", dataHome) {
		return 0
	}
	return windowIn(env, configs(env, dir), provider, model)
}

// windowIn looks in the settings, then in the catalogue. With no provider, any in the settings will do.
func windowIn(env agent.Env, settings []config, provider, model string) int {
	limit := cmp.Or(gjson.Escape(provider), "*") + ".models." + gjson.Escape(model) + ".limit.context"
	for _, file := range slices.Backward(settings) {
		if set := file.Get("provider." + limit); set.Exists() {
			return int(set.Int())
		}
	}
	// With these the window depends on the subscription.
	if provider == "" || provider == "openai" || provider == "github-copilot" {
		return 0
	}
	return catalogued(filepath.Join(folder(env, "XDG_CACHE_HOME", ".cache"), "models.json"), limit)
}

// lookups remembers what catalogued has found, since a catalogue has megabytes and each pane asks at each look.
var lookups sync.Map

// catalogued reads one number from opencode's catalogue of models.
func catalogued(path, query string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	lookup, _ := lookups.LoadOrStore(fmt.Sprint(path, query, info.Size(), info.ModTime()), sync.OnceValue(func() int {
		catalogue, _ := os.ReadFile(path)
		return int(gjson.GetBytes(catalogue, query).Int())
	}))
	return lookup.(func() int)()
}
