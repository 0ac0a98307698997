// Package mask finds keys, tokens and passwords in text.
package mask

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Mark stands where a secret was.
const Mark = "[masked]"

// find is one secret. It is sure if ordinary code or prose would not look so.
type find struct {
	start, end int
	sure       bool
}

// Secrets replaces whatever may be a secret with Mark, even if it is wrapped
// across lines. Call it before cutting text short or joining its lines: a part
// of a key is no longer recognised.
func Secrets(text string) string {
	// A colour code can stand in a key, or hide where one begins. Text that holds both loses its colours.
	if plain := uncoloured(text); plain != text {
		if finds := searchRows(plain, splitRows(plain)); len(finds) > 0 {
			return replace(plain, finds)
		}
	}
	return replace(text, searchRows(text, splitRows(text)))
}

func uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return ansi.Strip(text)
}

// merge sorts finds, and makes one of those that overlap.
func merge(finds []find) []find {
	slices.SortFunc(finds, func(a, b find) int { return cmp.Compare(a.start, b.start) })
	var merged []find
	for _, f := range finds {
		if last := len(merged) - 1; last >= 0 && f.start < merged[last].end {
			merged[last].end = max(merged[last].end, f.end)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

func replace(text string, finds []find) string {
	if len(finds) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, f := range merge(finds) {
		out.WriteString(text[done:f.start])
		out.WriteString(Mark)
		done = f.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// Holds reports whether text almost certainly holds a real secret. It passes
// over placeholders and plain words that Secrets would mask to be safe.
func Holds(text string) bool {
	return slices.ContainsFunc(search(uncoloured(text)), func(f find) bool { return f.sure })
}

func search(text string) []find {
	return slices.Concat(vendorTokens(text), labelledValues(text), privateKeys(text))
}

// privateKeys finds PEM blocks, and those that have lost their start or end.
func privateKeys(text string) []find {
	var finds []find
	// The end of a long output may begin inside a block.
	if before, after, found := strings.Cut(text, "-----END "); found && !strings.Contains(before, "-----BEGIN ") &&
		strings.Contains(after[:min(len(after), 32)], "PRIVATE KEY") && before != "" {
		finds = append(finds, find{0, len(before), false})
	}
	for at := 0; ; {
		i := strings.Index(text[at:], "-----BEGIN ")
		if i < 0 {
			return finds
		}
		start := at + i
		at = start + len("-----BEGIN ")
		label, _, closed := strings.Cut(text[at:min(len(text), at+48)], "-----")
		if !closed || !strings.Contains(label, "PRIVATE KEY") {
			continue
		}
		body, _, _ := strings.Cut(text[at:], "-----END "+label+"-----")
		end := min(len(text), at+len(body)+len("-----END "+label+"-----"))
		sure := false
		for word := range strings.FieldsFuncSeq(body[:min(len(body), 256)], func(r rune) bool { return !alnum(r) && r != '+' && r != '/' }) {
			sure = sure || len(word) >= 40 && !placeholder(word)
		}
		finds = append(finds, find{start, end, sure})
		at = end
	}
}

func alnum(r rune) bool { return digit(r) || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func digit(r rune) bool { return '0' <= r && r <= '9' }

// placeholder reports whether a value only shows where a secret would go.
// A long random key may spell one of the short signs by chance.
func placeholder(value string) bool {
	return mentions(value, "00000000 example placeholder changeme change_me change-me redacted ... ***") ||
		mentions(value, "xxxx your dummy fake sample -here _here") && (len(value) < 20 || switches(value)*3 < len(value))
}

// mentions reports whether a value holds one of some words, in any case.
func mentions(value, words string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(value, word) })
}

// random reports whether a value looks drawn by a machine: it keeps switching
// between digits, capitals and small letters, as words and names do not.
func random(value string) bool {
	n := switches(value)
	return n >= 4 && (strings.ContainsFunc(value, digit) || n*5 >= len(value))
}

func switches(value string) (n int) {
	last := 0
	for _, r := range value {
		class := 0
		switch {
		case digit(r):
			class = 1
		case 'a' <= r && r <= 'z':
			class = 2
		case 'A' <= r && r <= 'Z':
			class = 3
		}
		// A capital and then a small letter is how a word starts.
		if class != 0 && last != 0 && class != last && (last != 3 || class != 2) {
			n++
		}
		last = class
	}
	return n
}
