package overview

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Length writes a duration as 40s, 12m, 3h 05m or 2d 4h.
func Length(d time.Duration) string {
	switch minutes := int(d.Minutes()); {
	case minutes < 1:
		return fmt.Sprintf("%ds", int(max(d, 0).Seconds()))
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("%dh %02dm", minutes/60, minutes%60)
	default:
		return fmt.Sprintf("%dd %dh", minutes/(24*60), minutes/60%24)
	}
}

// Clock writes a time in the reader's zone, with as much of the date as sets it apart from now.
func Clock(t, now time.Time) string {
	t, now = t.Local(), now.Local()
	switch {
	case t.Format(time.DateOnly) == now.Format(time.DateOnly):
		return t.Format("15:04")
	case now.Sub(t).Abs() < 6*24*time.Hour:
		return t.Format("Mon 15:04")
	}
	return t.Format("2 Jan 15:04")
}

// Tokens writes a count as 950, 20k or 1.2M.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_500:
		return fmt.Sprintf("%dk", (n+500)/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Count writes "1 nudge" or "2 nudges".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// NeedYou writes "1 needs you" or "2 need you".
func NeedYou(n int) string {
	if n == 1 {
		return "1 needs you"
	}
	return fmt.Sprint(n, " need you")
}

// OneLine is text that is safe to measure and to print in a row.
func OneLine(text string) string { return Spelled(screen.Inert(text)) }

// Spelled is for text that must be read exactly, such as a command. It keeps line breaks
// and tabs, and writes as an escape whatever could act on a terminal or reorder a row.
func Spelled(text string) string {
	var spelled strings.Builder
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	for i, r := range text {
		layout := r == '\n' || r == '\t' || strings.HasPrefix(text[i:], "\r\n")
		if !layout && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			spelled.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

// Gutter is the space between two columns.
const Gutter = 2

// Align pads each cell to its column's width in terminal cells, which
// text/tabwriter would count wrongly for wide characters.
func Align(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		for i, cell := range row[:len(row)-1] {
			lines[r] += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+Gutter)
		}
		lines[r] += row[len(row)-1]
	}
	return lines
}
