package codex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// footer is what stands under the composer: a status line that the user lays
// out, key hints, or both.
type footer struct {
	present bool
	// known means that some field is one that only Codex's footer has.
	known bool
	// resting means that it shows the hint that any text in the composer hides.
	resting   bool
	working   bool
	meterOnly bool
	popup     bool
	mode      string
	// goal means that a goal drives the session, and goalLimited that a usage limit has paused it.
	goal, goalLimited bool
}

const sideMode = "a side conversation is open"

// footerRows is more than a wrapped status line and two rows of hints take.
const footerRows = 7

func readFooter(r rows) footer {
	f := footer{present: len(r) > 0 && len(r) <= footerRows}
	fields := 0
	for _, row := range r {
		if ladder.IsShellPrompt(row) {
			return footer{}
		}
		if rest := strings.TrimLeft(row, " ›"); wording.Starts(rest, "/", "no matches", "loading") || wording.Has(rest, "enter to insert", "enter insert") {
			f.popup = true
		}
		f.known = f.known || wording.Has(row, " · ~", " · /")
		for part := range strings.SplitSeq(row, "·") {
			for part = strings.TrimSpace(part); part != ""; fields++ {
				field, rest, _ := strings.Cut(part, "  ")
				f.note(field)
				part = strings.TrimLeft(rest, " ")
			}
		}
	}
	f.meterOnly = fields == 1 && strings.HasSuffix(r.last(), "% context left")
	return f
}

func (f *footer) note(field string) {
	lower := strings.ToLower(field)
	spinner, size := utf8.DecodeRuneInString(field)
	switch {
	case isRunState(field), size == len(field) && ladder.IsSpinner(spinner):
		f.working = true
	case wording.Starts(lower, "esc to interrupt", "esc twice to interrupt", "ctrl+c to interrupt"):
		f.working = true
	case wording.Starts(lower, "tab to queue") && f.mode == "": // the list of shortcuts has this too
		f.working = true
	case wording.Starts(field, "Vim") && (len(field) < 5 || field[3] == ':') && field != "Vim: Insert":
		f.mode = "the composer is not in vim's insert mode"
	case field == "Shell mode" || field == "Bash mode":
		f.mode, f.known = "the composer is in shell mode", true
	case wording.Starts(field, "Side from", "Side starting"):
		f.mode, f.known = sideMode, true
	case strings.Count(field, " ") == 1 && strings.Contains(field, " [") && strings.HasSuffix(field, "]") && !wording.Starts(field, "Main "):
		f.mode = "a subagent's thread is shown"
	case wording.Starts(field, "reverse-i-search", "Find:"):
		f.mode, f.known = "a search has the keyboard", true
	case f.mode != "":
	case wording.Starts(lower, "esc ", "? / esc", "/ for commands", "press enter", "press esc", "press space"),
		wording.Starts(field, "enter ", "Enter next", "q close", "↑", "←/→", "Use ↑", "Browsing", "New activity"),
		wording.Has(lower, " again to ", "waiting for chord"):
		f.mode = "the footer offers keys for something that is open"
	}
	f.goal = f.goal || strings.Contains(field, "Pursuing goal")
	f.goalLimited = f.goalLimited || strings.Contains(field, "Goal hit usage")
	f.resting = f.resting || strings.HasPrefix(lower, "? for shortcuts")
	f.known = f.known || wording.Starts(lower, "gpt-", "tab to queue", "⏎ send", "plan mode", "← for agents", "vim: ") ||
		wording.Has(lower, "? for shortcuts", "% context left", "% left", "% used") ||
		wording.IsDigit(field[0]) && strings.HasSuffix(field, "K used")
}

// isRunState knows the status line's words for a running turn, whole or cut short.
func isRunState(field string) bool {
	word, cut := strings.CutSuffix(field, "…")
	if len(word) < 3 || len(word) < 5 && !cut {
		return false
	}
	return slices.ContainsFunc([]string{"Working", "Thinking", "Waiting", "Starting", "Undoing"}, func(state string) bool {
		return strings.HasPrefix(state, word)
	})
}
