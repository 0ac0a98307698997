package gemini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// mode is what the keyboard does in the box, in the words of a reason.
type mode string

const (
	ordinary   mode = ""
	shellMode  mode = "the box is in shell mode"
	searchMode mode = "the history search is open"
	voiceMode  mode = "voice mode is on"
	vimNormal  mode = "the box is in vim's normal mode"
)

// inputBox is the input box, or a past prompt, which is drawn the same way.
type inputBox struct {
	agent.Box
	mode mode
	// first and last are the rows of its upper and lower edges.
	first, last int
}

// findBox finds the lowest thing that is shaped like the input box. Its edges
// are a rounded frame, half blocks, lines, or, without true colour, blank rows.
func findBox(rows []string) (inputBox, bool) {
	for i := len(rows) - 1; i > 0; i-- {
		if r := lead(rows[i]); r == '✦' {
			break
		}
		inner, sided := strings.CutPrefix(rows[i], "│")
		mode, text, marked := cutMark(inner)
		if !marked {
			continue
		}
		above := rows[i-1]
		if edge(above) == 0 && (sided && !strings.HasPrefix(above, "╭") || !sided && above != "") {
			continue
		}
		box := inputBox{Box: agent.Box{Top: i, Bottom: i}, mode: mode, first: i - 1}
		closed := box.extend(rows, text, sided)
		return box, closed
	}
	return inputBox{}, false
}

// cutMark splits the first row of a box at its prompt mark. YOLO mode draws a star.
func cutMark(row string) (m mode, text string, found bool) {
	if len(row) < 2 || row[0] != ' ' || row[1] == ' ' {
		return ordinary, "", false
	}
	mark, text, _ := strings.Cut(row[1:], " ")
	switch mark {
	case ">", "*":
		return ordinary, text, true
	case "!":
		return shellMode, text, true
	case "(r:)":
		return searchMode, text, true
	case "🎤":
		return voiceMode, text, true
	default:
		return ordinary, "", false
	}
}

// extend reads on from the row with the mark, and reports whether the box is closed below.
func (b *inputBox) extend(rows []string, text string, sided bool) bool {
	lines := []string{text}
	bare := rows[b.first] == ""
	next := b.Top + 1
	for ; next < len(rows); next++ {
		row, hasSide := strings.CutPrefix(rows[next], "│")
		if hasSide != sided || row != "" && screen.Indent(row) < 3 || bare && rows[next-1] == "" && isLabels(row) {
			break
		}
		lines = append(lines, strings.TrimPrefix(row, "   "))
	}
	closed := next < len(rows) && (edge(rows[next]) != 0 || sided && strings.HasPrefix(rows[next], "╰"))
	b.last = next
	if bare {
		closed = next == len(rows) || rows[next-1] == ""
		b.last = next - 1
		if len(lines) > 1 && rows[next-1] == "" {
			lines = lines[:len(lines)-1]
		}
	}
	if sided {
		for i, line := range lines {
			lines[i] = strings.TrimRight(strings.TrimSuffix(line, "│"), " ")
		}
	}
	b.Bottom, b.Text = b.Top+len(lines)-1, strings.Join(lines, "\n")
	// NO_COLOR adds a line on each side of the other edges.
	if b.first > 0 && b.last+1 < len(rows) && edge(rows[b.first]) != '─' && edge(rows[b.first-1]) == '─' && edge(rows[b.last+1]) == '─' {
		b.first, b.last = b.first-1, b.last+1
	}
	return closed
}

// settle empties a box that shows only its hint, and notes vim's normal mode.
// An empty box always has a hint, so one that shows nothing holds white space.
func (b *inputBox) settle(s screen.Screen, footer []string) {
	vim := func(name string) bool {
		return slices.ContainsFunc(footer, func(row string) bool { return strings.Contains(row, name) })
	}
	normal := vim("[NORMAL]")
	switch {
	case b.Text == "":
		b.Text = " "
	case !strings.HasPrefix(b.Text, "  ") || strings.HasSuffix(b.Text, "\n") || cursorAfterText(s.Lines[b.Bottom]):
	case b.Spells("Type your message or @path/to/file"), b.Spells("Press 'Esc' for NORMAL mode."), b.Spells("Type your shell command"):
		b.Text = ""
	case b.Spells("Press 'i' for INSERT mode."):
		b.Text, normal = "", true
	case b.Spells("Press 'i' for INSERT mode and 'Esc' for NORMAL mode."):
		b.Text, normal = "", !vim("[INSERT]")
	}
	if normal && b.mode == ordinary {
		b.mode = vimNormal
	}
}

// cursorAfterText tells a typed copy of a hint from the hint, which has the
// reversed cell that stands for the cursor in front of it.
func cursorAfterText(line screen.Line) bool {
	letters := false
	for _, span := range line.Spans {
		if span.Style.Reverse {
			return letters
		}
		letters = letters || strings.Trim(span.Text, " │>*!") != ""
	}
	return false
}

// A paste above either size is folded into a placeholder.
const foldLines, foldChars = 5, 500

// Room is ten rows at most, less in a pane that must also hold the borders and the footer.
func (Agent) Room(width, height int) agent.Room {
	return agent.Room{Columns: width - 6, Rows: min(10, height-8), FoldChars: foldChars, FoldBreaks: foldLines - 1}
}

// Holds reports whether the box spells text, or shows the placeholder with its exact size.
func (Agent) Holds(box agent.Box, text string) bool {
	if box.Spells(text) {
		return true
	}
	lines, chars := agent.PasteSize(text)
	if lines > foldLines {
		return box.Spells(fmt.Sprintf("[Pasted Text: %d lines]", lines))
	}
	return chars > foldChars && box.Spells(fmt.Sprintf("[Pasted Text: %d chars]", chars))
}
