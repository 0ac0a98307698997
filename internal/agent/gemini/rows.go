package gemini

import (
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// rowsOf is the screen's text, less the scroll bar and the blank rows at its foot.
func rowsOf(s screen.Screen) []string {
	rows := make([]string, len(s.Lines))
	end := 0
	for i, line := range s.Lines {
		rows[i] = line.Text
		if last, size := utf8.DecodeLastRuneInString(line.Text); isBlock(last) {
			rest := line.Text[:len(line.Text)-size]
			if before, _ := utf8.DecodeLastRuneInString(rest); !isBlock(before) && len(rest) >= minEdge {
				rows[i] = strings.TrimRight(rest, " ")
			}
		}
		if rows[i] != "" {
			end = i + 1
		}
	}
	return rows[:end]
}

func isBlock(r rune) bool { return r == '█' || r == '▄' || r == '▀' }

// minEdge is the fewest cells that count as the edge of a box.
const minEdge = 8

// edge returns the character that a full-width line is made of, or 0.
func edge(row string) rune {
	r, size := utf8.DecodeRuneInString(row)
	if (r == '─' || r == '▄' || r == '▀') && len(row) >= minEdge*size && row[size:] == row[:len(row)-size] {
		return r
	}
	return 0
}

// lead returns the first character of a row that starts in the margin, or 0.
// Whatever a model or a tool writes is drawn further in, or inside a frame, so
// only Gemini CLI itself can put a character there.
func lead(row string) rune {
	if row = strings.TrimPrefix(row, " "); row == "" || row[0] == ' ' {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(row)
	return r
}

func isFrame(r rune) bool { return strings.ContainsRune("│╭╰├┌└", r) }

// unframe is the words of a row, without the frames around them.
func unframe(row string) string {
	return strings.TrimFunc(row, func(r rune) bool { return r == ' ' || r >= '─' && r <= '╿' || r == '←' })
}
