package codex

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// questions start the dialogs that Codex opens by itself and then waits on.
// None is longer than fits on one row of a narrow pane.
var questions = []string{
	"Would you like to run", "Would you like to make", "Would you like to grant", "Would you like to send",
	"Do you want to approve network", "Allow command?", "Apply changes?", "Allow Codex to",
	"Question 1/", "Question 2/", "Question 3/", "Question 4/", "Field ", "Submit with unanswered",
	"Implement this plan?", "Resume paused goal?", "Approaching rate limits", "Usage limit reached", "You've reached your",
	"Your included usage", "Turn on Daybreak", "Giving this request", "Hooks need review", "Folder access", "Trust this folder?",
	"> You are in ", "> You are running Codex", "Do you trust the contents", "Choose working directory",
	"Update available", "New version available", "> Codex just got an upgrade",
	"Codex just got an upgrade", "> External agent config", "Welcome to Codex", "Sign in with ChatGPT", "Finish signing in",
	"> Use your own OpenAI API key", "This conversation is open in",
}

// readDialog reads a screen with no composer. Whatever it finds is not typable.
func readDialog(r rows, now time.Time) agent.Reading {
	hints := " " + strings.ToLower(r.tail(3).join()) + " "
	if reason := r.fullScreenView(hints); reason != "" {
		return agent.Reading{State: agent.Overlay, Reason: reason}
	}
	if last := r.last(); isStatus(last) && strings.Contains(last, "to interrupt") && wording.Starts(last, "• ", "◦ ", "▌ ") {
		return agent.Reading{State: agent.Working, Reason: "a status row ends the screen", Progress: r[:len(r)-1].progress()}
	}
	unknown := agent.Reading{Reason: "no composer or dialog is at the foot of the screen"}
	if last := r.last(); atMargin(last) && !wording.Starts(last, "› ", "▌", "Press ") {
		return unknown
	}

	top, chosen := r.dialogRows()
	title := r.questionRow(top)
	choices := len(r)
	if chosen >= 0 {
		choices = r.firstOption(chosen)
	}
	offersKeys := wording.Has(hints, " enter ", " esc ", " space to ")
	asks := chosen >= 0 && wording.Has(r[choices:].join(), "Yes, proceed", "tell Codex what") || wording.Has(hints, "to submit answer", "enter submit", "enter to submit")
	dismissible := wording.Has(hints, "esc to go", "esc back", "close", "dismiss", "to toggle", "to select", "esc to cancel")
	switch {
	case title >= 0 && (chosen >= 0 || offersKeys && (mentionsCodex(r[title:]) || wording.Starts(r[title], "  > External"))), chosen >= 0 && asks:
		if title < 0 {
			title = top
		}
	case chosen >= 0 && offersKeys && !dismissible && isOption(strings.TrimLeft(r[chosen], " ›")):
		title = top
	case chosen >= 0 && (offersKeys || r.isMenu(chosen)), wording.Has(hints, "press enter to confirm or esc to go back", "keep & next", "press esc to close"):
		return agent.Reading{State: agent.Overlay, Reason: "a picker or panel has replaced the composer"}
	default:
		return unknown
	}
	return agent.Reading{
		State:    agent.Blocked,
		Reason:   "a dialog has replaced the composer",
		Question: r[title:max(choices, title+1)].question(),
		Limit:    r[:title].limit(now),
	}
}

func mentionsCodex(r rows) bool {
	return wording.Has(r.join(), "Codex", "codex", "OpenAI", "openai.com")
}

// fullScreenView names a view that a person opened over the whole pane, or is "".
func (r rows) fullScreenView(hints string) string {
	top := r[:min(len(r), 3)].join()
	switch {
	case wording.Has(hints, "q to quit", "q close", "pgup/pgdn", "↵ rewind") && (wording.Has(hints, "% ─", "↑/↓ to scroll", "↵ rewind") || strings.Contains(top, " / / / /")):
		return "a pager is open"
	case wording.Starts(top, "Resume a previous session", "Fork a previous session"), wording.Has(hints, "enter resume ", "enter fork ", "enter to resume esc to start new"):
		return "the session picker is open"
	case wording.Starts(top, "Agent command center"):
		return "the agent command center is open"
	default:
		return ""
	}
}

// dialogRows finds the first row below the conversation's last mark, and the row
// that the pointer is on, or -1.
func (r rows) dialogRows() (top, chosen int) {
	chosen = -1
	pointed := false
	for top = len(r); top > 0; top-- {
		row := r[top-1]
		text := strings.TrimLeft(row, " ")
		switch {
		case !pointed && screen.Indent(row) <= 2 && (strings.HasPrefix(text, "› ") || strings.HasPrefix(text, "> ") && isOption(text[2:])):
			// A question's notes field has a pointer of its own, below the options.
			pointed = atMargin(row) || isOption(strings.TrimLeft(text, "›> "))
			if text[0] != '>' || mentionsCodex(r) {
				chosen = top - 1
			}
		case endsTurn(row), startsCell(row) && !strings.HasPrefix(row, "▌"):
			return top, chosen
		}
	}
	return top, chosen
}

// questionRow is the first row from top on that starts a known question, or -1.
func (r rows) questionRow(top int) int {
	i := slices.IndexFunc(r[top:], func(row string) bool {
		text := strings.TrimLeft(row, " ▌✨\u200a")
		return screen.Indent(row) <= 2 && (wording.Starts(text, questions...) && (!wording.Starts(text, "Field ") || strings.Contains(text, "/")) ||
			strings.HasSuffix(text, " needs your approval."))
	})
	if i < 0 {
		return -1
	}
	return top + i
}

func isOption(text string) bool {
	rest, numbered := afterNumber(text)
	return numbered && strings.HasPrefix(rest, ". ")
}

func isCheckbox(text string) bool { return wording.Starts(text, "[ ] ", "[x] ", "[-] ") }

// firstOption goes up from the pointer to the menu's first row.
func (r rows) firstOption(chosen int) int {
	first := chosen
	for i := chosen; i >= 0 && chosen-i < 40; i-- {
		if text := strings.TrimLeft(r[i], " ›>"); isOption(text) {
			if first = i; strings.HasPrefix(text, "1. ") {
				break
			}
		} else if i < chosen && r[i] == "" && r[max(i-1, 0)] == "" {
			break
		}
	}
	return first
}

// isMenu tells a list that shows no key hints from a sent prompt.
func (r rows) isMenu(chosen int) bool {
	text := strings.TrimLeft(r[chosen], " ›")
	return isOption(text) && len(r)-r.firstOption(chosen) > 1 || isCheckbox(text) || wording.Starts(text, "Loading ")
}

// question is a dialog's text on one line, less the counters that change while it waits.
func (r rows) question() string {
	if len(r) > 1 && wording.Starts(strings.TrimSpace(r[0]), "Question ", "Field ") {
		r = r[1:]
	}
	return clip(strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(r.join(), "▌", "")), "> "))
}

// banner is the text above the choices that end r, and the limit that brought them up.
func (r rows) banner(now time.Time) (string, *agent.Limit) {
	if _, chosen := r.dialogRows(); chosen >= 0 {
		r = r[:r.firstOption(chosen)]
	}
	_, text := r.lastParagraph()
	return text.question(), r.limit(now)
}

// subagentApproval is the notice, directly above the composer, that another thread has a dialog open.
func (r rows) subagentApproval() string {
	for _, row := range r.tail(8) {
		if notice, ok := strings.CutPrefix(row, "  ! "); ok && strings.HasPrefix(notice, "Approval needed in") {
			return notice
		}
	}
	return ""
}
