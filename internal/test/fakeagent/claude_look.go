package fakeagent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// claudeLook draws as Claude Code does.
type claudeLook struct{}

var modeLabels = map[string]string{
	"default": "⏸ manual mode on · ", "plan": "⏸ plan mode on · ", "acceptEdits": "⏵⏵ accept edits on · ",
	"dontAsk": "⏵⏵ don't ask on · ", "auto": "⏵⏵ auto mode on · ", "bypassPermissions": "⏵⏵ bypass permissions on · ",
}

func (claudeLook) header() []string {
	return []string{" ▐▛███▜▌   Rehearsal agent", "▝▜█████▛▘  no model, no account"}
}

func (claudeLook) prompt(text string) []string  { return []string{"", "❯ " + text} }
func (claudeLook) reply(text string) []string   { return []string{"", "● " + text} }
func (claudeLook) failure(text string) []string { return []string{"  ⎿  " + text} }

func (claudeLook) tool(command, output string) []string {
	return []string{"", "● Bash(" + command + ")", "  ⎿  " + output}
}

func (claudeLook) interrupted(in Scene) []string {
	if in == Question {
		return []string{"", "● Declined to answer Claude's questions:", "  ⎿  · Which currency? (" + strings.Join(Choices[:], " / ") + ")"}
	}
	return []string{"  ⎿  Interrupted · What should Claude do instead?"}
}

func (claudeLook) banner(c Cue) string {
	switch {
	case c.Scene == NoCredit:
		return "Credit balance is too low"
	case c.ResetsAt.IsZero():
		return "You've hit your limit"
	case c.ResetsAt.Sub(clock.Now()) > 5*time.Hour:
		return "You've hit your weekly limit · resets " + c.ResetsAt.UTC().Format("Jan 2, 3:04pm") + " (UTC)"
	default:
		return "You've hit your 5-hour limit · resets " + c.ResetsAt.UTC().Format("3:04pm") + " (UTC)"
	}
}

func clockTime(t time.Time) string { return t.Local().Format("3:04pm") }

func (claudeLook) folded(text string, number int) string {
	switch breaks := strings.Count(text, "\n"); {
	case breaks <= 2 && len(text) <= 800:
		return ""
	case breaks == 0:
		return fmt.Sprintf("[Pasted text #%d]", number)
	default:
		return fmt.Sprintf("[Pasted text #%d +%d lines]", number, breaks)
	}
}

func (claudeLook) foot(a *actor, width, height int) (rows []string, cursorRow, cursorColumn int) {
	rule := grey(strings.Repeat("─", width))
	switch a.scene {
	case Dialog:
		return slices.Concat([]string{rule, " Bash command", ""}, indented("   ", a.about, width), []string{
			"", " Do you want to proceed?", " ❯ 1. Yes", "   2. Yes, and don't ask again", "   3. No", "", grey(" Esc to cancel · Tab to amend"),
		}), -1, 0
	case Question:
		hint := []string{grey("Enter to select · ↑/↓ to navigate · Esc to cancel")}
		if width < 50 {
			hint = []string{grey("Enter to select · ↑/↓ to navigate · Esc"), grey("to cancel")}
		}
		return slices.Concat([]string{rule, " ☐ Currency", ""}, indented("", a.about, width), []string{
			"", "❯ 1. " + Choices[0], "     Most orders", "  2. " + Choices[1], "     The rest", "  3. Type something.",
			rule, "  4. Chat about this", "",
		}, hint), -1, 0
	case Plan:
		dashes, line := "  "+grey(strings.Repeat("╌", width-4)), "  "+grey(strings.Repeat("─", width-4))
		return slices.Concat([]string{"  Ready to code?", "", "  Here is Claude's plan:", dashes}, hang("  "+a.about, width), []string{
			dashes, "", line, "  Claude has written up a plan and is ready to execute. Would you like to proceed?", "",
			"  ❯ 1. Yes, and use auto mode", "    2. Yes, manually approve edits", "    3. Tell Claude what to change",
		}), -1, 0
	case LimitMenu:
		return []string{
			rule, " What do you want to do?", "", " ❯ 1. Upgrade your plan", "   2. Stop and wait for limit to reset", "", grey(" Enter to confirm · Esc to cancel"),
		}, -1, 0
	case Picker:
		return []string{
			rule, " Select model", " Switch between Claude models.", "", " ❯ 1. Default (recommended)", "   2. Haiku", "", grey(" Enter to confirm · Esc to exit"),
		}, -1, 0
	case Garbled:
		return garbled, -1, 0
	default:
	}
	mark, footer := "❯", modeLabels[a.habits.Mode]+"? for shortcuts"
	var notice []string
	switch a.scene {
	case Working:
		rows = []string{fmt.Sprintf("\x1b[38;5;174m%c Rehearsing…\x1b[0m %s", []rune("✢✳✶✻")[time.Now().Unix()%4], grey(fmt.Sprintf("(%ds · esc to interrupt)", time.Now().Second()))), ""}
	case Continuing:
		at := clockTime(a.wall.ResetsAt)
		notice = slices.Concat(
			indented("  ⚠ ", "Usage limit reached · limit resets "+at, width),
			indented("    ", grey("Continuing automatically at "+at+" · esc to cancel"), width))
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
	return slices.Concat(rows, []string{rule}, notice, []string{grey("  " + footer)}), len(rows) - 1, ansi.StringWidth(box[len(box)-1])
}
