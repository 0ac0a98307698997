package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// The most entries of each list that --full shows. JSON has them all.
const (
	shownMoments = 30
	shownNudges  = 24
	shownCommits = 10
)

// field writes a name, with its values one below the other beside it.
func (p *page) field(name string, values ...string) {
	for _, value := range values {
		p.printf("  %-11s  %s", name, value)
		name = ""
	}
}

// line is all that is known of one line of work.
func (p *page) line(l Line) {
	p.lines = append(p.lines, "", fmt.Sprintf("%s (%s in %s)", p.title(l), cmp.Or(l.Agent, "no agent"), cmp.Or(l.Dir, "no known folder")))
	if l.Watched {
		p.field("now", stateWith(l.State, l.Reason))
	} else {
		p.field("now", l.Reason)
	}
	p.field("problems", l.Problems...)
	if l.List != "" {
		p.field("tasks", l.List)
	}
	p.field("time", l.Hours.String())
	if l.Handovers > 0 {
		p.field("handovers", fmt.Sprintf("%d: %s", l.Handovers, strings.Join(l.Panes, " > ")))
	}
	p.field("nudges", slices.Concat([]string{fmt.Sprint(len(l.Nudges))}, latest(l.Nudges, shownNudges, p.nudge))...)
	if l.Context+l.Output > 0 {
		p.field("tokens", fmt.Sprintf("%s written, %s of context", overview.Tokens(l.Output), overview.Tokens(l.Context)))
	}
	count := fmt.Sprint(l.CommitCount)
	if len(l.OtherCommits) > 0 {
		count += fmt.Sprintf(" in its records, and %d more in git", len(l.OtherCommits))
	}
	p.field("commits", slices.Concat([]string{count}, latest(l.Commits, shownCommits, p.commit))...)
	p.field("also in git", latest(l.OtherCommits, shownCommits, p.commit)...)
	p.field("last proof", p.proof(l.Proof)...)
	if l.LastWords != "" {
		p.field("last words", `"`+l.LastWords+`"`)
	}
	p.field("gaps", l.Gaps...)
	p.field("timeline", latest(l.Timeline, shownMoments, p.moment)...)
}

// latest writes the end of a list.
func latest[T any](items []T, most int, write func(T) string) []string {
	var lines []string
	if skipped := len(items) - most; skipped > 0 {
		lines, items = append(lines, fmt.Sprintf("(%d earlier; --json has them)", skipped)), items[skipped:]
	}
	for _, item := range items {
		lines = append(lines, write(item))
	}
	return lines
}

func (h Hours) String() string {
	length := func(hours float64) string {
		return overview.Length(time.Duration(hours * float64(time.Hour)).Round(time.Second))
	}
	text := fmt.Sprintf("working %s, idle %s, limited %s, blocked %s", length(h.Working), length(h.Idle), length(h.Limited), length(h.Blocked))
	if h.Other > 0 {
		text += ", other " + length(h.Other)
	}
	return text
}

func stateWith(state agent.State, reason string) string {
	if strings.HasPrefix(reason, state.String()) {
		return reason
	}
	return strings.TrimSuffix(state.String()+": "+reason, ": ")
}

func (p *page) nudge(n Nudge) string {
	text := p.clock(n.At) + " worked " + overview.Length(time.Duration(n.WorkedSeconds)*time.Second)
	if w := n.Work; w != nil {
		text += ", " + overview.Count(w.ToolCalls, "tool call")
		if w.Edits > 0 {
			text += ", " + overview.Count(w.Edits, "edit")
		}
		if w.Commits > 0 {
			text += ", " + overview.Count(w.Commits, "commit")
		}
	}
	if n.Then == agent.Working {
		return text + " so far"
	}
	if text += ", then " + n.Then.String(); n.Words != "" {
		text += `: "` + n.Words + `"`
	}
	return text
}

func (p *page) commit(c wake.Commit) string {
	return p.clock(c.At) + " " + cmp.Or(strings.TrimSpace(c.Hash+" "+c.Subject), "a commit that printed nothing")
}

// proof has the last run of each result, oldest first, so that a pass never hides a later failure.
func (p *page) proof(proof wake.Proof) []string {
	results := map[*wake.Run]string{proof.Passed: "passed", proof.Failed: "FAILED", proof.Unknown: "result unknown"}
	runs := slices.DeleteFunc([]*wake.Run{proof.Passed, proof.Failed, proof.Unknown}, func(r *wake.Run) bool { return r == nil })
	slices.SortFunc(runs, func(a, b *wake.Run) int { return cmp.Compare(a.Seq, b.Seq) })
	if len(runs) == 0 {
		return []string{"no test or build was seen"}
	}
	return latest(runs, len(runs), func(r *wake.Run) string {
		text := fmt.Sprintf("%s %s: %s", p.clock(r.At), results[r], r.Text)
		if r.EditsSince > 0 {
			text += " (" + overview.Count(r.EditsSince, "edit") + " since)"
		}
		if r.Again != "" {
			text += " (" + string(r.Again) + ")"
		}
		return text
	})
}

func (p *page) moment(m Moment) string {
	text := m.Text
	switch m.Kind {
	case history.Changed:
		text = stateWith(m.State, m.Text)
	case history.Labelled:
		text = "watch set to " + m.Text
	case history.Released:
		text = "off the watch: " + m.Text
	case history.Alerted:
		text = "alert: " + m.Text
	case history.Resumed:
		text = "resumed after the usage limit"
	case history.Rung:
		text = "rang for " + m.Text
	case history.Sent:
		text = "a message: " + cmp.Or(m.Text, "by `send`")
	case history.Asked:
		text = strings.TrimSpace("asked for a handover " + m.Text)
	case history.HandedOver:
		text = "handed over " + m.Text + " to " + m.Pane
	case history.Revived:
		text = "revived: " + m.Text
	case history.TaskGiven:
		text = "task given: " + m.Text
	case history.SentBack:
		text = "sent back: its check failed with " + m.Text
	case history.WoundDown:
		text = "asked to wind down: " + m.Text
	case history.Answered:
		text = "answered " + m.Text
	case history.Nudged, history.Unseen, history.FellBack, history.TaskEnded:
	}
	return p.clock(m.At) + " " + text
}
