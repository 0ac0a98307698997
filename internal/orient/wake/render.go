package wake

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxLines  = 30
	maxTokens = 500
)

// A layout says how much of each quote and list is shown.
type layout struct {
	// tokens is for a quote. What a person asked gets twice that.
	tokens, items int
}

// String renders the summary in the roomiest layout that keeps under the ceiling.
func (s Summary) String() string {
	var text string
	for _, l := range []layout{{60, 5}, {40, 4}, {30, 3}, {24, 3}, {20, 2}, {16, 2}, {13, 1}, {10, 1}, {7, 1}, {4, 1}, {2, 1}} {
		text = l.render(&s)
		if fitting(text, maxTokens) == len(text) && strings.Count(text, "\n") <= maxLines {
			return text
		}
	}
	lines := strings.SplitAfterN(text, "\n", maxLines)
	return cut(strings.Join(lines[:min(len(lines), maxLines-1)], ""), maxTokens-2) + "\n"
}

func (l layout) render(s *Summary) string {
	var out strings.Builder
	block := func(label string, lines ...string) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		switch len(lines) {
		case 0:
		case 1:
			fmt.Fprintf(&out, "%s: %s\n", label, lines[0])
		default:
			fmt.Fprintf(&out, "%s:\n  %s\n", label, strings.Join(lines, "\n  "))
		}
	}
	fmt.Fprintf(&out, "# %s, %s\n", l.name(s.Repository), s.At.Format("2006-01-02 15:04 MST"))
	block("Checkout", l.checkout(s.Checkout))
	if s.Session != nil {
		block("Last session", session(s.Session, s.At))
		block("Task", quote(s.Task, 2*l.tokens))
		if s.Task != nil && s.LastAsked != nil && s.LastAsked.Seq == s.Task.Seq {
			block("Last asked", fmt.Sprintf("the task [seq %d]", s.Task.Seq))
		} else {
			block("Last asked", quote(s.LastAsked, 2*l.tokens))
		}
		block("In answer to", quote(s.AgreedTo, l.tokens))
		if quote(s.LastReply, l.tokens) != quote(s.AgreedTo, l.tokens) {
			block("Last reply", quote(s.LastReply, l.tokens))
		}
		if s.Question != nil && !strings.Contains(quote(s.LastReply, l.tokens), s.Question.Text) {
			block("It asks", quote(s.Question, 2*l.tokens))
		}
		if s.RanIn != nil {
			block("Ran in", l.folder(s.RanIn.Dir, s.RanIn.Branch))
		}
		block("Outcome", outcome(s.Outcome, s.Unpublished))
		block("Proof", l.proof(s.Proof, s.At)...)
		block("Changed", l.changed(s))
		block("Loose ends", l.looseEnds(s.LooseEnds)...)
		block("Said it decided", quote(s.Decided, l.tokens))
		if s.Forgotten > 0 {
			block("Forgotten", count(s.Forgotten, "decision")+" (wake --forgotten)")
		}
		block("Next", l.next(s.Next)...)
	}
	block("Not here", s.NotHere)
	return out.String() + gapsLine(s.Gaps, max(l.tokens, 12))
}

func gapsLine(gaps []string, tokens int) string {
	if len(gaps) == 0 {
		return ""
	}
	var short []string
	for _, gap := range gaps {
		short = append(short, cut(gap, tokens))
	}
	return "gaps: " + strings.Join(short, "; ") + "\n"
}

func cut(text string, tokens int) string {
	if size := fitting(text, tokens); size < len(text) {
		return strings.TrimSpace(text[:size]) + "…"
	}
	return text
}

func (l layout) name(name string) string { return cut(name, max(l.tokens, 8)) }

// path drops a long path's start, which says least.
func (l layout) path(path string) string {
	for short := path; ; short = "…/" + path {
		_, rest, more := strings.Cut(path, "/")
		if l.name(short) == short || !more || rest == "" {
			return l.name(short)
		}
		path = rest
	}
}

func quote(q *Quote, tokens int) string {
	if q == nil {
		return ""
	}
	return fmt.Sprintf("%s [seq %d]", quoted(cut(q.Text, tokens)), q.Seq)
}

// list joins the first few of total items.
func (l layout) list(items []string, total int) string {
	items = items[:min(len(items), l.items)]
	if total > len(items) {
		return fmt.Sprintf("%s and %d more", strings.Join(items, ", "), total-len(items))
	}
	return strings.Join(items, ", ")
}

func (l layout) folder(path, branch string) string {
	if branch == "" {
		return l.path(path)
	}
	return l.path(path) + " on " + l.name(branch)
}

func (l layout) checkout(c Checkout) string {
	line := l.folder(c.Path, c.Branch)
	if c.Detached {
		line = l.path(c.Path) + ", detached"
	}
	if c.Operation != "" {
		line += " (" + c.Operation + ")"
	}
	if c.Head != "" {
		line += fmt.Sprintf(" at %.7s %s", c.Head, quoted(cut(c.Subject, l.tokens)))
	}
	switch {
	case c.DirtyFiles == nil:
		return line
	case c.Head == "":
		line += ", no commits"
	}
	if *c.DirtyFiles == 0 {
		return line + "; clean"
	}
	var paths []string
	for _, path := range c.Dirty {
		paths = append(paths, l.path(path))
	}
	return line + "; dirty: " + l.list(paths, *c.DirtyFiles)
}

// clock leaves out what a time shares with the one before it.
func clock(t, before time.Time) string {
	t = t.In(before.Location())
	switch {
	case t.Year() != before.Year():
		return t.Format("2006-01-02 15:04")
	case t.YearDay() != before.YearDay():
		return t.Format("Jan 2 15:04")
	}
	return t.Format("15:04")
}

func session(s *Session, now time.Time) string {
	line := fmt.Sprintf("%s, %s", cut(s.ID, 40), s.Agent)
	if !s.Start.IsZero() {
		line += fmt.Sprintf(", %s to %s", clock(s.Start, now), clock(s.End, s.Start.In(now.Location())))
	}
	if s.Context > 0 {
		line += fmt.Sprintf(", %s tokens in context, %s written", thousands(s.Context), thousands(s.Output))
	}
	return fmt.Sprintf("%s, %s (wake --show SEQ), %s", line, count(s.Events, "event"), count(s.Compactions, "compaction"))
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%dk", (n+500)/1000)
}

func outcome(strongest Outcome, left Unpublished) string {
	line := string(strongest)
	if left.Commits > 0 {
		line += "; " + count(left.Commits, "later commit") + " not pushed"
	}
	if left.Edits > 0 {
		line += "; " + count(left.Edits, "later edit") + " not committed"
	}
	if left.CommitFailed {
		line += "; the last commit failed"
	}
	if left.PushFailed {
		line += "; the last push failed"
	}
	return line
}

func (l layout) command(r *Run) string {
	return fmt.Sprintf("`%s` [seq %d]", cut(r.Text, l.tokens), r.Seq)
}

func (l layout) proof(p Proof, now time.Time) []string {
	var lines []string
	add := func(result string, r *Run) {
		if r == nil {
			return
		}
		if !r.At.IsZero() {
			result += " " + clock(r.At, now)
		}
		line := result + " " + l.command(r)
		if r.EditsSince > 0 {
			line += ", " + count(r.EditsSince, "edit") + " since"
		}
		if r.Again != "" {
			line += ", " + string(r.Again)
		}
		lines = append(lines, line)
	}
	add("passed", p.Passed)
	add("failed", p.Failed)
	add("result unknown", p.Unknown)
	return lines
}

func (l layout) changed(s *Summary) string {
	var files []string
	for _, c := range s.Changed {
		files = append(files, fmt.Sprintf("%s (%d)", l.path(c.Path), c.Edits))
	}
	return l.list(files, s.ChangedFiles)
}

func (l layout) looseEnds(ends []LooseEnd) []string {
	var lines []string
	older := max(0, len(ends)-l.items)
	for _, end := range ends[older:] {
		line := quote(&end.Quote, l.tokens)
		if end.Stopped {
			line += ", a person stopped that turn"
		}
		lines = append(lines, line)
	}
	if older > 0 {
		lines[0] = fmt.Sprintf("(%d older) %s", older, lines[0])
	}
	return lines
}

func (l layout) next(n Next) []string {
	var lines []string
	if n.Request != nil {
		lines = append(lines, fmt.Sprintf("the last request has no answer yet [seq %d]", n.Request.Seq))
	}
	if n.Failure != nil {
		lines = append(lines, "run again "+l.command(n.Failure))
	}
	return append(lines, quote(n.Promise, l.tokens))
}
