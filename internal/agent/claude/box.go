package claude

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// frame is the input box: a prompt mark and its rows between two rules.
// Everything that the agent or a person can put on screen is indented, so a
// rule in the first column is never quoted or typed.
type frame struct {
	// top and bottom are the rows of the rules.
	top, bottom int
	mark        rune
	width       int
	// scrolled means that the first rows, and the mark, are out of sight.
	scrolled bool
}

// markWidth is the cells that the prompt mark and its space take.
const markWidth = 2

func isRule(row string) bool {
	return strings.HasPrefix(row, "────────") && strings.HasSuffix(row, "─")
}

// isScrolledRule matches the top rule of a box that has more rows than it shows.
func isScrolledRule(row string) bool {
	return strings.HasPrefix(row, "─── ↑ ") && strings.HasSuffix(row, "─")
}

// findFrame finds the box at the foot of the screen, under which there may be
// only the rows of its footer.
func findFrame(rows []screen.Line) (frame, bool) {
	bottom := len(rows) - 1
	var listed, flush bool
	for ; bottom >= 0; bottom-- {
		row := rows[bottom]
		if isIndented(row) || isPointedAgent(row.Text) {
			continue
		}
		if isCommandRow(row.Text) {
			listed = true
		} else if wording.Starts(strings.TrimPrefix(row.Text, " "), footerOpenings...) {
			flush = true
		} else {
			break
		}
	}
	if bottom < 2 || !isRule(rows[bottom].Text) {
		return frame{}, false
	}
	first := bottom - 1
	for first > 0 && (rows[first].Blank() || rows[first].Text[0] == ' ' || isRunOn(rows[first].Text)) {
		first--
	}
	if isScrolledRule(rows[first].Text) && first < bottom-1 {
		return frame{top: first, bottom: bottom, mark: '❯', width: utf8.RuneCountInString(rows[bottom].Text), scrolled: true}, true
	}
	if first == 0 {
		return frame{}, false
	}
	// A session's name may leave little of the top rule in a narrow pane.
	if top := rows[first-1].Text; !strings.HasSuffix(top, "─") || !strings.HasPrefix(top, "─") && screen.Indent(top) != 1 {
		return frame{}, false
	}
	mark, words := lead(rows[first].Text)
	after := strings.TrimPrefix(rows[first].Text, string(mark))
	switch {
	case !strings.ContainsRune("❯>!#&", mark), after != "" && !wording.Starts(after, " ", noBreakSpace):
		return frame{}, false
	case listed && !strings.HasPrefix(words, "/"), flush && mark == '>':
		// The first is a shell's output, and the second is Antigravity's box.
		return frame{}, false
	case !strings.HasPrefix(after, noBreakSpace) && !showsClaude(rows) && (mark != '❯' || showsAnother(rows[:first-1])):
		return frame{}, false
	}
	return frame{top: first - 1, bottom: bottom, mark: mark, width: utf8.RuneCountInString(rows[bottom].Text)}, true
}

// footerOpenings start the footer's stock rows, which are known wherever they stand.
var footerOpenings = []string{"? for shortcuts", "⏵⏵ ", "⏸ ", "esc to interrupt", "-- INSERT --", "-- NORMAL --"}

// isCommandRow matches a row of the list of slash commands, which some versions do not indent.
func isCommandRow(row string) bool {
	return strings.HasPrefix(row, "/") && strings.Contains(row, "  ")
}

// showsAnother looks for a message that starts with a sign that Claude Code does not use.
func showsAnother(rows []screen.Line) bool {
	return slices.ContainsFunc(rows, func(row screen.Line) bool {
		mark, _ := lead(row.Text)
		return row.Text != "" && mark >= utf8.RuneSelf && !unicode.IsLetter(mark) && !strings.ContainsRune("❯●⏺·✢✳✶✻✽⎿─╭│╰", mark)
	})
}

func isIndented(row screen.Line) bool { return strings.HasPrefix(row.Text, "  ") || row.Blank() }

// showsClaude looks for a sign that the box is not another agent's, since
// several draw one like it.
func showsClaude(rows []screen.Line) bool {
	return slices.ContainsFunc(rows, func(row screen.Line) bool {
		return wording.Starts(row.Text, "✻ ", "● ", "⏺ ", "  "+elbow, "  ? for shortcuts", "  ⏵⏵ ", "  ⏸ ", "  ! for ") ||
			wording.Has(row.Text, "Claude Code", "… (")
	})
}

// input is what stands in the box.
type input struct {
	box agent.Box
	// empty is true only on evidence. hint is the text shown in an empty box.
	empty bool
	hint  string
}

func (f frame) input(s screen.Screen) input {
	rows := s.Lines[f.top+1 : f.bottom]
	_, text := lead(rows[0].Text)
	if f.scrolled {
		text = "…" + strings.TrimSpace(rows[0].Text)
	}
	if len(rows) > 1 {
		parts := []string{text}
		for _, row := range rows[1:] {
			parts = append(parts, strings.TrimPrefix(row.Text, "  "))
		}
		text = strings.Join(parts, "\n")
	}
	in := input{box: agent.Box{Text: text, Top: f.top + 1, Bottom: f.bottom - 1}}
	if c := s.Cursor; c != nil && c.Y > f.top && c.Y < f.bottom && (c.Y > in.box.Top || c.X > markWidth) {
		return in
	}
	switch {
	case len(rows) > 1 && rows[len(rows)-1].Blank(), len(rows) > 1 && text[0] == '\n':
	case f.scrolled, wording.Starts(text, "[Pasted", "[Image", "[...Truncated"):
	case s.Styled:
		in.empty = showsNoInput(rows, isStockHint(wording.Join(text)))
	default:
		in.empty = text == "" || isStockHint(wording.Join(text))
	}
	if in.empty {
		in.hint, in.box.Text = wording.Join(text), ""
	}
	return in
}

// showsNoInput reports whether rows hold nothing, or only a dim hint. The drawn
// cursor is a reversed cell, which in an empty box is the first. Grey does for
// dim only in a stock hint, or behind that cursor.
func showsNoInput(rows []screen.Line, stock bool) bool {
	var underCursor, dim bool
	cell := 0
	for _, row := range rows {
		for _, span := range row.Spans {
			for _, r := range span.Text {
				blank := r == ' ' || r == '\u00a0'
				switch cell++; {
				case cell <= markWidth:
				case span.Style.Reverse && cell > markWidth+1:
					return false
				case blank:
				case span.Style.Dim, (stock || underCursor) && isMuted(span.Style):
					dim = true
				case span.Style.Reverse:
					underCursor = true
				default:
					return false
				}
			}
		}
	}
	return dim || !underCursor
}

const (
	queuedHint   = "Press up to edit queued messages"
	dispatchHint = "describe a task for a new session"
	// These follow an error, and say whether sending again can help.
	retryHint  = "Resend your message to try again"
	fixHint    = "Once fixed, resend your message"
	rewindHint = "Run /rewind to go back"
)

// working says what the hint shows of a running turn.
func (in input) working() string {
	if strings.HasPrefix(in.hint, "Press up to ") && strings.Contains(in.hint, "queued") {
		return "messages are queued"
	}
	return ""
}

// elsewhere says where the box sends its text, if not to this conversation.
func (in input) elsewhere() string {
	switch hint := strings.ToLower(in.hint); {
	case wording.Starts(hint, "describe a task", "start a task"):
		return "the agent view is open"
	case strings.HasPrefix(hint, "message @"):
		return "the box writes to another agent"
	}
	return ""
}

// isStockHint knows the fixed hints by their words, for a capture with no
// colours. Any other text there has to be taken for a draft.
func isStockHint(text string) bool {
	example, ok := strings.CutPrefix(text, `Try "`)
	if !ok {
		return slices.Contains([]string{queuedHint, dispatchHint, retryHint, fixHint, rewindHint}, text)
	}
	example, closed := strings.CutSuffix(example, `"`)
	if !closed {
		if example, ok = strings.CutSuffix(example, "…"); !ok {
			return false
		}
	}
	for _, stock := range [...]string{
		"fix lint errors", "fix typecheck errors", "how does * work?", "refactor *", "how do I log an error?",
		"edit * to...", "write a test for *", "create a util logging.py that...",
	} {
		before, after, hasFile := strings.Cut(stock, "*")
		rest, begins := strings.CutPrefix(example, before)
		if hasFile {
			rest = rest[strings.IndexByte(rest+" ", ' '):]
		}
		if begins && rest == after || !closed && (strings.HasPrefix(before, example) || begins && strings.HasPrefix(after, rest)) {
			return true
		}
	}
	return false
}

// Room is that of the full-screen layout. The older one has more.
func (Agent) Room(width, height int) agent.Room {
	return agent.Room{Columns: width - 3, Rows: max(3, height/2-5), FoldChars: 800, FoldBreaks: 2}
}

// Holds reports whether the box shows text and nothing else. A text that has
// scrolled is refused, since its hidden start could be anything.
func (Agent) Holds(box agent.Box, text string) bool {
	if box.Spells(text) {
		return true
	}
	number, ok := strings.CutPrefix(wording.Join(box.Text), "[Pasted text #")
	rest := strings.TrimLeft(number, "0123456789")
	if !ok || rest == number || strings.TrimSpace(text) == "" {
		return false
	}
	// The placeholder counts line breaks, and leaves out a count of none.
	for _, pasted := range []string{text, strings.TrimSpace(text)} {
		lines, _ := agent.PasteSize(pasted)
		breaks := lines - 1
		if count := " +" + strconv.Itoa(breaks); rest == count+" lines]" || rest == count+" line]" || rest == "]" && breaks == 0 {
			return true
		}
	}
	return false
}
