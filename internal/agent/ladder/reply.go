package ladder

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// LastLineStart is the row on which the last line of a paragraph begins, as the
// agent wrote it before it was wrapped into rows that are at most room cells wide.
func LastLineStart(rows []string, room int) int {
	start := len(rows) - 1
	for start > 0 && rows[start-1] != "" && continues(rows[:start], strings.TrimSpace(rows[start]), room) {
		start--
	}
	return start
}

// continues reports whether row goes on with the line that the rows above end in.
func continues(above []string, row string, room int) bool {
	previous := above[len(above)-1]
	word, _, _ := strings.Cut(row, " ")
	full := ansi.StringWidth(previous)+1+ansi.StringWidth(word) > room
	closed := wording.Ends(previous, ".", "!", "?", ")")
	switch {
	case word == "-":
		return false // an item of a list
	case strings.Trim(word, "[]") == strings.Trim(agent.Prefix, "[]"):
		// After a full row, only a finished sentence shows that an answer to the watcher is a line of its own.
		return full && !closed
	case full || closed:
		return full
	default:
		// A pane may have widened since the agent wrapped its reason for waiting.
		return strings.Contains(wording.Join(above...), agent.Prefix+" waits:")
	}
}

// Unwrap joins the rows of an agent that also breaks a word after a hyphen or a slash.
func Unwrap(rows []string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.TrimLeft(row, " "))
		if !wording.Ends(row, "-", "/") || wording.Ends(" "+row, " -", " /") {
			text.WriteByte(' ')
		}
	}
	return wording.Join(text.String())
}
