// Package screen turns the output of tmux capture-pane into rows of text that
// keep their colours, so that readers can tell a dim hint from a typed draft.
package screen

import (
	"slices"
	"strings"
	"sync"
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
	room   *room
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

// room is the memory of a Screen's lines and spans.
type room struct {
	lines []Line
	spans []Span
}

var rooms = sync.Pool{New: func() any { return &room{} }}

// Recycle lets a later Parse use the memory of s. Strings taken from s stay valid.
func (s Screen) Recycle() { rooms.Put(s.room) }

// Parse reads a capture taken with or without -e. A style carries over from one
// row to the next, because tmux prints only the changes.
func Parse(capture string) Screen {
	capture = strings.TrimSuffix(capture, "\n")
	s := Screen{room: rooms.Get().(*room)}
	rows := strings.Count(capture, "\n") + 1
	lines := slices.Grow(s.room.lines[:0], rows)
	spans := slices.Grow(s.room.spans[:0], rows+strings.Count(capture, "\x1b"))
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
		lines = append(lines, newLine(spans[first:len(spans):len(spans)]))
	}
	s.Lines, *s.room = slices.Clip(lines), room{lines, spans}
	return s
}

func newLine(spans []Span) Line {
	if len(spans) == 1 {
		return Line{strings.TrimRight(spans[0].Text, " "), spans}
	}
	size := 0
	for _, span := range spans {
		size += len(span.Text)
	}
	var text strings.Builder
	text.Grow(size)
	for _, span := range spans {
		text.WriteString(span.Text)
	}
	return Line{strings.TrimRight(text.String(), " "), spans}
}

// Text is the screen without colours or trailing blank rows.
func (s Screen) Text() string {
	var b strings.Builder
	for _, line := range s.Lines {
		b.WriteString(line.Text)
		b.WriteByte('\n')
	}
	return strings.TrimRight(b.String(), "\n")
}

// Indent is how many spaces a row starts with.
func Indent(row string) int {
	n := 0
	for n < len(row) && row[n] == ' ' {
		n++
	}
	return n
}

// Inert keeps text from a pane, a file or another machine from acting on the reader's terminal.
func Inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
