package opencode

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read names the state of opencode's full-screen interface.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	reading := read(s, now)
	if reading.State != agent.Unknown || lowestBar(s.Lines) >= 0 {
		reading.Version = versionOf(s.Lines)
	}
	return reading
}

func unknown(reason string) agent.Reading { return agent.Reading{Reason: reason} }

func read(s screen.Screen, now time.Time) agent.Reading {
	lowest := lowestBar(s.Lines)
	if lowest >= 0 {
		if f, ok := findFrame(s.Lines, lowest); ok {
			return readFrame(s, f, now)
		}
	}
	if m, ok := findModal(s.Lines); ok && m.isOurs(s.Lines, lowest) {
		return m.reading(s.Lines, now)
	}
	if lowest >= 0 {
		if reading, ok := readPanel(s.Lines, lowest); ok {
			return reading
		}
	}
	return readFullScreen(s.Lines)
}

// readFrame reads a screen that shows the box, which may not have the keyboard.
func readFrame(s screen.Screen, f frame, now time.Time) agent.Reading {
	if printedOver(s.Lines[f.rule:]) {
		return unknown("another program wrote below the box")
	}
	lit := lightOf(s.Lines[f.top:min(f.rule+2, len(s.Lines))])
	inBox := s.Cursor != nil && s.Cursor.Y > f.top && s.Cursor.Y <= f.top+len(f.input) && s.Cursor.X >= f.left+gutter
	// A modal dims the screen and takes the cursor. With neither, a title is only
	// quoted, and whatever else is unfamiliar is a plugin's decoration.
	focused := lit == bright && inBox && s.Cursor.Visible
	if m, ok := findModal(s.Lines[:f.rule]); ok && !focused {
		return m.reading(s.Lines, now)
	}
	switch {
	case lit == dimmed:
		return agent.Reading{State: agent.Overlay, Reason: "the box is dimmed behind a dialog"}
	case f.suggests:
		return agent.Reading{State: agent.Overlay, Reason: "a list of completions is open"}
	case f.shell():
		return agent.Reading{State: agent.Draft, Reason: "the box is in shell mode"}
	}

	placeholder := f.placeholder(s.Lines)
	home := placeholder || f.left > sessionLeft
	var c conversation
	if !home {
		c = readConversation(s.Lines, f)
	}
	r := agent.Reading{Box: f.box(placeholder), Progress: c.progress()}
	is := func(state agent.State, reason string) agent.Reading {
		r.State, r.Reason = state, reason
		return r
	}
	if question, ok := c.inlinePermission(); ok && f.busy() {
		return agent.Reading{State: agent.Blocked, Reason: "a permission dialog is open", Question: question}
	}
	if reason := working(f, c); reason != "" {
		return is(agent.Working, reason)
	}
	switch {
	case !f.hints() && f.sidebarBeside(s.Lines):
		return agent.Reading{State: agent.Overlay, Reason: "the sidebar covers the box"}
	case r.Box.Text != "":
		return is(agent.Draft, "the box holds text")
	case !f.hints():
		return unknown("the box has no footer")
	case f.top == 0:
		return unknown("the top of the box is cut off")
	case keysPanel(s.Lines[f.rule+1:]):
		return agent.Reading{State: agent.Overlay, Reason: "the panel of keys is open"}
	case !focused && !f.endsScreen(s.Lines):
		return unknown("something unfamiliar stands below the box")
	case !focused && home && !isHome(s.Lines[:f.top]):
		return unknown("something covers the home screen")
	case s.Cursor != nil && (!inBox || !s.Cursor.Visible && lit != bright):
		return unknown("the cursor is not in the box")
	case s.Cursor != nil && s.Cursor.X > f.left+gutter:
		r.Box.Text = strings.Repeat(" ", min(s.Cursor.X, f.right)-f.left-gutter)
		return is(agent.Draft, "the box holds spaces")
	case strings.Contains(f.label, "No provider selected"):
		r.Question = "No provider selected"
		return is(agent.Blocked, "no provider is connected")
	}

	if message, failed := c.failure(); failed {
		switch failure.Cause(message) {
		case agent.Fatal:
			r.Question = message
			return is(agent.Blocked, "an error that needs a person ended the turn")
		case agent.UsageLimit:
			r.Limit = &agent.Limit{Banner: message}
			r.Limit.ResetsAt, _ = failure.ResetTime(message, now)
			return is(agent.Limited, "a usage limit ended the turn")
		default:
			return is(agent.Error, "an error ended the turn")
		}
	}
	if r.Interrupted = c.interrupted(); r.Interrupted {
		return is(agent.Idle, "the turn was interrupted and the box is empty")
	}
	r.LastWords = c.lastWords(f.muted(s.Lines))
	return is(agent.Idle, "the box is empty and no turn is running")
}

// working gives the evidence that a turn is running, or "".
func working(f frame, c conversation) string {
	switch {
	case f.busy() && !startsWithAny(strings.TrimLeft(f.footer, "⬝■[⋯] "), "esc ") && failure.Cause(f.footer) == agent.UsageLimit:
		return "it waits out a usage limit by itself"
	case strings.Contains(f.footer, "[retrying"):
		return "it retries by itself"
	case f.busy():
		return "the footer has a spinner"
	case c.queued():
		return "a message is queued"
	case c.backgroundTask() || strings.Contains(f.footer, "↓ ") && wording.Has(f.footer, " shell", " subagent"):
		return "it waits on a background task"
	default:
		return ""
	}
}

// sessionLeft is the column of the bars in a session. On the home screen the box is centred.
const sessionLeft = 2

// printedOver reports whether a row has what opencode would not draw there,
// as after a crash that left its screen to the shell. It keeps a margin.
func printedOver(lines []screen.Line) bool {
	for i, line := range lines {
		row := line.Text
		if row == "" || strings.HasPrefix(row, " opencode v") {
			continue
		}
		// The row under the rule may end in a price that is cut short.
		prompt := i > 1 && slices.ContainsFunc([]string{" $", "~$", "#", " %", ">", "❯", "➜"}, func(mark string) bool { return strings.HasSuffix(row, mark) })
		if prompt || row[0] != ' ' || i > 1 && screen.Indent(row) < sessionLeft {
			return true
		}
	}
	return false
}

// endsScreen reports whether nothing follows the footer but a tip and the status line.
func (f frame) endsScreen(lines []screen.Line) bool {
	if columns(lines[f.rule+1].Text, f.right, f.right+2) != "" {
		return false
	}
	var last []string
	gap := false
	for _, line := range lines[f.rule+1+len(f.footerRows(lines)):] {
		row := line.Text
		if f.left <= sessionLeft {
			row = columns(row, 0, f.right)
		}
		if row != "" && gap {
			last = last[:0]
		}
		if gap = row == ""; !gap {
			last = append(last, row)
		}
	}
	text := oneLine(last...)
	return text == "" || wording.Has(text, "● Tip", "/status", "/connect") || slices.ContainsFunc(strings.Fields(text), isVersion)
}

// keysPanel knows the panel by its last row, which has a hint at each side.
func keysPanel(lines []screen.Line) bool {
	return slices.ContainsFunc(lines, func(line screen.Line) bool {
		row := strings.TrimLeft(line.Text, " ")
		return strings.HasPrefix(row, "toggle ") && wording.Has(row, "  dock ", "  overlay ")
	})
}

func (f frame) sidebarBeside(lines []screen.Line) bool {
	return slices.ContainsFunc(lines[f.top:], func(line screen.Line) bool { return columns(line.Text, f.right, farRight) != "" })
}

// isHome reports whether the rows above the box hold only the logo, a toast, or the keys that early versions list there.
func isHome(lines []screen.Line) bool {
	for i, line := range lines {
		row := strings.Trim(line.Text, " █▀▄░")
		if row != "" && i > 0 && !strings.HasSuffix(row, bar) && !isVersion(row) && !strings.Contains(row, "   ctrl+") && !strings.HasSuffix(row, "   tab") {
			return false
		}
	}
	return true
}

// versionOf reads the version at the foot of the home screen or of the sidebar.
func versionOf(lines []screen.Line) string {
	seen := 0
	for _, line := range slices.Backward(lines) {
		if line.Text == "" {
			continue
		}
		last := line.Text[strings.LastIndexByte(line.Text, ' ')+1:]
		if rest, early := strings.CutPrefix(line.Text, " opencode v"); early {
			last, _, _ = strings.Cut(rest, " ")
		}
		if isVersion(last) && (!barAt(line.Text, sessionLeft) || strings.Contains(line.Text, "• OpenCode")) {
			return strings.TrimPrefix(last, "v")
		}
		if seen++; seen == 3 {
			break
		}
	}
	return ""
}

func isVersion(word string) bool {
	number, _, _ := strings.Cut(strings.TrimPrefix(word, "v"), "-")
	return strings.Count(number, ".") == 2 && len(number) >= len("0.0.0") && strings.Trim(number, "0123456789.") == ""
}
