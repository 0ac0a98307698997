package gemini

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read names the state, from the bottom up: the footer, the box, the status
// rows over it, and then the item that ends the conversation.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := rowsOf(s)
	box, found := findBox(rows)
	if found {
		rows = withoutDebris(rows, box, s)
	}
	var e ladder.Evidence
	switch {
	case found && isFooter(rows[box.last+1:]):
		e = readAroundBox(s, rows, box)
	case found && suggests(box, rows[box.last+1:]):
		// Enter would take a suggestion, so this is no ordinary box.
		e = ladder.Evidence{Mode: "suggestions are open under the box", Typed: box.mode != searchMode}
	default:
		e = readWithoutBox(rows)
	}
	e.Version = version(rows)
	return ladder.Read(e, s, now)
}

// ShowsNothingResumed looks for a message above the box, since Gemini CLI shows nothing else while it loads a session.
func (Agent) ShowsNothingResumed(p agent.Process, s screen.Screen) bool {
	if _, args := split(p.Argv); !grammar().Has(args, "-r", "--resume") {
		return false
	}
	rows := rowsOf(s)
	box, found := findBox(rows)
	return found && !slices.ContainsFunc(rows[:box.first], isSaid)
}

// suggests reports whether the rows under a box are its completions. Under a
// past prompt there would be more of the conversation, or the status rows.
func suggests(box inputBox, below []string) bool {
	completes := box.mode != ordinary || strings.HasPrefix(box.Text, "/") || strings.Contains(box.Text, "@") && !strings.HasPrefix(box.Text, "  ")
	return completes && below[0] != "" && !ladder.IsShellPrompt(below[len(below)-1]) && !slices.ContainsFunc(below, func(row string) bool {
		return partOf(row) != plain || edge(row) != 0 || ladder.IsSpinner(lead(row)) || strings.Contains(row, "Chat Sessions (")
	})
}

func readWithoutBox(rows []string) ladder.Evidence {
	if len(rows) == 0 || ladder.IsShellPrompt(rows[len(rows)-1]) {
		return ladder.Evidence{}
	}
	if e, ok := findDialog(rows); ok {
		return e
	}
	// The box is hidden while a slash command runs or a session is resumed.
	said := conversationOf(rows)
	if slices.ContainsFunc(rows[len(said):], func(row string) bool { return wording.Has(row, "(esc to cancel, ", "Compressing chat history") }) {
		return ladder.Evidence{Working: "the status row shows a turn", Progress: progress(said)}
	}
	return ladder.Evidence{}
}

func readAroundBox(s screen.Screen, rows []string, box inputBox) ladder.Evidence {
	above, footer := rows[:box.first], rows[box.last+1:]
	if e, ok := dialogOverBox(above); ok {
		return e
	}
	box.settle(s, footer)
	said := conversationOf(above)
	e := ladder.Evidence{
		Box: &box.Box, Mode: string(box.mode), Typed: box.mode == shellMode, TitleSpins: ladder.TitleSpins(s.Title),
		Ending:   readEnding(said, max(s.Width, widest(rows[max(0, box.first-3):]))),
		Progress: progress(said),
	}
	if box.mode == searchMode || box.mode == voiceMode {
		e.Overlay = e.Mode
	}
	switch {
	case strings.HasPrefix(s.Title, "✋"):
		e.Doubt = "the title asks for action that the screen does not show"
	case statusHidden(above, footer):
		e.Doubt = "the pane is too short to show the status row"
	case mayHideShell(said, s.Lines[box.Top]):
		e.Doubt = "a tool with no heading in view may hold the keyboard"
	}
	readStatus(&e, above, len(said))
	if e.PermissionMode == "" && box.mode == ordinary {
		e.PermissionMode = unlabelledMode(rows[box.Top])
	}
	return e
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
func readEnding(said []string, width int) ladder.Ending {
	var end ladder.Ending
	switch item, p := lastItem(said); p {
	case replyPart:
		end.LastWords = lastLine(item, width)
	case toolPart:
		end.Interrupted = slices.ContainsFunc(item, func(row string) bool { return toolStatus(row) == '-' })
	case noticePart, errorPart:
		text := message(item)
		end.Interrupted = isCancellation(text)
		if cause, failed := turnFailure(text); failed {
			end.Failure, end.Cause = text, cause
		}
	default:
	}
	return end
}

func isCancellation(notice string) bool {
	return wording.Starts(notice, "Request cancelled", "User cancelled the request")
}

// turnFailure reports whether an error or a notice, on screen or in a
// recording, is one that ends a turn. A mistyped command is an error too.
func turnFailure(text string) (agent.Cause, bool) {
	text = strings.TrimLeft(text, "⚡⚠\ufe0f ")
	switch {
	case strings.HasPrefix(text, "[API Error"):
		// Every 429 gets the same advice about quotas, which says nothing of its cause.
		for _, advice := range []string{"Please wait and try again later. To increase", "Possible quota limitations"} {
			text, _, _ = strings.Cut(text, advice)
		}
		return failure.Cause(text), true
	case wording.Starts(text, limitTitles...):
		return agent.UsageLimit, !strings.Contains(text, "Automatically switching")
	case wording.Starts(text, passingStops...):
		return agent.Passing, true
	case wording.Starts(text, fatalStops...):
		return agent.Fatal, true
	default:
		return agent.Passing, false
	}
}

// These start the notices with which Gemini CLI ends a turn that did not fail at the API.
var (
	passingStops = []string{
		"The model returned an empty response", "Invalid stream received", "Response truncated due to token limits",
		"Response stopped due to malformed function call", "Response stopped due to unexpected tool call", "Response stopped for other reasons",
		"Response stopped because no image", "A potential loop was detected",
	}
	fatalStops = []string{
		"Failed to login", "Failed to sign in", "The session has reached the maximum number of turns", "Sending this message (",
		"Response stopped due to",  // safety, recitation, language, forbidden terms and the like
		"Agent execution stopped:", // by one of the owner's hooks
		"It seems like you don't have access to",
	}
)
