package copilot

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

// Read works from the bottom up. Copilot CLI draws its timeline, the folder, the
// box and a footer. A dialog or a menu takes the place of the last three.
//
//	 ● The cart has a total.                 ┃
//	                                         ┃
//	 ~/shop [⎇ main]
//	──────────────────────────────────────────
//	❯ what was typed
//	──────────────────────────────────────────
//	 Interactive · Manual Approval    gpt-5.4
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	return ladder.Read(evidence(s), s, now)
}

func evidence(s screen.Screen) ladder.Evidence {
	rows := screen.Texts(s.Lines)
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	if dialog := readDialog(rows); dialog != nil {
		return ladder.Evidence{Dialog: dialog}
	}
	top, bottom, text, found := findBox(rows)
	if !found {
		return ladder.Evidence{Overlay: readMenu(rows)}
	}
	e := ladder.Evidence{
		Box:   &agent.Box{Text: text, Top: top + 1, Bottom: bottom - 1},
		Typed: bottom-top > 2,
	}
	readFooter(rows[bottom+1:], &e)

	// The folder stands above the box, unless suggestions or help cover it.
	folder := top - 1
	if folder < 1 || !wording.Starts(rows[folder], " ~", " /", " …") {
		e.Mode = "something covers the folder above the box" // Enter would take a suggestion
		return e
	}
	above := newTimeline(s.Lines[:folder], ansi.StringWidth(rows[bottom]))
	e.Ending, e.Progress = above.ending(), above.progress()
	switch {
	case spins(rows[folder-1]):
		e.Working = "a spinner stands above the box"
	case above.scrolledBack:
		e.Overlay = "the timeline is scrolled back"
	}
	return e
}

func spins(row string) bool { return wording.Starts(row, "● ", "◉ ", "◎ ", "○ ") }

func isRule(row string) bool {
	return strings.HasPrefix(row, "───") && strings.Trim(row, "─") == ""
}

// lastRow finds the last row that passes a test, or -1.
func lastRow(rows []string, test func(string) bool) int {
	for i, row := range slices.Backward(rows) {
		if test(row) {
			return i
		}
	}
	return -1
}

// frame is one way in which the box is drawn.
type frame struct {
	// top and bottom start the edges, and mark starts the first row between them.
	top, bottom, mark string
	// side starts the other rows.
	side string
}

// The box is shaded if the terminal has told Copilot CLI its colours, and otherwise it is between rules.
var frames = []frame{
	{top: "╻▄▄", bottom: "╹▀▀", mark: "┃", side: "┃"},
	{top: "───", bottom: "───", mark: "❯", side: " "},
}

// findBox finds the box's two edges and what is typed between them.
func findBox(rows []string) (top, bottom int, text string, found bool) {
	for _, f := range frames {
		bottom = lastRow(rows, func(row string) bool { return strings.HasPrefix(row, f.bottom) })
		top = lastRow(rows[:max(bottom, 0)], func(row string) bool { return strings.HasPrefix(row, f.top) })
		if top < 0 || ansi.StringWidth(rows[top]) != ansi.StringWidth(rows[bottom]) || !wording.Starts(rows[top+1], f.mark, "!") {
			continue
		}
		typed := []string{strings.TrimPrefix(rows[top+1], f.mark)}
		for _, row := range rows[top+2 : bottom] {
			typed = append(typed, strings.TrimPrefix(row, f.side))
		}
		return top, bottom, strings.TrimSpace(strings.Join(typed, "\n")), true
	}
	return 0, 0, "", false
}

// restingFooter starts with how the agent works and how tools are approved. A narrow pane cuts it short.
var restingFooter = regexp.MustCompile(`^ (?:← open sidebar · )?(Interactive|Plan|Autopilot|Shell)\b(?: · (Man|All|Ass))?`)

var approvals = map[string]string{"Man": manual, "All": allowAll, "Ass": assisted}

// readFooter reads the rows under the box: the footer, and perhaps the owner's status line.
func readFooter(rows []string, e *ladder.Evidence) {
	const mostRows = 4
	foreign := func(row string) bool { return row != "" && row[0] != ' ' || ladder.IsShellPrompt(row) }
	if len(rows) == 0 || len(rows) > mostRows || slices.ContainsFunc(rows, foreign) {
		e.Unreadable = "Copilot CLI's footer is not at the foot of the screen"
		return
	}
	switch match := restingFooter.FindStringSubmatch(rows[0]); {
	case spins(strings.TrimLeft(rows[0], " ")):
		e.Working = "the footer has a spinner"
	case strings.Contains(rows[0], "close help"):
		e.Overlay = "the help is open"
	case match == nil:
		e.Unreadable = "the footer names no mode"
	case match[1] == "Shell":
		e.Mode = "the box is in shell mode"
		if strings.TrimLeft(e.Box.Text, "! ") == "Execute shell command" {
			e.Box.Text = ""
		}
	case match[2] != "":
		e.PermissionMode = approvals[match[2]] + "," + strings.ToLower(match[1])
	}
}

// readMenu is the reason to think that a menu or the sidebar is open, or "".
func readMenu(rows []string) string {
	const hintRows = 4
	switch foot := wording.Join(rows[max(0, len(rows)-hintRows):]...); {
	case len(rows) > 0 && ladder.IsShellPrompt(rows[len(rows)-1]):
		return ""
	case strings.Contains(foot, "│ ← use"):
		return "the sidebar is open"
	case wording.Has(foot, "enter to select · esc to cancel", "↑/↓ navigate · enter open"):
		return "a menu has replaced the box"
	default:
		return ""
	}
}

// Copilot CLI folds a paste of more lines than this. No length that a message has is folded.
const foldLines = 10

// Room is a little less than half the pane's height.
func (Agent) Room(width, height int) agent.Room {
	return agent.Room{Columns: width - 5, Rows: height/2 - 2, FoldBreaks: foldLines - 1}
}

var pasteNumber = regexp.MustCompile(`^\[Paste #\d+`)

// Holds accepts the text itself, or the placeholder that counts its lines.
func (Agent) Holds(box agent.Box, text string) bool {
	lines, _ := agent.PasteSize(strings.TrimSuffix(text, "\n"))
	if lines <= foldLines {
		return box.Spells(text)
	}
	placeholder := agent.Box{Text: pasteNumber.ReplaceAllString(box.Text, "[Paste #1")}
	return placeholder.Spells(fmt.Sprintf("[Paste #1 - %d lines]", lines))
}
