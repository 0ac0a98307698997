package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// readStatus looks through the status rows and the tool calls that end the
// conversation. said is how many of the rows are conversation.
func readStatus(e *ladder.Evidence, rows []string, said int) {
	for i := sinceLastWords(rows); i < len(rows); i++ {
		switch row := rows[i]; {
		case row == "" || edge(row) != 0:
		case partOf(row) == toolPart:
			readToolRow(e, row)
		case lead(row) != 0 || i >= said:
			readStatusRow(e, row[screen.Indent(row):])
		}
	}
}

func readToolRow(e *ladder.Evidence, row string) {
	switch status := toolStatus(row); {
	case ladder.IsSpinner(status) || status == 'o':
		e.Working = "a tool is running"
	case status == '?':
		e.Dialog = ladder.Notice("a tool waits for approval", strings.TrimLeft(unframe(row), "? "))
	case lead(row) == '└':
		e.Overlay = "the background shell panel is open"
	case strings.HasPrefix(row, "│ Debug Console"):
		e.Overlay = "the debug console is open"
	}
}

func readStatusRow(e *ladder.Evidence, row string) {
	for column := range strings.SplitSeq(row, "  ") {
		e.PermissionMode = cmp.Or(modeLabels.Of(strings.TrimSpace(column)), e.PermissionMode)
	}
	switch {
	case strings.Contains(row, "Waiting for user confirm"):
		e.Dialog = cmp.Or(e.Dialog, ladder.Notice("it waits for a confirmation"))
	case wording.Has(row, "Initializing...", "Connecting to MCP", "Resuming session"):
		e.Unreadable = "it is starting"
	case ladder.IsSpinner(lead(row)) || wording.Ends(row, "(esc", "(esc to") || wording.Has(row, "esc to cancel", "Thinking...", "Working...", "Executing Hook"),
		strings.HasPrefix(row, shortcutsHint) && len(row) > len(shortcutsHint) && !strings.HasPrefix(row, shortcutsHint+"  "):
		e.Working = "the status row shows a turn"
	case strings.Contains(row, "awaiting input"):
		e.Working = "a command is running"
	case strings.HasPrefix(row, "Queued (press"):
		e.Working = "messages are queued"
	case strings.HasPrefix(row, "In Copy Mode"):
		e.Overlay = "copy mode is on"
	case wording.Has(row, "Shortcuts See /help", "Shortcuts (", "reverse-search", "open external editor", "Tab focus UI"):
		e.Overlay = "the list of shortcuts is open"
	}
}

// shortcutsHint is drawn over the start of a status that leaves it no room.
const shortcutsHint = "? for shortcuts"

// statusHidden reports whether the pane is too short to show the spinner's row.
// A version that labels its footer draws that row above a line, a few rows over the box.
func statusHidden(above, footer []string) bool {
	const underLine = 4
	if len(above) > underLine || !slices.ContainsFunc(footer, isLabels) {
		return false
	}
	item, _ := lastPart(above)
	return item < 0 && slices.IndexFunc(above, func(row string) bool { return edge(row) != 0 }) < 1
}

// mayHideShell reports whether all that is in view is the foot of one frame. A
// focused shell takes the keys and shows no spinner, so with its heading gone
// only the cursor, which leaves the box, tells it from a tool that has finished.
func mayHideShell(said []string, boxRow screen.Line) bool {
	item, p := lastItem(said)
	return p == toolPart && len(item) == len(said) && isFrame(lead(item[0])) && lead(item[0]) != '╭' &&
		!slices.ContainsFunc(item, func(row string) bool { return toolStatus(row) != 0 }) &&
		!slices.ContainsFunc(boxRow.Spans, func(span screen.Span) bool { return span.Style.Reverse })
}
