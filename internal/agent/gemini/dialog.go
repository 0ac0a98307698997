package gemini

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// How each dialog and overlay begins. One that is not listed is still known by
// its choices or by the keys that it names.
var (
	limitTitles = []string{"Usage limit reached", "Pro quota limit reached", "You have reached your daily", "You've reached your daily"}

	dialogTitles = []string{
		"Action Required", "Answer Questions", "Ready to start implementation", "? Get started", "Get started", "Enter Gemini API Key",
		"Waiting for auth", "Authentication timed out", "Authenticating to", "You've successfully", "You have successfully",
		"You are now signed out", "You are now logged out", "Error: Account Suspended", "Further action is required", "Waiting for verification",
		"Do you trust", "Workspace trust has changed", "Admin settings have changed", "New or changed", "New Agents Discovered",
		"? A potential loop", "We are currently experiencing", "Initialization Error", "Confirmation Required", "Shell Command Execution",
	}

	overlayTitles = []string{
		"Settings", "Select Theme", "Select Model", "Select Editor", "Select Voice", "Select Whisper", "Modify Trust Level", "Rewind",
		"Confirm Rewind", "Configure Footer", "Configure: ", "Chat Sessions (", "Loading sessions", "No auto-saved conversations",
		"No hooks configured", "Security Warning:", "Memory Inbox", "Extensions", "Loading extensions", "Gemini API Key Notice",
		"Vertex AI Notice", "Gemini Code Assist",
	}
)

// findDialog reads a dialog or an overlay that has taken the place of the box.
func findDialog(rows []string) (ladder.Evidence, bool) {
	i, p := lastPart(rows)
	if p == toolPart {
		if e, ok := readDialog(rows[frameTop(rows, i) : i+1]); ok {
			return e, true
		}
	}
	// A few have no frame. They start in the margin, under the conversation.
	start := i + 1
	for start < len(rows) && lead(rows[start]) == 0 {
		start++
	}
	for j := start; j < len(rows); j++ {
		if lead(rows[j]) != 0 && wording.Starts(strings.TrimSpace(rows[j]), "Chat Sessions (", "Error: Account Suspended") {
			start = j
		}
	}
	return readDialog(rows[start:])
}

// dialogOverBox reads a dialog that left the box on screen under it. The
// output of a tool that has finished is no dialog, whatever it quotes.
func dialogOverBox(rows []string) (ladder.Evidence, bool) {
	rows = rows[sinceLastWords(rows):]
	for {
		i, p := lastPart(rows)
		if p != toolPart {
			return ladder.Evidence{}, false
		}
		top := frameTop(rows, i)
		frame := rows[top : i+1]
		var status rune
		for _, row := range frame {
			if s := toolStatus(row); s != 0 && status != '?' {
				status = s
			}
		}
		if lead(rows[i]) != '└' && (status == 0 || status == '?') {
			if e, ok := readDialog(frame); ok && e.Dialog != nil {
				return e, true
			}
		}
		rows = rows[:top]
	}
}

func readDialog(rows []string) (ladder.Evidence, bool) {
	// Only a known title makes a dialog of rows with no frame. A frame with a title in its edge is another program's.
	framed := slices.ContainsFunc(rows, func(row string) bool { return lead(row) == '│' })
	if len(rows) > 0 && lead(rows[0]) == '╭' && unframe(rows[0]) != "" {
		return ladder.Evidence{}, false
	}
	// Older versions ask inside the frame of the calls that went before.
	if i := slices.IndexFunc(rows, func(row string) bool { return toolStatus(row) == '?' }); i > 0 {
		rows = rows[i:]
	}
	var lines []string
	for _, row := range rows {
		if line := strings.TrimLeftFunc(unframe(row), ladder.IsSpinner); line != "" || len(lines) > 0 {
			lines = append(lines, line)
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	if len(lines) == 0 {
		return ladder.Evidence{}, false
	}
	const wrapsOver = 3
	title := strings.TrimLeft(wording.Join(lines[:min(len(lines), wrapsOver)]...), ">⚠\ufe0f ")
	foot := wording.Join(lines[max(0, len(lines)-wrapsOver):]...)
	choices := firstChoice(lines)
	blocked := ladder.Evidence{Dialog: describeDialog(lines, choices)}
	switch {
	case wording.Starts(title, limitTitles...) || strings.HasPrefix(title, "We are currently") && strings.Contains(wording.Join(lines...), "Access resets"):
		// None of these menus offers Esc, so none is Escapable.
		blocked.Dialog.Reason, blocked.Dialog.Kind = "a usage-limit menu is open", agent.OtherDialog
		blocked.Ending.Limit = &agent.Limit{Banner: wording.Join(lines[:choices]...)}
		return blocked, true
	case wording.Starts(title, dialogTitles...) && (framed || edge(rows[0]) == 0):
		return blocked, true
	case wording.Starts(title, overlayTitles...) || wording.Has(foot, "Esc to close", "Press Esc to exit", "Press q to exit"):
		return ladder.Evidence{Overlay: "a picker or a viewer is open"}, true
	case framed && (choices < len(lines) ||
		wording.Has(foot, "(esc)", "Enter to select", "Enter to submit", "Press 'r' to restart", "Press R to restart", "Modify in progress")):
		return blocked, true
	default:
		return ladder.Evidence{}, false
	}
}

// describeDialog takes a dialog's lines, and the line on which its choices begin.
func describeDialog(lines []string, choices int) *ladder.Dialog {
	d := ladder.Notice("a dialog is open", slices.Clone(lines[:max(choices, 1)])...)
	d.Text[0] = strings.TrimPrefix(d.Text[0], "? ")
	// The heading repeats the command under it, cut to the pane's width. A resize must not make it another dialog.
	if heading := strings.Fields(d.Text[0]); len(heading) > 1 && heading[0] == "Shell" && strings.HasPrefix(wording.Join(d.Text[1:]...), strings.TrimSuffix(heading[1], "…")) {
		d.Text[0] = heading[0]
	}
	offered := wording.Join(lines[choices:]...)
	switch {
	case wording.Starts(lines[0], "Answer Questions"):
		d.Kind = agent.QuestionDialog
	case wording.Starts(lines[0], "Ready to start implementation"):
		d.Kind = agent.PlanDialog
	case wording.Has(offered, "Allow once", "Yes, allow once"):
		d.Kind = agent.PermissionDialog
	}
	d.Choices = ladder.Choices(lines[choices:], d.Kind == agent.PermissionDialog)
	d.Escapable = wording.Has(offered, "(esc)", "Esc to cancel")
	return d
}

// firstChoice is the line on which a list with a selected choice begins, or len(lines).
func firstChoice(lines []string) int {
	for selected, line := range slices.Backward(lines) {
		choice, ok := strings.CutPrefix(line, "● ")
		if choice = strings.TrimSpace(choice); !ok || choice == "" {
			continue
		}
		if number, _, _ := strings.Cut(choice, ". "); strings.Trim(number, "0123456789") == "" {
			for i := selected; i >= 0; i-- {
				if strings.HasPrefix(strings.TrimLeft(lines[i], "● "), "1. ") {
					return i
				}
			}
		} else if !wording.Starts(choice, "Yes", "No", "Modify", "Allow") {
			continue
		}
		for selected > 0 && lines[selected-1] != "" {
			selected--
		}
		return selected
	}
	return len(lines)
}
