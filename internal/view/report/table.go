package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

const (
	// shownNotBegun keeps a long list from burying the tasks that have a result.
	shownNotBegun = 5
	shownFiles    = 3

	// The first column takes what the others leave, within these widths.
	leastName, mostName = 16, 60
	mostBranch          = 24
)

// row is one of the table's. Its notes stand below it.
type row struct {
	needed       bool
	name, result string
	length       time.Duration
	tokens       int64
	branch       string
	change       Change
	notes        []string
}

func (r row) cells() []string {
	var length, tokens, change string
	if r.length > 0 {
		length = overview.Length(r.length)
	}
	if r.tokens > 0 {
		tokens = overview.Tokens(int(r.tokens))
	}
	if r.change.Files > 0 {
		change = fmt.Sprintf("+%d -%d", r.change.Added, r.change.Removed)
	}
	mark := "  "
	if r.needed {
		mark = "! "
	}
	return []string{mark + r.name, r.result, length, tokens, r.branch, change}
}

func resultWords(result history.Result) string {
	if result == history.Unchecked {
		return "done unchecked"
	}
	return strings.ReplaceAll(string(result), "-", " ")
}

// resultWords is the state of a line that is still watched, or whose machine runs a release that gives no result.
func (l Line) resultWords() string {
	if l.Result == AtWork || l.Result == "" {
		return l.State.String()
	}
	return resultWords(l.Result)
}

// table has a row for each line of work, and below that a row for each of its tasks.
func (p *page) table(lines []Line) {
	var rows []row
	for _, l := range lines {
		rows = append(append(rows, p.lineRow(l)), taskRows(l, p.now, p.Full)...)
	}
	cells := [][]string{{"  WORK", "RESULT", "TIME", "TOKENS", "BRANCH", "DIFFSTAT"}}
	for _, r := range rows {
		cells = append(cells, r.cells())
	}
	p.fit(cells)
	for i, text := range overview.Align(cells) {
		p.lines = append(p.lines, strings.TrimRight(text, " "))
		if i > 0 {
			for _, note := range rows[i-1].notes {
				p.paragraph("      ", note, 2)
			}
		}
	}
}

// fit cuts the branches and the names to the page's width.
func (p *page) fit(cells [][]string) {
	const name, branch = 0, 4
	cut := func(column, most int) {
		for _, row := range cells {
			row[column] = ansi.Truncate(overview.OneLine(row[column]), most, "…")
		}
	}
	cut(name, mostName)
	cut(branch, mostBranch)
	if p.Width == 0 {
		return
	}
	cut(branch, max(len("BRANCH"), p.Width/7))
	room := p.Width
	for column := name + 1; column < len(cells[0]); column++ {
		widest := 0
		for _, row := range cells {
			widest = max(widest, ansi.StringWidth(row[column]))
		}
		room -= widest + overview.Gutter
	}
	cut(name, max(leastName, room))
}

func (p *page) lineRow(l Line) row {
	r := row{needed: l.NeedsPerson, name: p.title(l), result: l.resultWords(), tokens: l.Tokens, branch: l.Branch, change: l.Change}
	for _, s := range l.Spans {
		r.length += s.To.Sub(s.From)
	}
	for _, m := range l.Timeline {
		if m.Kind == history.Unseen || m.Kind == history.Revived {
			r.notes = append(r.notes, p.moment(m))
		}
	}
	r.notes = r.notes[max(0, len(r.notes)-1):] // the timeline has the rest
	for _, f := range l.Fallbacks {
		r.notes = append(r.notes, fmt.Sprintf("%s %s took over from %s: %s", p.clock(f.At), f.To, f.From, f.Why))
	}
	if whole := l.wholeTask(); whole != nil {
		r.notes = append(r.notes, whole.notes(false)...)
	}
	return r
}

func taskRows(l Line, now time.Time, all bool) (rows []row) {
	notBegun := 0
	for _, t := range l.Tasks {
		if t.Result == NotBegun {
			notBegun++
		}
		if t.ID == "" || t.Result == NotBegun && notBegun > shownNotBegun && !all {
			continue
		}
		r := row{
			needed: t.needsPerson(), name: fmt.Sprintf("  %d %s", t.Number, t.Title), result: resultWords(t.Result),
			tokens: t.Tokens, branch: t.Branch, change: t.change(), notes: t.notes(len(l.Fallbacks) > 0),
		}
		if t.Result == AtWork || t.Result == Checking {
			r.length = now.Sub(t.Began)
		} else if !t.Ended.IsZero() {
			r.length = t.Ended.Sub(t.Began)
		}
		rows = append(rows, r)
	}
	if more := notBegun - shownNotBegun; more > 0 && !all {
		rows = append(rows, row{name: fmt.Sprintf("  and %d more", more), result: resultWords(NotBegun)})
	}
	return rows
}

// notes is what the owner should know before trusting the task's result.
func (t Task) notes(withAgents bool) []string {
	var notes, facts []string
	if t.Reason != "" {
		notes = append(notes, t.Reason)
	}
	if len(t.DeletedTests) > 0 {
		notes = append(notes, "deleted existing tests: "+someFiles(t.DeletedTests))
	}
	if len(t.ChangedTests) > 0 {
		notes = append(notes, "changed existing tests: "+someFiles(t.ChangedTests))
	}
	if t.NeverGiven {
		notes = append(notes, "ticked before any agent was given it")
	} else if t.Result != history.SetAside && t.Before != "" && t.Files == 0 && len(t.LeftOut) == 0 {
		notes = append(notes, "changed no file")
	}
	if withAgents && len(t.Agents) > 0 {
		facts = append(facts, "by "+strings.Join(latest(t.Agents, len(t.Agents), func(a agent.Name) string { return string(a) }), ", then "))
	}
	if t.AlreadyFailing {
		facts = append(facts, "the check was already failing before it")
	}
	if t.SentBack > 0 && t.Result != history.SetAside {
		facts = append(facts, "sent back "+overview.Count(t.SentBack, "time"))
	}
	if len(t.LeftOut) > 0 {
		facts = append(facts, "not in the diff: "+someFiles(t.LeftOut))
	}
	if t.Retried {
		facts = append(facts, "taken up again later")
	}
	if len(facts) > 0 {
		notes = append(notes, strings.Join(facts, "; "))
	}
	return notes
}

func someFiles(names []string) string {
	if more := len(names) - shownFiles; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shownFiles], ", "), more)
	}
	return strings.Join(names, ", ")
}

// totals counts each task once, and each line of work that had no list.
func (p *page) totals(lines []Line) {
	counts := map[string]int{}
	var tokens int64
	var change Change
	var spans []overview.Span
	for _, l := range lines {
		tokens, change, spans = tokens+l.Tokens, change.plus(l.Change), append(spans, l.Spans...)
		if !slices.ContainsFunc(l.Tasks, func(t Task) bool { return t.ID != "" }) {
			counts[l.resultWords()]++
		}
		for _, t := range l.Tasks {
			if t.ID != "" && !t.Retried {
				counts[resultWords(t.Result)]++
			}
		}
	}
	var results []string
	first := []string{resultWords(history.Checked), resultWords(history.Unchecked), resultWords(history.SetAside)}
	for _, result := range slices.Concat(first, slices.Sorted(maps.Keys(counts))) {
		if counts[result] > 0 {
			results = append(results, fmt.Sprint(counts[result], " ", result))
		}
		delete(counts, result)
	}
	total := strings.Join(results, ", ")
	if tokens > 0 {
		total += "; " + overview.Tokens(int(tokens)) + " tokens"
	}
	if change.Files > 0 {
		total += fmt.Sprintf("; +%d -%d", change.Added, change.Removed)
	}
	p.paragraph("Total: ", total, 2)
	p.paragraph("Time:  ", hoursOf(spans).String(), 2)
}
