package claude

import (
	"cmp"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// footer is what the rows under the box say. A person's own status line can
// hold anything, so they are searched only for what speaks against typing.
type footer struct {
	// endsInPrompt means that its last row looks like a shell's prompt.
	endsInPrompt bool
	// goal means that a /goal is set.
	goal bool
	// resting means that it shows the hint that a running turn replaces.
	resting bool
	// inserting means that it marks vim's insert mode.
	inserting bool
	// These are reasons.
	overlay, mode, working, delegated string
	// These are the agent's words.
	login, wait string
	// permissionMode is the mode that it names.
	permissionMode string
	dialog         *ladder.Dialog
}

func readFooter(rows []screen.Line) footer {
	var f footer
	rows = trimBlank(rows)
	for i := 0; i < len(rows); i++ {
		row := strings.TrimSpace(rows[i].Text)
		if isWait(row) {
			n := waitRows(rows[i:])
			f.wait = withoutWarningSign(unwrap(rows[i : i+n]))
			i += n - 1
			continue
		}
		f.read(row)
		if number, pointed := option(row); pointed && number > 0 {
			f.dialog = ladder.Notice(besideTheBox, screen.Texts(rows)...)
		}
	}
	if len(rows) > 0 {
		last := rows[len(rows)-1].Text
		f.endsInPrompt = ladder.IsShellPrompt(last) && !isPointedAgent(last)
	}
	return f
}

// waitRows is how many rows the notice of a wait takes, however it was wrapped.
// Its "Esc to cancel" must not pass for a dialog's.
func waitRows(rows []screen.Line) int {
	n := 1
	for i := 1; i < min(len(rows), 6); i++ {
		row := strings.TrimSpace(rows[i].Text)
		if isWait(row) || i == n && (screen.Indent(rows[i].Text) == screen.Indent(rows[0].Text)+2 || strings.HasPrefix(row, "/")) ||
			strings.Contains(row, "cancel") && !wording.Has(row, "Enter", "enter") {
			n = i + 1
		}
	}
	return n
}

func (f *footer) read(row string) {
	// Most rows that matter name a key, and the rest are told by how they start.
	if strings.Contains(row, " to ") {
		switch keys := strings.ToLower(row); {
		case offersInterrupt(keys):
			f.working = "the footer offers to interrupt"
		case wording.Has(keys, "enter to return", "enter to open", "enter to create", "space to reply"):
			f.overlay = "the agent view is open"
		case wording.Has(keys, "enter to view", "enter to select", "enter to confirm", "esc to cancel", "esc to close",
			"esc to go back", "esc to return", "again to exit"):
			f.overlay = "the footer has the keyboard"
		}
	}
	switch {
	case row == "":
	case wording.Starts(row, "! for", "/ for", "@ for"):
		f.overlay = "the help panel is open"
	case wording.Starts(row, "bash mode", "shell mode"):
		f.mode = "the box is in shell mode"
	case wording.Starts(row, "search prompts", "no matching prompt", "(reverse-i-search)", "bck-i-search"):
		f.overlay = "history search is open"
	case isPointedAgent(row) || strings.HasPrefix(row, "◯ main"):
		f.overlay = "another agent is selected"
	case isBusyAgent(row):
		f.delegated = "a subagent or a workflow is listed under the box"
	case strings.HasPrefix(row, "Showing detailed transcript"):
		f.overlay = "the transcript view is open"
	case wording.Starts(row, "Pasting", "listening…"):
		f.overlay = "input is on its way to the box"
	case wording.Has(row, "NORMAL", "VISUAL") && isVimMode(row):
		f.mode = "the box is in vim's normal or visual mode"
	}
	if at := strings.LastIndexAny(row, "⏸⏵"); at >= 0 {
		_, label := lead(row[at:])
		f.permissionMode = cmp.Or(modeLabels.Of(label), f.permissionMode)
	}
	f.inserting = f.inserting || strings.Contains(row, "INSERT")
	f.goal = f.goal || strings.Contains(row, goalMark)
	f.resting = f.resting || strings.Contains(row, "? for shortcuts")
	if message := loginWarning(row); message != "" {
		f.login = message
	}
}

// offersInterrupt matches the hint, whole or cut short, but not a sentence that goes on.
func offersInterrupt(keys string) bool {
	before, after, found := strings.Cut(keys, " to int")
	after = strings.TrimLeft(after, "erupt")
	return found && (strings.HasSuffix(before, "esc") || strings.HasSuffix(before, "ctrl+c")) &&
		(len(after) < 2 || after[0] != ' ' || after[1] < 'a' || after[1] > 'z')
}

func isVimMode(row string) bool {
	return wording.Starts(row, "NORMAL", "VISUAL") || wording.Has(row, "-- NORMAL", "-- VISUAL", "[NORMAL", "[VISUAL", "| NORMAL", "· NORMAL")
}

// isPointedAgent matches the selected row of the list of agents under the footer.
func isPointedAgent(row string) bool { return wording.Starts(row, "❯ ◯ ", "❯ ● ", "❯ ⏺ ") }

// loginWarning is the notice, at the right-hand end of a row, that no request can be made.
func loginWarning(row string) string {
	if !strings.HasSuffix(row, "un /login") {
		return ""
	}
	for _, start := range [...]string{"Not logged in", "Invalid API key", "Missing API key", "Login expired", "Authentication error"} {
		if i := strings.Index(row, start); i >= 0 {
			return row[i:]
		}
	}
	return ""
}

// goalMark stands in the footer, or over the box, while a /goal is set.
const goalMark = "/goal active"

// isBusyAgent matches a subagent's or a workflow's row in the list under the
// footer. Its state follows its name and its description, after a wide gap.
func isBusyAgent(row string) bool {
	state := strings.ToLower(strings.TrimSpace(row[max(strings.LastIndex(row, "  "), 0):]))
	return strings.HasPrefix(row, "◯ ") && !wording.Starts(state, "idle", "done", "completed", "stopped", "failed", "paused")
}
