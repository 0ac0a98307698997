package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// Layout says how much of a report to write, and for what.
type Layout struct {
	// Full adds each line's timeline, and leaves nothing of a note out.
	Full bool
	// Width is the terminal's. With 0, no line is wrapped.
	Width int
}

// page gathers lines, and writes times as seen from now.
type page struct {
	Layout
	lines []string
	now   time.Time
	// names is the caption of each host, if there are several.
	names map[string]string
}

func (p *page) printf(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

// paragraph wraps text beside a lead. Unless the page is full, it is cut to most rows.
func (p *page) paragraph(lead, text string, most int) {
	rows, room := []string{overview.OneLine(text)}, p.Width-len(lead)
	if room > leastName {
		rows = strings.Split(ansi.Wrap(rows[0], room, ""), "\n")
	}
	if len(rows) > most && !p.Full {
		rows = append(rows[:most-1], ansi.Truncate(strings.Join(rows[most-1:], " "), room, "…"))
	}
	for _, row := range rows {
		p.lines = append(p.lines, lead+row)
		lead = strings.Repeat(" ", len(lead))
	}
}

// command is never wrapped or cut, so that it can be copied. An indent would change one of several lines.
func (p *page) command(text string) {
	rows := strings.Split(overview.Spelled(strings.TrimSpace(text)), "\n")
	if len(rows) == 1 {
		rows[0] = "    " + rows[0]
	}
	p.lines = append(p.lines, rows...)
}

func (p *page) clock(t time.Time) string { return overview.Clock(t, p.now) }

func (p *page) title(l Line) string {
	return fmt.Sprintf("%s%s %s", p.names[l.Host], cmp.Or(l.Project, "pane"), l.pane())
}

func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Text is the lines of a report on the time from since to now: the table, its
// totals, what needs the owner, and the answers that were given.
func Text(nights []Night, since, now time.Time, layout Layout) []string {
	p := &page{Layout: layout, now: now, names: map[string]string{}}
	several := slices.ContainsFunc(nights, func(n Night) bool { return n.Host != "" })
	var lines []Line
	var troubles []string
	for _, n := range nights {
		if several {
			p.names[n.Host] = overview.Machine{Host: n.Host, Name: n.Name}.Caption() + ": "
		}
		if n.Error != "" {
			troubles = append(troubles, p.names[n.Host]+"unreachable: "+n.Error)
		}
		for _, problem := range n.Problems {
			troubles = append(troubles, p.names[n.Host]+problem)
		}
		lines = append(lines, n.Lines...)
	}
	Sort(lines)
	p.heading(lines, since)
	if len(lines) > 0 {
		p.table(lines)
		p.totals(lines)
		p.printf("")
	}
	p.needs(troubles, lines)
	p.answers(lines)
	if p.Full {
		for _, l := range lines {
			p.line(l)
		}
	}
	return p.lines
}

func (p *page) heading(lines []Line, since time.Time) {
	text := overview.Count(len(lines), "line") + " of work"
	if needed := len(slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return !l.NeedsPerson })); needed > 0 {
		text += ", " + overview.NeedYou(needed) + " (!)"
	}
	p.printf("Since %s (%s): %s.", p.clock(since), overview.Length(p.now.Sub(since)), text)
}

// need is one reason to come, with the lines of work that share it, as those of a lost server do.
type need struct {
	why   string
	lines []Line
}

func needsOf(lines []Line) (needs []need) {
	for _, l := range lines {
		if l.NeedsPerson && len(l.Needs) == 0 { // an older release on another machine
			l.Needs = []string{l.Reason}
		}
		for _, why := range l.Needs {
			i := slices.IndexFunc(needs, func(n need) bool { return n.why == why && n.lines[0].Host == l.Host })
			if i < 0 {
				i, needs = len(needs), append(needs, need{why: why})
			}
			needs[i].lines = append(needs[i].lines, l)
		}
	}
	return needs
}

// mostNamed is how many lines of work with one need are named beside it. The table marks them all.
const mostNamed = 3

func (p *page) needs(troubles []string, lines []Line) {
	// room is how many rows are left of a screen of 24, beside seven lines of work.
	room := 10
	needs := needsOf(lines)
	if len(troubles)+len(needs) == 0 {
		p.printf("Nothing needs you.")
		return
	}
	p.printf("Needs you")
	for _, l := range lines {
		if l.Resume != "" {
			room--
		}
	}
	most := max(1, (room-1)/(len(troubles)+len(needs)))
	for _, trouble := range troubles {
		p.paragraph("  ", trouble, most)
	}
	for _, n := range needs {
		who := strings.Join(latest(n.lines, len(n.lines), p.title), ", ")
		if len(n.lines) > mostNamed {
			who = p.names[n.lines[0].Host] + overview.Count(len(n.lines), "pane")
		}
		p.paragraph("  ", who+": "+n.why, most)
		for _, l := range n.lines {
			if l.Resume != "" && n.why == l.Reason {
				p.command(l.Resume)
			}
		}
	}
	if slices.ContainsFunc(lines, func(l Line) bool { return l.Result == Lost }) {
		p.printf("  `practice-watch restore --apply` resumes what was lost, and watches it.")
	}
}

// verdictOf is an answer, and where it came from.
func verdictOf(a history.Answer) string {
	words, from := a.Words, "from "+string(a.From)
	if words != "" {
		words = `"` + words + `"`
	}
	switch a.From {
	case history.FromCommand:
		from = "from the command line"
	case history.FromBoard:
		from = "from the board"
	case history.FromWatcher:
		from = "by --decline-after"
	}
	if a.Kind == agent.QuestionDialog && a.Verdict == "yes" && words != "" {
		a.Verdict = "" // the words are the answer
	}
	return joinSome(", ", a.Verdict, words, from)
}

func (p *page) answers(lines []Line) {
	if !slices.ContainsFunc(lines, func(l Line) bool { return len(l.Answers) > 0 }) {
		return
	}
	p.lines = append(p.lines, "", "Answers")
	for _, l := range lines {
		for _, a := range l.Answers {
			head := fmt.Sprintf("%s %s: %s", p.clock(a.At), p.title(l), verdictOf(a.Answer))
			if a.Kind == agent.PermissionDialog && a.Verdict == "no" {
				p.paragraph("  ", head+", so this did not run:", 3)
				p.command(a.Question)
			} else {
				p.paragraph("  ", head+": "+a.Question, 3)
			}
		}
	}
}
