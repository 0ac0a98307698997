package gemini

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// part is what a row says about the item of the conversation that it belongs to.
type part uint8

const (
	plain      part = iota // it goes on from the row above, or is no part of the conversation
	replyPart              // the first row of the model's words
	noticePart             // the first row of a notice or a warning
	errorPart              // the first row of an error
	promptPart             // a past prompt, or its edge
	toolPart               // any row of a frame, or the first of a compact tool call
)

func partOf(row string) part {
	switch r := lead(row); {
	case r == '✦':
		return replyPart
	case r == 'ℹ' || r == '⚠':
		return noticePart
	case r == '✕':
		return errorPart
	case r == '>' || r == '$' || r == '💡' || r == '▀' || r == '▄':
		return promptPart
	case r != 0 && isFrame(r) || r == 0 && toolStatus(row) != 0:
		return toolPart
	default:
		return plain
	}
}

// isSaid reports whether a row begins a prompt, a reply or a tool call. The greeting has notices and frames too.
func isSaid(row string) bool {
	return partOf(row) == replyPart || partOf(row) == promptPart || toolStatus(row) != 0
}

// toolStatus returns the mark on the heading of a tool call, or 0 for any other row.
func toolStatus(row string) rune {
	rest, framed := strings.CutPrefix(strings.TrimPrefix(row, " "), "│ ")
	if !framed {
		if screen.Indent(row) != 2 {
			return 0
		}
		rest = row[2:]
	}
	r, size := utf8.DecodeRuneInString(rest)
	if strings.HasPrefix(rest[size:], "  ") && (ladder.IsSpinner(r) || strings.ContainsRune("✓✔xo?-", r)) {
		return r
	}
	return 0
}

// lastPart finds the lowest row that is plainly part of an item, or returns -1.
func lastPart(rows []string) (int, part) {
	for i, row := range slices.Backward(rows) {
		if p := partOf(row); p != plain {
			return i, p
		}
	}
	return -1, plain
}

// sinceLastWords is the index of the first row after the start of the last
// reply, notice or prompt. Only tool calls and the status rows can follow, and
// whatever looks live above it is left over from an earlier drawing.
func sinceLastWords(rows []string) int {
	for i, row := range slices.Backward(rows) {
		if p := partOf(row); p != plain && p != toolPart && lead(row) != '⚠' {
			return i + 1
		}
	}
	return 0
}

// conversationOf drops the status rows from the rows above the box.
func conversationOf(rows []string) []string {
	end, _ := lastPart(rows)
	if end < 0 {
		// All that there is of a long item, or the greeting.
		for end+1 < len(rows) && edge(rows[end+1]) == 0 && !ladder.IsSpinner(lead(rows[end+1])) && !isStatusAside(rows, end+1) {
			end++
		}
	}
	end++
	for end < len(rows) && lead(rows[end]) == 0 && !isStatusAside(rows, end) {
		end++
	}
	for end > 0 && rows[end-1] == "" {
		end--
	}
	return rows[:end]
}

// isStatusAside recognises the status rows that do not start in the margin.
func isStatusAside(rows []string, i int) bool {
	text := rows[i][screen.Indent(rows[i]):]
	return text != "" && (i+1 == len(rows) || edge(rows[i+1]) == '─') ||
		wording.Starts(text, "? for shortcuts", "press tab twice for more", "Queued (press")
}

// lastItem is the item that ends the conversation, passing by the notices that say nothing about the turn.
func lastItem(rows []string) ([]string, part) {
	for {
		i, p := lastPart(rows)
		if i < 0 {
			return nil, plain
		}
		if p == toolPart {
			i = frameTop(rows, i)
		}
		item := rows[i:]
		aside := p == noticePart && wording.Has(wording.Join(item...), "This request failed.", "Some internal tool attempts failed", "update available", "Update successful") ||
			p == toolPart && len(item) > 1 && strings.HasPrefix(unframe(item[1]), "Gemini CLI update available")
		if !aside {
			return item, p
		}
		rows = rows[:i]
	}
}

// frameTop is the first row of the frame that row i belongs to.
func frameTop(rows []string, i int) int {
	for i > 0 && isFrame(lead(rows[i])) && lead(rows[i]) != '╭' && lead(rows[i]) != '┌' && isFrame(lead(rows[i-1])) && lead(rows[i-1]) != '╰' {
		i--
	}
	return i
}

// message is an item's text on one line, without the mark in front of it.
func message(item []string) string {
	text := wording.Join(item...)
	_, size := utf8.DecodeRuneInString(text)
	return strings.TrimLeft(text[size:], " \ufe0f")
}

// lastLine undoes the wrapping of a reply's last line in a pane of the given width.
func lastLine(reply []string, width int) string {
	for len(reply) > 1 && reply[len(reply)-1] == "" {
		reply = reply[:len(reply)-1]
	}
	start := ladder.LastLineStart(reply, width*85/100) // some versions wrap a little short of the box's width
	if start == 0 {
		return message(reply)
	}
	return strings.TrimPrefix(strings.TrimPrefix(wording.Join(reply[start:]...), "- "), "* ")
}

// progress is the conversation with the spinners of running tools taken out.
func progress(rows []string) string {
	live := sinceLastWords(rows)
	still := slices.Clone(rows)
	for i, row := range rows[live:] {
		// A spinner stands at the start of its row, after any frame and indent.
		rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(row, " "), "│"), " ")
		if r, size := utf8.DecodeRuneInString(rest); ladder.IsSpinner(r) {
			still[live+i] = rest[size:]
		}
	}
	return strings.Join(still, "\n")
}

// version reads the greeting, which stands above everything that anyone said.
func version(rows []string) string {
	const greetingRows = 12
	for _, row := range rows[:min(len(rows), greetingRows)] {
		if partOf(row) != plain {
			break
		}
		if _, after, _ := strings.Cut(row, "Gemini CLI v"); after != "" && wording.IsDigit(after[0]) {
			number, _, _ := strings.Cut(after, " ")
			return number
		}
	}
	return ""
}
