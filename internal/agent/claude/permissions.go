package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// The permission modes, as the command line, the records and the hooks name them.
const (
	manualMode  = "default"
	planMode    = "plan"
	editsMode   = "acceptEdits"
	dontAskMode = "dontAsk"
	autoMode    = "auto"
	bypassMode  = "bypassPermissions"
)

// modeLabels are how the footer names them.
var modeLabels = wording.Meanings{
	"manual mode on": manualMode, "plan mode on": planMode, "accept edits on": editsMode,
	"don't ask on": dontAskMode, "auto mode on": autoMode, "bypass permissions on": bypassMode,
}

const skipPermissions = "--dangerously-skip-permissions"

// Permits goes by the mode, and by the rules that name a whole tool.
func (Agent) Permits(p agent.Process, mode string) agent.Permits {
	all := settingsOf(p)
	if mode == "" {
		mode = startMode(p, all)
	}
	allowed := allowRules(p, all)
	barred := rules(p, slices.Concat(all.list("permissions.ask"), all.list("permissions.deny")), "--disallowedTools", "--disallowed-tools")
	free := mode == autoMode || mode == bypassMode
	commands := free || covers(allowed, "Bash")
	files := free || mode == editsMode || covers(allowed, "Write") || covers(allowed, "Edit")
	return agent.Permits{
		Commands: commands && mode != planMode && !covers(barred, "Bash") && !all.last("sandbox.enabled").Bool(),
		Files:    files && mode != planMode && !covers(barred, "Write") && !covers(barred, "Edit"),
	}
}

// Asks reports whether p will stop for permission at its first shell command.
func (Agent) Asks(p agent.Process) (asks bool, fix string) {
	all := settingsOf(p)
	mode := startMode(p, all)
	sandboxed := all.last("sandbox.enabled").Bool() && all.last("sandbox.autoAllowBashIfSandboxed").Type != gjson.False
	anyCommand := sandboxed || covers(allowRules(p, all), "Bash")
	if mode == autoMode || mode == bypassMode || mode == dontAskMode || anyCommand && mode != planMode {
		return false, ""
	}
	return true, "start it with --permission-mode auto, or allow its commands under permissions.allow in .claude/settings.json"
}

// allowRules are those in force. An administrator can rule out all but their own.
func allowRules(p agent.Process, all settings) []string {
	managed := slices.DeleteFunc(slices.Clone(all), func(file settingsFile) bool { return !file.managed })
	if managed.last("allowManagedPermissionRulesOnly").Bool() {
		return managed.list("permissions.allow")
	}
	return rules(p, all.list("permissions.allow"), "--allowedTools", "--allowed-tools")
}

// rules adds the tools that an option lists to those from the settings.
func rules(p agent.Process, fromSettings []string, spellings ...string) []string {
	given := strings.Join(grammar().Values(options(p.Argv), spellings...), ",")
	return append(fromSettings, strings.FieldsFunc(given, func(r rune) bool { return r == ',' || r == ' ' })...)
}

// covers reports whether one of the rules is for every use of a tool.
func covers(rules []string, tool string) bool {
	return slices.Contains(rules, tool) || slices.Contains(rules, tool+"(*)")
}

// startMode is the mode in which p began.
func startMode(p agent.Process, all settings) string {
	words := options(p.Argv)
	if grammar().Has(words, skipPermissions) {
		return bypassMode
	}
	mode := manualMode
	recent := startsInAutoMode(versionOf(p))
	if recent {
		mode = autoMode
	}
	for _, file := range all {
		switch set := file.Get("permissions.defaultMode").Str; {
		case set == "":
		case file.inProject && (set == autoMode || set == bypassMode && recent):
			// A repository may not turn off its visitor's permission checks.
			mode = manualMode
		default:
			mode = set
		}
	}
	if given, _ := grammar().Value(words, "--permission-mode"); given != "" {
		mode = given
	}
	if mode == autoMode && (all.last("disableAutoMode").Str == "disable" || all.last("permissions.disableAutoMode").Str == "disable") {
		return manualMode
	}
	return mode
}

// startsInAutoMode reports whether a version's own default is the auto mode.
func startsInAutoMode(version string) bool {
	var v [3]int
	_, err := fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2])
	return err == nil && slices.Compare(v[:], []int{2, 1, 283}) >= 0
}

// versionOf is the version that p runs, or "". Its status file appears late,
// so until then the installed program has to tell.
func versionOf(p agent.Process) string {
	if st, ok := statusOf(configDir(p.Env), p); ok && st.version != "" {
		return st.version
	}
	program := agent.ProgramPath(p.Argv)
	if !isProgram(program) {
		return ""
	}
	dirs := []string{p.Dir}
	if !strings.Contains(program, "/") {
		dirs = filepath.SplitList(p.Env.Get("PATH"))
	}
	for _, dir := range dirs {
		path, err := filepath.EvalSymlinks(agent.Within(dir, program))
		if err != nil {
			continue
		}
		if before, _, fromNPM := strings.Cut(path, "/@anthropic-ai/claude-code/"); fromNPM {
			manifest, _ := textfile.Read(before + "/@anthropic-ai/claude-code/package.json")
			return gjson.Get(manifest, "version").Str
		}
		return filepath.Base(path) // the installer names each binary after its version
	}
	return ""
}

// WithMode skips permissions only if argv allowed that: a record is a file that the agent can write.
func (Agent) WithMode(argv []string, mode string) []string {
	if mode == "" || len(argv) == 0 {
		return argv
	}
	words := options(argv)
	switch mode {
	case bypassMode:
		if !grammar().Has(words, "--allow-dangerously-skip-permissions") {
			return argv
		}
	case planMode, editsMode, dontAskMode, autoMode:
	default:
		mode = manualMode
	}
	words = grammar().Replace(words, []string{skipPermissions, "--permission-mode"}, "--permission-mode", mode)
	program, _ := agent.SplitProgram(argv)
	return slices.Concat(program, words)
}
