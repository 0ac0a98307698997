package codex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// composer is Codex's input box. It has no border, or one that rowsOf has erased: a mark in the first column,
// indented rows of text, a blank row and an indented footer. A sent prompt and a
// menu's chosen row have the same mark, but no such footer.
type composer struct {
	box    agent.Box
	empty  bool
	footer footer
	// mode says why keys would not start an ordinary message, or is "".
	mode string
}

const usualHint = "Ask Codex to do anything"

// sampleHints stand in an empty composer too, but a person might type them.
var sampleHints = []string{
	"Explain this codebase", "Summarize recent commits", "Implement {feature}", "Find and fix a bug in @filename",
	"Write tests for @filename", "Improve documentation in @filename", "Run /review on my current changes",
	"Use /skills to list available skills",
}

func findComposer(s screen.Screen, r rows) (composer, bool) {
	top, end := r.composerRows()
	if top < 0 {
		return composer{}, false
	}
	mark, size := utf8.DecodeRuneInString(r[top])
	typed := r[top:end].trim()
	c := composer{box: agent.Box{Top: top, Bottom: top + len(typed) - 1}, footer: readFooter(r[end:])}
	text := strings.TrimPrefix(typed[0][size:], " ")
	if len(typed) > 1 {
		lines := []string{text}
		for _, row := range typed[1:] {
			lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(row, "▌ "), "  "))
		}
		text = strings.Join(lines, "\n")
	}

	dimMark, dimText := dimness(s.Lines[top : c.box.Bottom+1])
	sample := slices.Contains(sampleHints, text)
	switch {
	case s.Cursor != nil && s.Cursor.Visible && s.Cursor.Y == top && s.Cursor.X > 2:
	case text == "":
		// With no hint it may hold spaces, unless the cursor or the footer says not.
		c.empty = c.footer.resting || c.hasCursor(s)
	case s.Styled:
		c.empty = dimText
	default:
		// Only a draft hides the key hints and leaves the context meter alone.
		c.empty = text == usualHint || sample && !c.footer.meterOnly
	}
	if !c.empty {
		c.box.Text = text
	}

	switch {
	case wording.Starts(text, "Input disabled", "Viewing sub-agent", "Ask a follow-up question"), c.footer.mode == sideMode:
		c.mode, c.empty, c.box.Text = "the composer takes no message for the main thread", true, ""
		return c, true
	case c.footer.mode != "":
		c.mode = c.footer.mode
	case mark == '!':
		c.mode = "the composer is in shell mode"
	case dimMark && mark != '▌':
		c.mode = "the composer is switched off"
	}
	switch {
	case text == usualHint, sample && dimText:
		return c, true
	case mark == '›' && c.footer.mode != "" && (isOption(text) || isCheckbox(text)):
		return c, false
	case c.footer.known:
		return c, true
	case mark != '›' && mark != '»' || c.empty:
		return c, false
	default:
		// The user lays out the status line, so a draft may be all there is to go by.
		return c, c.footer.popup && strings.ContainsAny(text, "/@$") ||
			c.footer.present && c.mode == "" && (c.hasCursor(s) || wording.Starts(text, agent.Prefix, "[Pasted Content "))
	}
}

func (c composer) hasCursor(s screen.Screen) bool {
	return c.box.HasCursor(s) && s.Cursor.Visible
}

// composerRows finds the last row with a prompt mark that has only a composer's
// rows below it, and the row where its footer starts. top is -1 if there is none.
func (r rows) composerRows() (top, end int) {
	top = len(r) - 1
	if top > 0 && strings.Contains(r[top], "% left · ") {
		top-- // some builds do not indent the status line
	}
	for top >= 0 && !atMargin(r[top]) {
		top--
	}
	if top < 0 || !wording.Starts(r[top]+" ", "› ", "» ", "! ", "▌") {
		return -1, 0
	}
	if strings.HasPrefix(r[top], "▌") {
		// The oldest layout marks every row, and may have no gap above its footer.
		for end = top + 1; top > 0 && strings.HasPrefix(r[top-1], "▌") && !isStatus(r[top-1]); {
			top--
		}
		for end < len(r) && r[end] == "" {
			end++
		}
		return top, end
	}
	before, last := r[top:].lastParagraph()
	if len(before) == 0 {
		if len(last) == 2 && (last[0] == "›" || last[0] == "› "+usualHint) && readFooter(last[1:]).resting {
			return top, top + 1
		}
		return top, len(r)
	}
	if len(last) <= 2 && wording.Has(last.last(), "enter to insert", "enter insert") {
		if above, _ := before.lastParagraph(); len(above) > 0 {
			before = above // a list of completions, with a gap above its key hints
		}
	}
	return top, top + len(before)
}

// dimness reports whether the prompt mark is dim, and whether there is text and all of it is.
func dimness(lines []screen.Line) (mark, text bool) {
	first := true
	for _, line := range lines {
		for _, span := range line.Spans {
			shown := span.Text
			if first && shown != "" {
				_, size := utf8.DecodeRuneInString(shown)
				mark, shown, first = span.Style.Dim, shown[size:], false
			}
			if strings.Trim(strings.TrimLeft(shown, " "), " "+sparkles) == "" {
				continue
			}
			if !span.Style.Dim {
				return mark, false
			}
			text = true
		}
	}
	return mark, text
}
