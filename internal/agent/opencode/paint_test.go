package opencode

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// The tests draw screens with the geometry of opencode's layout code and the colours of its default theme.

type rgb [3]int

var (
	page, panel, element     = rgb{10, 10, 10}, rgb{20, 20, 20}, rgb{30, 30, 30}
	plain, grey, blue, alarm = rgb{238, 238, 238}, rgb{128, 128, 128}, rgb{92, 156, 245}, rgb{224, 108, 117}
)

type cell struct {
	text   string
	fg, bg rgb
}

// canvas is a pane. right is where the conversation ends, and y is its next free row.
type canvas struct {
	cells       [][]cell
	w, right, y int
	cursor      screen.Cursor
}

const paneHeight = 44

func newCanvas(w int) *canvas {
	c := &canvas{w: w, right: w - 2, y: 1, cells: make([][]cell, paneHeight)}
	for y := range c.cells {
		c.cells[y] = make([]cell, w)
	}
	c.fill(0, 0, w, paneHeight, page)
	return c
}

// newSession has the sidebar where opencode shows it by default.
func newSession(w int) *canvas {
	c := newCanvas(w)
	if w > 120 {
		c.right -= 42
		c.sidebar()
	}
	return c
}

func (c *canvas) sidebar() *canvas {
	c.fill(c.w-42, 0, 42, paneHeight, panel)
	for y, row := range []string{"", "Mend the basket", "", "Context", "12,138 tokens", "6% used", "", "LSP", "LSPs are disabled"} {
		c.put(c.w-40, y, row, plain)
	}
	c.put(c.w-40, paneHeight-4, "~/shop:main", grey)
	c.put(c.w-40, paneHeight-2, "• OpenCode 1.18.33", grey)
	return c
}

func (c *canvas) fill(x, y, w, h int, bg rgb) {
	for row := y; row < min(y+h, paneHeight); row++ {
		for col := max(x, 0); col < min(x+w, c.w); col++ {
			c.cells[row][col] = cell{" ", rgb{255, 255, 255}, bg}
		}
	}
}

func (c *canvas) put(x, y int, text string, fg rgb) {
	for _, r := range text {
		for i := range ansi.StringWidth(string(r)) {
			if x >= 0 && x < c.w {
				c.cells[y][x].text, c.cells[y][x].fg = []string{string(r), ""}[i], fg
			}
			x++
		}
	}
}

func wrapped(text string, limit int) []string { return strings.Split(ansi.Wrap(text, limit, ""), "\n") }

func (c *canvas) say(text string, fg rgb) *canvas {
	for _, row := range wrapped(text, c.right-5) {
		c.put(5, c.y, row, fg)
		c.y++
	}
	c.y++
	return c
}

func (c *canvas) barred(text string, edge, fg rgb) *canvas {
	for _, row := range wrapped("\n"+text+"\n", c.right-5) {
		c.fill(3, c.y, c.right-3, 1, panel)
		c.put(2, c.y, bar, edge)
		c.put(5, c.y, row, fg)
		c.y++
	}
	c.y++
	return c
}

func (c *canvas) prompt(text string) *canvas { return c.barred(text, blue, plain) }
func (c *canvas) reply(text string) *canvas  { return c.say(text, plain) }
func (c *canvas) tool(text string) *canvas   { return c.barred(text, page, plain) }
func (c *canvas) fail(text string) *canvas   { return c.barred(text, alarm, grey).closing("") }
func (c *canvas) done() *canvas              { return c.closing(" · 4.0s") }

func (c *canvas) closing(suffix string) *canvas {
	y := c.y
	c.say("▣  Build · Mock Model Large"+suffix, grey)
	c.put(5, y, "▣", blue)
	return c
}

// boxAt draws the box with its rule on the given row.
func (c *canvas) boxAt(left, right, rule int, text, label string, fg rgb) {
	input, labels := wrapped(text, right-left-5), wrapped(label, right-left-5)
	top := rule - len(labels) - len(input) - 2
	c.fill(left+1, top, right-left-1, rule-top, element)
	for y := top; y < rule; y++ {
		c.put(left, y, bar, blue)
	}
	for i, row := range input {
		c.put(left+3, top+1+i, row, fg)
	}
	for i, row := range labels {
		c.put(left+3, rule-len(labels)+i, row, plain)
	}
	c.put(left, rule, "╹", blue)
	c.put(left+1, rule, strings.Repeat("▀", right-left-1), element)
	c.cursor = screen.Cursor{X: left + 3, Y: top + 1, Visible: true}
	if fg != grey {
		c.cursor.X, c.cursor.Y = left+3+ansi.StringWidth(input[len(input)-1]), top+len(input)
	}
}

const (
	modelLabel = "Build · Mock Model Large Acme Cloud"
	spinning   = "⬝⬝■■■■⬝⬝ "
)

// foot draws a session's box. status is the left of the footer, and hint its right.
func (c *canvas) foot(text, label, status, hint string) *canvas {
	c.boxAt(2, c.right, paneHeight-3, text, label, plain)
	c.put(3, paneHeight-2, ansi.Truncate(status, c.right-4-len(hint), ""), grey)
	c.put(c.right-len(hint), paneHeight-2, hint, grey)
	return c
}

func (c *canvas) box(text string) *canvas {
	return c.foot(text, modelLabel, "~/shop", "ctrl+p commands")
}
func (c *canvas) idle() *canvas { return c.box("") }
func (c *canvas) busy(text string) *canvas {
	return c.foot(text, modelLabel, spinning+" esc interrupt", "ctrl+p commands")
}
func (c *canvas) retrying(message string) *canvas {
	return c.foot("", modelLabel, spinning+message, "")
}

func newHome(w int, text, label string, fg rgb) *canvas {
	c := newCanvas(w)
	size := min(75, w-4)
	left := (w - size + 1) / 2
	for y := 15; y < 18; y++ {
		c.put((w-34)/2, y, strings.Repeat("█▀▄▀ ", 7), grey)
	}
	c.boxAt(left, left+size, 25, text, label, fg)
	c.put(left+size-27, 26, "tab agents  ctrl+p commands", grey)
	for i, row := range wrapped("● Tip Some advice that is long enough to wrap in a narrow pane", size) {
		c.put(left, 29+i, row, grey)
	}
	c.put(2, paneHeight-2, "~/shop:main", grey)
	c.put(w-9, paneHeight-2, "1.18.33", grey)
	return c
}

// docked draws what takes the place of the box.
func (c *canvas) docked(text string) *canvas {
	c.y = paneHeight - 3 - len(wrapped(text, c.right-5))
	return c.barred(text, alarm, plain)
}

func (c *canvas) modal(size int, title, body string) *canvas {
	for _, row := range c.cells {
		for x := range row {
			for i := range 3 {
				row[x].fg[i], row[x].bg[i] = row[x].fg[i]*105/255, row[x].bg[i]*105/255
			}
		}
	}
	size = min(size, c.w-2)
	left, top, rows := (c.w-size)/2, paneHeight/4, wrapped(body, size-8)
	c.fill(left, top, size, len(rows)+4, panel)
	c.put(left+4, top+1, title, plain)
	c.put(left+size-7, top+1, "esc", grey)
	for i, row := range rows {
		c.put(left+4, top+3+i, row, plain)
	}
	c.cursor = screen.Cursor{X: left + 4, Y: top + 3, Visible: true}
	return c
}

// closed draws rows with a bar at each side: a toast, or the list of completions.
func (c *canvas) closed(left, top int, rows ...string) *canvas {
	c.fill(left, top, c.right-left, len(rows), panel)
	for i, row := range rows {
		c.put(left, top+i, bar+row, plain)
		c.put(c.right-1, top+i, bar, plain)
	}
	return c
}

func (c *canvas) with(change func(*canvas)) *canvas {
	change(c)
	return c
}

func (c *canvas) capture() string {
	var out strings.Builder
	var last cell
	for _, row := range c.cells {
		for _, now := range row {
			if now.fg != last.fg {
				fmt.Fprintf(&out, "\x1b[38;2;%d;%d;%dm", now.fg[0], now.fg[1], now.fg[2])
			}
			if now.bg != last.bg {
				fmt.Fprintf(&out, "\x1b[48;2;%d;%d;%dm", now.bg[0], now.bg[1], now.bg[2])
			}
			out.WriteString(now.text)
			last = now
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// views are the screen with and without colours and the cursor.
func (c *canvas) views() map[string]screen.Screen {
	capture := c.capture()
	coloured, bare := screen.Parse(capture), screen.Parse(ansi.Strip(capture))
	live, pointed := coloured, bare
	live.Cursor, pointed.Cursor = &c.cursor, &c.cursor
	return map[string]screen.Screen{"live": live, "colours": coloured, "cursor": pointed, "plain": bare}
}
