package claude

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const (
	noBreakSpace = "\u00a0"
	pointer      = "❯"
	// elbow hangs a result under the message that it answers.
	elbow = "⎿"
)

// lead splits a row into its first character and the words after it.
func lead(row string) (rune, string) {
	r, size := utf8.DecodeRuneInString(row)
	return r, strings.TrimSpace(row[size:])
}

// trimBlank drops the blank rows at the end.
func trimBlank(rows []screen.Line) []screen.Line {
	for len(rows) > 0 && rows[len(rows)-1].Blank() {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// unwrap joins rows into one line with single spaces.
func unwrap(rows []screen.Line) string { return wording.Join(screen.Texts(rows)...) }

// lastParagraph is the index of the row after the last blank one.
func lastParagraph(rows []screen.Line) int {
	i := len(rows)
	for i > 0 && !rows[i-1].Blank() {
		i--
	}
	return i
}

// lastHead is the index of the last row that starts in the first column, as
// each message does, or -1.
func lastHead(rows []screen.Line) int {
	i := len(rows) - 1
	for i >= 0 && (rows[i].Text == "" || rows[i].Text[0] == ' ') {
		i--
	}
	return i
}

// isRunOn matches a row in the first column that starts with no message's mark.
// It is the rest of the row above, as tmux leaves it when a pane narrows.
func isRunOn(row string) bool {
	mark, _ := lead(row)
	if mark < utf8.RuneSelf {
		return mark != ' ' && (!strings.ContainsRune(">!#&*", mark) || len(row) > 1 && !wording.Starts(row[1:], " ", noBreakSpace))
	}
	return unicode.IsLetter(mark)
}

func runsOn(above, row screen.Line, width int) bool {
	n := screen.Indent(row.Text)
	if n > 2 || row.Blank() || above.Blank() || !isRunOn(row.Text[n:]) {
		return false
	}
	return n == 0 || strings.HasPrefix(above.Text, "  "+elbow) || n == 1 && ansi.StringWidth(above.Text) == width
}

// rejoined puts each row that ran on back where its message would have it.
func rejoined(rows []screen.Line, width int) []screen.Line {
	var joined []screen.Line
	for i, row := range rows {
		switch {
		case i > 0 && runsOn(rows[i-1], row, width):
			if joined == nil {
				joined = slices.Clone(rows[:i])
			}
			last := &joined[len(joined)-1]
			if ansi.StringWidth(rows[i-1].Text) != width {
				row.Text, row.Spans = " "+row.Text, slices.Concat([]screen.Span{{Text: " "}}, row.Spans)
			}
			*last = screen.Line{Text: last.Text + row.Text, Spans: slices.Concat(part(*last, 0, len(last.Text)).Spans, row.Spans)}
		case joined != nil:
			joined = append(joined, row)
		}
	}
	if joined == nil {
		return rows
	}
	return joined
}

func isBullet(mark rune) bool { return mark == '●' || mark == '⏺' }

// isColoured reports whether a row's last character is drawn in a colour.
func isColoured(row screen.Line) bool {
	c := row.StyleAt(len(row.Text) - 1).Fg
	return c.Kind == screen.Indexed && c.Index != 231 && c.Index != 16 || c.R != c.G || c.G != c.B
}

// isMuted reports whether a style is dim, or the grey that the themes use for dim.
func isMuted(s screen.Style) bool {
	switch c := s.Fg; c.Kind {
	case screen.RGB:
		return s.Dim || c.R == c.G && c.G == c.B && c.R >= 100 && c.R <= 180
	case screen.Indexed:
		return s.Dim || c.Index == 8 || c.Index >= 241 && c.Index <= 249
	default:
		return s.Dim
	}
}

// isRed reports whether a row's last character has the colour that the themes give an error.
func isRed(row screen.Line) bool {
	c := row.StyleAt(len(row.Text) - 1).Fg
	return c.Kind == screen.Indexed && slices.Contains([]uint8{1, 9, 131, 211}, c.Index) || c.Kind == screen.RGB && int(c.R) > int(c.G)+100 && c.B >= c.G
}
