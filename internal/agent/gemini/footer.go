package gemini

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// maxFooter is how many rows an old footer takes in a narrow pane.
const maxFooter = 5

// isFooter reports whether the rows under a box are the footer and nothing
// else. Anything more, such as a shell's prompt, means that the box is stale.
// The footer can be switched off.
func isFooter(rows []string) bool {
	for len(rows) > 0 && rows[0] == "" {
		rows = rows[1:]
	}
	switch {
	case len(rows) == 0:
		return true
	case len(rows) > maxFooter || slices.Contains(rows, "") || slices.ContainsFunc(rows, ladder.IsShellPrompt):
		return false
	case isLabels(rows[0]):
		return len(rows) == 1 || len(rows) == 2 && rows[1][0] == ' '
	}
	// With no labels the folder comes first, then the sandbox, then the model.
	// Each is named once, and a row that names neither must end one that wrapped.
	var sandbox, model bool
	for _, row := range rows {
		hasSandbox, hasModel := wording.Has(row, "sandbox", "untrusted", "Seatbelt"), namesModel(row)
		wrapped := wording.Ends(row, "left)", "/docs)", "*)", "/model", " MB", " GB", "details)", " context", "% used", "%)")
		if (sandbox || model) && !wrapped && (model || !hasModel) || isFrame(lead(row)) || edge(row) != 0 {
			return false
		}
		sandbox, model = sandbox || hasSandbox, model || hasModel
	}
	return sandbox || model || len(rows) == 1 && strings.Contains(rows[0], " · ") && strings.HasSuffix(rows[0], "…")
}

// withoutDebris drops what a resize leaves of an earlier frame under the footer,
// where it can stay for many turns. Gemini CLI parks the cursor in a live box,
// and a shell would have taken it from there.
func withoutDebris(rows []string, box inputBox, s screen.Screen) []string {
	below := rows[box.last+1:]
	if !box.HasCursor(s) || slices.ContainsFunc(below, ladder.IsShellPrompt) {
		return rows
	}
	for n := min(len(below), maxFooter); n > 0; n-- {
		if below[n-1] != "" && isFooter(below[:n]) {
			return rows[:box.last+1+n]
		}
	}
	return rows
}

// isLabels reports whether row holds the headings of the footer's columns.
func isLabels(row string) bool {
	for word := range strings.FieldsSeq(row) {
		switch word {
		case "workspace", "(/directory)", "branch", "sandbox", "/model", "context", "quota", "memory", "session", "machine", "/auth", "diff", "tokens":
		default:
			return false
		}
	}
	return strings.HasPrefix(row, " ")
}

func namesModel(row string) bool {
	for _, name := range []string{"gemini-", "Gemini ", "gemma-"} {
		if _, after, _ := strings.Cut(row, name); after != "" && (wording.IsDigit(after[0]) || wording.Starts(after, "pro", "flash")) {
			return true
		}
	}
	return wording.Has(row, " /model", "% context") || row == "auto" || wording.Ends(row, " auto", " Auto") || strings.Contains(row, " auto (")
}
