package claude

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// cell is a row without its margins or the sides of a rounded box.
func cell(row string) string {
	row = strings.TrimSpace(row)
	if inner, boxed := strings.CutPrefix(row, "│"); boxed {
		return strings.TrimSpace(strings.TrimSuffix(inner, "│"))
	}
	return row
}

// option reads "❯ 2. No". number is 0 for a row that has none.
func option(text string) (number int, pointed bool) {
	if text, pointed = strings.CutPrefix(text, pointer); pointed {
		text = strings.TrimLeft(text, " ")
	}
	n := 0
	for ; n < min(len(text), 2) && isDigit(text[n]); n++ {
		number = number*10 + int(text[n]-'0')
	}
	if !strings.HasPrefix(text[n:], ".") {
		return 0, pointed
	}
	return number, pointed
}

// optionList is a panel's list of choices.
type optionList struct {
	// start is its first row, or the row after the last if there is no list.
	start    int
	numbered bool
}

func findOptions(rows []screen.Line) optionList {
	pointed := -1
	for i := len(rows) - 1; i >= 0; i-- {
		number, isPointed := option(cell(rows[i].Text))
		if isPointed && pointed < 0 {
			pointed = i
		}
		// A message above the panel is not part of it.
		if mark, _ := lead(rows[i].Text); isBullet(mark) || mark == '✻' {
			break
		}
		if number == 1 && pointed >= 0 {
			return optionList{i, true}
		}
	}
	if pointed < 0 {
		return optionList{start: len(rows)}
	}
	number, _ := option(cell(rows[pointed].Text))
	start := pointed
	for start > 0 && cell(rows[start-1].Text) != "" && !strings.HasSuffix(cell(rows[start-1].Text), "?") {
		start--
	}
	return optionList{start, number > 0}
}

// A long question keeps this many bytes of its start and of its end.
const questionHead, questionTail = 240, 120

// question puts a dialog's text on one line, less what changes as a person
// moves about in it. A checksum keeps two long ones apart.
func question(rows []screen.Line) string {
	var words []string
	tip := false
	for _, row := range rows {
		text := cell(row.Text)
		// A tip is bold, on every row that it wraps to.
		tip = strings.HasPrefix(text, "Tip: ") || tip && isBold(row)
		if !tip && !wording.Starts(text, "╌", "──", "╭", "╰", "←", "☐", "☒") {
			words = append(words, strings.Fields(strings.TrimSuffix(text, "ctrl+e to explain"))...)
		}
	}
	text := strings.Join(words, " ")
	if len(text) <= questionHead+questionTail {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s [… %08x] %s",
		text[:questionHead], crc32.ChecksumIEEE([]byte(text)), text[len(text)-questionTail:]), "")
}

func isBold(row screen.Line) bool {
	return !row.Blank() && !slices.ContainsFunc(row.Spans, func(span screen.Span) bool {
		return !span.Style.Bold && strings.TrimSpace(span.Text) != ""
	})
}
