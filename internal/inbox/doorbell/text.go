package doorbell

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// Only whole sequences go, so that a stray escape cannot swallow the text after it.
	escapes = lazy(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)
	// The watcher's tag, also with the spaces or Markdown that an echo would lose.
	watcherTag = lazy(`(?i)\[([^\pL\pN\[\]]*` + strings.Join(strings.Split("practicewatch", ""), `[^\pL\pN\[\]]*`) + `[^\pL\pN\[\]]*)\]`)
	// A word with an @ in it, and those of them that are plainly a mail address.
	// The endings are few because x@notes.md has the form of an address too.
	mention = lazy(`[^\s@]*@[^\s]*`)
	address = lazy(`(?i)^[^@]*\w@(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|io)[>"'.:]*(?:[,;)\]}][^@]*)?$`)
)

// oneLine makes any bytes one line of printable text.
func oneLine(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapes().ReplaceAllString(text, "")
	}
	return strings.TrimRightFunc(strings.Map(func(r rune) rune {
		const joiner, nonJoiner = '\u200d', '\u200c' // emoji and several scripts are spelled with these
		switch {
		case unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r) && r != joiner && r != nonJoiner:
			return -1
		}
		return r
	}, text), unicode.IsSpace)
}

// untagged keeps a line from reading as an answer to the watcher when an agent repeats it.
func untagged(line string) string {
	if strings.Contains(line, "[") && watcherTag().MatchString(line) {
		// Every bracket, or an outer pair would make the tag again.
		return strings.NewReplacer("[", "(", "]", ")").Replace(line)
	}
	return line
}

// named is a line of our own, into which a file's name has gone.
func named(line string) string {
	return strings.ReplaceAll(untagged(oneLine(line)), " @", ` \@`)
}

func heading(b Bell) string {
	return named(fmt.Sprintf("[%s] %s grew. %s", b.Label, b.Path, b.Instruction))
}

// tail is what follows a heading: each line with a line break before it.
func tail(path string, g growth) string {
	var text strings.Builder
	// Colour codes go first, as one could stand inside a key. The lines are masked
	// together, as a key can span several.
	lines := strings.Split(string(g.lines), "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	for line := range strings.SplitSeq(mask.Secrets(strings.Join(lines, "\n")), "\n") {
		if line = inert(line); line != "" {
			text.WriteString("\n" + line)
		}
	}
	if g.left > 0 {
		text.WriteString("\n" + named(fmt.Sprintf("[watch] cut at %d bytes: %d more bytes are in %s from byte %d on.", MaxTail, g.left, path, g.leftAt)))
	}
	return text.String()
}

// inert makes a line of someone else's mean nothing to an agent's input box.
func inert(line string) string {
	line = untagged(oneLine(line))
	if strings.Contains(line, "@") {
		// Agents attach the file that an @path names.
		line = mention().ReplaceAllStringFunc(line, func(word string) string {
			if address().MatchString(word) {
				return word
			}
			return strings.ReplaceAll(word, "@", `\@`)
		})
	}
	// These start a command or a mode in some agent, or would pass for a ring.
	if strings.IndexAny(strings.TrimSpace(line), `/!#$&?[`) == 0 {
		return "> " + line
	}
	return line
}

// submittable ends a message so that Enter sends it. After a backslash Enter
// starts a new line, and after $name it picks from a list of skills.
func submittable(message string) string {
	lastWord := message[strings.LastIndexAny(message, " \n")+1:]
	if strings.HasSuffix(lastWord, `\`) || strings.HasPrefix(lastWord, "$") {
		return message + "\n[watch] end."
	}
	return message
}

// wholeWords drops a word that a cut may have split, because a part of a key
// would not be masked. A word that is longer than any key stays.
func wholeWords(data []byte) []byte {
	const longestKey = 4096
	whole := bytes.TrimRightFunc(data, func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+/=.:%~", r))
	})
	if len(data)-len(whole) > longestKey {
		return data
	}
	return whole
}

// wholeRunes drops a character that a cut has split.
func wholeRunes(data []byte) []byte {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
