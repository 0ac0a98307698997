package spool

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// wordClass is what \w stands for. Go's own \w is only ASCII, and an item whose
// sender is Jüri would not match.
const wordClass = `\pL_\pM\pN`

// Pattern compiles a user's regular expression, with ^ and $ at every line, and
// with \w and \W covering every script.
func Pattern(expression string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(expression); err != nil {
		return nil, err // quotes the expression as it was typed
	}
	// Each match is a quotation, a class in brackets, or one escape.
	parts := regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\\.`)
	return regexp.Compile("(?m)" + parts.ReplaceAllStringFunc(expression, func(part string) string {
		if part == `\w` || part == `\W` {
			part = "[" + part + "]"
		}
		if part[0] != '[' {
			return part
		}
		return strings.NewReplacer(`\\`, `\\`, `\w`, wordClass, `\W`, nonWordRanges()).Replace(part)
	}))
}

// nonWordRanges spells out \W, because a class cannot hold a negated class.
var nonWordRanges = sync.OnceValue(func() string {
	class, _ := syntax.Parse("[^"+wordClass+"]", syntax.Perl)
	var ranges strings.Builder
	for pair := range slices.Chunk(class.Rune, 2) {
		fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, pair[0], pair[1])
	}
	return ranges.String()
})
