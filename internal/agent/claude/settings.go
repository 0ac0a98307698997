package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Folder is where Claude Code keeps its settings and records.
func (Agent) Folder(env agent.Env) string { return configDir(env) }

func configDir(env agent.Env) string { return env.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// StartEnv switches off the feedback survey, which would take the next key.
func (Agent) StartEnv() []string { return []string{"CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY=1"} }

// Variables are those that choose the window and the provider, and the one that StartEnv sets.
func (Agent) Variables() []string {
	return []string{
		"CLAUDE_CODE_DISABLE_1M_CONTEXT", "CLAUDE_CODE_AUTO_COMPACT_WINDOW", "CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "ANTHROPIC_VERTEX_PROJECT_ID", "ANTHROPIC_FOUNDRY_RESOURCE",
	}
}

// SessionVariable is set for the commands that Claude Code runs.
func (Agent) SessionVariable() string { return "CLAUDE_CODE_SESSION_ID" }

const smallWindow, largeWindow = 200_000, 1_000_000

// Models whose names start so have the small window, unless "[1m]" was asked for.
var smallModels = []string{"claude-3-", "claude-haiku-4", "claude-opus-4-2025", "claude-opus-4-1", "claude-opus-4-5", "claude-sonnet-4-2025", "claude-sonnet-4-5"}

// Models whose names start so have the large window when Anthropic serves them.
var largeModels = []string{"claude-opus-4-7", "claude-opus-4-8", "claude-opus-5", "claude-sonnet-5", "claude-fable-", "claude-mythos-"}

// Window is not known behind a gateway or a cloud provider, which may serve either size.
func (Agent) Window(p agent.Process, model string) int {
	all := settingsOf(p)
	env := func(key string) string { return cmp.Or(all.last("env."+key).String(), p.Env.Get(key)) }
	option, _ := grammar().Value(options(p.Argv), "--model")
	asked := cmp.Or(option, env("ANTHROPIC_MODEL"), all.last("model").Str)
	family, askedLarge := strings.CutSuffix(asked, "[1m]")
	elsewhere := env("ANTHROPIC_BASE_URL") != "" || slices.ContainsFunc([]string{"BEDROCK", "VERTEX", "FOUNDRY"}, func(cloud string) bool {
		return isOn(env("CLAUDE_CODE_USE_" + cloud))
	})
	var size int
	switch {
	case isOn(env("CLAUDE_CODE_DISABLE_1M_CONTEXT")):
		size = smallWindow
	case strings.HasSuffix(model, "[1m]"), askedLarge && (model == "" || strings.Contains(model, family)):
		size = largeWindow
	case wording.Has(model, smallModels...):
		size = smallWindow
	case wording.Starts(model, largeModels...) && !elsewhere:
		size = largeWindow
	}
	// The owner may have it compact as if the window were smaller.
	if limit, _ := strconv.Atoi(env("CLAUDE_CODE_AUTO_COMPACT_WINDOW")); limit > 0 {
		return min(size, limit)
	}
	return size
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

type settingsFile struct {
	gjson.Result
	inProject, managed bool
}

// settings are the files that apply to a process, weakest first.
type settings []settingsFile

// last is the value from the strongest file that sets it.
func (s settings) last(path string) gjson.Result {
	for _, file := range slices.Backward(s) {
		if value := file.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// list joins the lists of all the files.
func (s settings) list(path string) []string {
	var items []string
	for _, file := range s {
		for _, item := range file.Get(path).Array() {
			items = append(items, item.String())
		}
	}
	return items
}

func settingsOf(p agent.Process) settings {
	words := options(p.Argv)
	sources, chosen := grammar().Value(words, "--setting-sources")
	var all settings
	add := func(path string, file settingsFile) {
		// Claude Code itself goes on without a file that it cannot read.
		if text, err := textfile.Read(path); err == nil && gjson.Valid(text) {
			file.Result = gjson.Parse(text)
			all = append(all, file)
		}
	}
	for _, file := range []struct{ source, dir, name string }{
		{"user", configDir(p.Env), "settings.json"},
		{"project", p.Dir, ".claude/settings.json"},
		{"local", p.Dir, ".claude/settings.local.json"},
	} {
		if file.dir != "" && (!chosen || strings.Contains(sources, file.source)) {
			add(filepath.Join(file.dir, file.name), settingsFile{inProject: file.source != "user"})
		}
	}
	switch given, _ := grammar().Value(words, "--settings"); {
	case strings.HasPrefix(strings.TrimSpace(given), "{"):
		all = append(all, settingsFile{Result: gjson.Parse(given)})
	case filepath.IsAbs(given):
		add(given, settingsFile{})
	case given != "":
		add(filepath.Join(p.Dir, given), settingsFile{})
	}
	for _, path := range managedFiles(p.Root) {
		add(path, settingsFile{managed: true})
	}
	return all
}

// managedFiles are those in which an administrator sets policy, on Linux and on macOS.
func managedFiles(root string) (paths []string) {
	if root == "" {
		return nil
	}
	for _, dir := range []string{"etc/claude-code", "Library/Application Support/ClaudeCode"} {
		dropIns, _ := filepath.Glob(filepath.Join(root, dir, "managed-settings.d", "*.json"))
		paths = slices.Concat(paths, []string{filepath.Join(root, dir, "managed-settings.json")}, dropIns)
	}
	return paths
}
