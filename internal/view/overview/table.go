package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Table is the lines of `status`: a row for each pane and for each host that is
// down, those that need a person first, and then a word on each machine.
func Table(machines []Machine) []string {
	several := slices.ContainsFunc(machines, func(m Machine) bool { return m.Host != "" })
	var rows [][]string
	add := func(host string, cells ...string) {
		if several {
			cells = slices.Insert(cells, 0, host)
		}
		rows = append(rows, cells)
	}
	add("HOST", "PANE", "PROJECT", "AGENT", "STATE", "SINCE", "NUDGES", "CONTEXT", "NEXT")
	for _, m := range machines {
		if m.Error != "" {
			add(m.Caption(), "unreachable: "+m.Error)
		}
	}
	for _, needed := range []bool{true, false} {
		for _, m := range machines {
			for _, p := range m.Panes {
				if p.NeedsPerson != needed {
					continue
				}
				add(m.Caption(), p.Pane, cmp.Or(p.Project, "-"), cmp.Or(string(p.Agent), "-"), p.state(), ago(p.Since, m.At), p.nudges(), p.context(), p.Coming(m.At))
				for _, note := range p.notes(m.At) {
					rows = append(rows, []string{"  " + note})
				}
			}
		}
	}
	var lines []string
	if len(rows) > 1 {
		lines = append(Align(rows), "")
	}
	for _, m := range machines {
		for _, line := range m.footer() {
			if several {
				line = m.Caption() + ": " + line
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func ago(t, now time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return fmt.Sprintf("%s (%s)", Clock(t, now), Length(now.Sub(t)))
}

func (p Pane) state() string {
	if p.Label == rules.Waits || p.Label == rules.Info {
		return fmt.Sprintf("%s, %s", p.State, p.Label)
	}
	return p.State.String()
}

func (p Pane) nudges() string { return fmt.Sprintf("%d/%d", p.Nudges, p.MaxNudges) }

func (p Pane) context() string {
	if p.ContextTokens == 0 {
		return "-"
	}
	return Tokens(p.ContextTokens)
}

// Coming is the plan's next step, and when it falls due.
func (p Pane) Coming(now time.Time) string {
	switch {
	case p.Step != rules.Nothing:
		return WordsFor(p.Step).Long + " at the next pass"
	case p.Checking():
		return "the check's result"
	case p.Next == "" || p.Next == rules.Nothing:
		return "-"
	case p.Next == rules.Tell && p.State == agent.Working:
		return "alert at " + Clock(p.NextAt, now) + " if stalled"
	}
	return fmt.Sprintf("%s at %s (in %s)", WordsFor(p.Next).Long, Clock(p.NextAt, now), Length(p.NextAt.Sub(now)))
}

// Need is the reason for the plan, with the question of any dialog.
func (p Pane) Need() string {
	question := p.Question
	if p.Dialog != nil {
		question = p.Dialog.Text
	}
	// A reason may hold no more than the opening of a long question.
	if opening := fmt.Sprintf("%.200s", question); !strings.Contains(p.Reason, opening) {
		return fmt.Sprintf(`%s: "%.400s"`, p.Reason, question)
	}
	return p.Reason
}

func (p Pane) notes(now time.Time) []string {
	var notes []string
	if p.NeedsPerson {
		notes = append(notes, "needs you: "+p.Need())
	}
	for _, fact := range slices.Concat(p.answering(), p.Work(now)) {
		notes = append(notes, fact.String())
	}
	if !p.ResetsAt.IsZero() {
		notes = append(notes, fmt.Sprintf("the limit resets at %s (%s)", Clock(p.ResetsAt, now), p.ResetsAt.Format(time.RFC3339)))
	}
	for _, problem := range p.Problems {
		notes = append(notes, "problem: "+problem)
	}
	return notes
}

func (m Machine) footer() []string {
	if m.Error != "" {
		return nil
	}
	var lines []string
	if len(m.Panes) == 0 && !m.Partial {
		lines = append(lines, "nothing is watched")
	}
	for _, u := range m.Unwatched {
		lines = append(lines, fmt.Sprintf("not watched: %s, %s in %s", u.Pane, u.Agent, u.Dir))
	}
	lines = append(lines, m.Troubles()...)
	if m.Overdue {
		return lines
	}
	return append(lines, m.passes())
}

func (m Machine) passes() string {
	last := "last pass: never"
	if !m.LastPass.IsZero() {
		last = fmt.Sprintf("last pass: %s (%s ago)", Clock(m.LastPass, m.At), Length(m.At.Sub(m.LastPass)))
	}
	switch {
	case m.Runner == Run:
		return last + "; `run` is alive"
	case m.Runner == Timer:
		return last + "; the service is installed"
	case len(m.Panes) > 0:
		return last + "; no service and no `run`: start one with `practice-watch install` or `practice-watch run`"
	}
	return last
}

// Troubles is what is wrong with the machine itself, a line each.
func (m Machine) Troubles() []string {
	var lines []string
	for _, problem := range m.Problems {
		lines = append(lines, "problem: "+problem)
	}
	if m.PendingAlerts > 0 {
		lines = append(lines, Count(m.PendingAlerts, "alert")+" not yet delivered: try `practice-watch alert --test`")
	}
	if m.Overdue {
		lines = append(lines, "OVERDUE: "+m.passes())
	}
	return lines
}

// Sheet is the lines of `status T`: all that is known of each pane.
func Sheet(m Machine) []string {
	var rows [][]string
	add := func(name, format string, args ...any) {
		rows = append(rows, []string{name, fmt.Sprintf(format, args...)})
	}
	for _, p := range m.Panes {
		add("pane", "%s (%s), %s in %s", p.Pane, p.Place, cmp.Or(string(p.Agent), "no agent"), cmp.Or(p.Dir, "no known folder"))
		add("watch", "%s", cmp.Or(p.Label, "off"))
		if flags := p.Orders.Flags(); len(flags) > 0 {
			add("orders", "%s", shellquote.Join(mask.Argv(flags)...))
		}
		add("state", "%s since %s", p.State, ago(p.Since, m.At))
		add("reason", "%s", p.Need())
		if p.NeedsPerson {
			add("needs you", "yes")
		}
		if !p.ResetsAt.IsZero() {
			add("resets at", "%s (%s)", Clock(p.ResetsAt, m.At), p.ResetsAt.Format(time.RFC3339))
		}
		for _, fact := range slices.Concat(p.answering(), p.Work(m.At)) {
			add(fact.Name, "%s", fact.Text)
		}
		add("nudges", "%s", p.nudges())
		add("context", "%s; a handover at %s", p.context(), Tokens(p.HandoverAt))
		add("next", "%s", p.Coming(m.At))
		if p.Bells == nil {
			add("doorbells", "none: no bells or marks are declared")
		} else {
			rows = append(rows, bellRows(p.Bells)...)
		}
		for _, problem := range p.Problems {
			add("problem", "%s", problem)
		}
	}
	return slices.Concat(Align(rows), []string{""}, m.footer())
}

func bellRows(b *supervisor.Bells) [][]string {
	rows := [][]string{{"home", cmp.Or(b.Home, "none")}, {"pointer", cmp.Or(b.Pointer, "none")}}
	for _, bell := range b.Bells {
		text := bell.Path
		if bell.Label != "" {
			text = bell.Label + ": " + text
		}
		if bell.Inject {
			text += ", injected"
		}
		if bell.Instruction != "" {
			text += fmt.Sprintf(`, "%s"`, bell.Instruction)
		}
		rows = append(rows, []string{"bell", text})
	}
	for _, f := range b.Files {
		state := Count(int(f.Size), "byte")
		switch {
		case f.Missing:
			state = "not there yet"
		case f.Pending:
			state += ", a ring is due"
		case f.Unfinished:
			state += ", ends in a half-written line"
		}
		rows = append(rows, []string{"file", f.Path + ": " + state})
	}
	idle, percents := "off", []string{}
	if b.IdleMinutes > 0 {
		idle = fmt.Sprintf("after %g min, waiting for a person's next prompt", b.IdleMinutes)
		if b.IdleArmed {
			idle = fmt.Sprintf("after %g min, armed", b.IdleMinutes)
		}
	}
	if b.RetireStep != "" {
		idle += fmt.Sprintf(`, "%s"`, b.RetireStep)
	}
	for _, percent := range b.ContextPercents {
		percents = append(percents, fmt.Sprint(percent, "%"))
	}
	return append(rows, []string{"idle mark", idle}, []string{"context marks", cmp.Or(strings.Join(percents, ", "), "off")})
}
