package opencode

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// folder is one of opencode's XDG folders, or "" where env names no home.
func folder(env agent.Env, key, fallback string) string {
	base := cmp.Or(env(key), filepath.Join(env("HOME"), fallback))
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "opencode")
}

// config is one source of settings.
type config struct {
	source string
	gjson.Result
}

// configs reads the settings that apply in dir, weakest first. One that is
// missing or broken is left out: opencode itself reports those.
func configs(env agent.Env, dir string) []config {
	var found []config
	add := func(source, text string) {
		// The parser wants a line end after a last comment.
		if plain, err := hujson.Standardize([]byte(text + "\n")); err == nil {
			found = append(found, config{source, gjson.ParseBytes(plain)})
		}
	}
	addFile := func(path string) {
		if text, err := textfile.Read(path); err == nil {
			add(path, text)
		}
	}
	addFolder := func(dir string) {
		if filepath.IsAbs(dir) {
			addFile(filepath.Join(dir, "opencode.json"))
			addFile(filepath.Join(dir, "opencode.jsonc"))
		}
	}
	if global := folder(env, "XDG_CONFIG_HOME", ".config"); global != "" {
		addFile(filepath.Join(global, "config.json"))
		addFolder(global)
	}
	if path := env("OPENCODE_CONFIG"); filepath.IsAbs(path) {
		addFile(path)
	} else if path != "" {
		addFile(filepath.Join(dir, path))
	}
	if off := env("OPENCODE_DISABLE_PROJECT_CONFIG"); off != "1" && off != "true" {
		parents := upToRepository(dir)
		for _, parent := range slices.Backward(parents) {
			addFolder(parent)
		}
		for _, parent := range parents {
			addFolder(filepath.Join(parent, ".opencode"))
		}
	}
	addFolder(filepath.Join(env("HOME"), ".opencode"))
	addFolder(env("OPENCODE_CONFIG_DIR"))
	add("OPENCODE_CONFIG_CONTENT", env("OPENCODE_CONFIG_CONTENT"))
	add("OPENCODE_PERMISSION", `{"permission":`+env("OPENCODE_PERMISSION")+`}`)
	return found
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

// Asks reports whether p's settings ask before each command or edit. By default opencode does not.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	c := parse(p.Argv)
	if c.on("--auto") || c.on("--yolo") || c.on("--dangerously-skip-permissions") || c.attaches() {
		return false, ""
	}
	all := configs(p.Env, projectDir(p, c))
	name := "build"
	for _, settings := range all {
		name = cmp.Or(settings.Get("default_agent").Str, name)
	}
	name = cmp.Or(c.value("--agent"), name)
	for _, tool := range []string{"bash", "edit"} {
		var action, source string
		// An agent's own rules beat the general ones, and a tool's own rule beats the one for all tools.
		for _, rules := range []string{"permission", "agent." + gjson.Escape(name) + ".permission"} {
			for _, rule := range []string{"", `.\*`, "." + tool, "." + tool + `.\*`} {
				for _, settings := range all {
					if set := settings.Get(rules + rule).Str; set != "" {
						action, source = set, settings.source
					}
				}
			}
		}
		if action == "ask" {
			return true, "start it with --auto, or set the " + tool + ` permission to "allow" in ` + source
		}
	}
	return false, ""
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
	limit := gjson.Escape(provider) + ".models." + gjson.Escape(model) + ".limit.context"
	for _, settings := range slices.Backward(configs(env, dir)) {
		if set := settings.Get("provider." + limit); set.Exists() {
			return int(set.Int())
		}
	}
	// With these the window depends on the subscription.
	if provider == "openai" || provider == "github-copilot" {
		return 0
	}
	catalogue, _ := os.ReadFile(filepath.Join(folder(env, "XDG_CACHE_HOME", ".cache"), "models.json"))
	return int(gjson.GetBytes(catalogue, limit).Int())
}
