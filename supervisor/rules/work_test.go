package rules

import (
	"cmp"
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// given is something that is true of a pane.
type given = func(*facts)

func onTask(f *facts) {
	f.ledger.Orders.Tasks, f.ledger.Orders.Check = "/shop/TONIGHT.md", "make test"
	f.ledger.Work.Task = Task{ID: "a", Run: "run", Given: true}
	f.seen.Project.List = tasks.Status{Total: 2, Held: &tasks.Task{ID: "a", Number: 1}, Next: &tasks.Task{ID: "b", Number: 2}}
}

func betweenTasks(f *facts) {
	onTask(f)
	f.ledger.Work.Task, f.seen.Project.List.Held = Task{}, nil
}

func says(words string) given {
	return func(f *facts) { f.seen.LastWords = agent.Prefix + " " + words }
}

func checked(state check.State) given {
	return func(f *facts) {
		f.seen.LastWords = cmp.Or(f.seen.LastWords, agent.Prefix+" done")
		task := &f.ledger.Work.Task
		task.Checks, task.Checking, task.CheckedTurn = 1, true, f.seen.Turn
		f.seen.Project.Jobs = map[Job]check.Result{CheckJob: {State: state}}
	}
}

func used(tokens int64) given {
	return func(f *facts) {
		f.ledger.Orders.Budget = budget.Limit{Tokens: 100}
		f.seen.Project.Used = budget.Used{Tokens: tokens, TokensGauge: budget.Gauge{State: budget.Measured}}
	}
}

func in(state agent.State) given {
	return func(f *facts) { f.seen.State, f.ledger.Turn.State = state, state }
}

func asks(kind agent.DialogKind) given {
	return func(f *facts) {
		in(agent.Blocked)(f)
		f.ledger.Orders.DeclineAfter = new(time.Duration(0))
		f.seen.Dialog = &agent.Dialog{Kind: kind, Escapable: true}
		f.ledger.Alerts.Alerted = map[Topic]string{aboutDialog: f.seen.Turn, aboutRequest: "id"}
	}
}

func offered(f *facts) { f.seen.Request = &requests.Request{ID: "id", Kind: f.seen.Dialog.Kind} }

func limitedFor(d time.Duration, limit agent.Limit) given {
	return func(f *facts) {
		in(agent.Limited)(f)
		limited(f, d, limit)
		f.ledger.Orders.Fallbacks = []FallbackAgent{{Name: "codex", Command: []string{"codex"}}}
	}
}

func usingFallback(firstOutFor time.Duration) given {
	return func(f *facts) {
		f.ledger.Fallback = Fallback{Using: "codex", OutUntil: map[AgentKey]time.Time{firstAgent: midnight.Add(firstOutFor)}}
	}
}

func wroteHandoff(f *facts) {
	says("handover")(f)
	f.ledger.Handover = Handover{InReply: true, Asked: true}
}

func typist(f *facts) { f.seen.Pane.Typist = time.Second }

func pastUntil(f *facts) { f.ledger.Orders.Until = midnight }

func stopped(f *facts) { f.seen.Interrupted = true }

func TestTheRowsForWork(t *testing.T) {
	const hour = time.Hour
	continues := agent.Limit{Continues: true, Cancellable: true}
	for name, c := range map[string]struct {
		facts []given
		row   Row
		step  Step
	}{
		"the next task":             {[]given{betweenTasks}, RowNextTask, GiveTask},
		"not under a person's keys": {[]given{betweenTasks, typist}, RowNextTask, Nothing},
		"an old done":               {[]given{betweenTasks, says("done")}, RowNextTask, GiveTask},
		"an early stop":             {[]given{onTask}, RowIdle, Nudge},
		"done":                      {[]given{onTask, says("done")}, RowClaimed, StartCheck},
		"done, after --until":       {[]given{onTask, says("done"), pastUntil}, RowClaimed, StartCheck},
		"a tick":                    {[]given{onTask, func(f *facts) { f.seen.Project.List.Held.Claim = tasks.Ticked }}, RowClaimed, StartCheck},
		"a tick of another task":    {[]given{betweenTasks, func(f *facts) { f.seen.Project.List.Next.Claim = tasks.Ticked }}, RowClaimed, StartCheck},
		"new words before a claim":  {[]given{onTask, says("done"), func(f *facts) { f.seen.Project.List.Held.Reworded = true }}, RowReworded, Reword},
		"waits":                     {[]given{onTask, says("waits: why")}, RowTaskWaits, SetAside},
		"a check that runs":         {[]given{onTask, checked(check.Running)}, RowChecking, Nothing},
		"a check that passed":       {[]given{onTask, checked(check.Passed)}, RowPassed, Accept},
		"a check that failed":       {[]given{onTask, checked(check.Failed)}, RowFailed, SendBack},
		"a check that was lost":     {[]given{onTask, says("done"), checked(check.Lost)}, RowClaimed, StartCheck},
		"a pass of an older turn":   {[]given{onTask, checked(check.Passed), func(f *facts) { f.seen.Turn, f.seen.LastWords = "newer", "" }}, RowIdle, Nudge},
		"a tick that was undone":    {[]given{onTask, checked(check.Passed), says("nothing"), func(f *facts) { f.ledger.Work.Task.Given = false }}, RowNextTask, GiveTask},
		"a fourth failure":          {[]given{onTask, checked(check.Failed), func(f *facts) { f.ledger.Work.Task.SentBack = 3 }}, RowKeepsFailing, SetAside},
		"a failure over budget":     {[]given{onTask, checked(check.Failed), used(100)}, RowSpent, Tell},
		"another pane's last task": {
			[]given{betweenTasks, func(f *facts) { f.seen.Project.List = tasks.Status{Counts: tasks.Counts{HeldByOthers: 1}} }}, RowNoFreeTask, Nothing,
		},
		"a list being saved": {[]given{betweenTasks, func(f *facts) { f.seen.Project.List = tasks.Status{Unsettled: true} }}, RowNoFreeTask, Nothing},

		"89% used":               {[]given{onTask, used(89)}, RowIdle, Nudge},
		"90% used":               {[]given{onTask, used(90)}, RowWindDown, WindDown},
		"a handoff at 89%":       {[]given{onTask, used(89), wroteHandoff}, RowSaidHandover, HandOver},
		"a handoff at 90%":       {[]given{onTask, used(90), wroteHandoff}, RowWindDown, WindDown},
		"a handoff at --until":   {[]given{onTask, pastUntil, wroteHandoff}, RowWindDown, WindDown},
		"--until with a list":    {[]given{onTask, pastUntil}, RowWindDown, WindDown},
		"--until with no orders": {[]given{pastUntil}, RowTooLate, Tell},
		"a gauge that broke":     {[]given{used(0), func(f *facts) { f.seen.Project.Used.TokensGauge.State = budget.Unmeasurable }}, RowUnmeasured, Tell},

		"a permission":            {[]given{asks(agent.PermissionDialog)}, RowUnanswered, Decline},
		"one with a channel":      {[]given{asks(agent.PermissionDialog), offered}, RowUnanswered, Answer},
		"one with a person there": {[]given{asks(agent.PermissionDialog), offered, typist}, RowUnanswered, Nothing},
		"a plan":                  {[]given{asks(agent.PlanDialog), offered}, RowBlocked, Nothing},
		"a trust dialog":          {[]given{asks(agent.OtherDialog), offered}, RowBlocked, Nothing},

		"a short limit":           {[]given{limitedFor(30*time.Minute, agent.Limit{})}, RowLimited, Nothing},
		"a long limit":            {[]given{limitedFor(hour, agent.Limit{})}, RowFallBack, HandOver},
		"one that continues":      {[]given{limitedFor(hour, continues)}, RowCancelWait, CancelWait},
		"and cannot be cancelled": {[]given{limitedFor(hour, agent.Limit{Continues: true})}, RowLimited, Tell},
		"or has a wake-up":        {[]given{limitedFor(hour, continues), func(f *facts) { f.seen.Past.WakesAt = midnight.Add(hour) }}, RowLimited, Tell},
		"or waits behind its spinner": {
			[]given{limitedFor(hour, continues), in(agent.Working), func(f *facts) { f.seen.Limit, f.seen.WaitsOut = nil, &agent.Limit{ResetsAt: midnight.Add(hour)} }},
			RowWorking, Tell,
		},
		"a person cancelled it":        {[]given{limitedFor(hour, agent.Limit{}), stopped}, RowInterrupted, Nothing},
		"every agent is limited":       {[]given{limitedFor(hour, agent.Limit{}), usingFallback(hour)}, RowLimited, Nothing},
		"no handover is left":          {[]given{limitedFor(hour, agent.Limit{}), func(f *facts) { f.ledger.Handover.Count = 8 }}, RowLimited, Nothing},
		"the first is still out":       {[]given{betweenTasks, usingFallback(hour)}, RowNextTask, GiveTask},
		"the first is back":            {[]given{betweenTasks, usingFallback(0)}, RowGoBack, HandOver},
		"not while the fallback loops": {[]given{betweenTasks, usingFallback(0), func(f *facts) { f.seen.Driven = true }}, RowNextTask, GiveTask},
		"but not in a task":            {[]given{onTask, usingFallback(0)}, RowIdle, Nudge},
		"its own goal":                 {[]given{onTask, func(f *facts) { f.seen.Driven = true }}, RowDriven, Nothing},
		"its own wake-up":              {[]given{onTask, func(f *facts) { f.seen.Past.WakesAt = midnight.Add(hour) }}, RowWakesItself, Nothing},
		"a wake-up for next month":     {[]given{onTask, func(f *facts) { f.seen.Past.WakesAt = midnight.Add(700 * hour) }}, RowIdle, Nudge},
	} {
		f := watched(agent.Idle)
		for _, fact := range c.facts {
			fact(&f)
		}
		f.advance(midnight)
		if plan := f.decide(midnight); plan.Row != c.row || plan.Step != c.step {
			t.Errorf("%s: got %s, %s (%s); want %s, %s", name, plan.Row, plan.Step, plan.Reason, c.row, c.step)
		}
	}
}

func TestAChangeOfAgentIsCalledOffIfTheOldOneGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		state     agent.State
		record    string
		handoff   string
		overtaken bool
	}{
		"it is as it was":            {agent.Idle, "before", "", false},
		"it works":                   {agent.Working, "before", "", true},
		"it has had a turn":          {agent.Idle, "after", "", true},
		"and copy mode hides that":   {agent.Overlay, "after", "", true},
		"it is running the handover": {agent.Working, "after", "/shop/handoff.md", false},
	} {
		f := watched(c.state)
		f.ledger.Handover.UnderWay = &Successor{Tag: "t", File: c.handoff, Shift: &Shift{To: "codex", Record: "before"}}
		f.seen.Record = Transcript{Known: true, Fingerprint: c.record}
		if plan := f.decide(midnight); plan.Step != HandOver || (plan.CallOff != "") != c.overtaken {
			t.Errorf("%s: got %+v", name, plan)
		}
	}
}

func TestAPausedGoalGetsItsOwnCommand(t *testing.T) {
	f := watched(agent.Limited)
	limited(&f, time.Hour, agent.Limit{ResumeCommand: "/goal resume"})
	if sent := f.decide(midnight.Add(time.Hour)).Message; sent.Text != "/goal resume" || !sent.IsCommand {
		t.Errorf("%+v", sent)
	}
}

func TestWhateverTheOrdersTheirPromisesHold(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000")
	groups := [][]given{
		{onTask, betweenTasks},
		{says("done"), says("waits: why"), says("handover")},
		{checked(check.Running), checked(check.Passed), checked(check.Failed), checked(check.Lost)},
		{used(10), used(95), used(100)},
		{
			in(agent.Working), in(agent.Draft), in(agent.Error), in(agent.Overlay), asks(agent.PermissionDialog), asks(agent.PlanDialog),
			asks(agent.OtherDialog), limitedFor(time.Hour, agent.Limit{}), limitedFor(time.Hour, agent.Limit{Continues: true, Cancellable: true}),
		},
		{usingFallback(0), usingFallback(time.Hour)},
		{typist, pastUntil, stopped},
	}
	rapid.Check(t, func(t *rapid.T) {
		f := watched(agent.Idle)
		for _, group := range groups {
			if i := rapid.IntRange(-1, len(group)-1).Draw(t, "fact"); i >= 0 {
				group[i](&f)
			}
		}
		if f.seen.Dialog != nil && rapid.Bool().Draw(t, "offered") {
			offered(&f)
		}
		f.advance(midnight)
		plan, seen := f.decide(midnight), f.seen
		escapes := plan.Step == Decline || plan.Step == CancelWait
		for promise, broken := range map[string]bool{
			"only a pass is accepted":      plan.Step == Accept && seen.Project.Jobs[CheckJob].State != check.Passed,
			"nothing goes past a budget":   seen.Project.Used.Tokens >= 100 && (plan.Step.types() || plan.Step == HandOver),
			"a message needs an empty box": plan.Step.types() && !escapes && !seen.State.Typable(),
			"a person is left alone":       plan.Step.types() && (seen.Pane.Typist > 0 || seen.Interrupted && seen.State.Typable()),
			"the watcher approves nothing": plan.Step == Answer && !plan.Answer.Verdict.Deny,
			"only a permission is refused": (plan.Step == Answer || plan.Step == Decline) && seen.Dialog.Kind != agent.PermissionDialog,
			"never two agents at work":     plan.Step == HandOver && seen.Limit != nil && seen.Limit.Continues,
		} {
			if broken {
				t.Fatalf("%s: %+v", promise, plan)
			}
		}
	})
}

// give plays the giving of the next task.
func (f *facts) give() {
	plan := f.decide(midnight)
	f.record(plan, TaskTaken, midnight)
	f.seen.Project.List.Held = f.seen.Project.List.Next
	f.record(plan, AboutToPaste, midnight)
	f.ledger.Delivery.Sending.Record = f.seen.Record.Fingerprint
	f.record(plan, Taken, midnight)
}

func (f *facts) wantRow(t *testing.T, row Row) Plan {
	t.Helper()
	f.advance(midnight)
	plan := f.decide(midnight)
	if plan.Row != row {
		t.Fatalf("got %s, %s (%s); want %s", plan.Row, plan.Step, plan.Reason, row)
	}
	return plan
}

func TestTheLastTasksDoneIsNoClaimOnTheNext(t *testing.T) {
	f := watched(agent.Idle)
	betweenTasks(&f)
	says("done")(&f)
	f.seen.Record = Transcript{Known: true, Fingerprint: "the first done"}
	f.give()
	f.wantRow(t, RowIdle)
	f.ledger = Revived(f.ledger, f.seen, midnight)
	f.wantRow(t, RowRevived)
	f.seen.Record.Fingerprint = "the second done"
	f.wantRow(t, RowClaimed)
}

func TestAMessageFromAnotherListGivesNoTaskOfThisOne(t *testing.T) {
	for _, step := range []Step{GiveTask, SendBack} {
		f := watched(agent.Idle)
		betweenTasks(&f)
		says("done")(&f)
		f.sending(step, Trace{Fate: message.Submitted})
		f.wantRow(t, RowNextTask)
	}
}

func TestANewSessionInThePaneGetsTheWholeTask(t *testing.T) {
	for name, next := range map[string]AgentProcess{
		"cleared":   {ID: agent.Identity{PID: 7, Birth: 1}, SessionID: "another"},
		"restarted": {ID: agent.Identity{PID: 8, Birth: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := watched(agent.Idle)
			onTask(&f)
			f.seen.Project.List.Preamble, f.seen.Agent = "Do not push.", &next
			plan := f.wantRow(t, RowReworded)
			if !strings.Contains(plan.Message.Text, "Do not push.") || strings.Contains(plan.Message.Text, "reworded") {
				t.Errorf("it is told %q", plan.Message.Text)
			}
			f.record(plan, AboutToPaste, midnight)
			f.record(plan, Taken, midnight)
			f.wantRow(t, RowIdle)
		})
	}
}

func TestOnForgetsAGuessButNotAStatedReset(t *testing.T) {
	for row, resetsIn := range map[Row]time.Duration{RowNextTask: 100 * time.Hour, RowGoBack: 0} {
		f := watched(agent.Limited)
		betweenTasks(&f)
		limitedFor(resetsIn, agent.Limit{})(&f)
		f.ledger.Orders.FallbackAfter = new(time.Duration(0))
		f.record(f.decide(midnight), AboutToHandOver, midnight)
		next := watched(agent.Idle)
		betweenTasks(&next)
		next.ledger, _ = Succeed(f.ledger, Ledger{}, next.seen, "%1", midnight)
		next.wantRow(t, RowNextTask)
		next.ledger, _ = PutOnWatch(next.ledger, next.seen, Request{Label: On}, midnight)
		next.wantRow(t, row)
	}
}

func TestTheOwnersAnswerToAWaitIsNotLost(t *testing.T) {
	for name, event := range map[string]func(facts) Ledger{
		"a fallback": func(f facts) Ledger {
			f.ledger.Handover.UnderWay = &Successor{Shift: &Shift{To: "codex"}}
			l, _ := Succeed(f.ledger, Ledger{}, f.seen, "%1", midnight)
			return l
		},
		"a reboot": func(f facts) Ledger {
			l, _ := Restored(f.ledger.Lasting(), f.seen, Rebooted, midnight)
			return l
		},
		"a second on": func(f facts) Ledger {
			l, _ := PutOnWatch(f.ledger, f.seen, Request{Label: On}, midnight)
			return l
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := watched(agent.Idle)
			f.ledger.Answers.Words = &Words{Text: "Use the blue one."}
			f.ledger = event(f)
			if plan := f.wantRow(t, RowWordsDue); plan.Message.Text != "Use the blue one." {
				t.Errorf("it is told %q", plan.Message.Text)
			}
		})
	}
}

func TestTheEndOfAListSaysWhatIsKnown(t *testing.T) {
	f := watched(agent.Idle)
	betweenTasks(&f)
	f.seen.Project.List = tasks.Status{Counts: tasks.Counts{Finished: 1, Removed: 2}}
	if got := f.wantRow(t, RowListEnded).Reason; got != "the list has ended: 1 finished, 0 set aside, 2 removed from the file and never begun" {
		t.Error(got)
	}
}

func TestATasksTokensOutlastANewBudget(t *testing.T) {
	f := watched(agent.Idle)
	onTask(&f)
	f.ledger.Work.Task.TokensBefore, f.seen.Project.Used.Tokens = 500, 700
	f.ledger, _ = PutOnWatch(f.ledger, f.seen, Request{Label: On, Budget: &budget.Limit{Tokens: 9000}}, midnight)
	f.seen.Project.Used.Tokens = 50
	if got := taskReport(f.ledger, f.seen, history.Checked, "").Tokens; got != 250 {
		t.Errorf("the task used %d tokens", got)
	}
}

func TestAFallbackIsPrintedAsOnTakesIt(t *testing.T) {
	orders := Orders{Fallbacks: []FallbackAgent{{Name: "codex", Named: true, Launcher: []string{"env", "A=b"}, Command: []string{"/my tools/wrap"}}}}
	if got := orders.Flags(); got[1] != "codex:env A=b '/my tools/wrap'" {
		t.Errorf("%q", got)
	}
}

func TestASecondOnChecksAStandingClaimAgain(t *testing.T) {
	f := watched(agent.Idle)
	onTask(&f)
	checked(check.Passed)(&f)
	f.ledger, _ = PutOnWatch(f.ledger, f.seen, Request{Label: On, Check: new("make lint")}, midnight)
	f.wantRow(t, RowClaimed)
}

// opencode 1.19.5 drew a dialog for a minute after its records had the refusal.
func TestADialogThatLingersGetsNoSecondEscape(t *testing.T) {
	f := watched(agent.Idle)
	asks(agent.PermissionDialog)(&f)
	f.seen.Dialog.Fingerprint = "touch a"
	plan := f.wantRow(t, RowUnanswered)
	f.record(plan, AboutToEscape, midnight)
	f.record(plan, EscapeFailed, midnight)

	f.seen.Turn = "the refusal is recorded"
	f.advance(midnight)
	if open := DialogOf(f.ledger, f.seen); open.Declinable {
		t.Errorf("it may be declined again: %+v", open)
	}
	f.seen.Dialog.Fingerprint = "touch b"
	if open := DialogOf(f.ledger, f.seen); !open.Declinable {
		t.Errorf("another dialog may not be declined: %+v", open)
	}
	f.seen.State, f.seen.Dialog = agent.Idle, nil
	f.wantRow(t, RowWordsDue)
}

// pi 1.11.0 and Codex 0.177.4 looked idle, with no record, just after they had taken a briefing.
func TestASuccessorGetsAMinuteToBeginItsRecord(t *testing.T) {
	f := watched(agent.Idle)
	used(0)(&f)
	f.seen.Project.Used.TokensGauge.State = budget.Pending
	f.ledger.Delivery.Sent = midnight
	for wait, want := range map[time.Duration]Step{time.Second: Nothing, time.Minute: Tell} {
		if plan := f.decide(midnight.Add(wait)); plan.Row != RowUnmeasured || plan.Step != want {
			t.Errorf("after %s: got %s, %s; want %s", wait, plan.Row, plan.Step, want)
		}
	}
}

func TestAPassStandsOnlyForTheTreeThatPassed(t *testing.T) {
	now := time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		tree   Tree
		age    time.Duration
		stands bool
	}{
		"the same tree, hours later":     {SameTree, 3 * time.Hour, true},
		"another tree, at once":          {OtherTree, 0, false},
		"an unread tree, at once":        {TreeTooLarge, 3 * time.Second, true},
		"an unread tree, a minute later": {TreeTooLarge, time.Minute, false},
		"an unread tree, clock set back": {TreeTooLarge, -time.Hour, false},
	} {
		seen := Observation{Project: &Project{Jobs: map[Job]check.Result{CheckJob: {State: check.Passed, Ended: now.Add(-c.age)}}}}
		doubt, stands := PassStands(seen, c.tree, now)
		if stands != c.stands || !stands && (doubt.What == TreeUnread) != (c.tree == TreeTooLarge) {
			t.Errorf("%s: got %v, %+v", name, stands, doubt)
		}
	}
}
