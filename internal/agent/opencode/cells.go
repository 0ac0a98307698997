package opencode

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// opencode lays panels side by side and over each other, so a row is read by its columns.

// bar is the left edge of the box, a dialog, a prompt, an error and a tool's output.
const bar = "┃"

// advance walks row until it has passed limit columns, and returns the bytes and columns passed.
func advance(row string, limit int) (size, width int) {
	for size < len(row) && width < limit {
		if row[size] < utf8.RuneSelf {
			size, width = size+1, width+1
			continue
		}
		r, n := utf8.DecodeRuneInString(row[size:])
		w := 1
		if isFrame := r >= '─' && r <= '◻'; !isFrame && r != '·' && r != utf8.RuneError {
			var cluster string
			cluster, w = ansi.FirstGraphemeCluster(row[size:], ansi.GraphemeWidth)
			n = len(cluster)
		}
		size, width = size+n, width+w
	}
	return size, width
}

// farRight is a column past any pane's edge.
const farRight = 1 << 20

func width(s string) int {
	_, w := advance(s, farRight)
	return w
}

// columns is the part of row from one column up to another, less trailing spaces.
func columns(row string, from, to int) string {
	start, passed := advance(row, from)
	row = row[start:]
	if len(row) > to-passed {
		end, _ := advance(row, to-passed)
		row = row[:end]
	}
	return strings.TrimRight(row, " ")
}

// barAt reports whether the first thing in row is a bar in that column.
func barAt(row string, column int) bool {
	return screen.Indent(row) == column && strings.HasPrefix(row[column:], bar)
}

// colourOf is the colour in which text first starts in a row. It is the zero
// Color if the text is not there.
func colourOf(line screen.Line, text string) screen.Color {
	return line.StyleAt(strings.Index(line.Text, text)).Fg
}

// light is how a part of the screen is lit.
type light uint8

const (
	unlit  light = iota // no colours, or none whose brightness is known
	dimmed              // under a modal's backdrop
	bright
)

// dimmest is the brightest that a channel can be under a modal's backdrop,
// which is black with an opacity of 150 in 255. Every theme has something
// brighter: its text if it is dark, its background if it is light.
const dimmest = 108

func lightOf(lines []screen.Line) light {
	found := unlit
	for _, line := range lines {
		for _, span := range line.Spans {
			if strings.TrimLeft(span.Text, " ") == "" {
				continue
			}
			fg, known := brightness(span.Style.Fg)
			if bg, _ := brightness(span.Style.Bg); max(fg, bg) > dimmest {
				return bright
			}
			if !known {
				return unlit
			}
			found = dimmed
		}
	}
	return found
}

// brightness is a colour's strongest channel. The first 16 colours are the terminal's own choice.
func brightness(c screen.Color) (level int, known bool) {
	switch n := int(c.Index); {
	case c.Kind == screen.RGB:
		return int(max(c.R, c.G, c.B)), true
	case c.Kind == screen.Default || n < 16:
		return 0, false
	case n >= 232:
		return 8 + 10*(n-232), true
	default:
		return 55 + 40*max((n-16)/36, (n-16)/6%6, (n-16)%6), true
	}
}
