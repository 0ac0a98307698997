package gemini

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read names the state, from the bottom up: the footer, the box, the status
// rows over it, and then the item that ends the conversation.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := rowsOf(s)
	var reading agent.Reading
	box, found := findBox(rows)
	if found {
		rows = withoutDebris(rows, box, s.Cursor)
	}
	switch {
	case found && isFooter(rows[box.last+1:]):
		reading = readAroundBox(s, rows, box, now)
	case found && suggests(box, rows[box.last+1:]):
		// Enter would take a suggestion, so this is no ordinary box.
		reading = agent.Reading{State: agent.Draft, Reason: "suggestions are open under the box"}
		if box.mode == searchMode {
			reading = agent.Reading{State: agent.Overlay, Reason: "the history search is open"}
		}
	default:
		reading = readWithoutBox(rows, now)
	}
	reading.Version = version(rows)
	return reading
}

// suggests reports whether the rows under a box are its completions. Under a
// past prompt there would be more of the conversation, or the status rows.
func suggests(box inputBox, below []string) bool {
	completes := box.mode != ordinary || strings.HasPrefix(box.Text, "/") || strings.Contains(box.Text, "@") && !strings.HasPrefix(box.Text, "  ")
	return completes && below[0] != "" && !isShellPrompt(below[len(below)-1]) && !slices.ContainsFunc(below, func(row string) bool {
		return partOf(row) != plain || edge(row) != 0 || isSpinner(lead(row)) || strings.Contains(row, "Chat Sessions (")
	})
}

func readWithoutBox(rows []string, now time.Time) agent.Reading {
	if reading, ok := findDialog(rows, now); ok {
		return reading
	}
	// The box is hidden while a slash command runs or a session is resumed.
	if len(rows) > 0 && !isShellPrompt(rows[len(rows)-1]) {
		said := conversationOf(rows)
		if slices.ContainsFunc(rows[len(said):], func(row string) bool { return wording.Has(row, "(esc to cancel, ", "Compressing chat history") }) {
			return agent.Reading{State: agent.Working, Reason: "the status row shows a turn", Progress: progress(said)}
		}
	}
	return agent.Reading{Reason: "no live input box and no dialog"}
}

func readAroundBox(s screen.Screen, rows []string, box inputBox, now time.Time) agent.Reading {
	above, footer := rows[:box.first], rows[box.last+1:]
	if reading, ok := dialogOverBox(above, now); ok {
		return reading
	}
	box.settle(s, footer)
	said := conversationOf(above)
	reading := agent.Reading{Progress: progress(said)}
	if box.mode == ordinary {
		reading.Box = &box.Box
	}
	against, ok := findSign(above, len(said))
	if !ok {
		against, ok = boxSign(box)
	}
	if !ok {
		against, ok = titleSign(s.Title)
	}
	if !ok && statusHidden(above, footer) {
		against, ok = sign{agent.Unknown, "the pane is too short to show the status row"}, true
	}
	if !ok && mayHideShell(said, s.Lines[box.Top]) {
		against, ok = sign{agent.Unknown, "a tool with no heading in view may hold the keyboard"}, true
	}
	if !ok || against.state == agent.Draft {
		readEnding(&reading, said, max(s.Width, widest(rows[max(0, box.first-3):])), now)
	}
	if ok {
		reading.State, reading.Reason = against.state, against.reason
	}
	return reading
}

func boxSign(box inputBox) (sign, bool) {
	switch {
	case box.mode == searchMode:
		return sign{agent.Overlay, "the history search is open"}, true
	case box.mode == voiceMode:
		return sign{agent.Overlay, "voice mode is on"}, true
	case box.mode == shellMode:
		return sign{agent.Draft, "the box is in shell mode"}, true
	case box.Text != "":
		return sign{agent.Draft, "the box holds text"}, true
	case box.mode == vimNormal:
		return sign{agent.Overlay, "the box is in vim's normal mode"}, true
	default:
		return sign{}, false
	}
}

func widest(rows []string) int {
	width := 0
	for _, row := range rows {
		if edge(row) != 0 || strings.HasPrefix(row, "╭") {
			return len(row) / len("─")
		}
		width = max(width, ansi.StringWidth(row))
	}
	return width
}

// readEnding says how the last turn ended.
func readEnding(reading *agent.Reading, said []string, width int, now time.Time) {
	reading.State, reading.Reason = agent.Idle, "the box is empty and no turn is running"
	switch item, p := lastItem(said); p {
	case replyPart:
		reading.LastWords = lastLine(item, width)
	case toolPart:
		reading.Interrupted = slices.ContainsFunc(item, func(row string) bool { return toolStatus(row) == '-' })
	case noticePart, errorPart:
		text := message(item)
		reading.Interrupted = isCancellation(text)
		switch cause, failed := turnFailure(text); {
		case !failed:
		case cause == agent.UsageLimit:
			reading.State, reading.Reason, reading.Limit = agent.Limited, "a usage limit ended the turn", newLimit(text, now)
		case cause == agent.Fatal:
			reading.State, reading.Reason, reading.Question = agent.Blocked, "an error that a retry cannot mend ended the turn", shorten(text)
		default:
			reading.State, reading.Reason = agent.Error, "an API error ended the turn"
		}
	default:
	}
}

func isCancellation(notice string) bool {
	return wording.Starts(notice, "Request cancelled", "User cancelled the request")
}

// turnFailure reports whether an error or a notice, on screen or in a
// recording, is one that ends a turn. A mistyped command is an error too.
func turnFailure(text string) (agent.Cause, bool) {
	switch text = strings.TrimLeft(text, "⚡ "); {
	case strings.HasPrefix(text, "[API Error"):
		// Every 429 gets the same advice about quotas, which says nothing of its cause.
		for _, advice := range []string{"Please wait and try again later. To increase", "Possible quota limitations"} {
			text, _, _ = strings.Cut(text, advice)
		}
		return failure.Cause(text), true
	case wording.Starts(text, limitTitles...):
		return agent.UsageLimit, !strings.Contains(text, "Automatically switching")
	case wording.Starts(text, "Failed to login", "Failed to sign in", "The session has reached the maximum number of turns", "Sending this message ("):
		return agent.Fatal, true
	default:
		return agent.Passing, wording.Starts(text, "The model returned an empty response", "Invalid stream received")
	}
}
