package opencode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// frame is the input box and what belongs to it:
//
//	┃                                  top
//	┃  what was typed                  input
//	┃
//	┃  Build · Some Model Provider     label
//	╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀   rule
//	 ~/shop   12K (6%)  ctrl+p commands  footer
type frame struct {
	// left is the bar's column. right is the first column past the box, where a sidebar may follow.
	left, right int
	// top and rule are rows.
	top, rule     int
	input         []string
	label, footer string
	// suggests means that the list of commands or files stands on the box.
	suggests bool
}

// gutter is how far text stands from the column of its bar.
const gutter = 3

// lowestBar finds the last row that starts with a bar or with the box's rule, or -1.
func lowestBar(lines []screen.Line) int {
	for i, line := range slices.Backward(lines) {
		if wording.Starts(strings.TrimLeft(line.Text, " "), bar, "╹") {
			return i
		}
	}
	return -1
}

// findFrame reads the box upward from the lowest bar.
func findFrame(lines []screen.Line, lowest int) (frame, bool) {
	f, ok := findRule(lines, lowest)
	if !ok {
		return f, false
	}
	var rows []string
	for f.top = f.rule; f.top > 0 && barAt(lines[f.top-1].Text, f.left); f.top-- {
		row := columns(lines[f.top-1].Text, f.left+1, f.right)
		if f.suggests = screen.Indent(row) == 1 && (strings.HasSuffix(row, bar) || row[1] == '/'); f.suggests {
			break
		}
		rows = append(rows, strings.TrimPrefix(row, "  "))
	}
	slices.Reverse(rows)

	// In a narrow pane the label wraps, and may leave empty rows under itself.
	end := len(rows)
	for end > 0 && rows[end-1] == "" {
		end--
	}
	start := end
	for start > 0 && rows[start-1] != "" {
		start--
	}
	if start < 3 || rows[0] != "" {
		return f, false
	}
	f.input, f.label = rows[1:start-1], wording.Join(rows[start:end]...)
	return f, true
}

// findRule finds the box's lower edge, its sides and its footer.
func findRule(lines []screen.Line, lowest int) (frame, bool) {
	row := lines[lowest].Text
	f := frame{left: screen.Indent(row), rule: lowest}
	if rule, drawn := strings.CutPrefix(row[f.left:], "╹"); drawn {
		length := (len(rule) - len(strings.TrimLeft(rule, "▀"))) / len("▀")
		f.right = f.left + 1 + length
		f.footer = wording.Join(f.footerRows(lines)...)
		return f, length > 0
	}
	// A transparent theme leaves the rule's row empty, so the footer has to show where the box ends.
	if f.rule++; f.rule+1 >= len(lines) {
		return f, false
	}
	f.right = farRight
	for _, hint := range []string{" commands", " shell mode"} {
		if at := strings.Index(lines[f.rule+1].Text, hint); at >= 0 {
			f.right = width(lines[f.rule+1].Text[:at]) + len(hint)
		}
	}
	f.footer = wording.Join(f.footerRows(lines)...)
	return f, f.busy() || f.right != farRight && columns(lines[f.rule].Text, 0, f.right) == ""
}

// footerRows are the rows under the rule: one, or several where it wraps.
func (f frame) footerRows(lines []screen.Line) []string {
	var rows []string
	for _, line := range lines[f.rule+1:] {
		row := columns(line.Text, 0, f.right)
		if row == "" {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// busy reports whether the footer has the spinner, or offers to interrupt.
func (f frame) busy() bool {
	return wording.Starts(f.footer, "⬝", "■", "[⋯]") || ladder.StartsWithSpinner(f.footer) ||
		wording.Has(f.footer, "esc interrupt", "esc again", "[retrying")
}

// hints reports whether the right of the footer is there: the keys, or the context used.
// A long path in a narrow pane squeezes them until their words break.
func (f frame) hints() bool { return wording.Has(f.footer, "ctrl", "comma", "%)", "tab agents") }

// shell reports whether Enter would run the box's text as a command.
func (f frame) shell() bool {
	return strings.Contains(f.footer, "shell mode") || strings.HasPrefix(f.label, "Shell") && !strings.Contains(f.label, "·")
}

// muted is the theme's colour for hints and thinking, or the zero Color.
func (f frame) muted(lines []screen.Line) screen.Color {
	for _, line := range lines[f.rule+1 : min(f.rule+3, len(lines))] {
		for _, hint := range []string{"commands", "%)"} {
			if strings.Contains(line.Text, hint) {
				return colourOf(line, hint)
			}
		}
	}
	return screen.Color{}
}

// placeholder reports whether the input is the hint of the home screen's empty box.
func (f frame) placeholder(lines []screen.Line) bool {
	const opening = "Ask anything"
	text := wording.Join(f.input...)
	if !wording.Starts(text, opening+`... "`, opening+`… "`) {
		return false
	}
	if muted := f.muted(lines); muted.Kind != screen.Default {
		return colourOf(lines[f.top+1], opening) == muted
	}
	_, example, _ := strings.Cut(text, `"`)
	// In a narrow box the hint wraps out of sight, or is cut short.
	cut := width(text)+len(" codebase")+2*gutter > f.right-f.left
	for _, known := range []string{`Fix a TODO in the codebase"`, `What is the tech stack of this project?"`, `Fix broken tests"`} {
		if example == known || cut && strings.HasPrefix(known, example) {
			return true
		}
	}
	return false
}

func (f frame) box(placeholder bool) *agent.Box {
	box := &agent.Box{Top: f.top + 1, Bottom: f.top + len(f.input)}
	if !placeholder {
		box.Text = strings.Join(f.input, "\n")
	}
	return box
}

// Holds reports whether the box spells text, or shows the placeholder that
// opencode folds a long paste into, with the right count of lines.
func (Agent) Holds(box agent.Box, text string) bool {
	if box.Spells(text) {
		return true
	}
	count, chars := agent.PasteSize(strings.TrimSpace(text))
	folds := count >= 3 || chars > 150
	return folds && box.Spells("[Pasted ~"+strconv.Itoa(count)+" lines]")
}
