package codex

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read works from the bottom up: the footer, the composer above it, what stands
// directly above that, and last the end of the conversation. Every dialog
// replaces the composer, so a screen without one is never typable.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := rowsOf(s)
	var e ladder.Evidence
	if c, ok := findComposer(s, rows); ok {
		e = readComposer(s, rows, c)
	} else {
		e = readDialog(rows)
	}
	e.Version = rows.version()
	return ladder.Read(e, s, now)
}

func readComposer(s screen.Screen, rows rows, c composer) ladder.Evidence {
	above := rows[:c.box.Top]
	last := above.lastCell()
	e := ladder.Evidence{
		Box: &c.box, Typed: !c.empty, Mode: c.mode, Ending: above.ending(rows.width(s)),
		TitleSpins: ladder.TitleSpins(s.Title), Driven: c.footer.goal, Progress: above.progress(),
	}
	if c.footer.goalLimited && e.Ending.Cause == agent.UsageLimit {
		e.Ending.Limit = &agent.Limit{Banner: e.Ending.Failure, ResumeCommand: "/goal resume"}
	}

	nearest := strings.TrimSpace(above.last())
	switch status := above.statusRow(); {
	case status >= 0:
		e.Working, e.Progress = "a status row stands above the composer", above[:status].progress()
	case c.footer.working:
		e.Working = "the footer says that a turn is running"
	case !c.empty || c.mode != "":
	case strings.HasPrefix(nearest, "[Image #"):
		c.box.Text = nearest
	case wording.Has(nearest, "↓ Back to bottom", "↓ Bottom") || nearest == "↓":
		e.Overlay = "the conversation is scrolled back"
	case wording.Starts(nearest, "voice ", "/keymap customize") && strings.Contains(nearest, "/"):
		e.Overlay = "a panel is open above the composer"
	case !c.footer.present:
		e.Doubt = "the composer has no footer"
	case slices.ContainsFunc(above.tail(4), func(row string) bool { return strings.HasPrefix(row, "  Press a number to choose") }):
		// The banner takes a digit typed into the empty composer as its answer.
		e.Dialog, e.Ending = above.banner()
	case last.queued() && strings.Contains(last.join(), " to answer"):
		asked := above[:len(above)-len(last)].lastCell().reply().join()
		e.Dialog = &ladder.Dialog{Reason: "a question waits for an answer", Kind: agent.QuestionDialog, Text: []string{strings.TrimPrefix(asked, "• ")}}
	case last.queued():
		e.Working = "a message is queued"
	case strings.Contains(s.Title, "Action Required"):
		e.Dialog = ladder.Notice("the pane's title asks for action", s.Title)
	case above.loading():
		e.Doubt = "the session is still starting"
	case strings.HasPrefix(e.Ending.Failure, "Reconnecting"):
		e.Working = "it is reconnecting"
	}
	if notice := above.subagentApproval(); notice != "" {
		e.Dialog = ladder.Notice("a subagent waits for approval", notice)
	}
	return e
}

// ending is how the conversation in r ends, in a pane of some width.
func (r rows) ending(width int) ladder.Ending {
	last := r.lastCell()
	switch message := last.errorText(); {
	case strings.HasPrefix(message, "Conversation interrupted") || strings.HasPrefix(last.first(), "✗ You canceled"):
		return ladder.Ending{Interrupted: true}
	case message != "":
		return ladder.Failed(message)
	default:
		return ladder.Ending{LastWords: r.lastWords(width)}
	}
}

// longPaste is the most characters that Codex spells out in the composer.
const longPaste = 1000

// Room leaves space for the footer, which a taller composer pushes off the screen.
func (Agent) Room(width, height int) agent.Room {
	return agent.Room{Columns: width - 3, Rows: height/2 - 2, FoldChars: longPaste}
}

// Holds accepts the text itself, or the placeholder that counts its characters.
func (Agent) Holds(box agent.Box, text string) bool {
	count := utf8.RuneCountInString(text) - strings.Count(text, "\r\n")
	if spelled := box.Spells(text); spelled || count <= longPaste {
		return spelled
	}
	// A second paste of the same length in one session is numbered.
	label, number, numbered := strings.Cut(box.Text, "#")
	if _, err := strconv.ParseUint(number, 10, 32); numbered && err != nil {
		return false
	}
	return agent.Box{Text: label}.Spells("[Pasted Content " + strconv.Itoa(count) + " chars]")
}
