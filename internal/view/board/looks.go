package board

import (
	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Colours are the terminal's own first eight on its default background, so that
// they suit any theme. Yellow is faint on a light one, so it is never used for words.
var (
	plain  = tcell.StyleDefault
	bold   = plain.Bold(true)
	dim    = plain.Dim(true)
	green  = plain.Foreground(tcell.ColorGreen)
	yellow = plain.Foreground(tcell.ColorOlive)
	red    = plain.Foreground(tcell.ColorMaroon)
	purple = plain.Foreground(tcell.ColorPurple)
	cyan   = plain.Foreground(tcell.ColorTeal)
	urgent = red.Bold(true)
	alarm  = urgent.Reverse(true)
)

// look is how a state is drawn. No two share a mark or a bar, so colour only adds emphasis.
type look struct {
	mark, bar string
	style     tcell.Style
}

// notWatched is the strip's bar for a time with no state.
const notWatched = "·"

func lookOf(s agent.State) look {
	return [...]look{
		agent.Unknown: {"?", "?", plain},
		agent.Working: {"●", "▆", green},
		agent.Idle:    {"○", "▂", yellow},
		agent.Draft:   {"»", "»", cyan},
		agent.Blocked: {"▲", "▒", red},
		agent.Overlay: {"□", "□", cyan},
		agent.Limited: {"◐", "▄", purple},
		agent.Error:   {"×", "×", red},
		agent.Ended:   {"■", "_", red},
	}[s]
}

// badge is a state's mark, and words in its colour.
func badge(s agent.State, words string) line {
	l := lookOf(s)
	style := l.style
	if style == yellow {
		style = plain
	}
	return join(say(l.style, l.mark), say(style, " "+words))
}

// asciiFallbacks stand in for the board's own characters where the locale is not UTF-8.
func asciiFallbacks() map[rune]string {
	return map[rune]string{
		'●': "*", '○': "o", '◐': "c", '▲': "!", '×': "x", '»': ">", '□': "[", '■': "-",
		'▆': "#", '▒': "!", '▂': "o", '▄': "c", '━': "=", '▌': ">", '…': "~", '↳': "\\",
		'╭': "+", '╮': "+", '╰': "+", '╯': "+",
	}
}

// paint replaces what is on the screen.
func paint(screen tcell.Screen, rows []line) {
	// With no colours tcell would turn each dark one into reverse video.
	colourless := screen.Colors() == 0
	width, height := screen.Size()
	for y := range height {
		var row line
		if y < len(rows) {
			row = rows[y].clip(width)
		}
		x := 0
		for _, g := range row.fill(width) {
			if colourless {
				if g.text == lookOf(agent.Limited).bar {
					g.style = dim // its height alone is too near that of work
				}
				g.style = g.style.Foreground(tcell.ColorDefault).Background(tcell.ColorDefault)
			}
			screen.Put(x, y, g.text, g.style)
			x += g.width
		}
	}
	screen.Show()
}
