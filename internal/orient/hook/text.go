package hook

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// oneLine keeps a name or a line of someone's code from starting a line of ours.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return '_'
		}
		return r
	}, text)
}

// length counts as the agents' JavaScript does, where an emoji is two characters.
func length(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// clip cuts text to most characters, and marks the cut.
func clip(text string, most int) string {
	if length(text) <= most {
		return text
	}
	n := 0
	for i, r := range text {
		if n += utf16.RuneLen(r); n >= most {
			return text[:i] + "…"
		}
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}
