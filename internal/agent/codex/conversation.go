package codex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// The conversation is a row of cells. Each starts with a mark in the first
// column, and what a tool printed or a reply quotes is indented under it. Only
// an error's own wrapped rows come back to the margin.
func startsCell(row string) bool {
	return row != "" && row[0] >= utf8.RuneSelf && wording.Starts(row, "• ", "◦ ", "■ ", "› ", "» ", "⚠", "✔ ", "✗ ", "↳ ", "ⓘ ", "─", "▌")
}

// statusRow is where the running turn's status stands, or -1. It is never kept
// in the conversation, so one counts anywhere below the last turn's end.
func (r rows) statusRow() int {
	lowest := true
	for i := len(r) - 1; i >= 0; i-- {
		row := r[i]
		switch {
		case endsTurn(row) || wording.Starts(row, "■ ", "› "):
			return -1
		case row == "" || strings.HasPrefix(row, "  "):
		case isStatus(row), i+1 < len(r) && atMargin(r[i+1]) && isStatus(row+r[i+1]), lowest && r[i:].isCutStatus():
			return i
		case startsCell(row) && !r[i:].queued():
			lowest = false
		}
	}
	return -1
}

// isStatus knows "• Working (1m 05s • esc to interrupt)" with any heading and
// key, with or without its bullet, and cut off anywhere after the clock.
func isStatus(row string) bool {
	if wording.Starts(strings.TrimLeft(row, "•◦ "), "Starting MCP servers (", "Booting MCP server: ") {
		return true
	}
	if wording.Starts(row, "• Working (", "◦ Working") || strings.TrimRight(row, ".…") == "• Working" || strings.HasSuffix(row, " (esc to interrupt)") {
		return true
	}
	for rest := row; ; {
		_, after, found := strings.Cut(rest, "(")
		if !found {
			return false
		}
		heading := strings.TrimSpace(row[:len(row)-len(after)-1])
		rest = after
		if after == "" || !wording.IsDigit(after[0]) {
			continue
		}
		after = strings.TrimLeft(after, "0123456789hms ")
		hint, beyond, closed := strings.Cut(after, ")")
		switch {
		case beyond != "" && !wording.Starts(beyond+" ", " · ", "… ", " … "):
		case wording.Starts(hint, "•", "· esc") && (!closed || strings.HasSuffix(hint, "interrupt")):
			return true
		case closed && hint == "" && (strings.HasSuffix(heading, "Working") || wording.Has(heading, "…", "Reconnecting")):
			return true
		}
	}
}

// isCutStatus knows a status row whose heading is too long to leave room for the clock.
func (r rows) isCutStatus() bool {
	return strings.HasSuffix(r[0], "…") && ansi.StringWidth(r[0]) >= narrowest-1 &&
		(len(r) == 1 || r[1] == "" || strings.HasPrefix(r[1], "  └ "))
}

// endsTurn knows the line under a finished turn: how long it took, or when it ended.
func endsTurn(row string) bool {
	if !wording.Starts(row, "  ", "─ ") || screen.Indent(row) > 2 {
		return false
	}
	row = strings.TrimPrefix(strings.TrimPrefix(row, "  "), "─ ")
	if took, ok := strings.CutPrefix(row, "Worked for "); ok {
		unit, counted := afterNumber(took)
		return counted && wording.Starts(unit, "h", "m", "s")
	}
	if len(row) > len("done Jan 31, 2026 at 10:00 PM") {
		return false
	}
	row = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(row, "done "), " AM"), " PM")
	if date, clock, dated := strings.Cut(row, " at "); dated && len(date) > 4 && wording.IsDigit(date[4]) {
		row = clock
	}
	minutes, counted := afterNumber(row)
	return counted && len(minutes) == 3 && minutes[0] == ':'
}

// lastCell runs from the last cell that says how the turn ended down to the last
// row. Warnings, rules, offers and complaints about a slash command do not.
func (r rows) lastCell() rows {
	for i := len(r) - 1; i >= 0; i-- {
		if row := r[i]; startsCell(row) && !wording.Starts(row, "⚠", "─", "■ '/", "■ No agent response", "■ Usage: ", "■ Unrecognized command") &&
			!offersReset(row) {
			return r[i:]
		}
	}
	return nil
}

func offersReset(row string) bool {
	return strings.HasPrefix(row, "• You have ") && strings.Contains(row, " usage limit reset")
}

// queued reports whether the cell lists input that waits for the turn.
func (r rows) queued() bool {
	return wording.Starts(r.first(), "• Queued follow-up", "• Messages to be submitted")
}

// errorText is the unwrapped message of an error cell, or "" for any other.
func (r rows) errorText() string {
	if !wording.Starts(r.first(), "■ ", "ⓘ This content", "ⓘ This chat was flagged", "ⓘ This request was flagged") {
		return ""
	}
	end := 1
	for end < len(r) && r[end] != "" && !startsCell(r[end]) && !isAside(r[end]) {
		end++
	}
	_, message, _ := strings.Cut(r[:end].join(), " ")
	return message
}

// isAside knows the rows that Codex itself puts under a reply or above the composer.
func isAside(row string) bool {
	text := strings.TrimLeft(row, " ")
	return endsTurn(row) || wording.Starts(text, "⚠", "Tip: ", "└ Tip: ", "↳ Recap:") || strings.HasPrefix(row, "─") ||
		text != "" && wording.IsDigit(text[0]) && strings.Contains(text, " background terminal")
}

// reply is the cell less the asides that follow it.
func (r rows) reply() rows {
	for {
		before, paragraph := r.lastParagraph()
		kept := 0
		for kept < len(paragraph) && !isAside(paragraph[kept]) {
			kept++
		}
		if r = r[:len(before)+kept]; kept > 0 || len(r) == 0 {
			return r
		}
	}
}

// lastWords is the last line of the reply that ends the conversation, or "".
func (r rows) lastWords(width int) string {
	cell := r.lastCell()
	if len(cell) == 0 {
		// The reply's first row has scrolled away. Only a reply is followed by the turn's end.
		if cell = r.reply(); !slices.ContainsFunc(r[len(cell):], endsTurn) {
			return ""
		}
	} else if cell = cell.reply(); !strings.HasPrefix(cell.first(), "• ") || cell.isTool() {
		return ""
	}
	_, lines := cell.lastParagraph()
	if len(lines) == 0 {
		return ""
	}
	const margin = 4 // versions differ in how many columns they leave free on the right
	lines = lines[ladder.LastLineStart(lines, width-margin):]
	if slices.ContainsFunc(lines, func(row string) bool { return !strings.HasPrefix(row, "• ") && screen.Indent(row) != 2 }) {
		return ""
	}
	return strings.TrimPrefix(ladder.Unwrap(lines), "• ")
}

// isTool reports whether a bulleted cell is a tool's, a patch's or a hook's.
func (r rows) isTool() bool {
	for _, row := range r {
		if wording.Starts(row, "  └ ", "  │ ") {
			return true
		}
	}
	return wording.Has(r[0], " hook (", " (+") || wording.Starts(r[0], "• Called", "• You ran ", "• Proposed Plan") ||
		len(r) == 1 && wording.Starts(r[0], "• Ran ") && strings.Contains(r[0], agent.Prefix)
}

// progress is the conversation without the bullets, which blink, and the asides, which come and go.
func (r rows) progress() string {
	var b strings.Builder
	for _, row := range r {
		if text := strings.TrimLeft(row, " "); text != "" && !wording.Starts(text, "⚠", "Tip: ", "└ Tip: ") {
			b.WriteString(strings.TrimPrefix(strings.TrimPrefix(row, "• "), "◦ "))
			b.WriteByte('\n')
		}
	}
	return b.String()
}
