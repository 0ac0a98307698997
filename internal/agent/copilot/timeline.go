package copilot

import (
	"regexp"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// timeline is the conversation. Each entry starts with a mark in the second
// column, and the rest of it is indented further.
type timeline struct {
	lines []screen.Line
	// rows are the lines without the scroll bar and the blank ones at the end.
	rows         []string
	width        int
	scrolledBack bool
}

const scrollBar = "┃"

func newTimeline(lines []screen.Line, width int) timeline {
	t := timeline{lines: lines, width: width}
	var bar []screen.Color
	for _, line := range lines {
		row, barred := strings.CutSuffix(line.Text, scrollBar)
		if barred {
			bar = append(bar, line.StyleAt(len(row)).Fg)
		}
		t.rows = append(t.rows, strings.TrimRight(row, " "))
	}
	// The end of the timeline is a blank row.
	endsInText := len(t.rows) > 0 && t.rows[len(t.rows)-1] != ""
	t.rows = t.rows[:lastRow(t.rows, func(row string) bool { return row != "" })+1]
	// The bar is a track with a thumb of another colour, which is at its foot unless the timeline is scrolled.
	runs := slices.Compact(bar)
	t.scrolledBack = endsInText || len(runs) > 2 || len(runs) == 2 && runs[1].Kind == screen.Default
	return t
}

// toolEntry starts the entry of a tool that failed, whose mark is also that of an error.
var toolEntry = regexp.MustCompile(`^(Shell|Asked user|Read|Create|Edit|Search|Glob|Grep|List directory|Fetch)\b`)

// ending reads the last entry.
func (t timeline) ending() ladder.Ending {
	start := lastRow(t.rows, func(row string) bool { return screen.Indent(row) == 1 })
	if start < 0 || strings.HasPrefix(t.rows[start], " [Current]") {
		return ladder.Ending{} // the entry's mark has scrolled away
	}
	mark, first, _ := strings.Cut(t.rows[start][1:], " ")
	text := wording.Join(append([]string{first}, t.rows[start+1:]...)...)
	// A tool's name is bold, and its result hangs under it.
	isTool := t.lines[start].StyleAt(len(" ● ")).Bold || wording.Has(text, " └ ")
	switch {
	case mark == "✗" && strings.Contains(text, "Operation aborted by user"), mark == "●" && text == "Operation cancelled by user":
		return ladder.Ending{Interrupted: true}
	case mark == "✗" && !toolEntry.MatchString(text):
		return ladder.Failed(text)
	case mark == "●" && !isTool && !t.beforeFirstPrompt():
		reply := append([]string{"   " + first}, t.rows[start+1:]...)
		return ladder.Ending{LastWords: wording.Join(reply[ladder.LastLineStart(reply, t.width-2):]...)}
	default:
		return ladder.Ending{}
	}
}

// toolClock is how long a tool has run, at the right end of its first row.
var toolClock = regexp.MustCompile(` +(\d+[hms] ?)+$`)

func (t timeline) progress() string {
	var kept []string
	for _, row := range t.rows {
		if screen.Indent(row) == 1 {
			// The mark of a running tool blinks.
			_, row, _ = strings.Cut(toolClock.ReplaceAllString(row[1:], ""), " ")
		}
		if row != "" {
			kept = append(kept, row)
		}
	}
	return strings.Join(kept, "\n")
}

// beforeFirstPrompt means that the foot of the banner shows, with no prompt under it. The notices there look like replies.
func (t timeline) beforeFirstPrompt() bool {
	banner := lastRow(t.rows, func(row string) bool { return row == "   ▔▔▔▔" })
	return banner >= 0 && lastRow(t.rows, func(row string) bool { return strings.HasPrefix(row, " ❯") }) < 0
}
