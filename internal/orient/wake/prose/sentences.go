// Package prose finds promises and decisions in what an agent said, by English
// wording alone.
package prose

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Longer runs without a full stop are logs or data, not sentences.
const maxSentence = 600

// sentences yields the personal statements of a reply: no code block, table, quotation,
// heading or question. plain is the sentence in lower case with straight apostrophes.
func sentences(text string) iter.Seq2[string, string] {
	return func(yield func(sentence, plain string) bool) {
		fenced := false
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "```") {
				fenced = !fenced
			}
			if fenced || line == "" || strings.IndexByte("|>#", line[0]) >= 0 {
				continue
			}
			for line = strings.TrimLeft(line, "-*• "); line != ""; {
				end := sentenceEnd(line)
				sentence := line[:end]
				line = strings.TrimLeft(line[end:], " ")
				if len(sentence) <= maxSentence && !strings.HasSuffix(sentence, "?") && !yield(sentence, plain(sentence)) {
					return
				}
			}
		}
	}
}

func sentenceEnd(line string) int {
	code := false
	for i := range len(line) - 1 {
		switch c := line[i]; {
		case c == '`':
			code = !code
		case !code && (c == '.' || c == '!' || c == '?') && line[i+1] == ' ' && !strings.HasSuffix(line[:i], "e.g") && !strings.HasSuffix(line[:i], "i.e"):
			return i + 1
		}
	}
	return len(line)
}

func plain(sentence string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(sentence), "’", "'"), "**", "")
}

// phraseAt finds the first of the phrases that stands in text as whole words
// and outside quotation marks. It returns where that starts and ends, or -1.
func phraseAt(text string, phrases ...string) (start, end int) {
	start, end = -1, -1
	letter := func(i int) bool {
		return i >= 0 && i < len(text) && ('a' <= text[i] && text[i] <= 'z' || text[i] == '_')
	}
	for _, phrase := range phrases {
		for at := 0; ; {
			i := strings.Index(text[at:], phrase)
			if i += at; i < at || start >= 0 && i >= start {
				break
			}
			at = i + len(phrase)
			if !letter(i-1) && !letter(at) && strings.Count(text[:i], `"`)%2 == 0 && strings.Count(text[:i], "`")%2 == 0 {
				start, end = i, at
				break
			}
		}
	}
	return start, end
}

func has(text string, phrases ...string) bool {
	start, _ := phraseAt(text, phrases...)
	return start >= 0
}

// Topic is the words that tell one sentence from another, cut to their stems.
type Topic []string

// common words tell no sentence from another.
var common = strings.Fields(`about after afterwards again also because been before both chose could decided decision does each
	first from going have here instead into just keep later make more need needs next once only opted other rather should since some
	still sure than that their them then there these they this those using what when which while will with would your`)

// TopicOf finds a sentence's topic.
func TopicOf(sentence string) Topic {
	var topic Topic
	for word := range strings.FieldsFuncSeq(plain(sentence), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) < 4 || slices.Contains(common, word) {
			continue
		}
		for _, ending := range [...]string{"ing", "ed", "es", "s", "e"} {
			if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) >= 4 {
				word = stem
				break
			}
		}
		if !slices.Contains(topic, word) {
			topic = append(topic, word)
		}
	}
	return topic
}

// In reports whether more than half of the topic is in text, which is in lower case.
func (t Topic) In(text string) bool {
	found := 0
	for _, stem := range t {
		if strings.Contains(text, stem) {
			found++
		}
	}
	return found*2 > len(t) || len(t) == 0
}
