package fakeagent

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

func grey(text string) string { return "\x1b[38;5;246m" + text + "\x1b[0m" }

// hang wraps text, with every row after the first indented under its mark.
func hang(text string, width int) []string {
	mark := text[:strings.IndexAny(text+" ", " \u00a0")]
	if strings.HasPrefix(text, "  ⎿  ") {
		mark = "  ⎿ "
	}
	indent := ansi.StringWidth(mark) + 1
	head, rest := ansi.Truncate(text, indent, ""), ansi.TruncateLeft(text, indent, "")
	rows := strings.Split(ansi.Wrap(rest, max(1, width-indent-1), ""), "\n")
	for i := range rows {
		rows[i], head = head+rows[i], strings.Repeat(" ", indent)
	}
	return rows
}

func (a *actor) draw() {
	width, height, err := term.GetSize(1)
	if err != nil {
		return
	}
	rows := []string{" ▐▛███▜▌   Rehearsal agent", "▝▜█████▛▘  no model, no account"}
	for _, line := range a.talk {
		rows = append(rows, hang(line, width)...)
	}
	foot, cursorRow, cursorColumn := a.foot(width, height)
	rows = append(append(rows, ""), foot...)
	rows = rows[max(0, len(rows)-height):]
	cursor := "\x1b[?25l"
	if cursorRow >= 0 {
		cursor = fmt.Sprintf("\x1b[%d;%dH\x1b[?25h", len(rows)-len(foot)+cursorRow+1, cursorColumn+1)
	}
	for i := range rows {
		rows[i] = "\x1b[2K" + ansi.Truncate(rows[i], width, "")
	}
	if len(rows) < height {
		rows = append(rows, "\x1b[J")
	}
	fmt.Print("\x1b[H" + strings.Join(rows, "\r\n") + cursor)
}

func boxRows(height int) int { return max(3, height/2-5) }

func (a *actor) scrolls() bool {
	width, height, err := term.GetSize(1)
	return err == nil && len(hang("❯\u00a0"+a.shown, width)) > boxRows(height)
}

// foot is the box or whatever covers it, and where the cursor stands in it.
func (a *actor) foot(width, height int) (rows []string, cursorRow, cursorColumn int) {
	rule := grey(strings.Repeat("─", width))
	switch a.scene {
	case Dialog:
		return []string{
			rule, " Bash command", "", "   " + a.about, "", " Do you want to proceed?", " ❯ 1. Yes", "   2. Yes, and don't ask again", "   3. No",
			"", grey(" Esc to cancel · Tab to amend"),
		}, -1, 0
	case LimitMenu:
		return []string{
			rule, " What do you want to do?", "", " ❯ 1. Upgrade your plan", "   2. Stop and wait for limit to reset", "", grey(" Enter to confirm · Esc to cancel"),
		}, -1, 0
	case Picker:
		return []string{
			rule, " Select model", " Switch between Claude models.", "", " ❯ 1. Default (recommended)", "   2. Haiku", "", grey(" Enter to confirm · Esc to exit"),
		}, -1, 0
	case Garbled:
		return []string{"╔══ a layout from a later version ══╗", "║ »                                 ║", "╚═══════════════════════════════════╝"}, -1, 0
	default:
	}
	mark, footer := "❯", "? for shortcuts"
	switch a.scene {
	case Working:
		rows = []string{fmt.Sprintf("\x1b[38;5;174m%c Rehearsing…\x1b[0m %s", []rune("✢✳✶✻")[time.Now().Unix()%4], grey(fmt.Sprintf("(%ds · esc to interrupt)", time.Now().Second()))), ""}
	case Bang:
		mark, footer = "!", "! for bash mode"
	case Vim:
		footer = "-- NORMAL --"
	default:
	}
	box := hang(mark+"\u00a0"+a.shown, width)
	top := rule
	if hidden := len(box) - boxRows(height); hidden > 0 {
		top, box = grey(ansi.Truncate(fmt.Sprintf("─── ↑ %d more %s", hidden, strings.Repeat("─", width)), width, "")), box[hidden:]
	}
	rows = append(append(rows, top), box...)
	return append(rows, rule, grey("  "+footer)), len(rows) - 1, ansi.StringWidth(box[len(box)-1])
}
