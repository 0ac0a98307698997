package rules

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/nudge/message"
)

var (
	midnight = time.Date(2026, 8, 5, 0, 0, 0, 0, time.UTC)
	defaults = Policy{Quiet: 30 * time.Minute, Stall: 45 * time.Minute, MaxNudges: 12, HandoverTokens: 250_000, RingsPerHour: 20}
)

// facts is what the rules are given.
type facts struct {
	ledger Ledger
	seen   Observation
}

// watched is a pane that has been in a state since midnight.
func watched(state agent.State) facts {
	process := AgentProcess{Name: "claude", ID: agent.Identity{PID: 7, Birth: 1}, Dir: "/shop", Command: []string{"claude"}, SessionID: "s"}
	return facts{
		Ledger{
			Orders: Orders{WorkID: "work"}, Watch: Watch{Label: On}, Agent: Agent{Process: process},
			Turn: Turn{State: state, Since: midnight, Moved: midnight, ID: "turn"},
		},
		Observation{
			Reading: agent.Reading{State: state}, Pane: Pane{ID: "%1", Label: "on"}, Agent: &process,
			Turn: "turn", Project: &Project{}, Program: "practice-watch", NewID: "newid",
		},
	}
}

func (f facts) decide(now time.Time) Plan { return Decide(f.ledger, f.seen, defaults, now) }

func (f *facts) advance(now time.Time) { f.ledger, _ = Advance(f.ledger, f.seen, defaults, now) }

func (f *facts) record(plan Plan, what Happening, now time.Time) {
	f.ledger, _ = Record(f.ledger, plan, Outcome{What: what, Intent: message.Intent{Token: "T", At: now, Process: f.ledger.Agent.Process.ID}}, now)
}

// sending puts a message on its way, with the given trace.
func (f *facts) sending(step Step, trace Trace) {
	f.ledger.Delivery.Sending = &Sending{Step: step, Intent: message.Intent{Token: "T", At: midnight, Process: f.ledger.Agent.Process.ID}}
	f.seen.Traces = map[string]Trace{"T": trace}
}

func limited(f *facts, resets time.Duration, limit agent.Limit) {
	f.seen.Limit, f.ledger.Limit.Deadline = &limit, &Deadline{Seen: midnight}
	if resets > 0 {
		f.ledger.Limit.Deadline.ResetsAt = midnight.Add(resets)
	}
}

func TestEachStepFallsDueAtItsTime(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	for name, c := range map[string]struct {
		state agent.State
		given func(*facts)
		due   time.Duration
		step  Step
	}{
		"idle":                {agent.Idle, func(*facts) {}, 30 * minute, Nudge},
		"draft":               {agent.Draft, func(*facts) {}, 30 * minute, Tell},
		"overlay":             {agent.Overlay, func(*facts) {}, 30 * minute, Tell},
		"unknown":             {agent.Unknown, func(*facts) {}, 30 * minute, Tell},
		"stalled":             {agent.Working, func(*facts) {}, 45 * minute, Tell},
		"interrupted":         {agent.Idle, func(f *facts) { f.seen.Interrupted = true }, 30 * minute, Tell},
		"out of nudges":       {agent.Idle, func(f *facts) { f.ledger.Nudges.Count = 12 }, 30 * minute, Tell},
		"a third error":       {agent.Error, func(f *facts) { f.ledger.Nudges.Retries = 2 }, 4 * minute, Retry},
		"an error in a task":  {agent.Error, onTask, 10 * time.Second, Retry},
		"a hundredth error":   {agent.Error, func(f *facts) { f.ledger.Nudges.Retries = 99 }, 30 * minute, Retry},
		"a limit":             {agent.Limited, func(f *facts) { limited(f, 2*hour, agent.Limit{}) }, 2 * hour, Resume},
		"no readable time":    {agent.Limited, func(f *facts) { limited(f, 0, agent.Limit{}) }, 30 * minute, Resume},
		"and again":           {agent.Limited, func(f *facts) { limited(f, 0, agent.Limit{}); f.ledger.Limit.Resumes = 2 }, 2 * hour, Resume},
		"and for ever":        {agent.Limited, func(f *facts) { limited(f, 0, agent.Limit{}); f.ledger.Limit.Resumes = 99 }, 4 * hour, Resume},
		"continues by itself": {agent.Limited, func(f *facts) { limited(f, hour, agent.Limit{Continues: true}) }, 70 * minute, Resume},
		"no nudges left":      {agent.Limited, func(f *facts) { limited(f, hour, agent.Limit{}); f.ledger.Nudges.Count = 12 }, hour, Resume},
	} {
		f := watched(c.state)
		c.given(&f)
		due := midnight.Add(c.due)
		if early := f.decide(due.Add(-time.Second)); early.Step.types() || early.Next != c.step || !early.At.Equal(due) {
			t.Errorf("%s, a second early: %+v", name, early)
		}
		if plan := f.decide(due); plan.Step != c.step {
			t.Errorf("%s: %+v, want %s", name, plan, c.step)
		}
	}
}

func TestAPaneWithNoNudgesStillRingsAfterAnErrorOrALimit(t *testing.T) {
	for state, due := range map[agent.State]time.Duration{agent.Error: time.Minute, agent.Limited: time.Hour} {
		f := watched(state)
		f.ledger.Watch.Label, f.seen.Project.Poll.Rings = Info, 1
		if state == agent.Limited {
			limited(&f, time.Hour, agent.Limit{})
		}
		if early, plan := f.decide(midnight.Add(due-1)), f.decide(midnight.Add(due)); early.Step != Nothing || plan.Step != Ring {
			t.Errorf("%s: %+v, then %+v", state, early, plan)
		}
	}
}

func TestARingDoesNotHideThatAPaneIsOutOfNudges(t *testing.T) {
	f := watched(agent.Idle)
	f.ledger.Nudges.Count, f.seen.Project.Poll.Rings = defaults.MaxNudges, 1
	due := midnight.Add(defaults.Quiet)
	if early := f.decide(due.Add(-time.Second)); early.Step != Ring || len(early.Alerts) > 0 {
		t.Errorf("a second early: %+v", early)
	}
	if plan := f.decide(due); plan.Step != Ring || len(plan.Alerts) != 1 || plan.Alerts[0].Code != outOfNudges.code {
		t.Errorf("when due: %+v", plan)
	}
	f.ledger.Watch.Label = Info
	if plan := f.decide(due); plan.Step != Ring || len(plan.Alerts) > 0 {
		t.Errorf("a pane that gets no nudges: %+v", plan)
	}
}

func TestNoResumeIsPromisedPastUntil(t *testing.T) {
	f := watched(agent.Limited)
	limited(&f, 2*time.Hour, agent.Limit{})
	f.ledger.Orders.Until = midnight.Add(time.Hour)
	if plan := f.decide(midnight); plan.Next != Tell || !plan.At.Equal(f.ledger.Orders.Until) {
		t.Errorf("%+v", plan)
	}
}

func TestTheHandoverMark(t *testing.T) {
	for _, c := range []struct{ window, mark int }{{0, 250_000}, {200_000, 150_000}, {1_000_000, 250_000}} {
		for tokens, want := range map[int]Step{c.mark - 1: Nothing, c.mark: Ask} {
			f := watched(agent.Idle)
			f.seen.Record.Context, f.seen.Record.Window = tokens, c.window
			if got := f.decide(midnight).Step; got != want {
				t.Errorf("%d tokens of %d: %s, want %s", tokens, c.window, got, want)
			}
		}
	}
}

func TestALimitMenuThatCannotBeClosedIsAnAlert(t *testing.T) {
	for name, given := range map[string]func(*facts){
		"no Esc offered":   func(f *facts) { f.seen.Limit.Escapable = false },
		"no reset time":    func(f *facts) { f.ledger.Limit.Deadline.ResetsAt = time.Time{} },
		"already escaped":  func(f *facts) { f.ledger.Limit.Deadline.Escaped = true },
		"info only":        func(f *facts) { f.ledger.Watch.Label = Info },
		"past its --until": func(f *facts) { f.ledger.Orders.Until = midnight },
	} {
		f := watched(agent.Blocked)
		limited(&f, time.Hour, agent.Limit{Escapable: true})
		given(&f)
		if plan := f.decide(midnight.Add(9 * time.Hour)); plan.Step != Tell {
			t.Errorf("%s: %+v", name, plan)
		}
	}
}

func TestWhateverTheFactsNoUnsafePaneIsTypedInto(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000")
	rapid.Check(t, func(t *rapid.T) {
		maybe := func(name string) bool { return rapid.IntRange(0, 3).Draw(t, name) == 3 }
		f := watched(agent.State(rapid.IntRange(0, int(agent.Ended)).Draw(t, "state")))
		l := &f.ledger
		l.Watch.Label = rapid.SampledFrom([]Label{On, On, Waits, Info}).Draw(t, "label")
		l.Nudges.Count, l.Handover.Count = rapid.IntRange(0, 13).Draw(t, "nudges"), rapid.IntRange(0, 9).Draw(t, "chain")
		l.Watch.Damaged, l.Bells.IdleArmed, f.seen.Interrupted, f.seen.Hooked = maybe("damaged"), maybe("armed"), maybe("interrupted"), maybe("hooked")
		unfinished := f.seen.State == agent.Draft && maybe("unfinished")
		if unfinished {
			f.sending(Nudge, Trace{Fate: message.InBox})
		}
		f.seen.Record.Context, f.seen.Project.Poll.Rings = rapid.IntRange(0, 400_000).Draw(t, "context"), rapid.IntRange(0, 1).Draw(t, "rings")
		f.seen.Project.Bells.IdleAfter, f.seen.Project.Bells.ContextPercents = time.Hour, []int{90}
		if maybe("typist") {
			f.seen.Pane.Typist = time.Second
		}
		if f.seen.State == agent.Limited || f.seen.State == agent.Blocked && maybe("menu") {
			limited(&f, 2*time.Hour, agent.Limit{Escapable: maybe("escapable")})
		}
		now := midnight.Add(time.Duration(rapid.IntRange(0, 600).Draw(t, "minutes")) * time.Minute)

		plan := f.decide(now)
		safe := map[Step]bool{
			Finish:    unfinished,
			CloseMenu: f.seen.Limit != nil && f.seen.Limit.Escapable && l.Watch.Label == On,
			Resume:    f.seen.State == agent.Limited && l.Watch.Label == On && !f.seen.Interrupted,
			Nudge:     f.seen.State == agent.Idle && l.Watch.Label == On && l.Nudges.Count < 12 && !f.seen.Interrupted,
			Retry:     f.seen.State == agent.Error && l.Watch.Label == On && l.Nudges.Count < 12 && !f.seen.Interrupted,
		}
		allowed, listed := safe[plan.Step]
		if !listed {
			allowed = (f.seen.State == agent.Idle || f.seen.State.Typable() && l.Watch.Label != On) && !f.seen.Interrupted
		}
		if plan.Step.types() && (!allowed || l.Watch.Damaged || f.seen.Pane.Typist > 0 || f.seen.Limit != nil && now.Before(l.Limit.Deadline.ResetsAt)) {
			t.Fatalf("%+v", plan)
		}

		// Whatever was told is not told again.
		f.record(plan, Alerted, now)
		for _, again := range f.decide(now).Alerts {
			if !f.ledger.Alerts.isNew(again) {
				t.Fatalf("told twice: %+v", again)
			}
		}
	})
}

func TestTheManualHasEachRowInOrder(t *testing.T) {
	find := func(path, pattern string) (found []string) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
		return found
	}
	rows := find("rows.go", `Row = "(.*)"`)
	if manual := find("../../docs/reference/states.md", "(?m)^\\| `([a-z-]+)` \\| [^|]+ \\| `"); !slices.Equal(manual, rows) {
		t.Errorf("the manual has\n%q\nand the code\n%q", manual, rows)
	}
	if declared, tried := find("rows.go", `(Row\w+) +Row =`), slices.Compact(find("decide.go", `\b(Row[A-Z]\w+)`)); !slices.Equal(declared, tried) {
		t.Errorf("the rows are declared as\n%q\nand tried as\n%q", declared, tried)
	}
}
