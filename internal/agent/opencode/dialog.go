package opencode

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
	if lowestBar >= 0 && screen.Indent(lines[lowestBar].Text) >= sessionLeft || versionOf(lines) != "" || strings.HasPrefix(m.body(lines), "Search") {
		return true
	}
	return slices.ContainsFunc(lines, func(line screen.Line) bool { return wording.Has(line.Text, "▣  ", "ctrl+p commands") })
}

// body is the paragraph under the title.
func (m modal) body(lines []screen.Line) string {
	var rows []string
	for _, line := range lines[min(m.row+2, len(lines)):] {
		row := columns(line.Text, m.left, m.right)
		if row == "" {
			break
		}
		rows = append(rows, row)
	}
	return oneLine(rows...)
}

func (m modal) reading(lines []screen.Line, now time.Time) agent.Reading {
	r := agent.Reading{State: agent.Blocked, Question: shorten(m.title + ": " + m.body(lines))}
	switch m.title {
	case "Free limit reached", "Go limit reached":
		r.Reason, r.Limit = "the usage-limit dialog is open", m.limit(lines, now)
		return r
	case "Update Available", "Update Complete", "Share Session", "Confirm Redo", "File Changes Found",
		"Workspace Unavailable", "Unable to Warp Session", "Failed to Delete Session":
		r.Reason = "a dialog waits for an answer"
		return r
	}
	// The step that waits for a browser has the provider's own words for a title.
	browser := slices.ContainsFunc(lines[m.row:], func(line screen.Line) bool {
		return wording.Has(line.Text, "Waiting for authorization", "Authorization code")
	})
	if browser || m.title == "Connect a provider" || m.title == "Select auth method" || m.title == "API key" {
		r.Reason, r.Question = "a login dialog is open", m.title
		return r
	}
	return agent.Reading{State: agent.Overlay, Reason: "a dialog is open: " + m.title}
}

// limit describes the offer that opencode shows while it waits out a limit of its own service.
func (m modal) limit(lines []screen.Line, now time.Time) *agent.Limit {
	limit := &agent.Limit{Banner: oneLine(m.title+".", m.body(lines))}
	limit.ResetsAt, _ = failure.ResetTime(limit.Banner, now)
	lowest := lowestBar(lines)
	for _, line := range lines[max(lowest, m.row):] {
		if _, wait, retries := strings.Cut(line.Text, "[retrying"); retries {
			limit.Continues = true
			if wait, _, _ = strings.Cut(wait, "attempt"); limit.ResetsAt.IsZero() {
				limit.ResetsAt, _ = failure.ResetTime("resets"+strings.ReplaceAll(wait, "~", ""), now)
			}
		}
	}
	return limit
}

func shorten(question string) string { return ansi.Truncate(oneLine(question), 400, "…") }

// readPanel reads what takes the box's place: a permission dialog, a question, or a subagent's footer.
func readPanel(lines []screen.Line, lowest int) (agent.Reading, bool) {
	left := screen.Indent(lines[lowest].Text)
	if left > sessionLeft || printedOver(lines[lowest:]) {
		return agent.Reading{}, false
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
		return agent.Reading{}, false
	}
	slices.Reverse(rows)
	// Hints wrap one by one in a narrow pane, so their words may be rows apart.
	hints := oneLine(rows[max(0, len(rows)-3):]...)
	upTo := func(isEnd func(row string) bool) []string {
		if end := slices.IndexFunc(rows, isEnd); end >= 0 {
			return rows[:end]
		}
		return rows
	}
	switch {
	case startsWithAny(rows[0], "△ Permission required", "△ Always allow", "△ Reject permission") || strings.Contains(hints, "Allow once"):
		asked := upTo(func(row string) bool {
			return startsWithAny(row, "Allow once", "Confirm   Cancel", "Tell OpenCode what") || strings.HasSuffix(row, "esc cancel")
		})
		return agent.Reading{State: agent.Blocked, Reason: "a permission dialog is open", Question: shorten(strings.TrimPrefix(oneLine(asked...), "△ "))}, true
	case wording.Has(hints, "⇆", "↑↓") && strings.Contains(hints, "enter"):
		if tabs := strings.HasSuffix(rows[0], "  Confirm"); tabs {
			rows = rows[1:]
		}
		asked := upTo(func(row string) bool { return startsWithAny(row, "1. ", "⇆", "↑↓") })
		return agent.Reading{State: agent.Blocked, Reason: "a question waits for an answer", Question: shorten(oneLine(asked...))}, true
	case strings.Contains(hints, "Parent") && strings.Contains(hints, "Prev"):
		return agent.Reading{State: agent.Overlay, Reason: "a subagent's session is shown"}, true
	default:
		return agent.Reading{}, false
	}
}

// readFullScreen reads the views that have no box at all.
func readFullScreen(lines []screen.Line) agent.Reading {
	var rows []string
	for _, line := range lines {
		if row := strings.TrimSpace(line.Text); row != "" {
			rows = append(rows, row)
		}
	}
	head, foot := oneLine(rows[:min(3, len(rows))]...), oneLine(rows[max(0, len(rows)-4):]...)
	switch {
	case strings.Contains(head, "Diff ") && wording.Has(foot, "next hunk", "focus file tree", "mark reviewed"):
		return agent.Reading{State: agent.Overlay, Reason: "the diff viewer is open"}
	case strings.Contains(head, "Subagent session") && strings.Contains(head, bar):
		return agent.Reading{State: agent.Overlay, Reason: "a subagent's session is shown"}
	case len(rows) > 0 && strings.EqualFold(rows[0], "opencode crashed"):
		return agent.Reading{State: agent.Blocked, Reason: "the crash report is open", Question: rows[0]}
	default:
		return unknown("no input box or dialog of opencode's")
	}
}
