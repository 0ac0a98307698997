package replies

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Message is one notification. Title, Text and the labels must be masked already.
type Message struct {
	// Title says where it comes from, and Text is the whole of it, that included.
	Title, Text string
	Silent      bool
	Ask         *Ask
}

// outgoing is a Message with its codes.
type outgoing struct {
	title, text string
	silent      bool
	taps        []tap
	// wordsCode is empty unless an answer in words is wanted.
	wordsCode string
}

type tap struct{ label, code string }

type room struct{ buttons, rows int }

const (
	// columns is about the width of a notification.
	columns = 40
	// maxButtons is far above the options of any agent's question.
	maxButtons = 12
)

// Send delivers a message. If its codes cannot be stored it goes without buttons, and says so.
func (p *Phone) Send(ctx context.Context, m Message) error {
	out := outgoing{title: m.Title, text: m.Text, silent: m.Silent}
	if m.Ask != nil {
		withCodes, r := p.offer(out, *m.Ask)
		if err := p.codes.add(r); err != nil {
			out.text += "\n\nThis cannot be answered from here, since the state folder cannot be written."
		} else {
			out = withCodes
		}
	}
	return p.service.send(ctx, out)
}

// offer adds to a message the ways to answer it, and returns what must be stored to know them again.
func (p *Phone) offer(out outgoing, ask Ask) (outgoing, *request) {
	room := p.service.room()
	buttons := slices.Clone(ask.Buttons[:min(len(ask.Buttons), maxButtons)])
	switch {
	case !slices.ContainsFunc(buttons, Button.approves):
	case showsWhole(ask.Whole, room.rows):
		// The command comes first, so that a phone which cuts the message cuts our words.
		out.text = ask.Whole + "\n\n" + out.text
	default:
		buttons = slices.DeleteFunc(buttons, Button.approves)
		out.text += "\n\nThe phone cannot show all of this request, so it can be allowed only at the machine."
	}
	r := &request{Subject: ask.Subject, Title: out.title}
	for i, b := range buttons {
		if i < room.buttons {
			out.taps = append(out.taps, tap{b.Label, p.codes.mint(r, answer{Value: b.Value}, tappedLength)})
		} else {
			out.text += fmt.Sprintf("\nSend %s for: %s", p.codes.mint(r, answer{Value: b.Value}, typedLength), b.Label)
		}
	}
	if ask.Words {
		out.wordsCode = p.codes.mint(r, answer{Words: true}, typedLength)
	}
	return out, r
}

// showsWhole reports whether the owner would see every character of a command, in so many rows.
func showsWhole(command string, rows int) bool {
	for line := range strings.Lines(command) {
		width := len(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "        "))
		rows -= max(1, (width+columns-1)/columns)
	}
	return rows >= 0 && strings.TrimSpace(command) != "" &&
		utf8.ValidString(command) && !strings.ContainsFunc(command, invisible) &&
		!strings.Contains(command, mask.Mark) && mask.Secrets(command) == command
}

func invisible(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
