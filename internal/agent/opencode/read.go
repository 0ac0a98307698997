package opencode

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Read names the state of opencode's full-screen interface.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	reading := ladder.Read(read(s, now), s, now)
	if reading.State != agent.Unknown || lowestBar(s.Lines) >= 0 {
		reading.Version = versionOf(s.Lines)
	}
	return reading
}

func read(s screen.Screen, now time.Time) ladder.Evidence {
	lowest := lowestBar(s.Lines)
	if lowest >= 0 {
		if f, ok := findFrame(s.Lines, lowest); ok {
			return readFrame(s, f, now)
		}
	}
	if m, ok := findModal(s.Lines); ok && m.isOurs(s.Lines, lowest) {
		return m.evidence(s.Lines, now)
	}
	if lowest >= 0 {
		if e, ok := readPanel(s, lowest); ok {
			return e
		}
	}
	return readFullScreen(s.Lines)
}

// readFrame reads a screen that shows the box, which may not have the keyboard.
func readFrame(s screen.Screen, f frame, now time.Time) ladder.Evidence {
	if printedOver(s.Lines[f.rule:]) {
		return ladder.Evidence{Unreadable: "another program wrote below the box"}
	}
	lit := lightOf(s.Lines[f.top:min(f.rule+2, len(s.Lines))])
	inBox := f.box(true).HasCursor(s) && s.Cursor.X >= f.left+gutter
	// A modal dims the screen and takes the cursor. With neither, a title is only
	// quoted, and whatever else is unfamiliar is a plugin's decoration.
	focused := lit == bright && inBox && s.Cursor.Visible
	if m, ok := findModal(s.Lines[:f.rule]); ok && !focused {
		return m.evidence(s.Lines, now)
	}
	switch {
	case lit == dimmed:
		return ladder.Evidence{Overlay: "the box is dimmed behind a dialog"}
	case f.suggests:
		return ladder.Evidence{Overlay: "a list of completions is open"}
	case f.shell():
		return ladder.Evidence{Mode: "the box is in shell mode", Typed: true}
	}

	placeholder := f.placeholder(s.Lines)
	home := placeholder || f.left > sessionLeft
	var c conversation
	if !home {
		c = readConversation(s.Lines, f)
	}
	e := ladder.Evidence{Box: f.box(placeholder), Working: working(f, c), Ending: c.result(f.muted(s.Lines)), Progress: c.progress()}
	e.PermissionMode = modeLabels.Of(f.label)
	if f.busy() {
		e.Dialog = c.inlinePermission()
	}
	if at := retryAt(s.Lines[f.rule:], now); e.Working != "" && !at.IsZero() {
		e.WaitsOut = &agent.Limit{Banner: e.Working, ResetsAt: at, Continues: true}
	}
	switch {
	case e.Working != "":
	case !f.hints() && f.sidebarBeside(s.Lines):
		e.Overlay = "the sidebar covers the box"
	case e.Box.Text != "":
	case !f.hints():
		e.Doubt = "the box has no footer"
	case f.top == 0:
		e.Doubt = "the top of the box is cut off"
	case keysPanel(s.Lines[f.rule+1:]):
		e.Overlay = "the panel of keys is open"
	case !focused && !f.endsScreen(s.Lines):
		e.Doubt = "something unfamiliar stands below the box"
	case !focused && home && !isHome(s.Lines[:f.top]):
		e.Doubt = "something covers the home screen"
	case s.Cursor != nil && (!inBox || !s.Cursor.Visible && lit != bright):
		e.Doubt = "the box does not have the keyboard"
	case s.Cursor != nil && s.Cursor.X > f.left+gutter:
		e.Box.Text = strings.Repeat(" ", min(s.Cursor.X, f.right)-f.left-gutter)
	case strings.Contains(f.label, noProvider):
		e.Ending = ladder.Failed(noProvider)
	}
	return e
}

const noProvider = "No provider selected"

// retryAt reads the footer's countdown to the next attempt. It is zero if there is none.
func retryAt(footer []screen.Line, now time.Time) (at time.Time) {
	for _, line := range footer {
		if _, wait, retries := strings.Cut(line.Text, "retrying"); retries {
			wait, _, _ = strings.Cut(wait, "attempt")
			at, _ = failure.ResetTime("resets"+strings.ReplaceAll(wait, "~", ""), now)
		}
	}
	return at
}

// working gives the evidence that a turn is running, or "".
func working(f frame, c conversation) string {
	switch {
	case f.busy() && !wording.Starts(strings.TrimLeft(f.footer, "⬝■[⋯] "), "esc ") && failure.Cause(f.footer) == agent.UsageLimit:
		return "it waits out a usage limit by itself"
	case strings.Contains(f.footer, "[retrying"):
		return "it retries by itself"
	case f.busy():
		return "the footer has a spinner"
	case c.queued():
		return "a message is queued"
	case c.backgroundTask() || strings.Contains(f.footer, "↓ ") && strings.Contains(f.footer, " subagent"):
		return "it waits on a subagent"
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
		prompt := i > 1 && ladder.IsShellPrompt(row)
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
	text := wording.Join(last...)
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
