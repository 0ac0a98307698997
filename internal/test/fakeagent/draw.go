package fakeagent

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// look is one agent's way of drawing. Most methods return lines of the conversation.
type look interface {
	header() []string
	prompt(text string) []string
	tool(command, output string) []string
	reply(text string) []string
	failure(text string) []string
	// interrupted follows an Escape in the given scene.
	interrupted(Scene) []string
	// banner is the error that goes with a limit or with NoCredit.
	banner(Cue) string
	// folded is how the box shows a paste, or "" if it shows all of it.
	folded(text string, number int) string
	// foot is the box or whatever covers it, and where the cursor stands in it.
	foot(a *actor, width, height int) (rows []string, cursorRow, cursorColumn int)
}

var garbled = []string{"╔══ a layout from a later version ══╗", "║ »                                 ║", "╚═══════════════════════════════════╝"}

func grey(text string) string { return "\x1b[38;5;246m" + text + "\x1b[0m" }

// hang wraps text, with every row after the first indented under its mark.
func hang(text string, width int) []string {
	mark := text[:strings.IndexAny(text+" ", " \u00a0")]
	if strings.HasPrefix(text, "  ⎿  ") {
		mark = "  ⎿ "
	} else if strings.HasPrefix(text, "  ") {
		mark = " "
	}
	indent := ansi.StringWidth(mark) + 1
	head, rest := ansi.Truncate(text, indent, ""), ansi.TruncateLeft(text, indent, "")
	rows := strings.Split(ansi.Wrap(rest, max(1, width-indent-1), ""), "\n")
	for i := range rows {
		rows[i], head = head+rows[i], strings.Repeat(" ", indent)
	}
	return rows
}

// indented wraps text after a mark, with its other rows under its first word.
func indented(mark, text string, width int) []string {
	indent := ansi.StringWidth(mark)
	rows := strings.Split(ansi.Wrap(text, max(1, width-indent-2), ""), "\n")
	for i := range rows {
		rows[i], mark = mark+rows[i], strings.Repeat(" ", indent)
	}
	return rows
}

func (a *actor) draw() {
	if a.habits.Hook != "" {
		a.records.status(a.scene)
	}
	width, height, err := term.GetSize(1)
	if err != nil {
		return
	}
	rows := a.look.header()
	for _, line := range a.talk {
		rows = append(rows, hang(line, width)...)
	}
	foot, cursorRow, cursorColumn := a.look.foot(a, width, height)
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
