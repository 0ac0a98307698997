// Package screen turns the output of tmux capture-pane into rows of text that
// keep their colours, so that readers can tell a dim hint from a typed draft.
package screen

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Screen is what a pane shows at one moment.
type Screen struct {
	Lines []Line
	// Styled is false for a capture with no colours, where a hint and a draft
	// can be told apart only by their words.
	Styled bool
	// Width and Height are in cells, or 0 where they are not known.
	Width, Height int
	// Cursor is nil where its position is not known.
	Cursor *Cursor
	Title  string
}

// Cursor is the terminal's cursor. Y is an index into Screen.Lines.
type Cursor struct {
	X, Y    int
	Visible bool
}

// Line is one row.
type Line struct {
	// Text has no escape sequences and no trailing ASCII spaces.
	Text string
	// Spans cover the whole row, trailing spaces included.
	Spans []Span
}

// Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
}

// Blank reports whether the row shows no characters.
func (l Line) Blank() bool { return strings.TrimSpace(l.Text) == "" }

// Parse reads a capture taken with or without -e. A style carries over from one
// row to the next, because tmux prints only the changes.
func Parse(capture string) Screen {
	capture = strings.TrimSuffix(capture, "\n")
	rows := strings.Count(capture, "\n") + 1
	s := Screen{Lines: make([]Line, 0, rows)}
	spans := make([]Span, 0, rows+strings.Count(capture, "\x1b"))
	var style Style
	for row := range strings.SplitSeq(capture, "\n") {
		first := len(spans)
		for row = strings.TrimRight(row, "\r"); row != ""; {
			n := strings.IndexByte(row, ansi.ESC)
			if n < 0 {
				n = len(row)
			}
			if n > 0 {
				spans = append(spans, Span{row[:n], style})
			} else if n = styleLength(row); n > 0 {
				style.apply(row[2 : n-1])
				s.Styled = true
			} else {
				_, _, n, _ = ansi.DecodeSequence(row, ansi.NormalState, nil)
			}
			row = row[max(n, 1):]
		}
		s.Lines = append(s.Lines, newLine(spans[first:len(spans):len(spans)]))
	}
	return s
}

func newLine(spans []Span) Line {
	var text strings.Builder
	for _, span := range spans {
		text.WriteString(span.Text)
	}
	return Line{strings.TrimRight(text.String(), " "), spans}
}

// StyleAt is the style of the character at a byte offset of the row.
func (l Line) StyleAt(offset int) Style {
	for _, span := range l.Spans {
		if offset >= 0 && offset < len(span.Text) {
			return span.Style
		}
		offset -= len(span.Text)
	}
	return Style{}
}

// Texts is the text of each row.
func Texts(lines []Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return texts
}

// Text is the screen without colours or trailing blank rows.
func (s Screen) Text() string { return strings.TrimRight(strings.Join(Texts(s.Lines), "\n"), "\n") }

// Indent is how many spaces a row starts with.
func Indent(row string) int { return len(row) - len(strings.TrimLeft(row, " ")) }

// Inert keeps text from a pane, a file or another machine from acting on the reader's terminal.
func Inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
