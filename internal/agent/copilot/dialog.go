package copilot

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// readDialog reads a dialog that reaches the last row, or returns nil.
func readDialog(rows []string) *ladder.Dialog {
	if len(rows) == 0 {
		return nil
	}
	switch above, last := rows[:len(rows)-1], rows[len(rows)-1]; {
	case strings.HasPrefix(last, "╰─"):
		// A tall dialog has lost its top.
		top := lastRow(above, func(row string) bool { return !strings.HasPrefix(row, "│") })
		return readFramed(above[top+1:])
	case isRule(last):
		return readForm(above[lastRow(above, isRule)+1:])
	default:
		return nil
	}
}

// readFramed reads a question with numbered choices, in a rounded frame.
func readFramed(framed []string) *ladder.Dialog {
	var rows []string
	for _, row := range framed {
		if row = strings.Trim(row, "│┃ "); !wording.Starts(row, "─", "╭", "╰") {
			rows = append(rows, row)
		}
	}
	first := lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimLeft(row, "❯ "), "1. ") })
	if first < 0 || !slices.ContainsFunc(rows[first:], isHint) {
		return nil
	}
	dialog := &ladder.Dialog{Reason: "a dialog has replaced the box", Text: rows[:first], Choices: ladder.Choices(rows[first:], true)}
	if strings.Contains(wording.Join(rows[first:]...), "what to do differently (Esc to stop)") {
		dialog.Kind, dialog.Escapable = agent.PermissionDialog, true
	}
	return dialog
}

func isHint(row string) bool { return wording.Starts(strings.TrimSpace(row), "↑/↓", "↑↓") }

// readForm reads the model's question, which stands between two rules: a heading,
// the question, and after a blank row a field with its choices.
func readForm(rows []string) *ladder.Dialog {
	if len(rows) == 0 || !strings.HasSuffix(wording.Join(rows...), "ctrl+d decline · esc cancel") {
		return nil
	}
	dialog := &ladder.Dialog{Reason: "a form has replaced the box"}
	if strings.HasPrefix(rows[0], " Copilot needs information") {
		dialog.Kind, dialog.Escapable, rows = agent.QuestionDialog, true, rows[1:]
	}
	rows = rows[:max(0, lastRow(rows, func(row string) bool { return row == "" }))]
	field := lastRow(rows, func(row string) bool { return row == "" })
	if field < 0 {
		dialog.Text = rows
		return dialog
	}
	dialog.Text = rows[:field]
	for _, row := range mask.Rows(rows[field+1:]) {
		if wording.Starts(row, " ❯ ", "   ") {
			dialog.Choices = append(dialog.Choices, strings.TrimLeft(row, " ❯"))
		}
	}
	return dialog
}
