package overview

import (
	"fmt"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Fact is one thing to know about a pane, and its name.
type Fact struct{ Name, Text string }

func (f Fact) String() string { return f.Name + ": " + f.Text }

// Checking reports whether the pane's check is running.
func (p Pane) Checking() bool { return p.Check != nil && p.Check.Running }

// Work is how far the pane has come with its orders.
func (p Pane) Work(now time.Time) (facts []Fact) {
	if t := p.Task; t != nil {
		facts = append(facts, Fact{"task", fmt.Sprintf("%d of %d, for %s: %s", t.Number, t.Total, Length(now.Sub(t.Since)), t.Title)})
	}
	if c := p.Check; p.Checking() {
		facts = append(facts, Fact{"check", fmt.Sprintf("running for %s: %s", Length(now.Sub(c.Since)), c.Command)})
	} else if c != nil && c.SentBack > 0 {
		facts = append(facts, Fact{"check", fmt.Sprintf("has sent it back %s: %s", Count(c.SentBack, "time"), c.Command)})
	}
	if p.Capped() {
		facts = append(facts, Fact{"budget", spending(*p.Budget)})
	}
	if p.Fallback != "" {
		facts = append(facts, Fact{"fallback", "`" + p.Fallback + "` has the work until the first agent can go on"})
	}
	return facts
}

// Capped reports whether the pane has --budget or --week-cap.
func (p Pane) Capped() bool {
	return p.Budget != nil && (p.Budget.Limit != budget.Limit{} || p.Budget.WeekCap > 0)
}

func spending(b supervisor.Budget) string {
	var parts []string
	if limit := b.Limit.Tokens; limit > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s tokens (%d%%)", budget.Tokens(b.Tokens), budget.Tokens(limit), int(100*float64(b.Tokens)/float64(limit))))
	}
	if limit := b.Limit.USD; limit > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s (%d%%)", budget.Dollars(b.USD), budget.Dollars(limit), int(100*b.USD/limit)))
	}
	if b.WeekCap > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% of the plan's week, with a cap of %g%%", b.WeekPercent, b.WeekCap))
	}
	return strings.Join(parts, "; ")
}

// answering shows what waits for an answer, and how to give one.
func (p Pane) answering() (facts []Fact) {
	command := func(id, verdicts string) Fact {
		text := fmt.Sprintf("practice-watch answer %s %s %s", p.Pane, id, verdicts)
		if p.Host != "" {
			text += " (on " + p.Host + ")"
		}
		return Fact{"answer", text}
	}
	d := p.Dialog
	if d == nil {
		if p.WaitID != "" {
			facts = append(facts, command(p.WaitID, "yes --text WORDS"))
		}
		return facts
	}
	facts = append(facts, Fact{d.Kind.String(), dialogText(d.Text)})
	if d.Kind == agent.QuestionDialog && len(d.Choices) > 0 {
		facts = append(facts, Fact{"choices", strings.Join(Numbered(d.Choices), "  ")})
	}
	switch {
	case d.Answerable && d.Kind == agent.QuestionDialog:
		return append(facts, command(d.ID, "N|no"))
	case d.Answerable:
		return append(facts, command(d.ID, "yes|no"))
	case d.Declinable:
		return append(facts, command(d.ID, "no (anything else only in the pane)"))
	}
	return append(facts, Fact{"answer", "only in the pane"})
}

// dialogText says so if it leaves anything out, since the command below it may approve all of it.
func dialogText(text string) string {
	const most = 1000
	runes := []rune(strings.ReplaceAll(Spelled(strings.TrimSpace(text)), "\n", " ↵ "))
	if len(runes) > most {
		return string(runes[:most]) + "… (CUT SHORT: the board and --json show all of it)"
	}
	return string(runes)
}

// Numbered puts before each choice the number that `answer` takes for it.
func Numbered(choices []string) []string {
	numbered := make([]string, len(choices))
	for i, choice := range choices {
		numbered[i] = fmt.Sprintf("%d. %s", i+1, choice)
	}
	return numbered
}

// StepWords is a step as people read it. Short is at most eight cells wide.
type StepWords struct{ Short, Long string }

// WordsFor words a step. One that is not listed has a plain name already.
func WordsFor(step rules.Step) StepWords {
	words, listed := map[rules.Step]StepWords{
		rules.CarryOn:      {"carry on", "carry on"},
		rules.GiveTask:     {"new task", "next task"},
		rules.Reword:       {"reword", "reworded task"},
		rules.SendBack:     {"rework", "send back"},
		rules.WindDown:     {"wrap up", "wind down"},
		rules.HintWindDown: {"wrap up", "wind down"},
		rules.IdleMark:     {"mark", "idle mark"},
		rules.ContextMark:  {"mark", "context mark"},
		rules.Ask:          {"ask", "ask for a handoff"},
		rules.Hint:         {"ask", "ask for a handoff"},
		rules.Relay:        {"relay", "pass on the answer"},
		rules.CloseMenu:    {"escape", "close the menu"},
		rules.CancelWait:   {"fallback", "fall back"},
		rules.Answer:       {"decline", "decline"},
		rules.TakeBack:     {"withdraw", "take the message back"},
		rules.SetAside:     {"skip", "set the task aside"},
		rules.Hold:         {"hold", "hold"},
		rules.EndWait:      {"go on", "end the wait"},
		rules.Release:      {"off", "off the watch"},
	}[step]
	if !listed {
		return StepWords{string(step), string(step)}
	}
	return words
}
