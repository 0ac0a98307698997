package screen

import (
	"strconv"
	"strings"
)

// Style is how a span is drawn. The zero value is the terminal's default.
type Style struct {
	Bold, Dim, Italic, Reverse bool
	Fg, Bg                     Color
}

// ColorKind says which fields of a Color mean something.
type ColorKind uint8

// The ways a terminal names a colour.
const (
	Default ColorKind = iota
	Indexed
	RGB
)

// Color is a foreground or background colour.
type Color struct {
	Kind    ColorKind
	Index   uint8
	R, G, B uint8
}

// styleLength is the length of the SGR sequence that text starts with, or 0.
func styleLength(text string) int {
	if !strings.HasPrefix(text, "\x1b[") {
		return 0
	}
	for i := 2; i < len(text); i++ {
		if c := text[i]; c == 'm' {
			return i + 1
		} else if c < '0' || c > ';' {
			break
		}
	}
	return 0
}

// apply takes the parameters of one SGR sequence, such as "1;38;5;75".
func (s *Style) apply(params string) {
	next := func() int {
		var field string
		field, params, _ = strings.Cut(params, ";")
		if field == "" {
			return 0
		}
		n, err := strconv.Atoi(field)
		if err != nil {
			return -1 // tmux uses sub-parameters only for underlines, which no reader needs
		}
		return n
	}
	color := func() Color {
		if next() == 5 {
			return Color{Kind: Indexed, Index: uint8(next())}
		}
		return Color{Kind: RGB, R: uint8(next()), G: uint8(next()), B: uint8(next())}
	}
	for more := true; more; more = params != "" {
		switch n := next(); {
		case n == 0:
			*s = Style{}
		case n == 1:
			s.Bold = true
		case n == 2:
			s.Dim = true
		case n == 22:
			s.Bold, s.Dim = false, false
		case n == 3 || n == 23:
			s.Italic = n == 3
		case n == 7 || n == 27:
			s.Reverse = n == 7
		case n == 38:
			s.Fg = color()
		case n == 48:
			s.Bg = color()
		case n == 58:
			color()
		case n == 39:
			s.Fg = Color{}
		case n == 49:
			s.Bg = Color{}
		case n >= 30 && n <= 37:
			s.Fg = Color{Kind: Indexed, Index: uint8(n - 30)}
		case n >= 90 && n <= 97:
			s.Fg = Color{Kind: Indexed, Index: uint8(n - 82)}
		case n >= 40 && n <= 47:
			s.Bg = Color{Kind: Indexed, Index: uint8(n - 40)}
		case n >= 100 && n <= 107:
			s.Bg = Color{Kind: Indexed, Index: uint8(n - 92)}
		}
	}
}
