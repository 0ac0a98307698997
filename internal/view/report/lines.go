package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// linesOf is every line of work that is watched now, or had an event from since on.
func linesOf(events []history.Event, m overview.Machine, since time.Time) []Line {
	lines := []Line{}
	panes := slices.Clone(m.Panes)
	for _, story := range stories(events) {
		last := story[len(story)-1]
		live := slices.IndexFunc(panes, func(p overview.Pane) bool { return p.Line == last.Line })
		// Behind a tmux that does not answer, the work may well go on.
		hidden := live < 0 && m.Partial && !over(story)
		if live < 0 && !hidden && last.At.Before(since) {
			continue
		}
		l := newLine(since, last.At)
		if live >= 0 || hidden {
			l.to = m.Seen()
		}
		l.follow(story)
		if hidden {
			l.Watched, l.NeedsPerson, l.Reason = true, true, l.State.String()+" when last seen, but its tmux does not answer"
		} else if live >= 0 {
			l.standsAt(panes[live])
			panes = slices.Delete(panes, live, live+1)
		}
		lines = append(lines, l)
	}
	for _, p := range panes { // no pass has recorded these yet
		l := newLine(m.At, m.At)
		l.standsAt(p)
		lines = append(lines, l)
	}
	return lines
}

func newLine(from, to time.Time) Line {
	return Line{Spans: []overview.Span{}, Timeline: []Moment{}, Nudges: []Nudge{}, Commits: []wake.Commit{}, from: from, to: to.UTC().Truncate(time.Second)}
}

// stories is the events of each line of work, oldest line first. A session that
// is taken off the watch and put back is one story, so that its work counts once.
func stories(events []history.Event) [][]history.Event {
	var all [][]history.Event
	byLine, bySession := overview.ByLine(events), map[string]int{}
	for _, e := range events {
		story := byLine[e.Line]
		if story == nil {
			continue
		}
		delete(byLine, e.Line)
		i, known := 0, false
		if first := slices.IndexFunc(story, func(e history.Event) bool { return e.SessionID != "" }); first >= 0 {
			i, known = bySession[story[first].SessionID]
		}
		if !known || !over(all[i]) || all[i][len(all[i])-1].At.After(e.At) {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], story...)
		for _, e := range story {
			bySession[e.SessionID] = i
		}
	}
	return all
}

func over(story []history.Event) bool {
	last := story[len(story)-1]
	return last.Kind == history.Released || last.State == agent.Ended
}

// follow takes in a story, of which the part from l.from on is reported.
func (l *Line) follow(story []history.Event) {
	if first := story[0].At.Truncate(time.Second); first.After(l.from) {
		l.from = first
	}
	l.Spans = append(l.Spans, overview.Spans(story, l.from, l.to)...)
	l.Hours = hoursOf(l.Spans)
	for i, e := range story {
		if e.At.Before(l.from) {
			// Of what came before, only the pane and the session that were in use still matter.
			l.Panes = nil
			if e.SessionID != "" {
				l.sessions = nil
			}
		} else {
			l.tell(story, i)
		}
		l.ID, l.Socket, l.Dir, l.Agent = e.Line, e.Socket, cmp.Or(e.Dir, l.Dir), cmp.Or(e.Agent, l.Agent)
		l.Context, l.LastWords = cmp.Or(e.Context, l.Context), cmp.Or(e.Words, l.LastWords)
		l.addPane(e.Pane)
		l.addSession(agent.Session{Agent: e.Agent, ID: e.SessionID, Path: e.Transcript})
		switch e.Kind {
		case history.Alerted:
			l.held = cmp.Or(l.held, e.Text)
		case history.Labelled:
			l.held = ""
			l.relabelled(rules.Label(e.Text))
			fallthrough
		case history.Changed, history.HandedOver:
			l.State, l.Reason, l.NeedsPerson = e.State, e.Text, e.State == agent.Ended
			l.released, l.done, l.Unmended, l.Resume = false, false, "", e.Resume
		case history.Released:
			l.State, l.Reason, l.NeedsPerson = e.State, "off the watch: "+e.Text, false
			l.released, l.done, l.Unmended = true, e.Text == "done", e.Unmended
		case history.FellBack:
			if task := l.inHand(); task != nil {
				task.Agents = append(task.Agents, e.Agent)
			}
		default:
		}
		if e.Task != nil {
			l.noteTask(e)
		}
	}
	l.Tasks = slices.DeleteFunc(l.Tasks, func(t Task) bool { return !t.isOpen() && t.Ended.Before(l.from) })
	l.Project = supervisor.ProjectOf(l.Dir)
}

// tell puts one event on the timeline.
func (l *Line) tell(story []history.Event, i int) {
	e := story[i]
	at := e.At.UTC().Truncate(time.Second)
	switch {
	case e.Kind == history.FellBack:
		l.Fallbacks = append(l.Fallbacks, Fallback{at, predecessor(story[:i], e.Pane), e.Agent, e.Text})
		e.Text = string(e.Agent) + " took over: " + e.Text
	case e.Answer != nil:
		l.Answers = append(l.Answers, Answer{at, *e.Answer})
		e.Text = verdictOf(*e.Answer) + ": " + e.Text
	case e.Kind == history.TaskEnded && e.Task != nil:
		e.Text = joinSome(": ", resultWords(e.Task.Result), e.Text, e.Task.Reason)
	case e.Kind == history.Nudged:
		l.Nudges = append(l.Nudges, outcome(e, story[i+1:], l.to))
	case e.Kind == history.Unseen:
		e.Text = "no pass had run for " + overview.Length(e.At.Sub(e.Since))
	case e.Kind == history.HandedOver:
		l.Handovers++
	case e.Kind == history.Changed && e.State == agent.Working && i > 0 && isMessage(story[i-1].Kind) && e.At.Sub(story[i-1].At) < time.Second:
		return // the message has said as much
	}
	l.Timeline = append(l.Timeline, Moment{at, e.Kind, e.Pane, e.State, e.Text})
}

// predecessor is the agent that had the work before a pane did.
func predecessor(earlier []history.Event, pane string) agent.Name {
	for _, e := range slices.Backward(earlier) {
		if e.Pane != pane && e.Agent != "" {
			return e.Agent
		}
	}
	return "another agent"
}

func isMessage(kind history.Kind) bool {
	return slices.Contains([]history.Kind{history.Nudged, history.Resumed, history.Rung, history.Sent, history.Asked, history.TaskGiven, history.SentBack, history.WoundDown}, kind)
}

// outcome is what the passes saw come of a nudge.
func outcome(sent history.Event, later []history.Event, end time.Time) Nudge {
	n := Nudge{At: sent.At.UTC().Truncate(time.Second), Text: sent.Text, Then: agent.Working, session: sent.SessionID}
	var unseen time.Duration
	for _, e := range later {
		if e.Kind == history.Unseen {
			unseen += e.At.Sub(e.Since)
		}
		if e.Kind == history.Released || e.Kind == history.Changed && e.State != agent.Working {
			end, n.Then, n.Words = e.At, e.State, e.Words
			break
		}
	}
	n.WorkedSeconds = max(0, int((end.Sub(n.At) - unseen).Seconds()))
	return n
}

// standsAt takes the present from the pane, which is newer than any event.
func (l *Line) standsAt(p overview.Pane) {
	l.Watched, l.State, l.Reason, l.NeedsPerson, l.Problems = true, p.State, p.Need(), p.NeedsPerson, p.Problems
	l.Socket, l.Dir, l.Project, l.Agent = p.Socket, cmp.Or(p.Dir, l.Dir), cmp.Or(p.Project, l.Project), cmp.Or(p.Agent, l.Agent)
	l.Context = cmp.Or(p.ContextTokens, l.Context)
	if p.Label == rules.Waits && p.State == agent.Idle {
		l.Reason = cmp.Or(l.held, l.Reason)
	}
	l.released, l.done, l.checking, l.onHold = false, false, p.Checking(), p.Label == rules.Waits
	if p.State != agent.Ended {
		l.Resume = "" // it has been restored
	}
	l.addPane(p.Pane)
	l.taskStandsAt(p)
}

func (l *Line) addPane(pane string) {
	if l.pane() != pane {
		l.Panes = append(l.Panes, pane)
	}
}

// addSession keeps each session once, the latest last.
func (l *Line) addSession(s agent.Session) {
	if s.ID != "" {
		l.sessions = append(slices.DeleteFunc(l.sessions, func(other agent.Session) bool { return other.ID == s.ID }), s)
	}
}

func hoursOf(spans []overview.Span) Hours {
	spent := map[agent.State]time.Duration{}
	for _, s := range spans {
		spent[s.State] += s.To.Sub(s.From)
	}
	hours := func(d time.Duration) float64 { return math.Round(d.Hours()*1e4) / 1e4 }
	return Hours{
		Working: hours(spent[agent.Working]), Idle: hours(spent[agent.Idle]), Limited: hours(spent[agent.Limited]), Blocked: hours(spent[agent.Blocked]),
		Other: hours(spent[agent.Draft] + spent[agent.Overlay] + spent[agent.Error] + spent[agent.Unknown]),
	}
}
