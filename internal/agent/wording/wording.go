// Package wording matches text against the several ways in which an agent, or
// its versions, may word one thing.
package wording

import (
	"slices"
	"strings"
)

// Has reports whether text holds any of the wordings.
func Has(text string, wordings ...string) bool {
	return slices.ContainsFunc(wordings, func(w string) bool { return strings.Contains(text, w) })
}

// Starts reports whether text starts with any of the wordings.
func Starts(text string, wordings ...string) bool {
	return slices.ContainsFunc(wordings, func(w string) bool { return strings.HasPrefix(text, w) })
}

// Ends reports whether text ends with any of the wordings.
func Ends(text string, wordings ...string) bool {
	return slices.ContainsFunc(wordings, func(w string) bool { return strings.HasSuffix(text, w) })
}

// Join puts the words of some rows on one line, with single spaces.
func Join(rows ...string) string { return strings.Join(strings.Fields(strings.Join(rows, " ")), " ") }

// IsDigit reports whether a byte is one of 0 to 9.
func IsDigit(b byte) bool { return b >= '0' && b <= '9' }

// Meanings maps each of several wordings to what it means.
type Meanings map[string]string

// Of is the meaning of the longest wording that text starts with, or "".
func (m Meanings) Of(text string) string {
	longest := ""
	for w := range m {
		if len(w) > len(longest) && strings.HasPrefix(text, w) {
			longest = w
		}
	}
	return m[longest]
}
