package claude

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// cell is a row without its margins or the sides of a rounded box.
func cell(row string) string {
	row = strings.TrimSpace(row)
	if inner, boxed := strings.CutPrefix(row, "│"); boxed {
		return strings.TrimSpace(strings.TrimSuffix(inner, "│"))
	}
	return row
}

// option reads "❯ 2. No". number is 0 for a row that has none.
func option(text string) (number int, pointed bool) {
	if text, pointed = strings.CutPrefix(text, pointer); pointed {
		text = strings.TrimLeft(text, " ")
	}
	n := 0
	for ; n < min(len(text), 2) && wording.IsDigit(text[n]); n++ {
		number = number*10 + int(text[n]-'0')
	}
	if !strings.HasPrefix(text[n:], ".") {
		return 0, pointed
	}
	return number, pointed
}

// optionList is a panel's list of choices.
type optionList struct {
	// start is its first row, or the row after the last if there is no list.
	start    int
	numbered bool
}

func findOptions(rows []screen.Line) optionList {
	pointed := -1
	for i := len(rows) - 1; i >= 0; i-- {
		number, isPointed := option(cell(rows[i].Text))
		if isPointed && pointed < 0 {
			pointed = i
		}
		// A message above the panel is not part of it.
		if mark, _ := lead(rows[i].Text); isBullet(mark) || mark == '✻' {
			break
		}
		if number == 1 && pointed >= 0 {
			return optionList{i, true}
		}
	}
	if pointed < 0 {
		return optionList{start: len(rows)}
	}
	number, _ := option(cell(rows[pointed].Text))
	start := pointed
	for start > 0 && cell(rows[start-1].Text) != "" && !strings.HasSuffix(cell(rows[start-1].Text), "?") {
		start--
	}
	return optionList{start, number > 0}
}

// question is the text of the first of some panels that has any, less what changes as a person moves about in it.
func question(panels ...[]screen.Line) []string {
	var rows []string
	for _, panel := range panels {
		tip := false
		for _, row := range panel {
			text := cell(row.Text)
			// A tip is bold, on every row that it wraps to.
			tip = strings.HasPrefix(text, "Tip: ") || tip && isBold(row)
			if text != "" && !tip && !wording.Starts(text, "╌", "──", "╭", "╰", "←", "☐", "☒") {
				rows = append(rows, strings.TrimSuffix(text, "ctrl+e to explain"))
			}
		}
		if len(rows) > 0 {
			break
		}
	}
	return rows
}

// permissionQuestions end the dialogs in which a tool asks to run.
var permissionQuestions = []string{
	"Do you want to proceed?", "Do you want to make this edit", "Do you want to create ", "Do you want to overwrite ",
	"Do you want to allow Claude to ", "Do you want to allow this connection", "Do you want to insert this", "Do you want to delete this",
}

// readDialog describes a dialog from its panel, the row where its list starts, and the hints about keys under it.
func readDialog(panel []screen.Line, list int, keys string) *ladder.Dialog {
	d := ladder.Notice("a dialog is open", question(panel[:list], panel)...)
	var options []string
	for _, row := range panel[list:] {
		options = append(options, strings.Trim(cell(row.Text), "╰─╯"))
	}
	text, offered := wording.Join(d.Text...), wording.Join(options...)
	switch {
	case isModelsQuestion(panel):
		d.Kind = agent.QuestionDialog
	case wording.Has(offered, "Yes, manually approve edits", "Yes, and manually approve edits", "No, keep planning"):
		d.Kind = agent.PlanDialog
	case wording.Has(text, permissionQuestions...) && strings.Contains(offered, "1. Yes") && !wording.Has(offered, "No, exit", "I trust", "usage credits"):
		d.Kind = agent.PermissionDialog
	}
	d.Choices = ladder.Choices(options, d.Kind == agent.PermissionDialog)
	// While a note is being typed, the hints name the editor's key, and Esc only closes the note.
	d.Escapable = strings.Contains(keys, "esc to cancel") && !strings.Contains(keys, "ctrl+g") || strings.HasSuffix(offered, "(esc)")
	return d
}

func isBold(row screen.Line) bool {
	return !row.Blank() && !slices.ContainsFunc(row.Spans, func(span screen.Span) bool {
		return !span.Style.Bold && strings.TrimSpace(span.Text) != ""
	})
}
