package supervisor

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
)

var (
	midnight = time.Date(2026, 8, 5, 0, 0, 0, 0, time.UTC)
	defaults = Policy{Quiet: 30 * time.Minute, Stall: 45 * time.Minute, MaxNudges: 12, ContextMark: 250_000, RingsPerHour: 20}
)

// facts is a watched pane that has been in a state since midnight.
func facts(state agent.State) Facts {
	f := Facts{Ledger: &Ledger{Label: On, State: state, Since: midnight, Moved: midnight}, View: witness.View{Turn: "turn"}}
	f.State = state
	return f
}

func limited(f *Facts, resets time.Duration, limit agent.Limit) {
	f.Limit, f.Ledger.Limit = &limit, &Deadline{Seen: midnight}
	if resets > 0 {
		f.Ledger.Limit.ResetsAt = midnight.Add(resets)
	}
}

func TestEachStepFallsDueAtItsTime(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	for name, c := range map[string]struct {
		state agent.State
		given func(*Facts)
		due   time.Duration
		step  Step
	}{
		"idle":                {agent.Idle, func(*Facts) {}, 30 * minute, Nudge},
		"draft":               {agent.Draft, func(*Facts) {}, 30 * minute, Tell},
		"overlay":             {agent.Overlay, func(*Facts) {}, 30 * minute, Tell},
		"unknown":             {agent.Unknown, func(*Facts) {}, 30 * minute, Tell},
		"stalled":             {agent.Working, func(*Facts) {}, 45 * minute, Tell},
		"interrupted":         {agent.Idle, func(f *Facts) { f.Interrupted = true }, 30 * minute, Tell},
		"out of nudges":       {agent.Idle, func(f *Facts) { f.Ledger.Nudges = 12 }, 30 * minute, Tell},
		"a third error":       {agent.Error, func(f *Facts) { f.Ledger.Retries = 2 }, 4 * minute, Retry},
		"a hundredth error":   {agent.Error, func(f *Facts) { f.Ledger.Retries = 99 }, 30 * minute, Retry},
		"a limit":             {agent.Limited, func(f *Facts) { limited(f, 2*hour, agent.Limit{}) }, 2 * hour, Resume},
		"no readable time":    {agent.Limited, func(f *Facts) { limited(f, 0, agent.Limit{}) }, 30 * minute, Resume},
		"and again":           {agent.Limited, func(f *Facts) { limited(f, 0, agent.Limit{}); f.Ledger.Resumes = 2 }, 2 * hour, Resume},
		"and for ever":        {agent.Limited, func(f *Facts) { limited(f, 0, agent.Limit{}); f.Ledger.Resumes = 99 }, 4 * hour, Resume},
		"continues by itself": {agent.Limited, func(f *Facts) { limited(f, hour, agent.Limit{Continues: true}) }, 70 * minute, Resume},
		"no nudges left":      {agent.Limited, func(f *Facts) { limited(f, hour, agent.Limit{}); f.Ledger.Nudges = 12 }, hour, Resume},
	} {
		f := facts(c.state)
		c.given(&f)
		due := midnight.Add(c.due)
		if early := Decide(f, defaults, due.Add(-time.Second)); early.Step != Nothing || early.Next != c.step || !early.At.Equal(due) {
			t.Errorf("%s, a second early: %+v", name, early)
		}
		if plan := Decide(f, defaults, due); plan.Step != c.step {
			t.Errorf("%s: %+v, want %s", name, plan, c.step)
		}
	}
}

func TestAPaneWithNoNudgesStillRingsAfterAnErrorOrALimit(t *testing.T) {
	for state, due := range map[agent.State]time.Duration{agent.Error: time.Minute, agent.Limited: time.Hour} {
		f := facts(state)
		f.Ledger.Label, f.Poll.Rings = Info, 1
		if state == agent.Limited {
			limited(&f, time.Hour, agent.Limit{})
		}
		if early, plan := Decide(f, defaults, midnight.Add(due-1)), Decide(f, defaults, midnight.Add(due)); early.Step != Nothing || plan.Step != Ring {
			t.Errorf("%s: %+v, then %+v", state, early, plan)
		}
	}
}

func TestNoResumeIsPromisedPastUntil(t *testing.T) {
	f := facts(agent.Limited)
	limited(&f, 2*time.Hour, agent.Limit{})
	f.Ledger.Until = midnight.Add(time.Hour)
	if plan := Decide(f, defaults, midnight); plan.Next != Tell || !plan.At.Equal(f.Ledger.Until) {
		t.Errorf("%+v", plan)
	}
}

func TestNoKeyIsStored(t *testing.T) {
	for entry, want := range map[string]bool{
		"PATH=/bin": true, "CODEX_HOME=/c": true, "ANTHROPIC_BASE_URL=https://proxy.example": true, "CLAUDE_CODE_USE_BEDROCK=1": true,
		"ANTHROPIC_API_KEY=x": false, "X_BASE_URL=https://me:pw@proxy.example": false, "X_BASE_URL=https://p.example?key=1": false, "X_USE_KEY=long-enough": false,
	} {
		if storable(entry) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}

func TestTheHandoverMark(t *testing.T) {
	for _, c := range []struct{ window, mark int }{{0, 250_000}, {200_000, 150_000}, {1_000_000, 250_000}} {
		for tokens, want := range map[int]Step{c.mark - 1: Nothing, c.mark: Ask} {
			f := facts(agent.Idle)
			f.Record.Context, f.Record.Window = tokens, c.window
			if got := Decide(f, defaults, midnight).Step; got != want {
				t.Errorf("%d tokens of %d: %s, want %s", tokens, c.window, got, want)
			}
		}
	}
}

func TestALimitMenuThatCannotBeClosedIsAnAlert(t *testing.T) {
	for name, given := range map[string]func(*Facts){
		"no Esc offered":   func(f *Facts) { f.Limit.Escapable = false },
		"no reset time":    func(f *Facts) { f.Ledger.Limit.ResetsAt = time.Time{} },
		"already escaped":  func(f *Facts) { f.Ledger.Limit.Escaped = true },
		"info only":        func(f *Facts) { f.Ledger.Label = Info },
		"past its --until": func(f *Facts) { f.Ledger.Until = midnight },
	} {
		f := facts(agent.Blocked)
		limited(&f, time.Hour, agent.Limit{Escapable: true})
		given(&f)
		if plan := Decide(f, defaults, midnight.Add(9*time.Hour)); plan.Step != Tell {
			t.Errorf("%s: %+v", name, plan)
		}
	}
}

func TestWhateverTheFactsNoUnsafePaneIsTypedInto(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000")
	rapid.Check(t, func(t *rapid.T) {
		maybe := func(name string) bool { return rapid.IntRange(0, 3).Draw(t, name) == 3 }
		f := facts(agent.State(rapid.IntRange(0, int(agent.Ended)).Draw(t, "state")))
		l := f.Ledger
		l.Label = rapid.SampledFrom([]Label{On, On, Waits, Info}).Draw(t, "label")
		l.Nudges, l.Chain = rapid.IntRange(0, 13).Draw(t, "nudges"), rapid.IntRange(0, 9).Draw(t, "chain")
		l.Damaged, l.Armed, f.Interrupted, f.Hooked = maybe("damaged"), maybe("armed"), maybe("interrupted"), maybe("hooked")
		f.Unfinished = f.State == agent.Draft && maybe("unfinished")
		f.Record.Context, f.Poll.Rings = rapid.IntRange(0, 400_000).Draw(t, "context"), rapid.IntRange(0, 1).Draw(t, "rings")
		f.Bells.IdleAfter, f.Bells.ContextPercents = time.Hour, []int{90}
		if maybe("typist") {
			f.Typist = time.Second
		}
		if f.State == agent.Limited || f.State == agent.Blocked && maybe("menu") {
			limited(&f, 2*time.Hour, agent.Limit{Escapable: maybe("escapable")})
		}
		now := midnight.Add(time.Duration(rapid.IntRange(0, 600).Draw(t, "minutes")) * time.Minute)

		plan := Decide(f, defaults, now)
		safe := map[Step]bool{
			Finish:    f.Unfinished,
			CloseMenu: f.Limit != nil && f.Limit.Escapable && l.Label == On,
			Resume:    f.State == agent.Limited && l.Label == On && !f.Interrupted,
			Nudge:     f.State == agent.Idle && l.Label == On && l.Nudges < 12 && !f.Interrupted,
			Retry:     f.State == agent.Error && l.Label == On && l.Nudges < 12 && !f.Interrupted,
		}
		allowed, listed := safe[plan.Step]
		if !listed {
			allowed = (f.State == agent.Idle || f.State.Typable() && l.Label != On) && !f.Interrupted
		}
		if plan.Step.types() && (!allowed || l.Damaged || f.Typist > 0 || f.Limit != nil && now.Before(l.Limit.ResetsAt)) {
			t.Fatalf("%+v", plan)
		}

		// Whatever was told is not told again.
		j := job{Facts: f}
		for _, n := range plan.Notices {
			j.told(n)
		}
		for _, again := range Decide(f, defaults, now).Notices {
			if !(decision{Facts: f}).untold(again) {
				t.Fatalf("told twice: %+v", again)
			}
		}
	})
}
