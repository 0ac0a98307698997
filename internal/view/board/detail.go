package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// detail is the chosen row at length: why it is in its state, and its screen.
func (v *view) detail(width, height int) []line {
	i := v.index()
	if i < 0 {
		return []line{join(gap(margin), say(dim, "No pane is chosen: ↑ or ↓ chooses one."))}
	}
	r, inner := v.rows[i], width-4
	title := say(bold, r.name())
	if r.isNote() {
		return frame(width, title, nil, r.noteText().wrap(inner, height-2))
	}
	p := r.pane
	title = list(say(dim, " · "), title, say(plain, r.id.Host), say(dim, strings.TrimSpace(p.Pane+" "+p.Place)))
	facts, why := v.facts(r, width-10-title.width()), v.why(r, inner, max(min(height-2, 2), min(height/2, 7)))
	if room := height - 3 - len(why); room > 0 {
		return frame(width, title, facts, why, append(preview(string(p.Screen), inner, room), make([]line, room)...)[:room])
	}
	return frame(width, title, facts, why)
}

// why is the reason for the state, then the pane's problems and its plan.
func (v *view) why(r row, width, most int) []line {
	p, now := r.pane, r.machine.now(v.now)
	state, reason := p.State.String(), p.Need()
	if !p.Since.IsZero() {
		since := "since " + overview.Clock(p.Since, now)
		if strings.HasPrefix(reason, state) {
			state = since
		} else {
			state += " " + since
		}
	}
	paragraphs := []line{list(gap(2), badge(p.State, state), say(plain, reason))}
	if p.Dialog != nil {
		paragraphs = append(paragraphs, join(gap(2), r.dialogLine()))
	}
	for _, fact := range p.Work(now) {
		paragraphs = append(paragraphs, join(say(dim, "  "+fact.Name+": "), say(plain, fact.Text)).cut(width))
	}
	for _, problem := range p.Problems {
		paragraphs = append(paragraphs, say(red, "× "+problem))
	}
	if r.rank == unwatched {
		paragraphs = append(paragraphs, join(gap(2), invitation()))
	} else if coming := p.Coming(now); coming != "-" {
		paragraphs = append(paragraphs, say(dim, "  next: "+coming))
	}
	var rows []line
	for _, paragraph := range paragraphs {
		rows = append(rows, paragraph.wrap(width, most-len(rows))...)
	}
	return rows
}

// dialogLine says how the open dialog can be answered.
func (r row) dialogLine() line {
	d, how := r.pane.Dialog, say(dim, "only its pane takes an answer")
	if d.Answerable {
		how = keyHint("a", "answers it")
	} else if d.Declinable {
		how = keyHint("a", "can decline it; only its pane takes a yes")
	}
	var choices line
	if d.Kind == agent.QuestionDialog {
		choices = say(plain, strings.Join(overview.Numbered(d.Choices), "  "))
	}
	return list(gap(2), join(say(dim, d.Kind.String()+" "+d.ID+": "), how), choices)
}

// facts is as many of a pane's figures as fit.
func (v *view) facts(r row, width int) line {
	p := r.pane
	var parts []line
	if !p.ResetsAt.IsZero() {
		parts = append(parts, say(dim, "resets "+overview.Clock(p.ResetsAt, r.machine.now(v.now))))
	}
	if p.ContextTokens > 0 && p.HandoverAt > 0 {
		parts = append(parts, say(dim, fmt.Sprintf("%s tokens, handover at %s", overview.Tokens(p.ContextTokens), overview.Tokens(p.HandoverAt))))
	}
	for len(parts) > 0 && list(say(dim, " · "), parts...).width() > width {
		parts = parts[:len(parts)-1]
	}
	return list(say(dim, " · "), parts...)
}

// frame draws a box around sections, with a rule between each two, and a caption at each upper corner.
func frame(width int, title, aside line, sections ...[]line) []line {
	padded := func(caption line) line {
		if len(caption) == 0 {
			return nil
		}
		return join(gap(1), caption.cut(width-6), gap(1))
	}
	rule := func(start, end string, left, right line) line {
		between := strings.Repeat("─", max(0, width-4-left.width()-right.width()))
		return join(say(dim, start+"─"), left, say(dim, between), right, say(dim, "─"+end))
	}
	rows := []line{rule("╭", "╮", padded(title), padded(aside))}
	for i, section := range sections {
		if i > 0 {
			rows = append(rows, rule("├", "┤", nil, nil))
		}
		for _, l := range section {
			rows = append(rows, join(say(dim, "│ "), l.fill(width-4), say(dim, " │")))
		}
	}
	return append(rows, rule("╰", "╯", nil, nil))
}

// preview is the end of a pane's screen, where an agent keeps what matters. If
// the screen is too tall, its runs of blank rows shrink first.
func preview(capture string, width, height int) []line {
	lines := screen.Parse(capture).Lines
	for len(lines) > 0 && lines[len(lines)-1].Blank() {
		lines = lines[:len(lines)-1]
	}
	if len(lines) > height {
		lines = slices.CompactFunc(lines, func(a, b screen.Line) bool { return a.Blank() && b.Blank() })
	}
	var rows []line
	for _, source := range lines[max(0, len(lines)-height):] {
		var l line
		for _, span := range source.Spans {
			for i, part := range strings.Split(span.Text, "\t") {
				if i > 0 && l.width() < width {
					l = append(l, gap(8-l.width()%8)...)
				}
				if l.width() < width {
					l = append(l, say(styleOf(span.Style), part)...)
				}
			}
		}
		rows = append(rows, l.clip(width))
	}
	return rows
}

func styleOf(s screen.Style) tcell.Style {
	return plain.Bold(s.Bold).Dim(s.Dim).Italic(s.Italic).Reverse(s.Reverse).Foreground(colourOf(s.Fg)).Background(colourOf(s.Bg))
}

func colourOf(c screen.Color) tcell.Color {
	switch c.Kind {
	case screen.Indexed:
		return tcell.PaletteColor(int(c.Index))
	case screen.RGB:
		return tcell.NewRGBColor(int32(c.R), int32(c.G), int32(c.B))
	default:
		return tcell.ColorDefault
	}
}
