package mask

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Rows masks the rows of a screen. A key that was wrapped is masked on each row
// that holds a part of it. The number of rows and their borders stay the same.
func Rows(rows []string) []string {
	text := strings.Join(rows, "\n")
	lines := splitRows(text)
	var parts []find
	for _, f := range merge(searchRows(text, lines)) {
		for _, line := range lines[rowAt(lines, f.start):] {
			if line.start >= f.end {
				break
			}
			if start, end := max(f.start, line.start), min(f.end, line.end); start < end {
				parts = append(parts, find{start: start, end: end})
			}
		}
	}
	if len(parts) == 0 {
		return slices.Clone(rows)
	}
	return strings.Split(replace(text, parts), "\n")
}

// row is the content of one line, without its indentation and borders.
type row struct {
	start, end int
	// width is the column where the content ends.
	width int
	// cut means that the row may end in the middle of a word.
	cut bool
}

// margin is true of what agents draw beside text: space, borders and arrows.
func margin(r rune) bool {
	return unicode.IsSpace(r) || r == '|' || r == '>' || r > unicode.MaxLatin1 && unicode.IsSymbol(r)
}

func splitRows(text string) []row {
	var rows []row
	at, widest := 0, 0
	for line := range strings.SplitSeq(text, "\n") {
		// A shell continues a word after a backslash at the end of a line.
		left := strings.TrimSuffix(strings.TrimRightFunc(line, margin), `\`)
		content := strings.TrimLeftFunc(left, margin)
		rows = append(rows, row{start: at + len(left) - len(content), end: at + len(left), width: utf8.RuneCountInString(left)})
		widest = max(widest, utf8.RuneCountInString(strings.TrimRight(line, " \r")))
		at += len(line) + 1
	}
	for i := range len(rows) - 1 {
		rows[i].cut = cutInWord(text, rows[i], rows[i+1], widest)
	}
	return rows
}

const (
	// narrowest is the least width at which a row is taken to have filled its pane.
	narrowest = 20
	// padding is the most that an agent leaves free to the right of a full row.
	padding = 8
)

var (
	assignment = lazily(`^[A-Z][A-Z0-9_]+=[^=\s]`)
	plainWord  = lazily(`^[A-Za-z][a-z]+[.,:]?$`)
)

// cutInWord guesses whether next goes on with the last word of this row. A
// screen does not say, so in doubt it does: that only masks one word too many.
func cutInWord(text string, this, next row, widest int) bool {
	word, _, _ := strings.Cut(text[next.start:next.end], " ")
	switch {
	case this.start == this.end, word == "", strings.HasSuffix(text[:this.end], "KEY-----"), assignment().MatchString(word):
		return false
	case random(word), strings.IndexByte("-_/", text[this.end-1]) >= 0: // some agents wrap after a hyphen
		return true
	case this.width < narrowest, this.width+padding < next.width:
		return false
	}
	return this.width+padding >= widest || !plainWord().MatchString(word)
}

// rowAt is the first row that ends at or after an offset, or else the last.
func rowAt(rows []row, offset int) int {
	return sort.Search(len(rows)-1, func(i int) bool { return rows[i].end >= offset })
}

// searchRows is search for text that may have been wrapped. A break can stand
// for a space, as after --api-key, or for nothing, so it tries both.
func searchRows(text string, rows []row) []find {
	finds := search(text)
	if len(rows) == 1 {
		return finds
	}
	finds = append(finds, searchJoined(text, rows, func(row) string { return " " })...)
	finds = append(finds, searchJoined(text, rows, func(r row) string {
		if r.cut {
			return ""
		}
		return "\n"
	})...)
	finds = merge(finds)
	reached := 0
	for i := range finds {
		if finds[i].end > reached {
			reached = wordEnd(text, rows, finds[i].end)
			finds[i].end = reached
		}
	}
	return finds
}

// searchJoined searches the rows' contents, with glue after each, and gives the
// finds' places in text.
func searchJoined(text string, rows []row, glue func(row) string) []find {
	var joined strings.Builder
	starts := make([]int, len(rows))
	for i, r := range rows {
		starts[i] = joined.Len()
		joined.WriteString(text[r.start:r.end])
		joined.WriteString(glue(r))
	}
	all := joined.String()
	found := slices.Concat(vendorTokens(all), labelledValues(all))
	// A token at the start of a row is hidden by a word that was glued before it.
	for i, start := range starts {
		if i == 0 || !rows[i-1].cut {
			continue
		}
		if head := vendorTokens(all[start:min(len(all), start+64)]); len(head) > 0 && head[0].start == 0 {
			found = append(found, find{start: start, end: start + head[0].end})
		}
	}
	inText := func(offset int) int {
		i := sort.SearchInts(starts, offset+1) - 1
		return min(rows[i].start+offset-starts[i], len(text)-1)
	}
	var finds []find
	for _, f := range found {
		start, end := inText(f.start), inText(f.end-1)+1
		// With spaces for glue, an open quote or a cookie would run on to the end of the text.
		if space := strings.IndexByte(all[f.start:f.end], ' '); space >= 0 {
			last := rowAt(rows, start)
			for rows[last].cut && rows[last].end < end {
				last++
			}
			end = min(end, rows[last].end)
		}
		// A short word on the row after "token:" is more likely the next sentence.
		if f.end-f.start >= 6 && start < end {
			finds = append(finds, find{start: start, end: end})
		}
	}
	return finds
}

// wordEnd follows a secret that was found up to end through the rest of its
// word, over each row that is cut.
func wordEnd(text string, rows []row, end int) int {
	for i := rowAt(rows, end); rows[i].cut && strings.Trim(text[min(end, rows[i].end):rows[i].end], ".") == ""; i++ {
		next := text[rows[i+1].start:rows[i+1].end]
		length := strings.IndexAny(next, " \t\"'`,;&\\)")
		switch {
		case length == 0:
			return end
		case length < 0:
			length = len(next)
		}
		end = max(end, rows[i+1].start+length)
	}
	return end
}
