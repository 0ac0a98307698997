package opencode

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// conversation is what stands above the box, less the sidebar.
type conversation struct {
	blocks []block
	// width is how many columns a reply's row may take.
	width int
	// toast is the text of the notice in the top right corner.
	toast []string
}

// block is a run of rows between blank ones: a paragraph, a prompt, a tool, or the line that closes a turn.
type block struct {
	// rows start at the text's column, and lines are the same rows on the screen.
	rows  []string
	lines []screen.Line
	// barred is true of a prompt, an error and a tool's output, never of a reply.
	barred bool
	// closes is true of the line under a turn: "▣  Build · Some Model · 4.0s".
	closes bool
	// covered means that a toast hides some of it.
	covered bool
}

func (b block) text() string { return wording.Join(b.rows...) }

func readConversation(lines []screen.Line, f frame) conversation {
	c := conversation{width: f.right - f.left - gutter}
	agentName, _, _ := strings.Cut(f.label, " ")
	rows := make([]string, f.top)
	open := false
	for i, line := range lines[:f.top] {
		row, toast, covered := uncover(columns(line.Text, f.left, f.right), f.right-f.left)
		if covered {
			c.toast = append(c.toast, toast)
		}
		if row == "" {
			open = false
			continue
		}
		barred := strings.HasPrefix(row, bar)
		row = strings.TrimPrefix(row, bar)
		margin := gutter
		if barred {
			margin--
		}
		rows[i] = row[min(margin, screen.Indent(row)):]
		if !open || c.blocks[len(c.blocks)-1].barred != barred {
			c.blocks = append(c.blocks, block{rows: rows[i:i], lines: lines[i:i], barred: barred, closes: !barred && closesTurn(rows[i], agentName)})
		}
		b := &c.blocks[len(c.blocks)-1]
		b.rows, b.lines, b.covered = b.rows[:len(b.rows)+1], b.lines[:len(b.lines)+1], b.covered || covered
		open = true
	}
	return c
}

// uncover takes the scroll bar and a toast off the right of a row.
func uncover(row string, full int) (rest, toast string, covered bool) {
	last, size := utf8.DecodeLastRuneInString(row)
	if !strings.ContainsRune("┃█▀▄", last) || width(row) < full-2 {
		return row, "", false
	}
	row = row[:len(row)-size]
	if at := strings.LastIndex(row, bar); last == '┃' && at >= 0 {
		row, toast, covered = row[:at], strings.TrimSpace(row[at+len(bar):]), true
	}
	return strings.TrimRight(row, " "), toast, covered
}

// closesTurn knows the line by its mark or, in the layouts that have none, by the agent's name and the model's.
func closesTurn(row, agentName string) bool {
	model, named := strings.CutPrefix(row, agentName+" ")
	return strings.HasPrefix(row, "▣") || strings.HasSuffix(row, " tok/s") ||
		named && (strings.HasPrefix(model, "· ") || strings.Contains(model, "-") && !strings.Contains(model, " "))
}

// back is the nth block from the bottom, counting from 0.
func (c conversation) back(n int) (block, bool) {
	if n >= len(c.blocks) {
		return block{}, false
	}
	return c.blocks[len(c.blocks)-1-n], true
}

// ending is the line that closes the last turn and the block above it, if nothing follows them.
func (c conversation) ending() (last block, closing string, ok bool) {
	end, _ := c.back(0)
	last, ok = c.back(1)
	return last, end.text(), ok && end.closes
}

func (c conversation) interrupted() bool {
	end, _ := c.back(0)
	return end.closes && strings.HasSuffix(end.text(), "interrupted")
}

func (c conversation) queued() bool {
	end, _ := c.back(0)
	return end.barred && len(end.rows) > 2 && strings.TrimSpace(end.rows[len(end.rows)-2]) == "QUEUED"
}

func (c conversation) backgroundTask() bool {
	return slices.ContainsFunc(c.blocks, func(b block) bool {
		return !b.barred && slices.ContainsFunc(b.rows, func(row string) bool {
			return strings.Contains(row, "Task (background)") && ladder.StartsWithSpinner(row)
		})
	})
}

// inlinePermission finds the dialog of version 1.0, which stood inside the tool's block, or returns nil.
func (c conversation) inlinePermission() *ladder.Dialog {
	for _, b := range c.blocks[max(0, len(c.blocks)-3):] {
		keys := slices.IndexFunc(b.rows, func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "enter accept") })
		if b.barred && keys >= 0 && slices.Contains(b.rows, "Permission required to run this tool:") {
			return &ladder.Dialog{Reason: "a permission dialog is open", Kind: agent.PermissionDialog, Text: b.rows[:keys]}
		}
	}
	return nil
}

// result is how the last turn ended. muted is the theme's colour for thinking.
func (c conversation) result(muted screen.Color) ladder.Ending {
	if message, failed := c.failure(); failed {
		return ladder.Failed(message)
	}
	if c.interrupted() {
		return ladder.Ending{Interrupted: true}
	}
	return ladder.Ending{LastWords: c.lastWords(muted)}
}

// failure is the error that ended the last turn: a barred block, just above the
// closing line, that is neither a tool's nor the prompt.
func (c conversation) failure() (message string, ok bool) {
	last, _, ok := c.ending()
	if !ok || !last.barred || c.interrupted() {
		return "", false
	}
	message = ladder.Unwrap(last.rows)
	// A new error is a toast too, which may hide the block that it repeats.
	if toast := ladder.Unwrap(c.toast); last.covered && len(last.rows) > 1 && strings.HasPrefix(toast, last.rows[1]) {
		message = toast
	}
	first, _ := utf8.DecodeRuneInString(message)
	if !unicode.IsLetter(first) && !unicode.IsDigit(first) && !strings.ContainsRune(`{["<`, first) || wording.Starts(message, agent.Prefix, "Thinking:") {
		return "", false
	}
	// An error's bar is red. A prompt's has the agent's colour, which may be red too.
	end, _ := c.back(0)
	if edge := colourOf(last.lines[0], bar); int(edge.R) > int(edge.G)+40 && edge != colourOf(end.lines[0], end.rows[0]) {
		return message, true
	}
	if above, seen := c.back(2); seen {
		return message, !above.closes
	}
	// Nothing shows what this block is. Only a fatal error makes it unsafe to guess wrong.
	return message, failure.Cause(message) == agent.Fatal
}

// lastWords is the last line of a reply that ends the conversation.
func (c conversation) lastWords(muted screen.Color) string {
	last, closing, ok := c.ending()
	// The closing line gains the turn's duration only once the model has had its last word.
	finished := !strings.HasPrefix(closing, "▣") || strings.Count(closing, "·") >= 2
	if !ok || !finished || last.barred || last.covered || last.closes || notReply(last.rows) {
		return ""
	}
	start := len(last.rows) - 1
	if muted.Kind != screen.Default && colourOf(last.lines[start], strings.TrimSpace(last.rows[start])) == muted {
		return "" // thinking
	}
	// Without colours, only its heading marks thinking, and a reply may follow one paragraph of it.
	if above, seen := c.back(2); seen && muted.Kind == screen.Default && wording.Starts(above.rows[0], "Thought:", "- Thought") {
		return ""
	}
	const margin = 2 // the space after a word, and a scroll bar
	start = ladder.LastLineStart(last.rows, c.width-margin)
	return withBrackets(ladder.Unwrap(last.rows[start:]))
}

// notReply reports whether unbarred rows are a tool's one-line form or the heading of some thinking.
func notReply(rows []string) bool {
	return screen.Indent(rows[0]) > 0 || ladder.StartsWithSpinner(rows[0]) || strings.Contains(rows[0], " view subagents") ||
		wording.Starts(rows[0], "$ ", "→ ", "← ", "✱ ", "% ", "◈ ", "⚙ ", "~ ", "│ ", "✓ ", "↳ ", "+ Thought", "- Thought", "Thought:", "Thought ·")
}

// withBrackets mends an answer to the watcher. Markdown takes its prefix for a link, and may hide the brackets.
func withBrackets(line string) string {
	answer, bare := strings.CutPrefix(line, strings.Trim(agent.Prefix, "[]"))
	if bare && (answer == " done" || answer == " handover" || strings.HasPrefix(answer, " waits:")) {
		return agent.Prefix + answer
	}
	return line
}

func (c conversation) progress() string {
	var text strings.Builder
	for _, b := range c.blocks {
		for _, row := range b.rows {
			if row == "" || b.closes || strings.HasPrefix(row, "↳ Retrying") {
				continue
			}
			text.WriteString(strings.Map(dropSpinner, row))
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func dropSpinner(r rune) rune {
	if ladder.IsSpinner(r) {
		return -1
	}
	return r
}
