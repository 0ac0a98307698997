package codex

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read works from the bottom up: the footer, the composer above it, what stands
// directly above that, and last the end of the conversation. Every dialog
// replaces the composer, so a screen without one is never typable.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := rowsOf(s)
	var r agent.Reading
	if c, ok := findComposer(s, rows); ok {
		r = readComposer(s, rows, c, now)
	} else {
		r = readDialog(rows, now)
	}
	r.Version = rows.version()
	return r
}

func readComposer(s screen.Screen, rows rows, c composer, now time.Time) agent.Reading {
	above := rows[:c.box.Top]
	status := above.statusRow()
	talk := above
	if status >= 0 {
		talk = above[:status]
	}
	r := agent.Reading{Progress: talk.progress()}
	if c.mode == "" {
		r.Box = &c.box
	}
	is := func(state agent.State, reason string) agent.Reading {
		r.State, r.Reason = state, reason
		return r
	}
	nearest := strings.TrimSpace(above.last())
	title, _ := utf8.DecodeRuneInString(s.Title)
	waiting := above.subagentApproval()
	switch {
	case waiting != "":
		r.Question = waiting
		return is(agent.Blocked, "a subagent waits for approval")
	case status >= 0:
		return is(agent.Working, "a status row stands above the composer")
	case c.footer.working:
		return is(agent.Working, "the footer says that a turn is running")
	case isBraille(title):
		return is(agent.Working, "the pane's title has a spinner")
	case c.mode != "" && c.empty:
		return is(agent.Overlay, c.mode)
	case c.mode != "":
		return is(agent.Draft, c.mode)
	case !c.empty:
		return is(agent.Draft, "the composer holds text")
	case strings.HasPrefix(nearest, "[Image #"):
		r.Box.Text = nearest
		return is(agent.Draft, "an image is attached to the composer")
	case wording.Has(nearest, "↓ Back to bottom", "↓ Bottom") || nearest == "↓":
		return is(agent.Overlay, "the conversation is scrolled back")
	case wording.Starts(nearest, "voice ", "/keymap customize") && strings.Contains(nearest, "/"):
		return is(agent.Overlay, "a panel is open above the composer")
	case !c.footer.present:
		return is(agent.Unknown, "the composer has no footer")
	case s.Cursor != nil && s.Cursor.Visible && !c.hasCursor(s):
		return is(agent.Unknown, "the cursor is not in the composer")
	}

	last := above.lastCell()
	switch {
	case slices.ContainsFunc(above.tail(4), func(row string) bool { return strings.HasPrefix(row, "  Press a number to choose") }):
		// The banner takes a digit typed into the empty composer as its answer.
		r.Question, r.Limit = above.banner(now)
		return is(agent.Blocked, "a banner above the composer offers choices")
	case last.queued() && strings.Contains(last.join(), " to answer"):
		r.Question = clip(strings.TrimPrefix(above[:len(above)-len(last)].lastCell().reply().join(), "• "))
		return is(agent.Blocked, "a question waits for an answer")
	case last.queued():
		return is(agent.Working, "a message is queued")
	case strings.Contains(s.Title, "Action Required"):
		r.Question = s.Title
		return is(agent.Blocked, "the pane's title asks for action")
	case above.loading():
		return is(agent.Unknown, "the session is still starting")
	}

	message := last.errorText()
	switch {
	case wording.Starts(message, "Conversation interrupted") || wording.Starts(last.first(), "✗ You canceled"):
		r.Interrupted = true
		return is(agent.Idle, "the last turn was interrupted, and the composer is empty")
	case message == "":
		r.LastWords = above.lastWords(rows.width(s))
		return is(agent.Idle, "the composer is empty and no turn is running")
	case wording.Starts(message, "Reconnecting"):
		return is(agent.Working, "it is reconnecting")
	}
	switch causeOf(message) {
	case agent.UsageLimit:
		r.Limit = above.limit(now)
		return is(agent.Limited, "a usage limit ended the turn")
	case agent.Fatal:
		r.Question = clip(message)
		return is(agent.Blocked, "the turn ended in an error that a retry cannot mend")
	default:
		return is(agent.Error, "an error ended the turn")
	}
}

// causeOf adds the stops that only Codex has to those that all agents share.
func causeOf(message string) agent.Cause {
	if wording.Starts(message, "Goal budget reached", "Reconnect failed", "Automatic reconnect", "This content can", "This conversation is open") {
		return agent.Fatal
	}
	return failure.Cause(message)
}

// limit is the usage limit that ends the conversation, or nil.
func (r rows) limit(now time.Time) *agent.Limit {
	message := r.lastCell().errorText()
	if message == "" || causeOf(message) != agent.UsageLimit {
		return nil
	}
	resets, _ := failure.ResetTime(message, now)
	return &agent.Limit{Banner: message, ResetsAt: resets}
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
