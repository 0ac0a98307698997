package claude

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// activity is what stands between the last message and the box.
type activity struct {
	// conversation is the rows above all of that.
	conversation []screen.Line
	// These are reasons.
	working, overlay, delegated string
	// login is the agent's warning that it is not logged in.
	login  string
	dialog *ladder.Dialog
	// unfinished means that the spinner is hidden while a reply streams in.
	unfinished bool
	// goal means that a /goal is set.
	goal bool
}

const besideTheBox = "a dialog is open beside the box"

func readActivity(s screen.Screen, f frame, below footer) activity {
	var a activity
	rows := s.Lines[:f.top]
	for i, seen := len(rows)-1, 0; i >= 0 && seen < 2; i-- {
		if row := rows[i].Text; row != "" {
			if seen++; strings.Contains(row, "Jump to bottom") || strings.Contains(row, " new message") && strings.Contains(row, "↓") {
				a.overlay = "the conversation is scrolled back"
			}
		}
	}
	for rows = trimBlank(rows); len(rows) > 0 && isRightAligned(rows[len(rows)-1].Text, f.width); rows = trimBlank(rows[:len(rows)-1]) {
		if message := loginWarning(rows[len(rows)-1].Text); message != "" {
			a.login = message
		}
		a.goal = a.goal || strings.Contains(rows[len(rows)-1].Text, goalMark)
	}
	a.conversation = rows
	if ended := a.climb(rows); !ended {
		// The prompt mark is grey for as long as a turn runs.
		if s.Styled {
			a.unfinished = !below.resting && isMuted(s.Lines[f.top+1].StyleAt(0))
		} else {
			a.unfinished = !below.resting && lacksSummary(a.conversation)
		}
	}
	a.conversation = withoutTaskList(trimBlank(a.conversation))
	return a
}

// isRightAligned matches a passing notice, such as "Update installed".
func isRightAligned(row string, width int) bool {
	n := screen.Indent(row)
	return n >= 6 && (n >= 20 || n+ansi.StringWidth(row[n:]) >= width-3)
}

// climb goes up from the box to the last message, and reports whether it found
// that no turn can be running. Queued prompts, a survey or a long task list may
// all stand between a spinner and the box.
func (a *activity) climb(rows []screen.Line) (ended bool) {
	for end := len(rows); end > 0; {
		head := lastHead(rows[:end])
		block := rows[max(head, 0):end]
		mark, _ := lead(block[0].Text)
		asks := a.readChoices(block)
		inset := slices.IndexFunc(block, isInsetSpinner)
		switch {
		case head >= 0 && isSpinner(block, rows[end:]):
			a.working, a.conversation = "a spinner is showing", rows[:head]
			return false
		case inset >= 0:
			a.working, a.conversation = "a spinner is showing", rows[:max(head, 0)+inset]
			return false
		case head < 0:
			return false
		case isPointedOption(block):
			a.dialog = ladder.Notice(besideTheBox, question(rows[lastParagraph(trimBlank(rows[:head])):head], block)...)
			return true
		case mark == '✻':
			if leavesWork(unwrap(block[:min(len(block), 2)])) {
				a.delegated = "it waits for its subagents or workflows"
			}
			return true
		case asks && mark != '❯' && mark != '>':
			a.conversation = rows[:head]
		case isBullet(mark) && !isAgentList(block):
			return false
		case mark == '▝' || mark == '╰' && isBanner(rows[:head]):
			return true
		case mark == '─' || mark == '▔' || mark == '╭':
			panel := rows[head+1:]
			if list := findOptions(panel); list.numbered {
				a.dialog = ladder.Notice(besideTheBox, question(panel[:list.start], panel)...)
			}
			return true
		}
		end = head
	}
	return true
}

// leavesWork reports whether a turn's summary says that subagents or workflows go on. A shell or a monitor is not work.
func leavesWork(summary string) bool {
	return wording.Has(summary, "Waiting for", "still runn") && wording.Has(summary, "agent", "workflow", "teammate") ||
		strings.Contains(summary, "Waiting for") && !wording.Has(summary, "shell", "monitor")
}

// isPointedOption matches a list with its pointer in the first column. A prompt
// that starts with a number looks the same, until something answers it.
func isPointedOption(block []screen.Line) bool {
	number, pointed := option(block[0].Text)
	return pointed && number > 0 && lastResult(block) < 0
}

// isAgentList matches the list of background agents, and of workflows.
func isAgentList(rows []screen.Line) bool {
	rows = trimBlank(rows)
	return len(rows) > 0 && strings.HasPrefix(rows[len(rows)-1].Text, "  ◯ ") &&
		wording.Starts(strings.TrimSpace(rows[0].Text), "◯ ", "● main", "⏺ main")
}

// isBanner reports whether the rounded box that ends below rows is the welcome banner.
func isBanner(rows []screen.Line) bool {
	for i := len(rows) - 1; i >= 0 && wording.Starts(rows[i].Text, "│", "╭"); i-- {
		if wording.Has(rows[i].Text, "Welcome", "▝▜", "Claude Code v") {
			return true
		}
	}
	return false
}

// readChoices looks for a survey's row of keys, or a dialog's pointer where no
// message could have drawn it.
func (a *activity) readChoices(block []screen.Line) (asks bool) {
	for i, row := range block {
		n := screen.Indent(row.Text)
		if n > 2 || row.Text == "" {
			continue
		}
		text := cell(row.Text)
		if number, pointed := option(text); n == 1 && pointed && number > 0 {
			a.dialog = ladder.Notice(besideTheBox, question(block[:i+1])...)
		}
		if isKeyRow(text) || i == 0 && strings.HasSuffix(text, "(optional)") || strings.HasPrefix(text, "● How is Claude doing") {
			asks = true
		}
	}
	if asks && a.dialog == nil {
		text := question(block)
		for i, row := range text {
			text[i] = strings.TrimLeft(row, "●⏺✦ ")
		}
		a.dialog = &ladder.Dialog{Reason: "a survey takes the next key", Text: text, Beside: true, Survey: strings.HasPrefix(wording.Join(text...), "How is Claude doing")}
	}
	return asks
}

// isKeyRow matches "1: Bad    2: Fine" and its kind.
func isKeyRow(text string) bool {
	if len(text) > 3 && text[1:3] == ": " {
		_, next, _ := strings.Cut(text, "  ")
		next = strings.TrimLeft(next, " ")
		return len(next) > 2 && next[1] == ':' || strings.HasPrefix(text, "0: Dismiss")
	}
	return strings.HasSuffix(text, "0 to dismiss")
}

// isSpinner reports whether a block is the live row of a turn. after is the rows
// below it, where a narrow pane may have put the rest of that row.
func isSpinner(block, after []screen.Line) bool {
	switch mark, words := lead(block[0].Text); mark {
	case '·', '✢', '✳', '✶', '✽', '*', '∗':
		return words != "" && block[0].Text[utf8.RuneLen(mark)] == ' '
	case '✻':
		if isSummary(words) {
			return false
		}
		text := unwrap(block[:min(len(block), 2)])
		if len(block) == 1 && len(after) > 0 {
			text += after[0].Text
		}
		verb, _, _ := strings.Cut(words, " ")
		return strings.HasSuffix(verb, "ing") || wording.Has(text, "…", "...", "etrying", "to interrupt") || hasClock(text)
	case '●', '⏺':
		// A bullet alone is a reply whose first line is on its way.
		return isStillSpinner(words) || words == "" && len(trimBlank(block)) == 1
	case '❯', '>', '!', '※', '∴', '│':
		return false
	default:
		return hasSpinnersWords(block[0].Text)
	}
}

// hasSpinnersWords knows a spinner with frames that are new, or with none.
func hasSpinnersWords(row string) bool {
	mark, words := lead(row)
	if unicode.IsLetter(mark) {
		words = row
	}
	return ladder.StartsWithSpinner(row) || isStillSpinner(words) || strings.Contains(row, " to int") && offersInterrupt(strings.ToLower(row))
}

// isInsetSpinner matches a spinner one cell in, where no message's text stands.
func isInsetSpinner(row screen.Line) bool {
	return screen.Indent(row.Text) == 1 && strings.Contains(row.Text, "…") && hasSpinnersWords(row.Text[1:])
}

// hasClock matches the "(12s" that follows a task's name in a spinner's row.
func hasClock(text string) bool {
	at := strings.LastIndex(text, " (")
	return at >= 0 && isClock(text[at+2:])
}

// isSummary matches the rows that share a frame of the spinner but stay on
// screen, such as "✻ Worked for 3s".
func isSummary(words string) bool {
	verb, rest, _ := strings.Cut(words, " ")
	if verb == "Waiting" {
		return len(rest) > 4 && rest[:4] == "for " && wording.IsDigit(rest[4])
	}
	return strings.HasSuffix(verb, "ed") && strings.HasPrefix(rest, "for ") || wording.Starts(words, "Running scheduled", "Claude resuming")
}

// isStillSpinner matches the bulleted "Puzzling… (3s)" of reduced motion, and
// "Reading 2 files…".
func isStillSpinner(words string) bool {
	label, detail, found := strings.Cut(words, "…")
	if !found || detail != "" {
		detail, bracketed := strings.CutPrefix(detail, " (")
		return bracketed && (isClock(detail) || wording.Starts(detail, "esc to", "ctrl+", "thinking"))
	}
	verb, rest, _ := strings.Cut(label, " ")
	return strings.HasSuffix(verb, "ing") && (rest == "" || wording.IsDigit(rest[0]))
}

// lacksSummary reports whether the last prompt has a reply but no summary,
// on a version that ends every turn with one that gives the time.
func lacksSummary(rows []screen.Line) bool {
	var replied, prompted bool
	for head := lastHead(rows); head >= 0; head = lastHead(rows[:head]) {
		switch mark, words := lead(rows[head].Text); {
		case mark == '✻':
			return prompted && strings.Contains(words, "· done ")
		case mark == '❯' && !replied:
			return false
		case mark == '❯':
			prompted = true
		case isBullet(mark):
			replied = true
		}
	}
	return false
}

// withoutTaskList drops the list that stays above the box between turns, and under a dialog.
func withoutTaskList(rows []screen.Line) []screen.Line {
	start := lastParagraph(rows)
	if start == len(rows) || screen.Indent(rows[start].Text) != 2 {
		return rows
	}
	if title := rows[start].Text; wording.Has(title, " done, ", "ctrl+t to hide") && wording.Has(title, "asks (", "odos ") ||
		title == "  Todos" && start+1 < len(rows) && wording.Starts(rows[start+1].Text, "  ☐ ", "  ☒ ") {
		return trimBlank(rows[:start])
	}
	return rows
}
