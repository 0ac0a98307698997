package claude

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// readPanel reads a screen where a dialog or a picker stands in for the box.
// Nothing here is typable, so what is at stake is only what the owner is told.
func readPanel(s screen.Screen, now time.Time) ladder.Evidence {
	rows := trimBlank(s.Lines)
	unknown := ladder.Evidence{}
	picker := ladder.Evidence{Overlay: "a picker or a panel is open"}
	if start := lastParagraph(rows); isAgentList(rows[start:]) {
		rows = trimBlank(rows[:start])
	}
	if rows = withoutTaskList(rows); len(rows) > 1 && isRule(rows[len(rows)-1].Text) {
		rows = trimBlank(rows[:len(rows)-1])
	}
	if len(rows) == 0 {
		return unknown
	}
	keys, keysAt := keyHints(rows)
	if wording.Has(keys, "showing detailed transcript", "ctrl+o to toggle") {
		return ladder.Evidence{Overlay: "the transcript view is open"}
	}
	last := rows[len(rows)-1].Text
	if number, _ := option(cell(last)); screen.Indent(last) == 0 && keys == "" && number == 0 && !strings.HasPrefix(last, "╰─") {
		return unknown
	}
	edge := topEdge(rows)
	above, panel := trimBlank(rows[:max(edge, 0)]), rows[edge+1:max(keysAt, edge+1)]
	if isAnothersPanel(rows, edge, keysAt) {
		return unknown
	}
	list := findOptions(panel)
	body := panel[:list.start]
	for len(body) > 0 && cell(body[len(body)-1].Text) == "" {
		body = body[:len(body)-1]
	}
	text := wording.Join(question(body)...)
	blocked := ladder.Evidence{Dialog: readDialog(panel, list.start, keys), Progress: progress(above)}
	opened := edge >= 0 && (strings.Contains(rows[edge].Text, "▔") || len(above) > 0 && wording.Starts(above[len(above)-1].Text, "❯ /", "> /"))

	switch offers := list.numbered || keys != ""; {
	case isLimitMenu(body, panel[list.start:]):
		title := edge + len(body)
		blocked.Dialog = &ladder.Dialog{Reason: "the usage-limit menu is open", Text: []string{limitQuestion}, Choices: blocked.Dialog.Choices}
		blocked.Ending.Limit = menuLimit(slices.Concat(above, rows[edge+1:title]), panel[list.start:], s.Width, s.Styled, now)
		blocked.Ending.Limit.Escapable = strings.HasSuffix(keys, "esc to cancel")
		return blocked
	case offers && (isModelsQuestion(panel) || list.numbered && strings.Contains(text, "Do you want to ")):
		return blocked
	case edge >= 0 && isPicker(text):
		return picker
	case offers && isPlan(above, text):
		plan := trimBlank(above[:len(above)-1])
		blocked.Dialog.Text = append(blocked.Dialog.Text, question(plan[lastParagraph(plan):])...)
		return blocked
	case offers && (strings.Contains(text, "?") || list.numbered && !opened), isStartUp(unwrap(rows[edge+1:])):
		return blocked
	case edge >= 0 && !opened && list.start < len(panel) && (strings.Contains(text, "?") || strings.Contains(keys, "enter to confirm")):
		// Newer dialogs do not number their choices, and some name no keys.
		return blocked
	case edge >= 0 && !opened && list.start == len(panel) && strings.HasPrefix(keys, "enter to "):
		// A notice that came by itself has nothing to pick from, and holds the turn until Enter.
		return blocked
	case opened && screen.Indent(last) >= 2, offers && (edge >= 0 || isPicker(text) || strings.Contains(keys, "·")):
		return picker
	default:
		return unknown
	}
}

// isAnothersPanel knows the ways in which other programs draw theirs: Codex's
// pointer, a frame that is inset, titled or divided, keys straight under a rule.
func isAnothersPanel(rows []screen.Line, edge, keysAt int) bool {
	if edge >= 0 && (edge+1 == keysAt && screen.Indent(rows[keysAt].Text) == 0 || strings.HasPrefix(rows[edge].Text, "╭") &&
		strings.Trim(rows[edge].Text, "╭─╮") != "" && !strings.Contains(rows[edge].Text, "Claude Code")) {
		return true
	}
	return strings.HasPrefix(rows[len(rows)-1].Text, " ╰─") ||
		slices.ContainsFunc(rows[edge+1:], func(row screen.Line) bool {
			return wording.Starts(row.Text, "› ", "> You are running Codex", "├─")
		})
}

// keyHints is the closing paragraph that names a panel's keys, in lower case,
// and the row where it starts. With none, that is the row after the last.
func keyHints(rows []screen.Line) (string, int) {
	start := max(lastParagraph(rows), len(rows)-4)
	for ; start < len(rows); start++ {
		text := cell(rows[start].Text)
		if number, _ := option(text); number > 0 || !namesKey(strings.ToLower(text)) {
			continue
		}
		keys := strings.ToLower(unwrap(rows[start:]))
		// A shell's prompt may follow a dialog that was left on screen.
		if last := rows[len(rows)-1].Text; start < len(rows)-1 && screen.Indent(last) == 0 && strings.ContainsAny(last, "$#%>❯@~") {
			break
		}
		return keys, start
	}
	return "", len(rows)
}

func namesKey(text string) bool {
	return !wording.Has(text, "to interrupt", "to cycle", "to approve with") && wording.Has(text, "esc to ", "escape to ", "enter to ", "tab to ",
		"ctrl+g to ", "ctrl+o to toggle", "to navigate", "to adjust", "type to search", "showing detailed transcript")
}

// topEdge is the row of the rule above the panel, or -1 if it has scrolled away.
func topEdge(rows []screen.Line) int {
	for i := len(rows) - 2; i >= 0; i-- {
		row := rows[i].Text
		if n := screen.Indent(row); strings.HasPrefix(row, "╭─") || n < 2 && strings.HasSuffix(row, "▔") ||
			n <= 2 && wording.Starts(row[n:], "───", "▔▔▔") && !strings.Contains(row, "▲") && !strings.Contains(rows[i+1].Text, "Chat about this") {
			return i
		}
	}
	return -1
}

// isModelsQuestion goes by the title or the tabs, and the last row, since the model picks the words.
func isModelsQuestion(panel []screen.Line) bool {
	return slices.ContainsFunc(panel, func(row screen.Line) bool {
		text := cell(row.Text)
		return wording.Starts(text, "☐ ", "←  ☐ ", "←  ☒ ") || strings.HasSuffix(text, "Chat about this") ||
			strings.HasSuffix(text, " Type something else")
	}) || len(panel) > 0 && strings.HasPrefix(cell(panel[0].Text), "Ask · ")
}

// isPlan reports whether the dialog asks about the plan that is drawn above it.
func isPlan(above []screen.Line, text string) bool {
	return len(above) > 0 && strings.HasPrefix(cell(above[len(above)-1].Text), "╌") && strings.Contains(text, "plan")
}

// isPicker knows the panels that only a person opens by their titles.
func isPicker(text string) bool {
	return wording.Starts(text, "Select model", "Select Model", "Resume Session", "Resume session", "Rewind", "Effort", "Settings", "Status ",
		"Config ", "Usage ", "Stats ", "Help ", "Theme", "Permissions", "Manage MCP", "Hooks", "Hook Configuration", "Agents", "Skills",
		"Plugins", "Memory", "Select memory", "Background tasks", "Shell details", "Bash details", "Search prompts", "Export",
		"Select IDE", "Choose your preferred output", "Toggle thinking", "Quick Open", "Global Search", "/btw") &&
		!wording.Starts(text, "Settings Error", "Settings Warning", "Usage limit", "Usage credits") ||
		strings.HasPrefix(text, "Claude Code v") && strings.Contains(text, "general")
}

// isStartUp matches the steps of logging in and leaving, most of which ask no question.
func isStartUp(text string) bool {
	return wording.Has(text, "Select login method", "Paste code here", "Browser didn't open", "Opening browser to sign in",
		"Login successful. Press", "Security notes:", "Choose the text style", "Background work is running", "Press Enter to continue",
		"Press Enter to retry")
}
