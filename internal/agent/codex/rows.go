package codex

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// rows is a run of screen rows without their colours.
type rows []string

// rowsOf numbers rows as s.Lines does, and ends at the last one that shows anything.
func rowsOf(s screen.Screen) rows {
	r := rows(screen.Texts(s.Lines)).trim()
	// Some models scatter twinkling dots over the composer's blank cells.
	for i := max(0, len(r)-10); i < len(r); i++ {
		if wording.Has(r[i], "\xe2\xa0", "\xe2\xa1", "\xe2\xa2") {
			r[i] = strings.TrimRight(strings.Map(blankSparkle, r[i]), " ")
		}
	}
	r.blankComposerRules()
	return r.trim()
}

// blankComposerRules erases the two rules that newer versions draw around the
// composer. Older ones leave those rows blank, so both then read alike.
func (r rows) blankComposerRules() {
	var found []int
	for i := len(r) - 1; i >= 0 && len(found) < 3; i-- {
		if atMargin(r[i]) {
			found = append(found, i)
		}
	}
	if len(found) < 3 {
		return
	}
	bottom, mark, top := found[0], found[1], found[2]
	if strings.Trim(r[top], "─") == "" && r[top] == r[bottom] && mark == top+1 && wording.Starts(r[mark], "›", "»", "!") {
		r[top], r[bottom] = "", ""
	}
}

const sparkles = "⠁⠂⠄⠈⠐⠠⡀⢀"

func blankSparkle(r rune) rune {
	if strings.ContainsRune(sparkles, r) {
		return ' '
	}
	return r
}

// trim drops trailing blank rows.
func (r rows) trim() rows {
	for len(r) > 0 && r[len(r)-1] == "" {
		r = r[:len(r)-1]
	}
	return r
}

// tail is the last n rows before any trailing blank ones.
func (r rows) tail(n int) rows {
	r = r.trim()
	return r[max(0, len(r)-n):]
}

func (r rows) first() string {
	if len(r) == 0 {
		return ""
	}
	return r[0]
}

func (r rows) last() string { return r.tail(1).first() }

// lastParagraph splits r where its last run of non-blank rows starts.
func (r rows) lastParagraph() (before, paragraph rows) {
	r = r.trim()
	i := len(r)
	for i > 0 && r[i-1] != "" {
		i--
	}
	return r[:i], r[i:]
}

// join is the rows' words on one line.
func (r rows) join() string { return wording.Join(r...) }

// width is the pane's, or the least that it can be.
func (r rows) width(s screen.Screen) int {
	if s.Width > 0 {
		return s.Width
	}
	widest := 0
	for _, row := range r {
		if len(row) > widest {
			widest = max(widest, ansi.StringWidth(row))
		}
	}
	return max(widest, narrowest)
}

// narrowest is the least width that a pane is assumed to have.
const narrowest = 40

// version reads the session's header.
func (r rows) version() string {
	for _, row := range r {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(row, "│ "), "  "), ">_ OpenAI Codex (v"); ok {
			if version, _, closed := strings.Cut(rest, ")"); closed {
				return version
			}
		}
	}
	return ""
}

// loading reports whether the last header has no model yet, and no prompt follows it.
func (r rows) loading() bool {
	for _, row := range slices.Backward(r) {
		if strings.HasPrefix(row, "› ") {
			return false
		}
		if model, ok := strings.CutPrefix(row, "│ model: "); ok {
			return strings.HasPrefix(strings.TrimLeft(model, " "), "loading")
		}
	}
	return false
}

// atMargin reports whether the row has text in its first column.
func atMargin(row string) bool { return row != "" && row[0] != ' ' }

// afterNumber is s less the digits that start it, if any do.
func afterNumber(s string) (rest string, ok bool) {
	rest = strings.TrimLeft(s, "0123456789")
	return rest, len(rest) < len(s)
}
