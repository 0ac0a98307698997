package gemini

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Folder is ~/.gemini. GEMINI_CLI_HOME stands in for the home itself.
func (Agent) Folder(env agent.Env) string { return configDir(env) }

func configDir(env agent.Env) string {
	home := env.Folder("GEMINI_CLI_HOME", "")
	if home == "" {
		return ""
	}
	return filepath.Join(home, ".gemini")
}

// StartEnv is empty: Gemini CLI needs nothing.
func (Agent) StartEnv() []string { return nil }

// Variables are those that choose the sandbox, the settings and the account.
func (Agent) Variables() []string {
	return []string{"GEMINI_SANDBOX", "GEMINI_SANDBOX_IMAGE", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_SYSTEM_MD", "GOOGLE_CLOUD_PROJECT_ID"}
}

// Window is the same for every Gemini model since 2.0.
func (Agent) Window(_ agent.Process, model string) int {
	if wording.Starts(model, "gemini-2", "gemini-3") {
		return 1 << 20
	}
	return 0
}

// The approval modes, as the command line names them.
const manualMode, planMode, editsMode, yoloMode = "default", "plan", "auto_edit", "yolo"

// modeLabels are how the row over the box names them. Older versions show none for the manual mode.
var modeLabels = wording.Meanings{
	"Shift+Tab to accept edits": manualMode, "plan Shift+Tab": planMode, "auto-accept edits": editsMode,
	"accepting edits (": editsMode, "YOLO Ctrl+Y": yoloMode, "YOLO mode (": yoloMode,
}

// unlabelledMode goes by the box's mark. Without YOLO's star it is the strictest that the agent may be working in.
func unlabelledMode(firstRow string) string {
	if strings.HasPrefix(strings.TrimLeft(firstRow, "│ "), "*") {
		return yoloMode
	}
	return manualMode
}

// readMode also takes the spelling that the hooks use.
func readMode(mode string) string {
	switch mode {
	case planMode, editsMode, yoloMode:
		return mode
	case "autoEdit":
		return editsMode
	default:
		return manualMode
	}
}

// policy is what p's command line and settings say about approvals.
type policy struct {
	mode      string
	allowed   []string
	sandboxed bool
}

func policyOf(p agent.Process) policy {
	set := policy{mode: manualMode, sandboxed: p.Env.Get("GEMINI_SANDBOX") != ""}
	for _, dir := range []string{configDir(p.Env), filepath.Join(workDir(p), ".gemini")} {
		file := agent.ReadJSON(filepath.Join(dir, "settings.json"))
		for _, tool := range file.Get("tools.allowed").Array() {
			set.allowed = append(set.allowed, tool.Str)
		}
		// Only the command line can choose YOLO mode.
		if mode := file.Get("general.defaultApprovalMode").Str; mode != "" && mode != yoloMode {
			set.mode = readMode(mode)
		}
		sandbox := file.Get("tools.sandbox")
		set.sandboxed = set.sandboxed || sandbox.Bool() || sandbox.Str != "" || sandbox.Get("enabled").Bool()
	}
	_, args := split(p.Argv)
	if given := grammar().Values(args, "--allowed-tools", "--allowedTools"); given != nil {
		set.allowed = strings.Split(strings.ReplaceAll(strings.Join(given, ","), " ", ""), ",")
	}
	if grammar().On(args, "-y", "--yolo") {
		set.mode = yoloMode
	}
	if value, given := grammar().Value(args, "--approval-mode", "--approvalMode"); given {
		set.mode = readMode(value)
	}
	if value, given := grammar().Value(args, "-s", "--sandbox"); given {
		set.sandboxed = value != "false"
	}
	return set
}

func (set policy) runsCommands() bool {
	return set.mode == yoloMode || set.mode != planMode && (slices.Contains(set.allowed, shellTool) || slices.Contains(set.allowed, "ShellTool"))
}

// Permits no command in a sandbox, from which tmux cannot be reached.
func (Agent) Permits(p agent.Process, mode string) agent.Permits {
	set := policyOf(p)
	if mode != "" {
		set.mode = readMode(mode)
	}
	return agent.Permits{
		Commands: set.runsCommands() && !set.sandboxed,
		Files:    set.mode == yoloMode || set.mode == editsMode || set.mode != planMode && slices.Contains(set.allowed, "write_file"),
	}
}

// Asks is always true: no mode of Gemini CLI spares it every dialog.
func (Agent) Asks(p agent.Process) (bool, string) {
	const buildFiles = "it asks before it edits a build file, such as go.mod, package.json or a Makefile, and before the next build command"
	if policyOf(p).runsCommands() {
		return true, "even in YOLO mode " + buildFiles + "; no setting turns that off"
	}
	return true, "start it with --approval-mode yolo, or list the commands it may run under tools.allowed in ~/.gemini/settings.json; even then " + buildFiles
}

// WithMode never adds YOLO mode: a record is a file that the agent can write.
func (Agent) WithMode(argv []string, mode string) []string {
	if mode == "" || mode == yoloMode {
		return argv
	}
	program, args := split(argv)
	return slices.Concat(program, grammar().Replace(args, spellings("-y --yolo --approval-mode"), "--approval-mode", readMode(mode)))
}
