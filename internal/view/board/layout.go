package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// draw lays the view out. As the terminal shrinks, the pane's screen goes first
// and the chosen row last.
func (v *view) draw(width, height int) []line {
	var top, bottom []line
	if height >= 3 {
		top, bottom = []line{v.header(width)}, make([]line, 1)
		if banner := v.banner(width); height >= 4 && banner != nil || height >= 16 {
			top = append(top, banner)
		}
	}
	room := max(0, height-len(top)-len(bottom))
	var body []line
	switch {
	case v.request != nil:
		body = v.requestPage(width, room)
	case v.help:
		body = helpPage(width, room)
	case len(v.rows) > 0:
		body = v.body(width, room)
	case !v.machines[0].heard.IsZero():
		body = emptyPage(width)
	}
	if bottom != nil {
		bottom[0] = v.footer(width) // a request's keys depend on how much of it the body has shown
	}
	return slices.Concat(top, append(body, make([]line, room)...)[:room], bottom)
}

func (v *view) body(width, height int) []line {
	const (
		trim        = 2 // the table's head, and the row below it
		leastDetail = 3
	)
	detailed := height >= trim+min(len(v.rows), 3)+leastDetail && width >= 20
	switch {
	case detailed:
		v.page = max(3, (height-trim)/2)
	case height > trim+1:
		v.page = height - trim
	default:
		v.page = height
	}
	v.page = min(v.page, len(v.rows))
	chosen := v.index()
	if chosen >= 0 {
		v.top = max(min(v.top, chosen), chosen-v.page+1)
	}
	v.top = max(0, min(v.top, len(v.rows)-v.page))

	t := v.table(width)
	var rows []line
	for i := v.top; i < v.top+v.page; i++ {
		rows = append(rows, t.row(v.rows[i], i == chosen))
	}
	if height <= trim+1 {
		return rows
	}
	rows = slices.Concat([]line{t.head(v.inFocus().now(v.now))}, rows, []line{v.outOfSight()})
	if detailed {
		rows = append(rows, v.detail(width, height-len(rows))...)
	}
	return rows
}

// outOfSight counts the rows that are scrolled away.
func (v *view) outOfSight() line {
	more := func(arrow string, n int) line {
		if n == 0 {
			return nil
		}
		return say(cyan, fmt.Sprintf("%s %d more", arrow, n))
	}
	return join(gap(margin), list(gap(2), more("↑", v.top), more("↓", len(v.rows)-v.top-v.page)))
}

func stripKey(states ...agent.State) line {
	var parts []line
	for _, s := range states {
		parts = append(parts, join(say(lookOf(s).style, lookOf(s).bar), say(dim, " "+s.String())))
	}
	return list(gap(2), parts...)
}

// inFocus is the chosen row's machine, or this one.
func (v *view) inFocus() *machine {
	if i := v.index(); i >= 0 && !v.rows[i].machine.At.IsZero() {
		return v.rows[i].machine
	}
	return v.machines[0]
}

func (v *view) header(width int) line {
	needy, counts := 0, map[agent.State]int{}
	for _, r := range v.rows {
		switch r.rank {
		case needsPerson:
			needy++
		case watched:
			counts[r.pane.State]++
		default:
		}
	}
	var call line
	if needy > 0 {
		call = say(alarm, " "+overview.NeedYou(needy)+" ")
	}
	title, pass := say(bold, "practice-watch"), v.lastPass()
	left := list(gap(2), title, call)
	room := width - 1 - margin
	if left.width()+2+pass.width() > room && call != nil {
		left = call
	}
	if left.width()+2+pass.width() > room {
		pass = nil
	}
	var long, short line
	for _, s := range []agent.State{agent.Working, agent.Idle, agent.Limited, agent.Error, agent.Blocked, agent.Draft, agent.Overlay, agent.Unknown, agent.Ended} {
		if counts[s] > 0 {
			long, short = join(long, gap(2), badge(s, fmt.Sprint(counts[s], " ", s))), join(short, gap(2), badge(s, fmt.Sprint(counts[s])))
		}
	}
	if spare := room - left.width() - 2 - pass.width(); long.width() <= spare {
		left = join(left, long)
	} else if short.width() <= spare {
		left = join(left, short)
	}
	return join(gap(margin), spread(room, left, pass))
}

func (v *view) lastPass() line {
	m := v.inFocus()
	text, style := "no pass yet", dim
	switch {
	case m.At.IsZero():
		return nil
	case !m.LastPass.IsZero():
		text = "last pass " + lapse(m.now(v.now).Sub(m.LastPass)) + " ago"
	}
	if m.Host != "" {
		text += " on " + m.Host
	}
	if m.Overdue {
		style = urgent
	}
	return say(style, text)
}

// banner runs across the board while any machine's passes are overdue.
func (v *view) banner(width int) line {
	var late []string
	advice := "see `practice-watch doctor`"
	for _, m := range v.machines {
		if !m.Overdue {
			continue
		}
		text := "no pass has run"
		if !m.LastPass.IsZero() {
			text = "no pass for " + lapse(m.now(v.now).Sub(m.LastPass))
		}
		if len(v.machines) > 1 {
			text += " on " + m.title()
		} else if m.Runner == overview.None {
			advice = "start `practice-watch run`"
		}
		late = append(late, text)
	}
	if late == nil {
		return nil
	}
	text := "  OVERDUE: " + strings.Join(late, ", ") + "; " + advice
	return say(alarm, text).fill(width).restyled(func(tcell.Style) tcell.Style { return alarm })
}

// messageLife is how long a message hides the keys.
const messageLife = 10 * time.Second

func keyHint(name, does string) line { return join(say(bold, name), say(dim, " "+does)) }

func (v *view) footer(width int) line {
	if v.message != nil && v.now.Sub(v.said) < messageLife {
		return join(gap(margin), v.message).cut(width)
	}
	if v.request != nil {
		return v.request.footer(width)
	}
	keys := []line{keyHint("↑↓", "choose"), keyHint("enter", "go to pane"), keyHint("o", "on"), keyHint("w", "waits"), keyHint("x", "off"), keyHint("?", "help"), keyHint("q", "quit")}
	if i := v.index(); i >= 0 && v.rows[i].takesAnswer() {
		keys = slices.Insert(keys, 2, keyHint("a", "answer"))
	}
	if v.help {
		keys = []line{keyHint("any key", "back")}
	}
	for len(keys) > 1 && margin+list(gap(3), keys...).width() > width {
		keys = keys[1:]
	}
	footer := join(gap(margin), list(gap(3), keys...))
	if key := stripKey(agent.Working, agent.Idle, agent.Limited, agent.Blocked); !v.help && len(v.rows) > 0 && footer.width()+4+key.width() < width {
		return spread(width-1, footer, key)
	}
	return footer
}

func emptyPage(width int) []line {
	step := func(command, does string) line {
		return join(gap(margin), say(cyan, fmt.Sprintf("  %-32s", "practice-watch "+command)), say(dim, does)).cut(width)
	}
	return []line{
		join(gap(margin), say(plain, "Nothing is watched, and no agent runs in tmux.")).cut(width), nil,
		step("start claude", "opens an agent, watched"),
		step("on PANE", "watches one that is running"),
	}
}

func helpPage(width, height int) []line {
	entry := func(name string, text line) line { return join(say(bold, name).fill(10), text) }
	key := func(name, does string) line { return entry(name, say(plain, does)) }
	sections := [][]line{{
		key("↑ ↓ k j", "choose a row; also PgUp, PgDn, Home, End"),
		key("enter", "go to the pane; detach from tmux to come back"),
		key("a", "answer its dialog, or the question that it waits on"),
		key("o", "on: watch it, and start its nudge count again"),
		key("w", "waits: hold its nudges until the next on"),
		key("x", "off: take it off the watch"),
		key("r", "ask every machine again now"),
		key("q", "quit; the watch goes on"),
	}, {
		key("FOR", "how long the pane has been in its state"),
		key("TASK", "the task in hand, of how many; a * after AGENT is a fallback"),
		key("USED", "how much of its budget or weekly cap is used"),
		key("CONTEXT", "tokens in use; a full bar asks for a handover"),
		key("NEXT", "the pass's next step; a stall check alerts if nothing has moved"),
		key("the strip", "up to twelve hours, with now at the right"),
		entry("", stripKey(agent.Working, agent.Idle, agent.Limited, agent.Blocked, agent.Error)),
		entry("", list(gap(2), stripKey(agent.Draft, agent.Overlay, agent.Ended, agent.Unknown), say(dim, notWatched+" not watched"))),
	}}
	if height < len(sections[0])+2 {
		for i, l := range sections[0] {
			sections[0][i] = l.cut(width)
		}
		return sections[0]
	}
	if height < len(sections[0])+len(sections[1])+3 {
		sections = sections[:1]
	}
	return frame(width, say(bold, "help"), nil, sections...)
}
