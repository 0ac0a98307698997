package fakeagent

import (
	"bytes"
	"unicode/utf8"
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// tmux answers askStatus only after it has taken in all that came before.
	askStatus, statusOK = "\x1b[5n", "\x1b[0n"
)

// receive takes bytes from the terminal, and reports whether any were input.
func (a *actor) receive(input []byte) bool {
	for ; len(a.drawn) > 0 && bytes.Contains(input, []byte(statusOK)); a.drawn = a.drawn[1:] {
		input = bytes.Replace(input, []byte(statusOK), nil, 1)
		_, _ = a.drawn[0].Write([]byte{'.'}) // whoever gave the cue may have left
		_ = a.drawn[0].Close()
	}
	if len(input) == 0 {
		return false
	}
	a.note(Received, string(input))
	for a.pending = append(a.pending, input...); len(a.pending) > 0; {
		if rest, isPaste := bytes.CutPrefix(a.pending, []byte(pasteStart)); isPaste {
			text, after, whole := bytes.Cut(rest, []byte(pasteEnd))
			if !whole {
				return false
			}
			a.paste(string(text))
			a.pending = after
			continue
		}
		if !utf8.FullRune(a.pending) {
			break
		}
		key, size := utf8.DecodeRune(a.pending)
		a.pending = a.pending[size:]
		a.key(key)
	}
	return true
}

func (a *actor) covered() bool {
	return a.scene.asks() || a.scene == LimitMenu || a.scene == Picker || a.scene == Garbled
}

func (a *actor) paste(text string) {
	switch folded := a.look.folded(text, a.pastes+1); {
	case a.covered():
	case a.habits.Deaf > 0:
		a.habits.Deaf--
	case folded != "":
		a.pastes++
		a.box, a.shown = a.box+text, a.shown+folded
	default:
		a.box, a.shown = a.box+text, a.shown+text
	}
	a.fitted = !a.scrolls()
	if next := a.habits.AfterPaste; next != nil {
		a.habits.AfterPaste = nil
		a.play(*next)
	}
}

func (a *actor) key(key rune) {
	const ctrlC, ctrlU, escape, backspace = 0x03, 0x15, 0x1b, 0x7f
	switch {
	case key == ctrlC:
		a.habits.Exit = new(0)
	case a.covered() && (key == '\r' || key >= '1' && key <= '3'):
		a.note(Answered, a.about)
		a.closeDialog("Answered at the keyboard.", false)
	case a.covered() && key == escape:
		a.note(Escaped, a.about)
		a.escape()
	case a.scene == Continuing && key == escape:
		a.cancelContinuing()
	case a.covered():
	case key == '\r' && a.habits.Swallow > 0:
		a.habits.Swallow--
	case key == '\r' && a.box != "":
		a.note(Submitted, a.box)
		a.takeMessage(a.box, a.shown)
		a.box, a.shown = "", ""
	case key == ctrlU:
		a.box, a.shown = "", ""
	case key == backspace:
		_, size := utf8.DecodeLastRuneInString(a.box)
		a.box, a.shown = a.box[:len(a.box)-size], a.shown[:max(0, len(a.shown)-size)]
	case key >= ' ':
		a.box, a.shown = a.box+string(key), a.shown+string(key)
	}
}
