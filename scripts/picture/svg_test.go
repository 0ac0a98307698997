//go:build picture

package picture

import (
	"bytes"
	"fmt"
	"html"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// theme is a terminal's colours.
type theme struct {
	background, foreground string
	palette                [8]string
}

var (
	dark  = theme{"#14171f", "#dde2ee", [8]string{"#14171f", "#f56f7d", "#62c98b", "#ecc265", "#6fa4f5", "#b78cf2", "#5cc8dc", "#dde2ee"}}
	light = theme{"#fdfdfb", "#22262e", [8]string{"#22262e", "#c62a35", "#2b8a47", "#c99500", "#1f62cf", "#8746c9", "#127c8f", "#d5d8de"}}
)

func (t theme) colour(c screen.Color, otherwise string) string {
	switch {
	case c.Kind == screen.Default:
		return otherwise
	case c.Kind == screen.Indexed && c.Index < 16:
		return t.palette[c.Index%8]
	case c.Kind == screen.Indexed:
		r, g, b, _ := ansi.IndexedColor(c.Index).RGBA()
		c.R, c.G, c.B = uint8(r>>8), uint8(g>>8), uint8(b>>8)
	}
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// The sizes in pixels of a cell, and of the window's edge.
const cellWidth, cellHeight, edge = 9, 20, 18

// shapes are the characters that a terminal draws to the edges of their cell, whatever its font.
var shapes = map[rune]string{
	'─': "M0 10h9v1h-9z", '│': "M4 0h1v20h-1z", '━': "M0 8.5h9v4h-9z", '▌': "M0 0h4.5v20h-4.5z",
	'├': "M4 0h1v10h4v1h-4v9h-1z", '┤': "M4 0h1v20h-1v-9h-4v-1h4z",
	'╭': "M4 20v-5q0-5 5-5v1q-4 0-4 4v5z", '╮': "M5 20v-5q0-5-5-5v1q4 0 4 4v5z",
	'╰': "M4 0v6q0 5 5 5v-1q-4 0-4-4v-6z", '╯': "M5 0v6q0 5-5 5v-1q4 0 4-4v-6z",
	'▂': "M0 15h9v5h-9z", '▄': "M0 10h9v10h-9z", '▆': "M0 5h9v15h-9z", '⎿': "M3 2h1v11h5v1h-6z",
	'▒': shade(),
}

func shade() (path string) {
	for y := 0; y < cellHeight; y++ {
		for x := float64(y%2) * 1.5; x < cellWidth; x += 3 {
			path += fmt.Sprintf("M%g %dh1.5v1h-1.5z", x, y)
		}
	}
	return path
}

// svg draws a tmux capture, cell by cell.
func (t theme) svg(capture string, columns, rows int) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="JetBrains Mono, DejaVu Sans Mono, monospace" font-size="15">`,
		columns*cellWidth+2*edge, rows*cellHeight+2*edge)
	fmt.Fprintf(&b, `<rect width="100%%" height="100%%" rx="10" fill="%s"/>`, t.background)
	for row, line := range screen.Parse(capture).Lines {
		x, y := edge, edge+row*cellHeight
		for _, span := range line.Spans {
			fg, bg := t.colour(span.Style.Fg, t.foreground), t.colour(span.Style.Bg, t.background)
			if span.Style.Reverse {
				fg, bg = bg, fg
			}
			fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, y, ansi.StringWidth(span.Text)*cellWidth, cellHeight, bg)
			fmt.Fprintf(&b, `<g fill="%s"`, fg)
			if span.Style.Dim {
				b.WriteString(` fill-opacity=".58"`)
			}
			if span.Style.Bold {
				b.WriteString(` font-weight="bold"`)
			}
			b.WriteString(">")
			for _, r := range span.Text {
				if shape, drawn := shapes[r]; drawn {
					fmt.Fprintf(&b, `<path transform="translate(%d %d)" d="%s"/>`, x, y, shape)
				} else if r != ' ' {
					fmt.Fprintf(&b, `<text x="%d" y="%d">%s</text>`, x, y+15, html.EscapeString(string(r)))
				}
				x += ansi.StringWidth(string(r)) * cellWidth
			}
			b.WriteString("</g>\n")
		}
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}
