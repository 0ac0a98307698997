package codex

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// questions start the dialogs of no known kind that Codex opens by itself and then waits on.
// No title is longer than fits on one row of a narrow pane.
var questions = []string{
	"Allow Codex to", "Field ", "Submit with unanswered",
	"Resume paused goal?", "Approaching rate limits", "Usage limit reached", "You've reached your",
	"Your included usage", "Turn on Daybreak", "Giving this request", "Hooks need review", "Folder access", "Trust this folder?",
	"> You are in ", "> You are running Codex", "Do you trust the contents", "Choose working directory",
	"Update available", "New version available", "> Codex just got an upgrade",
	"Codex just got an upgrade", "> External agent config", "Welcome to Codex", "Sign in with ChatGPT", "Finish signing in",
	"> Use your own OpenAI API key", "This conversation is open in",
}

// dialogKinds gives the titles of the dialogs whose kind is known.
var dialogKinds = map[agent.DialogKind][]string{
	agent.PermissionDialog: {
		"Would you like to run", "Would you like to make", "Would you like to grant", "Would you like to send",
		"Do you want to approve network", "Allow command?", "Apply changes?",
	},
	agent.QuestionDialog: {"Question 1/", "Question 2/", "Question 3/", "Question 4/"},
	agent.PlanDialog:     {"Implement this plan?"},
}

// kindOf is the kind of dialog that a title starts.
func kindOf(title string) agent.DialogKind {
	for kind, titles := range dialogKinds {
		if wording.Starts(strings.TrimLeft(title, " ▌"), titles...) {
			return kind
		}
	}
	if strings.HasSuffix(title, " needs your approval.") {
		return agent.PermissionDialog
	}
	return agent.OtherDialog
}

// readDialog reads a screen with no composer. Whatever it finds is not typable.
func readDialog(r rows) ladder.Evidence {
	hints := " " + strings.ToLower(r.tail(3).join()) + " "
	if reason := r.fullScreenView(hints); reason != "" {
		return ladder.Evidence{Overlay: reason}
	}
	if last := r.last(); isStatus(last) && strings.Contains(last, "to interrupt") && wording.Starts(last, "• ", "◦ ", "▌ ") {
		return ladder.Evidence{Working: "a status row ends the screen", Progress: r[:len(r)-1].progress()}
	}
	if last := r.last(); atMargin(last) && !wording.Starts(last, "› ", "▌", "Press ") {
		return ladder.Evidence{}
	}

	top, chosen := r.dialogRows()
	title := r.questionRow(top)
	choices := len(r)
	if chosen >= 0 {
		choices = r.firstOption(chosen)
	}
	offered := r[choices:].join()
	offersKeys := wording.Has(hints, " enter ", " esc ", " space to ")
	asks := wording.Has(offered, "Yes, proceed", "tell Codex what") || wording.Has(hints, "to submit answer", "enter submit", "enter to submit")
	dismissible := wording.Has(hints, "esc to go", "esc back", "close", "dismiss", "to toggle", "to select", "esc to cancel")
	switch {
	case title >= 0 && (chosen >= 0 || offersKeys && (mentionsCodex(r[title:]) || wording.Starts(r[title], "  > External"))):
	case chosen >= 0 && (asks || offersKeys && !dismissible && isOption(strings.TrimLeft(r[chosen], " ›"))):
		title = top
	case chosen >= 0 && (offersKeys || r.isMenu(chosen)), wording.Has(hints, "press enter to confirm or esc to go back", "keep & next", "press esc to close"):
		return ladder.Evidence{Overlay: "a picker or panel has replaced the composer"}
	default:
		return ladder.Evidence{}
	}
	d := &ladder.Dialog{Reason: "a dialog has replaced the composer", Kind: kindOf(r[title]), Text: r[title:max(choices, title+1)].question()}
	if strings.Contains(offered, "No, and tell Codex what") {
		d.Kind = agent.PermissionDialog // a long patch may have pushed the title out of sight
	}
	d.Choices = ladder.Choices(r[choices:], d.Kind == agent.PermissionDialog)
	d.Escapable = wording.Has(hints, "esc to cancel", "esc to interrupt") || strings.Contains(offered, "(esc)")
	return ladder.Evidence{Dialog: d, Ending: ladder.Failed(r[:title].lastCell().errorText())}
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
			kindOf(text) != agent.OtherDialog)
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

// question is a dialog's text, less the counters that change while it waits.
func (r rows) question() []string {
	if len(r) > 1 && wording.Starts(strings.TrimSpace(r[0]), "Question ", "Field ") {
		r = r[1:]
	}
	var text []string
	for i, row := range r {
		row = strings.TrimLeft(row, " ▌")
		if i == 0 {
			row = strings.TrimPrefix(row, "> ")
		}
		text = append(text, row)
	}
	return text
}

// banner reads the choices that end r, and the error that brought them up.
func (r rows) banner() (*ladder.Dialog, ladder.Ending) {
	if _, chosen := r.dialogRows(); chosen >= 0 {
		r = r[:r.firstOption(chosen)]
	}
	_, text := r.lastParagraph()
	return ladder.Notice("a banner above the composer offers choices", text.question()...), ladder.Failed(r.lastCell().errorText())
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
