package message

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// MaxText is the longest message, in bytes.
const MaxText = 2 << 20

// Clean makes text safe to paste, or says why it cannot be. An ESC inside a
// paste would end it, and turn the rest into keys.
func Clean(text string) (string, error) {
	if len(text) > MaxText {
		return "", fmt.Errorf("the message is longer than %d bytes", MaxText)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "    ").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || r == '\uFEFF' {
			return -1
		}
		return r
	}, text))
	if text == "" {
		return "", errors.New("the message is empty")
	}
	if strings.ContainsAny(text[:1], "/!#&") {
		return "", fmt.Errorf("an agent takes a message that starts with %q as a command: put a word before it", text[:1])
	}
	// Enter after a backslash is a new line, and after @, / or $ it picks from a list.
	last := text[strings.LastIndexAny(text, " \n")+1:]
	if strings.HasSuffix(last, `\`) || strings.ContainsAny(last[:1], "@/$") {
		text += " "
	}
	return text, nil
}

// Fit pads text that would scroll in the box, so that the agent folds it instead.
// A text whose start is out of sight could not be checked, and so not submitted.
func Fit(text string, room agent.Room) string {
	short := room.FoldChars + 1 - utf8.RuneCountInString(text)
	breaksShort := room.FoldBreaks + 1 - strings.Count(text, "\n")
	switch {
	case room.FoldChars > 0 && short <= 0, room.FoldBreaks > 0 && breaksShort <= 0, rows(text, room.Columns) <= room.Rows:
		return text
	case room.FoldChars == 0:
		return text + strings.Repeat("\n ", breaksShort) // a line break at the very end would be dropped
	default:
		return text + strings.Repeat(" ", short)
	}
}

// rows is the most that text can take: an agent may also break a line at a hyphen.
func rows(text string, columns int) (n int) {
	columns = max(columns, 1)
	for line := range strings.SplitSeq(text, "\n") {
		n++
		used := 0
		for word := range strings.SplitAfterSeq(line, " ") {
			width := ansi.StringWidth(word)
			if used > 0 && used+width > columns {
				n, used = n+1, 0
			}
			for used += width; used > columns; used -= columns {
				n++
			}
		}
	}
	return n
}

// Answer is what an agent can tell the watcher in the last line of a reply.
type Answer uint8

// The answers.
const (
	NoAnswer Answer = iota
	Done
	Waits
	Handover
)

// ReadAnswer reads the last line of a reply. Models like to dress a line in
// bold or code marks, and to end it with a full stop.
func ReadAnswer(line string) (answer Answer, why string) {
	const dress = " \t\r*_`"
	rest, found := strings.CutPrefix(strings.Trim(line, dress), agent.Prefix)
	if !found {
		return NoAnswer, ""
	}
	word, why, _ := strings.Cut(rest, ":")
	switch word = strings.ToLower(strings.Trim(word, dress+".")); {
	case word == "waits":
		return Waits, strings.Trim(why, dress)
	case why != "":
	case word == "done":
		return Done, ""
	case word == "handover":
		return Handover, ""
	}
	return NoAnswer, ""
}

// WithoutAnswer is a reply less its last line, if that is an answer to the watcher.
func WithoutAnswer(reply string) string {
	reply = strings.TrimSpace(reply)
	last := strings.LastIndexByte(reply, '\n') + 1
	if answer, _ := ReadAnswer(reply[last:]); answer != NoAnswer {
		return strings.TrimSpace(reply[:last])
	}
	return reply
}
