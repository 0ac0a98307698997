// Package alert tells the owner: through the journal, their own command and
// their phone. It knows how to reach them, never why.
package alert

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/inbox/replies"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Alert is one thing that the owner should hear.
type Alert struct {
	At                  time.Time
	Host, Project, Pane string
	// Code is a short word that names the kind of alert, such as "dialog".
	Code string
	// What says what happened, and Do what to do about it.
	What, Do string
	// Quiet is news that needs nobody, sent at low priority.
	Quiet bool
	// Ask, if set, lets the owner answer from the phone that `practice-watch phone` set up.
	Ask *Ask
}

type (
	// Ask is what the owner may answer to an alert.
	Ask = replies.Ask
	// Button is one answer that takes a single tap.
	Button = replies.Button
	// Reply is the owner's answer to an Ask.
	Reply = replies.Reply
)

// Each field is cut by itself, so that a long question leaves room for Do. With
// the note on a late delivery they stay under Pushover's 1,024, the least that
// any service takes.
const (
	// MaxWhat is how many bytes of What are kept.
	MaxWhat = 480
	maxName = 64
	maxDo   = 260
	// maxRead is how much of a field is looked at. Where a field is longer, the
	// last longestKey bytes of that are dropped too, as they may hold half a key.
	maxRead    = 16 << 10
	longestKey = 4 << 10
)

// String is the message: one line, with keys masked. It starts with a bracket,
// so that no program takes it for an option or for curl's @file.
func (a Alert) String() string {
	text := a.title() + " "
	if a.place() != "" {
		text = a.title() + ": "
	}
	what, do := line(a.What, MaxWhat), line(a.Do, maxDo)
	if what != "" && do != "" && !strings.ContainsAny(what[len(what)-1:], ".?!") {
		what += "."
	}
	return strings.TrimSpace(text + strings.TrimSpace(what+" "+do))
}

func (a Alert) title() string {
	return strings.TrimSpace("[" + cmp.Or(line(a.Host, maxName), "practice-watch") + "] " + a.place())
}

func (a Alert) place() string {
	return strings.TrimSpace(line(a.Project, maxName) + " " + line(a.Pane, maxName))
}

// line makes text one printable line of at most limit bytes.
func line(text string, limit int) string {
	unread := len(text) > maxRead
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text[:min(len(text), maxRead)], "")))
	text = strings.Join(strings.Fields(mask.Secrets(text)), " ")
	if unread {
		text = strings.ToValidUTF8(text[:max(0, len(text)-longestKey)], "") + "…"
	}
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
	}
	return text
}
