package board

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gdamore/tcell/v2"
)

// glyph is one character as the terminal draws it, in one or two cells.
type glyph struct {
	text  string
	width int
	style tcell.Style
}

// line is a row of glyphs. Only say makes one from text, so none holds a control character.
type line []glyph

func say(style tcell.Style, text string) line {
	var l line
	for text, width := range graphemes(inert(text)) {
		l = append(l, glyph{text, width, style})
	}
	return l
}

// inert removes what could act on the viewer's terminal, or reorder the rest of a row.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && r != '\u3000':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}

// graphemes measures with tcell's own ruler, so that the layout and the screen never disagree.
func graphemes(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		var ruler tcell.CellBuffer
		ruler.Resize(1, 1)
		for text != "" {
			rest, width := ruler.Put(0, 0, text, plain)
			if width == 0 || !yield(text[:len(text)-len(rest)], width) {
				return
			}
			text = rest
		}
	}
}

func gap(width int) line { return slices.Repeat(line{{" ", 1, plain}}, max(width, 0)) }

func join(parts ...line) line { return slices.Concat(parts...) }

// list joins the parts that are not empty, with a separator.
func list(separator line, parts ...line) line {
	var l line
	for _, part := range parts {
		if len(l) > 0 && len(part) > 0 {
			l = append(l, separator...)
		}
		l = append(l, part...)
	}
	return l
}

func (l line) width() (n int) {
	for _, g := range l {
		n += g.width
	}
	return n
}

// clip is as much of the line as fits.
func (l line) clip(width int) line {
	for i, g := range l {
		if width -= g.width; width < 0 {
			return l[:i:i]
		}
	}
	return l
}

// cut is clip, with a mark where something is missing.
func (l line) cut(width int) line {
	if l.width() <= width || width < 1 {
		return l.clip(width)
	}
	kept := l.clip(width - 1)
	return join(kept, say(l[len(kept)].style, "…"))
}

// fill is exactly width cells wide.
func (l line) fill(width int) line {
	l = l.cut(width)
	return join(l, gap(width-l.width()))
}

// spread puts left and right at the two ends of width cells. Left gives way.
func spread(width int, left, right line) line {
	if right = right.cut(width); len(right) == 0 {
		return left.fill(width)
	}
	room := width - right.width()
	return join(left.cut(room-1).fill(room), right)
}

// wrap breaks the line at spaces, into no more than most rows.
func (l line) wrap(width, most int) []line {
	var rows []line
	for len(l) > 0 && len(rows) < most {
		end := len(l.clip(width))
		if end == len(l) || end == 0 || len(rows) == most-1 {
			return append(rows, l.cut(width))
		}
		next := end
		for i := end; i > end/2; i-- {
			if l[i].text == " " {
				end, next = i, i+1
				break
			}
		}
		rows, l = append(rows, l[:end]), l[next:]
	}
	return rows
}

func (l line) restyled(change func(tcell.Style) tcell.Style) line {
	l = slices.Clone(l)
	for i := range l {
		l[i].style = change(l[i].style)
	}
	return l
}

// lapse writes a duration in at most five cells.
func lapse(d time.Duration) string {
	switch s := int(max(d, 0).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 10*60:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 3600:
		return fmt.Sprintf("%dm", s/60)
	case s < 10*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	case s < 48*3600:
		return fmt.Sprintf("%dh", s/3600)
	default:
		return fmt.Sprintf("%dd", min(s/86400, 9999))
	}
}
