// Package fingerprint makes the short hashes by which a ledger remembers a screen,
// a turn or an alert. They are stored, so the way that they are made must not change.
package fingerprint

import (
	"hash/fnv"
	"slices"
	"strconv"
)

// Of ignores white space, so that text has the same fingerprint however it is wrapped.
func Of(text string) string {
	h := fnv.New64a()
	_, _ = h.Write(slices.DeleteFunc([]byte(text), func(c byte) bool { return c <= ' ' }))
	return strconv.FormatUint(h.Sum64(), 36)
}

// OfEnd covers only the end of a conversation, which stays on screen when a pane is resized.
func OfEnd(text string) string {
	start := len(text)
	for kept := 0; start > 0 && kept < 200; start-- {
		if text[start-1] > ' ' {
			kept++
		}
	}
	return Of(text[start:])
}
