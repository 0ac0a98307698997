package wake

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// maxQuote is the most bytes of a quote.
const maxQuote = 600

// shown makes a quote fit to print. Most are replaced by a later one, so masking waits until here.
func shown(q Quote) *Quote {
	if q.Seq == 0 {
		return nil
	}
	return &Quote{clean(q.Text), q.Seq, q.At}
}

// start is the first bytes of a printable text.
func start(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// printable masks text and leaves no control or invisible character in it but
// line breaks and tabs.
func printable(text string) string {
	return mask.Secrets(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r' || unicode.In(r, unicode.Cf):
			return -1
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD"))))
}

// clean makes one short printable line of text.
func clean(text string) string {
	return start(strings.Join(strings.Fields(printable(text)), " "), maxQuote)
}

// fitting is how many bytes of text fit in a number of tokens. The count leans
// high, as no one tokenizer can be assumed.
func fitting(text string, limit int) int {
	var last rune
	tokens, run, consonants := 0, 0, 0
	for i, r := range text {
		cost := 1
		lower, upper, digit := 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9'
		if consonants++; !lower || strings.ContainsRune("aeiouy", r) {
			consonants = 0
		}
		switch {
		case r == '…':
		case consonants > 2 && run > 1: // no word, so it splits small
		case r >= utf8.RuneSelf:
			cost = utf8.RuneLen(r) - 1
		case r == ' ' && last != ' ',
			lower && run < 5 && last < utf8.RuneSelf && unicode.IsLetter(last),
			upper && run < 2 && 'A' <= last && last <= 'Z',
			digit && run < 3 && '0' <= last && last <= '9':
			cost = 0
		case digit && last == ' ':
			tokens++
		}
		if tokens+cost > limit {
			return i
		}
		if run++; cost > 0 {
			run = 1
		}
		tokens, last = tokens+cost, r
	}
	return len(text)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func quoted(text string) string { return `"` + text + `"` }
