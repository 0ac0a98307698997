package claude

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// side is an edge of the rounded box of versions before 2.0. A cell of padding follows it.
const side = "│"

// squared redraws a rounded box at the foot of the screen as the two rules that
// later versions draw, so that one reader serves both.
func squared(s screen.Screen) (screen.Screen, bool) {
	bottom := len(s.Lines) - 1
	for bottom >= 0 && isIndented(s.Lines[bottom]) {
		bottom--
	}
	if bottom < 2 || !strings.HasPrefix(s.Lines[bottom].Text, "╰─") {
		return s, false
	}
	top := bottom - 1
	for top > 0 && wording.Starts(s.Lines[top].Text, side+" ", side+noBreakSpace) && strings.HasSuffix(s.Lines[top].Text, side) {
		top--
	}
	// Gemini CLI draws the same box, with its hint two cells further in.
	if top == bottom-1 || !strings.HasPrefix(s.Lines[top].Text, "╭─") || strings.HasPrefix(s.Lines[top+1].Text, side+" >   Type") {
		return s, false
	}
	s.Lines = slices.Clone(s.Lines)
	rule := screen.Line{Text: strings.NewReplacer("╰", "─", "╯", "─").Replace(s.Lines[bottom].Text)}
	s.Lines[top], s.Lines[bottom] = rule, rule
	for i := top + 1; i < bottom; i++ {
		row := s.Lines[i]
		_, padding := utf8.DecodeRuneInString(row.Text[len(side):])
		s.Lines[i] = part(row, len(side)+padding, len(row.Text)-len(side))
	}
	if c := s.Cursor; c != nil {
		s.Cursor = &screen.Cursor{X: c.X - 2, Y: c.Y, Visible: c.Visible}
	}
	return s, true
}

// part is the bytes of a row from one offset to another, with their styles.
func part(row screen.Line, from, to int) screen.Line {
	cut := screen.Line{Text: strings.TrimRight(row.Text[from:to], " ")}
	for _, span := range row.Spans {
		size := len(span.Text)
		if span.Text = span.Text[min(max(from, 0), size):min(max(to, 0), size)]; span.Text != "" {
			cut.Spans = append(cut.Spans, span)
		}
		from, to = from-size, to-size
	}
	return cut
}
