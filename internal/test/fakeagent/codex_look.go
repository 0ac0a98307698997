package fakeagent

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// codexLook draws as Codex does. It has no Continuing, Bang or Vim of its own.
type codexLook struct{}

func dim(text string) string  { return "\x1b[2m" + text + "\x1b[0m" }
func bold(text string) string { return "\x1b[1m" + text + "\x1b[0m" }

func (codexLook) header() []string {
	return []string{"  >_ " + bold("Rehearsal agent"), "     " + dim("no model, no account")}
}

func (codexLook) prompt(text string) []string  { return []string{"", "\x1b[1;2m›\x1b[0m " + text} }
func (codexLook) failure(text string) []string { return []string{"", "■ " + text} }

func (codexLook) reply(text string) []string {
	return []string{"", dim("•") + " " + text, "", "  " + dim("Worked for 1s • "+clock.Now().Format("15:04"))}
}

func (codexLook) tool(command, output string) []string {
	return []string{"", bold("•") + " " + bold("Ran") + " " + command, "  └ " + output}
}

func (codexLook) interrupted(Scene) []string {
	return []string{"", "■ Conversation interrupted - use /feedback if something went wrong"}
}

func (codexLook) banner(c Cue) string {
	const limit = "You’ve hit your usage limit. Visit https://chatgpt.com/settings/usage to purchase more credits or try again "
	switch at := c.ResetsAt.Local(); {
	case c.Scene == NoCredit:
		return "Your workspace is out of credits. Add credits to continue."
	case at.IsZero():
		return limit + "later."
	case at.Format(time.DateOnly) == clock.Now().Format(time.DateOnly):
		return limit + at.Format("at 3:04 PM.")
	default:
		return limit + at.Format("at Jan 2") + ordinal(at.Day()) + at.Format(", 2006 3:04 PM.")
	}
}

func ordinal(day int) string {
	if day%10 < 1 || day%10 > 3 || day/10 == 1 {
		return "th"
	}
	return [...]string{"st", "nd", "rd"}[day%10-1]
}

func (codexLook) folded(text string, _ int) string {
	if n := utf8.RuneCountInString(text); n > 1000 {
		return fmt.Sprintf("[Pasted Content %d chars]", n)
	}
	return ""
}

// menu is a dialog with its first option selected. Hints that do not fit side by side get a row each.
func menu(width int, title []string, keys string, options ...string) (rows []string) {
	for _, line := range title {
		rows = append(rows, indented("  ", line, width)...)
	}
	rows = append(rows, "")
	for _, row := range indented("› 1. ", options[0], width) {
		rows = append(rows, "\x1b[1;7m"+row+"\x1b[0m")
	}
	for i, option := range options[1:] {
		rows = append(rows, indented(fmt.Sprintf("  %d. ", i+2), option, width)...)
	}
	if len(keys)+4 > width {
		keys = strings.ReplaceAll(keys, " | ", "\n")
	}
	return slices.Concat(rows, []string{""}, indented("  ", dim(keys), width))
}

func (codexLook) foot(a *actor, width, _ int) (rows []string, cursorRow, cursorColumn int) {
	const selectKeys = "enter select · esc back"
	switch a.scene {
	case Dialog:
		title := []string{bold("Would you like to run the following command?"), "", "Environment: " + bold("local"), "", "$ " + a.about}
		return menu(width, title, "Press enter to confirm or esc to cancel",
			"Yes, proceed (y)", "Yes, and don't ask again for this command (p)", "No, and tell Codex what to do differently (esc)"), -1, 0
	case Question:
		title := []string{"Question 1/1 (1 unanswered)", a.about}
		return menu(width, title, "tab to add notes | enter to submit answer | esc to interrupt", Choices[:]...), -1, 0
	case Plan:
		return menu(width, []string{bold("Implement this plan?")}, selectKeys, "Yes, implement this plan", "No, stay in Plan mode"), -1, 0
	case LimitMenu:
		title := []string{bold("Approaching rate limits"), dim("Switch to gpt-6-luna for lower credit usage?")}
		return menu(width, title, selectKeys, "Switch to gpt-6-luna", "Keep current model", "Keep current model (never show again)"), -1, 0
	case Picker:
		return menu(width, []string{bold("Select Model and Effort")}, selectKeys, "GPT-6.1-Sol (current)", "GPT-6-Luna"), -1, 0
	case Garbled:
		return garbled, -1, 0
	case Working:
		rows = []string{fmt.Sprintf("• %s %s", dim("Working"), dim(fmt.Sprintf("(%ds • esc to interrupt)", time.Now().Second()))), ""}
	default:
	}
	footer := []string{"", "  \x1b[38;5;223mGPT-6.1-Sol default\x1b[39m · \x1b[38;5;151m~/shop\x1b[39m"}
	if a.shown == "" {
		return slices.Concat(rows, []string{bold("›") + " " + dim("Ask Codex to do anything")}, footer, []string{"  " + bold("?") + " for shortcuts"}), len(rows), 2
	}
	rows = append(rows, hang(bold("›")+" "+a.shown, width)...)
	return slices.Concat(rows, footer), len(rows) - 1, ansi.StringWidth(rows[len(rows)-1])
}
