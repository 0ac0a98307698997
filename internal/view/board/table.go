package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// column is one of the table's. It is at least least cells wide, and grows to most.
type column struct {
	title       string
	least, most int
	// from is the narrowest terminal that shows it.
	from int
	cell func(r row, width int) line
}

// table is the columns that fit a width, each with least set to the width that it got.
type table struct {
	columns    []column
	gap, width int
	scale      scale
	now        time.Time
}

// margin holds the mark of the chosen row.
const margin = 2

func (v *view) table(width int) *table {
	t := &table{gap: 1, width: width, now: v.now}
	if width >= 100 {
		t.gap = 2
	}
	names, agents, places, age := len("PROJECT"), len("AGENT"), len("PANE"), time.Duration(0)
	tasks, titles, used := 0, 0, 0
	for _, r := range v.rows {
		if task := r.pane.Task; task != nil {
			tasks, titles = max(tasks, len("TASK"), len(r.taskCount())), max(titles, say(plain, task.Title).width())
		}
		if r.pane.Capped() {
			used = len("USED")
		}
		names = max(names, say(plain, r.name()).width()+r.suffix().width())
		agents, places = max(agents, r.agentCell(0).width()), max(places, say(plain, r.pane.Place).width())
		if len(r.pane.Night) > 0 {
			age = max(age, r.machine.At.Sub(r.pane.Night[0].From))
		}
	}
	agents, places = min(agents, 9), min(places, 14)
	// A pane's orders bring their own columns, for which the others make way.
	extra := 0
	for _, cells := range []int{tasks, used} {
		if cells > 0 {
			extra += cells + t.gap
		}
	}
	titles = min(1+titles, max(0, width-100)*2/3)
	wideAgents, contextFrom := max(0, agents-8), 64
	if extra > 0 {
		contextFrom = 65 + agents + extra
	}
	t.columns = slices.DeleteFunc([]column{
		{"PROJECT", min(names, 10), min(names, max(12, width/5)), 0, row.nameCell},
		{"PANE", places, places, 140, func(r row, _ int) line { return say(dim, r.pane.Place) }},
		{"AGENT", agents, agents, max(73+wideAgents, 57+agents+extra), row.agentCell},
		{"STATE", 9, 9, 0, func(r row, _ int) line { return badge(r.pane.State, r.pane.State.String()) }},
		{"  FOR", 5, 5, 29, t.sinceCell},
		{"TASK", tasks, tasks + titles, 45 + extra, row.taskCell},
		{"USED", used, used, 45 + extra, row.usedCell},
		{"NUDGES", 6, 6, 80 + extra + wideAgents, row.nudgesCell},
		{"CONTEXT", 7, min(max(7, width/9-1), 13), contextFrom, row.contextCell},
		{"NEXT", 15, 15, 45, t.nextCell},
		{"", 10, 144, 56 + extra, t.nightCell},
	}, func(c column) bool { return width < c.from || c.least == 0 })

	spare := width - 1 - margin + t.gap
	for _, c := range t.columns {
		spare -= c.least + t.gap
	}
	for i := range t.columns {
		c := &t.columns[i]
		more := max(min(spare, c.most-c.least), 1-c.least)
		c.least, spare = c.least+more, spare-more
	}
	t.scale = scaleFor(age, t.columns[len(t.columns)-1].least)
	return t
}

func (t *table) head(now time.Time) line {
	l := gap(margin)
	for _, c := range t.columns {
		title := say(dim, c.title)
		if c.title == "" {
			title = t.scale.axis(now)
		}
		l = join(l, title.fill(c.least), gap(t.gap))
	}
	return l.clip(t.width)
}

func (t *table) row(r row, chosen bool) line {
	l := gap(margin)
	if chosen {
		l = say(cyan, "▌ ")
	}
	for i, c := range t.columns {
		cell := c.cell(r, c.least)
		switch {
		case i == 0 && chosen:
			cell = cell.restyled(func(s tcell.Style) tcell.Style { return s.Foreground(tcell.ColorTeal).Bold(s == plain) })
		case i > 0 && r.isNote():
			return join(l, r.noteText().cut(t.width-1-l.width()))
		case r.rank == unwatched && c.title == "NEXT":
			return join(l, invitation().cut(t.width-1-l.width()))
		}
		l = join(l, cell.fill(c.least), gap(t.gap))
	}
	return l.clip(t.width)
}

func invitation() line {
	return join(say(dim, "not watched: "), say(bold, "o"), say(dim, " watches it"))
}

func (r row) noteText() line {
	if r.rank == trouble {
		return say(red, "× "+r.note)
	}
	return say(dim, r.note)
}

// suffix tells a row from others with the same project.
func (r row) suffix() (l line) {
	if r.twin {
		l = say(dim, " "+r.id.Pane)
	}
	if r.id.Host != "" && !r.isNote() {
		l = join(l, say(dim, " @"+r.id.Host[strings.LastIndexAny(r.id.Host, "@/")+1:]))
	}
	return l
}

func (r row) nameCell(width int) line {
	suffix := r.suffix()
	return join(say(plain, r.name()).cut(max(width-suffix.width(), width/2)), suffix)
}

func (r row) agentCell(int) line {
	if r.pane.Fallback != "" {
		return say(cyan, string(r.pane.Agent)+"*")
	}
	return say(dim, string(r.pane.Agent))
}

func (r row) taskCount() string { return fmt.Sprintf("%d/%d", r.pane.Task.Number, r.pane.Task.Total) }

func (r row) taskCell(width int) line {
	const leastTitle = 6
	if r.pane.Task == nil {
		return nil
	}
	count := say(plain, r.taskCount())
	if width <= count.width()+leastTitle {
		return count
	}
	return join(count, say(dim, " "+r.pane.Task.Title))
}

func (r row) usedCell(width int) line {
	if !r.pane.Capped() {
		return nil
	}
	share, style := r.pane.Budget.Share, plain
	if share >= 1 {
		style = red
	}
	return spread(width, nil, say(style, fmt.Sprintf("%d%%", int(min(share*100, 999)))))
}

func (t *table) sinceCell(r row, width int) line {
	if r.pane.Since.IsZero() {
		return nil
	}
	return spread(width, nil, say(plain, lapse(r.machine.now(t.now).Sub(r.pane.Since))))
}

func (r row) nudgesCell(width int) line {
	switch p := r.pane; {
	case p.Label != rules.On:
		return spread(width, nil, say(cyan, string(p.Label)))
	case p.Nudges >= p.MaxNudges:
		return spread(width, nil, say(red, fmt.Sprintf("%d/%d", p.Nudges, p.MaxNudges)))
	default:
		return spread(width, nil, join(say(plain, fmt.Sprint(p.Nudges)), say(dim, fmt.Sprint("/", p.MaxNudges))))
	}
}

// contextCell is a bar that is full at the mark for a handover.
func (r row) contextCell(width int) line {
	p := r.pane
	if p.ContextTokens <= 0 || p.HandoverAt <= 0 {
		return nil
	}
	var count line
	if width >= 10 {
		count = say(dim, fmt.Sprintf("%5s", overview.Tokens(p.ContextTokens)))
	}
	cells, share, style := width-count.width(), float64(p.ContextTokens)/float64(p.HandoverAt), cyan
	filled := max(1, int(min(share, 1)*float64(cells)))
	if share >= 1 {
		style = red
	} else if share >= 0.8 {
		style = yellow
	}
	return join(say(style, strings.Repeat("━", filled)), say(dim, strings.Repeat("─", cells-filled)), count)
}

func (t *table) nextCell(r row, _ int) line {
	p := r.pane
	left := p.NextAt.Sub(r.machine.now(t.now))
	switch {
	case p.NeedsPerson:
		return say(urgent, "needs you")
	case p.Step != rules.Nothing:
		return say(bold, verb(p.Step)+" due")
	case p.Checking():
		return join(say(cyan, "checking "), say(bold, lapse(r.machine.now(t.now).Sub(p.Check.Since))))
	case p.Next == "" || p.Next == rules.Nothing:
		return nil
	case left <= 0:
		return say(bold, verb(p.Next)+" due")
	case p.Next == rules.Tell && p.State == agent.Working:
		rough := lapse(left)
		return say(dim, "stall check "+rough[:strings.IndexAny(rough, "smhd")+1])
	}
	return join(say(plain, verb(p.Next)+" in "), say(bold, lapse(left)))
}

func verb(s rules.Step) string { return overview.WordsFor(s).Short }

func (t *table) nightCell(r row, _ int) line { return t.scale.strip(r.pane.Night, r.machine.At) }
