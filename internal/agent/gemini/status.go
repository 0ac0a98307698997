package gemini

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// sign is something above the box that rules out typing.
type sign struct {
	state  agent.State
	reason string
}

// findSign looks through the status rows and the tool calls that end the
// conversation. said is how many of the rows are conversation.
func findSign(rows []string, said int) (found sign, ok bool) {
	for i := sinceLastWords(rows); i < len(rows); i++ {
		row := rows[i]
		var s sign
		switch {
		case row == "" || edge(row) != 0:
		case partOf(row) == toolPart:
			s = toolSign(row)
		case lead(row) != 0 || i >= said:
			s = statusSign(row)
		}
		// A turn that runs outranks a panel that is open beside it.
		if s.reason != "" && (!ok || found.state == agent.Overlay) {
			found, ok = s, true
		}
	}
	return found, ok
}

func toolSign(row string) sign {
	switch status := toolStatus(row); {
	case isSpinner(status) || status == 'o':
		return sign{agent.Working, "a tool is running"}
	case status == '?':
		return sign{agent.Blocked, "a tool waits for approval"}
	case lead(row) == '└':
		return sign{agent.Overlay, "the background shell panel is open"}
	case strings.HasPrefix(row, "│ Debug Console"):
		return sign{agent.Overlay, "the debug console is open"}
	default:
		return sign{}
	}
}

// shortcutsHint is drawn over the start of a status that leaves it no room.
const shortcutsHint = "? for shortcuts"

func statusSign(row string) sign {
	row = row[screen.Indent(row):]
	switch {
	case strings.Contains(row, "Waiting for user confirm"):
		return sign{agent.Blocked, "it waits for a confirmation"}
	case wording.Has(row, "Initializing...", "Connecting to MCP", "Resuming session"):
		return sign{agent.Unknown, "it is starting"}
	case isSpinner(lead(row)) || hasAnySuffix(row, "(esc", "(esc to") || wording.Has(row, "esc to cancel", "Thinking...", "Working...", "Executing Hook"),
		strings.HasPrefix(row, shortcutsHint) && len(row) > len(shortcutsHint) && !strings.HasPrefix(row, shortcutsHint+"  "):
		return sign{agent.Working, "the status row shows a turn"}
	case strings.Contains(row, "awaiting input"):
		return sign{agent.Working, "a command is running"}
	case strings.HasPrefix(row, "Queued (press"):
		return sign{agent.Working, "messages are queued"}
	case strings.Contains(row, " Background process"):
		return sign{agent.Working, "a background process is running"}
	case strings.HasPrefix(row, "In Copy Mode"):
		return sign{agent.Overlay, "copy mode is on"}
	case wording.Has(row, "Shortcuts See /help", "Shortcuts (", "reverse-search", "open external editor", "Tab focus UI"):
		return sign{agent.Overlay, "the list of shortcuts is open"}
	default:
		return sign{}
	}
}

// titleSign reads the pane's title, which Gemini CLI keeps up to date.
func titleSign(title string) (sign, bool) {
	switch {
	case wording.Starts(title, "✦", "⏲"):
		return sign{agent.Working, "the title shows a turn"}, true
	case strings.HasPrefix(title, "✋"):
		return sign{agent.Unknown, "the title asks for action that the screen does not show"}, true
	default:
		return sign{}, false
	}
}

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
