package ladder

import (
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// IsSpinner reports whether a character is a frame of a spinner that stands
// alone: braille dots, a half circle, a toggle, or dots that stand still.
func IsSpinner(r rune) bool {
	return r > '\u2800' && r <= '\u28ff' || strings.ContainsRune("◐◑⊷⊶⋯", r)
}

// StartsWithSpinner reports whether text starts with such a frame.
func StartsWithSpinner(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return IsSpinner(first)
}

// TitleSpins reports whether a pane's title starts with a sign of a running turn.
func TitleSpins(title string) bool {
	return StartsWithSpinner(title) || wording.Starts(title, "✦", "⏲")
}

// IsShellPrompt reports whether a row under an agent's box looks like a shell's
// prompt, which means that the agent has left that box behind.
func IsShellPrompt(row string) bool {
	last, size := utf8.DecodeLastRuneInString(row)
	before := row[:len(row)-size]
	word := before[strings.LastIndexByte(before, ' ')+1:]
	switch {
	case wording.Starts(row, "$ ", "➜", "❯ "):
		return true
	case (last == '$' || last == '%') && word != "" && wording.IsDigit(word[len(word)-1]):
		// A footer may end in "1.20$" or "12%". A prompt may be "bash-5.2$" or "me@host1%".
		return wording.Has(word, "sh-", "@")
	case last == '\ue0b0':
		// A status line can end in this arrow too, but it is indented.
		return screen.Indent(row) < 2
	case strings.ContainsRune("$%#>❯➜»λ", last):
		return true
	default:
		// A command may have been typed at it.
		prompt, _, typed := strings.Cut(row, "$ ")
		return typed && wording.Has(prompt, "@", "sh-", "~") && !wording.Has(prompt, "  ", "·", "|") && !strings.HasSuffix(prompt, " ")
	}
}
