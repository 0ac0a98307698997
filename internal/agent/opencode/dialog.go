package opencode

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// modal is a dialog drawn over the middle of the screen. It has no border, and
// the box may show beneath it, but each has a title with "esc" far to its right.
type modal struct {
	title            string
	row, left, right int
}

// A modal's title row is 52 to 112 columns wide, or less in a pane under 62.
const minTitleRow, maxTitleRow = 28, 114

func findModal(lines []screen.Line) (modal, bool) {
	for i, line := range lines {
		at := strings.LastIndex(line.Text, "  esc")
		if at < 0 {
			continue
		}
		after := strings.TrimPrefix(line.Text[at+len("  esc"):], "/enter")
		before := strings.TrimRight(line.Text[:at], " ")
		if after != "" && !strings.HasPrefix(after, "  ") || wording.Has(before, "⇆", "↑↓", "⬝", "■") {
			continue
		}
		title := strings.TrimLeft(before[max(0, strings.LastIndex(before, "  ")):], " ")
		m := modal{title, i, width(before) - width(title), width(line.Text) - width(after)}
		if span := m.right - m.left; title != "" && title != bar && span >= minTitleRow && span <= maxTitleRow {
			return m, true
		}
	}
	return modal{}, false
}

// isOurs reports whether opencode drew a modal that hides its box.
func (m modal) isOurs(lines []screen.Line, lowestBar int) bool {
	if lowestBar >= 0 && screen.Indent(lines[lowestBar].Text) >= sessionLeft || versionOf(lines) != "" || strings.HasPrefix(wording.Join(m.body(lines)...), "Search") {
		return true
	}
	return slices.ContainsFunc(lines, func(line screen.Line) bool { return wording.Has(line.Text, "▣  ", "ctrl+p commands") })
}

// body is the paragraph under the title.
func (m modal) body(lines []screen.Line) []string {
	var rows []string
	for _, line := range lines[min(m.row+2, len(lines)):] {
		row := columns(line.Text, m.left, m.right)
		if row == "" {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

func (m modal) evidence(lines []screen.Line, now time.Time) ladder.Evidence {
	text := append([]string{m.title + ":"}, m.body(lines)...)
	switch m.title {
	case "Free limit reached", "Go limit reached":
		return ladder.Evidence{Dialog: ladder.Notice("the usage-limit dialog is open", text...), Ending: ladder.Ending{Limit: m.limit(lines, now)}}
	case "Update Available", "Update Complete", "Share Session", "Confirm Redo", "File Changes Found",
		"Workspace Unavailable", "Unable to Warp Session", "Failed to Delete Session":
		return ladder.Evidence{Dialog: ladder.Notice("a dialog waits for an answer", text...)}
	}
	// The step that waits for a browser has the provider's own words for a title.
	browser := slices.ContainsFunc(lines[m.row:], func(line screen.Line) bool {
		return wording.Has(line.Text, "Waiting for authorization", "Authorization code")
	})
	if browser || m.title == "Connect a provider" || m.title == "Select auth method" || m.title == "API key" {
		return ladder.Evidence{Dialog: ladder.Notice("a login dialog is open", m.title)}
	}
	return ladder.Evidence{Overlay: "a dialog is open: " + m.title}
}

// limit describes the offer that opencode shows while it waits out a limit of its own service.
func (m modal) limit(lines []screen.Line, now time.Time) *agent.Limit {
	limit := &agent.Limit{Banner: wording.Join(m.title+".", wording.Join(m.body(lines)...))}
	limit.ResetsAt, _ = failure.ResetTime(limit.Banner, now)
	lowest := lowestBar(lines)
	for _, line := range lines[max(lowest, m.row):] {
		if strings.Contains(line.Text, "[retrying") {
			limit.Continues, limit.ResetsAt = true, cmp.Or(limit.ResetsAt, retryAt([]screen.Line{line}, now))
		}
	}
	return limit
}

// readPanel reads what takes the box's place: a permission dialog, a question, or a subagent's footer.
func readPanel(s screen.Screen, lowest int) (ladder.Evidence, bool) {
	lines := s.Lines
	left := screen.Indent(lines[lowest].Text)
	if left > sessionLeft || printedOver(lines[lowest:]) {
		return ladder.Evidence{}, false
	}
	// The last row is padding, so text far along it shows where the sidebar is.
	right := farRight
	if rest := columns(lines[lowest].Text, left+1, farRight); screen.Indent(rest) > 2*gutter {
		right = left + screen.Indent(rest) - 1
	}
	var rows []string
	for i := lowest; i >= 0 && barAt(lines[i].Text, left); i-- {
		if row := strings.TrimSpace(columns(lines[i].Text, left+1, right)); row != "" {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return ladder.Evidence{}, false
	}
	slices.Reverse(rows)
	// Hints wrap one by one in a narrow pane, so their words may be rows apart.
	hints := wording.Join(rows[max(0, len(rows)-3):]...)
	upTo := func(isEnd func(row string) bool) []string {
		if end := slices.IndexFunc(rows, isEnd); end >= 0 {
			return rows[:end]
		}
		return rows
	}
	switch {
	case wording.Starts(rows[0], "△ Permission required", "△ Always allow", "△ Reject permission") || strings.Contains(hints, "Allow once"):
		rows[0] = strings.TrimPrefix(rows[0], "△ ")
		asked := upTo(func(row string) bool {
			return wording.Starts(row, "Allow once", "Confirm   Cancel", "Tell OpenCode what") || strings.HasSuffix(row, "esc cancel")
		})
		d := &ladder.Dialog{Reason: "a permission dialog is open", Kind: agent.PermissionDialog, Text: asked}
		// In the steps that follow a choice, Esc only goes back to this one.
		if strings.Contains(wording.Join(rows[len(asked):]...), "Allow once") {
			d.Choices, d.Escapable = []string{"Allow once", "Allow always", "Reject"}, true
		}
		return ladder.Evidence{Dialog: d}, true
	case wording.Has(hints, "⇆", "↑↓") && strings.Contains(hints, "enter"):
		if tabs := strings.HasSuffix(rows[0], "  Confirm"); tabs {
			rows = rows[1:]
		}
		asked := upTo(func(row string) bool { return wording.Starts(row, "1. ", "⇆", "↑↓") })
		d := &ladder.Dialog{Reason: "a question waits for an answer", Kind: agent.QuestionDialog, Text: asked, Choices: ladder.Choices(rows, false)}
		// The cursor shows while an answer is being typed, and then Esc only ends the typing.
		d.Escapable = strings.Contains(hints, "dismiss") && (s.Cursor == nil || !s.Cursor.Visible)
		return ladder.Evidence{Dialog: d}, true
	case strings.Contains(hints, "Parent") && strings.Contains(hints, "Prev"):
		return ladder.Evidence{Overlay: "a subagent's session is shown"}, true
	default:
		return ladder.Evidence{}, false
	}
}

// readFullScreen reads the views that have no box at all.
func readFullScreen(lines []screen.Line) ladder.Evidence {
	var rows []string
	for _, line := range lines {
		if row := strings.TrimSpace(line.Text); row != "" {
			rows = append(rows, row)
		}
	}
	head, foot := wording.Join(rows[:min(3, len(rows))]...), wording.Join(rows[max(0, len(rows)-4):]...)
	switch {
	case strings.Contains(head, "Diff ") && wording.Has(foot, "next hunk", "focus file tree", "mark reviewed"):
		return ladder.Evidence{Overlay: "the diff viewer is open"}
	case strings.Contains(head, "Subagent session") && strings.Contains(head, bar):
		return ladder.Evidence{Overlay: "a subagent's session is shown"}
	case len(rows) > 0 && strings.EqualFold(rows[0], "opencode crashed"):
		return ladder.Evidence{Dialog: ladder.Notice("the crash report is open", rows[0])}
	default:
		return ladder.Evidence{}
	}
}
