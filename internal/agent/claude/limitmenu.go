package claude

import (
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const limitQuestion = "What do you want to do?"

// isLimitMenu has to be exact, since this is the one dialog that is ever closed.
// A question of the model's could have the same words, but also has a row for
// an answer of one's own.
func isLimitMenu(body, options []screen.Line) bool {
	if len(body) == 0 || strings.TrimRight(cell(body[len(body)-1].Text), " ▔") != limitQuestion {
		return false
	}
	text := unwrap(options)
	return wording.Has(text, "Stop and wait for limit to reset", "Wait for limit to reset", "Wait here, then continue automatically",
		"Upgrade your plan", "Switch to usage credits", "Add funds to continue") &&
		!wording.Has(text, "Type something", "Chat about this", "Do you want to ")
}

func menuLimit(above, options []screen.Line, width int, styled bool, now time.Time) *agent.Limit {
	_, wait, _ := strings.Cut(unwrap(options), "Wait here, then ")
	wait, _, _ = strings.Cut(wait, ". ") // the next row's number
	end := readEnding(above, width, styled)
	if above = trimBlank(above); end.message == "" {
		// The menu vouches for a banner straight above it, however that is drawn.
		text := unwrap(above[lastParagraph(above):])
		if _, result, hangs := strings.Cut(text, elbow); hangs {
			text = result
		}
		end.readError(strings.TrimLeft(text, " ●⏺"), false)
	}
	l := end.limit(strings.TrimRight(wait, "0123456789❯ "), now)
	l.Continues, l.Cancellable = false, false
	return l
}
