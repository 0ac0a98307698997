package claude

import (
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// progressRows is few enough that the rows stay in view as the spinner's tips
// grow and shrink under them.
const progressRows = 16

// progress is the end of the conversation, less blinking bullets and clocks.
func progress(rows []screen.Line) string {
	start := len(rows)
	for kept := 0; start > 0 && kept < progressRows; start-- {
		if rows[start-1].Text != "" {
			kept++
		}
	}
	var b strings.Builder
	for _, row := range rows[start:] {
		text := strings.TrimLeft(row.Text, " ")
		if mark, words := lead(text); isBullet(mark) {
			text = words
		}
		if text = withoutClock(text); text != "" && !strings.Contains(text, "to run in background") {
			b.WriteString(text)
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// withoutClock cuts a row where a clock starts, as in "Running… (16s · timeout 2m)".
func withoutClock(text string) string {
	for _, opener := range [...]string{"(", "· "} {
		for rest := text; ; {
			_, after, found := strings.Cut(rest, opener)
			if !found {
				break
			}
			if rest = after; isClock(after) {
				text = strings.TrimRight(text[:len(text)-len(after)-len(opener)], " ")
				break
			}
		}
	}
	return text
}

func isClock(text string) bool {
	n := 0
	for n < len(text) && (wording.IsDigit(text[n]) || n > 0 && text[n] == '.') {
		n++
	}
	return n > 0 && n < len(text) && strings.IndexByte("smh", text[n]) >= 0 && (n+1 == len(text) || wording.Starts(text[n+1:], " ", ")", "…"))
}
