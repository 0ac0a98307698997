package witness

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

// weighGuess lets go of a guessed session whose conversation is not the one on
// the screen. The pane then keeps the session that it had, if it had one.
func (v *View) weighGuess(known Known, now time.Time) {
	atRest := v.Screen.Box != nil && v.Screen.State != agent.Working
	moving := v.Record.Running && now.Sub(v.Record.At) < unheard
	if !v.Session.Guessed || v.Session.ID == known.Session.ID || !atRest || moving {
		return
	}
	said := v.newest(func(e agent.Event) bool { return e.Kind == agent.Reply || e.Kind == agent.Prompt })
	if showsEnd(v.Screen.Progress, said.Text) {
		return
	}
	v.Session, v.Record, v.Facts, v.unread = agent.Session{}, Record{}, panenote.Facts{}, false
	if v.ID == known.Process && known.Session.Path != "" {
		v.readSession(known.Session)
	}
}

// showsEnd reports whether a screen has the end of a text. Markdown is drawn with
// other marks, rows and order, so it goes by pieces of letters, and half are enough.
func showsEnd(screen, text string) bool {
	const pieceLength, mostPieces = 8, 8
	// A closing word to the watcher is the same in every session.
	if before, _, found := strings.Cut(text, "\n"+agent.Prefix); found {
		text = before
	}
	shown, end := string(letters(screen)), letters(text)
	end = end[max(0, len(end)-pieceLength*mostPieces):]
	var found, missing int
	for piece := range slices.Chunk(end, pieceLength) {
		if strings.Contains(shown, string(piece)) {
			found++
		} else {
			missing++
		}
	}
	return found >= missing
}

func letters(text string) []rune {
	return slices.DeleteFunc([]rune(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
