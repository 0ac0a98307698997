package pi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read works from the bottom up. pi draws its conversation, a panel between two
// rules, and a footer. The panel is the editor, unless a dialog or a menu has
// taken its place.
//
//	── ⠙ Working ─────────────
//	what was typed
//	──────────────────────────
//	~/shop (main)
//	↑5.0k ↓100 15.0%/1.0M (auto)
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	return ladder.Read(evidence(s), s, now)
}

func evidence(s screen.Screen) ladder.Evidence {
	rows := screen.Texts(s.Lines)
	bottom := lastRule(rows)
	if bottom < 0 {
		return ladder.Evidence{}
	}
	top := lastRule(rows[:bottom])
	between, hasFooter := splitFooter(rows[bottom+1:])
	width := ansi.StringWidth(rows[bottom])
	switch {
	case !hasFooter:
		return ladder.Evidence{Unreadable: "pi's footer is not at the foot of the screen"}
	case top < 0 || top+1 == bottom || ansi.StringWidth(rows[top]) != width:
		return ladder.Evidence{Unreadable: "the editor's rules are not whole"}
	}

	panel := rows[top+1 : bottom]
	if !isEditor(s, top+1, bottom) {
		return readPanel(panel)
	}
	above := conversation(s.Lines[:top])
	e := ladder.Evidence{
		Box:      &agent.Box{Text: strings.TrimSpace(strings.Join(panel, "\n")), Top: top + 1, Bottom: bottom - 1},
		Typed:    len(panel) > 1 || strings.Contains(rows[top], " more "),
		Ending:   above.ending(s.Styled, width),
		Progress: above.progress(),
		Version:  above.version(),
	}
	switch {
	case strings.ContainsFunc(rows[top], ladder.IsSpinner):
		e.Working = "the editor's upper rule has a spinner"
	case above.spins():
		e.Working = "a spinner stands above the editor"
	case above.scrolledBack():
		e.Overlay = "the conversation is scrolled back"
	case strings.HasPrefix(e.Box.Text, "!"):
		e.Mode = "the editor is in shell mode"
	case strings.Trim(rows[top], "─") != "":
		e.Doubt = "the editor's upper rule has a label that is not known"
	case slices.ContainsFunc(between, func(row string) bool { return strings.HasPrefix(row, "→ ") }):
		e.Mode = "a list of completions is open" // Enter would take one
	}
	return e
}

// lastRule finds the last row that is a rule. A rule may carry a label in its middle.
func lastRule(rows []string) int {
	for i, row := range slices.Backward(rows) {
		if strings.HasPrefix(row, "──") && strings.HasSuffix(row, "─") {
			return i
		}
	}
	return -1
}

// statsRow starts with the tokens that were used, or before the first reply with the context's share.
var statsRow = regexp.MustCompile(`^(↑\d|↓\d|\$\d|([\d.]+%|\?)/\d)`)

// splitFooter looks for the folder and the statistics in the rows under the panel. Completions
// or an extension's widget may stand before them, and one row of extensions' statuses after.
func splitFooter(rows []string) (before []string, found bool) {
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	if n := len(rows); n > 2 && !statsRow.MatchString(rows[n-1]) && !ladder.IsShellPrompt(rows[n-1]) {
		rows = rows[:n-1]
	}
	n := len(rows)
	if n < 2 || !wording.Starts(rows[n-2], "~", "/") || !statsRow.MatchString(rows[n-1]) {
		return nil, false
	}
	return rows[:n-2], true
}

// isEditor tells the editor from a dialog or a menu, which has a row of key hints, or
// a blank row inside each of its rules. Typed text could look like either, but it is
// never dim, and its last row has the cursor.
func isEditor(s screen.Screen, first, end int) bool {
	last := s.Lines[end-1]
	if end-first > 2 && s.Lines[first].Blank() && last.Blank() {
		return last.StyleAt(0).Reverse
	}
	hints := strings.Index(last.Text, "escape/ctrl+c")
	return hints < 0 || s.Styled && !last.StyleAt(hints).Dim
}

// readPanel reads what has replaced the editor. pi asks no permission by itself, so a
// dialog is an extension's, and nobody can say what Esc or a choice would do in it.
func readPanel(rows []string) ladder.Evidence {
	hint := slices.IndexFunc(rows, func(row string) bool { return wording.Has(row, "enter select", "enter submit") })
	if hint < 0 {
		return ladder.Evidence{Overlay: "a menu has replaced the editor"}
	}
	dialog := ladder.Notice("a dialog has replaced the editor")
	for _, block := range paragraphs(rows[:hint]) {
		text := rows[block.first:block.end]
		if !slices.ContainsFunc(text, func(row string) bool { return wording.Starts(strings.TrimSpace(row), "→", ">") }) {
			dialog.Text = append(dialog.Text, text...)
		}
	}
	return ladder.Evidence{Dialog: dialog}
}

// pi folds a paste that has more than this many lines or characters.
const foldLines, foldChars = 10, 1000

// Room is three tenths of the pane's height. The last column is kept for the cursor.
func (Agent) Room(width, height int) agent.Room {
	return agent.Room{Columns: width - 1, Rows: max(5, height*3/10), FoldChars: foldChars, FoldBreaks: foldLines - 1}
}

var pasteNumber = regexp.MustCompile(`^\[paste #\d+`)

// Holds accepts the text itself, or the placeholder that counts its lines or characters.
func (Agent) Holds(box agent.Box, text string) bool {
	lines, chars := agent.PasteSize(strings.ReplaceAll(text, "\t", "    "))
	placeholder := agent.Box{Text: pasteNumber.ReplaceAllString(box.Text, "[paste #1")}
	switch {
	case lines > foldLines:
		return placeholder.Spells(fmt.Sprintf("[paste #1 +%d lines]", lines))
	case chars > foldChars:
		return placeholder.Spells(fmt.Sprintf("[paste #1 %d chars]", chars))
	default:
		return box.Spells(text)
	}
}
