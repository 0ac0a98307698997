package pi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// conversation is the rows above the editor. Nothing marks whose words a row holds:
// a prompt, a reply and a tool's output differ only in colour and in the blank rows around them.
type conversation []screen.Line

// paragraph is a run of rows that are not blank.
type paragraph struct{ first, end int }

func paragraphs(rows []string) []paragraph {
	var found []paragraph
	for i, row := range rows {
		switch {
		case row == "":
		case i > 0 && rows[i-1] != "":
			found[len(found)-1].end++
		default:
			found = append(found, paragraph{i, i + 1})
		}
	}
	return found
}

// ending reads the last paragraph that is not one of pi's own asides.
func (c conversation) ending(styled bool, width int) ladder.Ending {
	rows := screen.Texts(c)
	for _, p := range slices.Backward(paragraphs(rows)) {
		text := wording.Join(rows[p.first:p.end]...)
		style := c[p.first].StyleAt(screen.Indent(rows[p.first]))
		// pi colours its own messages, and a reply that quotes one is not coloured.
		ownWords := !styled || style.Fg.Kind != screen.Default
		switch {
		case ownWords && strings.HasPrefix(text, "Warning: "):
			continue
		case ownWords && wording.Starts(text, "Operation aborted", "Error: Retry cancelled"), strings.HasSuffix(text, "attempts: Retry cancelled"):
			return ladder.Ending{Interrupted: true}
		case ownWords && strings.HasPrefix(text, "Error: "):
			message, _, _ := strings.Cut(text, " If this looks like a pi bug")
			return ladder.Failed(message)
		case p.end == len(rows)-1 && !style.Dim && !style.Italic:
			// Only a reply has a single blank row under it. A prompt and a tool's output have two.
			reply := rows[p.first:p.end]
			return ladder.Ending{LastWords: wording.Join(reply[ladder.LastLineStart(reply, width-1):]...)}
		}
		break
	}
	return ladder.Ending{}
}

// last is up to n of the last rows that are not blank, without their indents.
func (c conversation) last(n int) []string {
	var rows []string
	for _, line := range slices.Backward(c) {
		if !line.Blank() && len(rows) < n {
			rows = append(rows, strings.TrimSpace(line.Text))
		}
	}
	return rows
}

// spins looks for the spinner of a person's own command, which has a rule under it.
func (c conversation) spins() bool { return slices.ContainsFunc(c.last(2), ladder.StartsWithSpinner) }

func (c conversation) scrolledBack() bool {
	return slices.ContainsFunc(c.last(1), func(row string) bool { return strings.Contains(row, "↓ Jump to") })
}

// progress leaves out the clock of a running command.
func (c conversation) progress() string {
	rows := slices.DeleteFunc(screen.Texts(c), func(row string) bool {
		row = strings.TrimSpace(row)
		return row == "" || strings.HasPrefix(row, "Elapsed ") || ladder.StartsWithSpinner(row)
	})
	return strings.Join(rows, "\n")
}

var logoRow = regexp.MustCompile(`^ ▀▀█ +v(\d+\.\d+\.\d+)`)

func (c conversation) version() string {
	for _, line := range c {
		if match := logoRow.FindStringSubmatch(line.Text); match != nil {
			return match[1]
		}
	}
	return ""
}
