package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Asks reports whether p will stop for permission at its first shell command.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	words := options(p.Argv)
	var mode string
	var allowed []string
	var sandboxed, sandboxAsks bool
	st, _ := statusOf(configDir(p.Env), p)
	recent := startsInAutoMode(st.version)
	if recent {
		mode = "auto"
	}
	var noAuto bool
	for _, settings := range settingsOf(p) {
		if v := settings.Get("permissions.defaultMode").Str; v != "" {
			// A repository may not turn off its visitor's permission checks.
			if mode = v; settings.inProject && (v == "auto" || v == "bypassPermissions" && recent) {
				mode = "default"
			}
		}
		noAuto = noAuto || settings.Get("disableAutoMode").Str == "disable" || settings.Get("permissions.disableAutoMode").Str == "disable"
		if v := settings.Get("sandbox.enabled"); v.Exists() {
			sandboxed = v.Bool()
		}
		if v := settings.Get("sandbox.autoAllowBashIfSandboxed"); v.Exists() {
			sandboxAsks = !v.Bool()
		}
		for _, rule := range settings.Get("permissions.allow").Array() {
			allowed = append(allowed, rule.String())
		}
	}
	for _, arg := range grammar().Split(words) {
		switch arg.Option {
		case "--dangerously-skip-permissions":
			return false, ""
		case "--permission-mode":
			mode = strings.Join(arg.Values, "")
		case "--allowedTools", "--allowed-tools":
			allowed = append(allowed, strings.FieldsFunc(strings.Join(arg.Values, ","), func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	anyCommand := sandboxed && !sandboxAsks || slices.Contains(allowed, "Bash") || slices.Contains(allowed, "Bash(*)")
	if mode == "auto" && !noAuto || mode == "bypassPermissions" || mode == "dontAsk" || anyCommand && mode != "plan" {
		return false, ""
	}
	return true, "start it with --permission-mode auto, or allow its commands under permissions.allow in .claude/settings.json"
}

// startsInAutoMode reports whether a version's own default is the auto mode.
func startsInAutoMode(version string) bool {
	var v [3]int
	_, err := fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2])
	return err == nil && slices.Compare(v[:], []int{2, 1, 283}) >= 0
}

type settingsFile struct {
	gjson.Result
	inProject bool
}

// settingsOf reads the settings that apply to p, weakest first.
func settingsOf(p agent.Process) []settingsFile {
	words := options(p.Argv)
	sources, chosen := grammar().Value(words, "--setting-sources")
	var all []settingsFile
	add := func(path string, inProject bool) {
		// Claude Code itself goes on without a file that it cannot read.
		if text, err := textfile.Read(path); err == nil && gjson.Valid(text) {
			all = append(all, settingsFile{gjson.Parse(text), inProject})
		}
	}
	for _, file := range []struct{ source, dir, name string }{
		{"user", configDir(p.Env), "settings.json"},
		{"project", p.Dir, ".claude/settings.json"},
		{"local", p.Dir, ".claude/settings.local.json"},
	} {
		if file.dir != "" && (!chosen || strings.Contains(sources, file.source)) {
			add(filepath.Join(file.dir, file.name), file.source != "user")
		}
	}
	switch given, _ := grammar().Value(words, "--settings"); {
	case strings.HasPrefix(strings.TrimSpace(given), "{"):
		all = append(all, settingsFile{Result: gjson.Parse(given)})
	case filepath.IsAbs(given):
		add(given, false)
	case given != "":
		add(filepath.Join(p.Dir, given), false)
	}
	return all
}
