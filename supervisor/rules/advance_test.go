package rules

import (
	"reflect"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/nudge/message"
)

func TestWhatALookChanges(t *testing.T) {
	const minute = time.Minute
	now := midnight.Add(time.Hour)
	for name, c := range map[string]struct {
		given func(*facts)
		want  func(Ledger) bool
	}{
		"the same turn keeps its start": {
			func(*facts) {},
			func(l Ledger) bool { return l.Turn.Since.Equal(midnight) },
		},
		"a new turn's end is dated by the transcript": {
			func(f *facts) { f.seen.Turn, f.seen.Record = "next", Transcript{Known: true, At: now.Add(-9 * minute)} },
			func(l Ledger) bool { return l.Turn.Since.Equal(now.Add(-9 * minute)) },
		},
		"and with no transcript by this look": {
			func(f *facts) { f.seen.Turn = "next" },
			func(l Ledger) bool { return l.Turn.Since.Equal(now) },
		},
		"progress moves a turn but does not restart it": {
			func(f *facts) {
				f.ledger.Turn.State, f.seen.State, f.seen.Progress = agent.Working, agent.Working, "more"
			},
			func(l Ledger) bool { return l.Turn.Since.Equal(midnight) && l.Turn.Moved.Equal(now) },
		},
		"a turn has not stalled while the machine slept": {
			func(f *facts) {
				f.seen.State, f.seen.Slept = agent.Working, 5*time.Hour
				f.ledger, _ = Advance(f.ledger, f.seen, Policy{}, midnight)
				f.seen.Slept += 55 * minute
			},
			func(l Ledger) bool { return l.Turn.Moved.Equal(now) },
		},
		"but it has if the machine slept before it": {
			func(f *facts) {
				f.seen.State, f.seen.Slept = agent.Working, 5*time.Hour
				f.ledger, _ = Advance(f.ledger, f.seen, Policy{}, midnight)
				f.seen.Slept += time.Microsecond
			},
			func(l Ledger) bool { return l.Turn.Moved.Equal(midnight) },
		},
		"a clock that went back delays nothing for long": {
			func(f *facts) {
				later := now.Add(100 * time.Hour)
				f.ledger.Turn.Since, f.ledger.Delivery.Sent, f.ledger.Bells.Rings = later, later, []time.Time{midnight, later}
			},
			func(l Ledger) bool {
				return l.Turn.Since.Equal(now) && l.Delivery.Sent.Equal(now) && reflect.DeepEqual(l.Bells.Rings, []time.Time{now})
			},
		},
		"a label set back to on starts the counts again": {
			func(f *facts) { f.ledger.Watch.Label, f.ledger.Nudges.Count, f.ledger.Handover.Count = Waits, 12, 8 },
			func(l Ledger) bool { return l.Watch.Label == On && l.Nudges.Count == 0 && l.Handover.Count == 0 },
		},
		"a mistyped label holds nudges": {
			func(f *facts) { f.seen.Pane.Label = "onn" },
			func(l Ledger) bool { return l.Watch.Label == Waits && l.Watch.Why != "" },
		},
		"a nudge that a killed pass sent is counted": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Submitted}) },
			func(l Ledger) bool { return l.Nudges.Count == 1 && l.Delivery.Sending == nil },
		},
		"one that it never pasted is not": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Unsent}) },
			func(l Ledger) bool { return l.Nudges.Count == 0 && l.Delivery.Sending == nil },
		},
		"a nudge is counted in doubt if the agent died after Enter": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Lost, Entered: true}); f.seen.Agent = nil },
			func(l Ledger) bool { return l.Nudges.Count == 1 },
		},
		"a ring is not": {
			func(f *facts) { f.sending(Ring, Trace{Fate: message.Lost, Entered: true}); f.seen.Agent = nil },
			func(l Ledger) bool { return len(l.Bells.Rings) == 0 && l.Delivery.Sending == nil },
		},
		"a paste that was not drawn may still come": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Lost}); f.ledger.Delivery.Sending.At = now },
			func(l Ledger) bool { return l.Delivery.Sending == nil && l.Delivery.LatePaste != nil },
		},
		"and is on its way again when it does": {
			func(f *facts) {
				f.sending(Nudge, Trace{Fate: message.InBox})
				f.ledger.Delivery.Sending.At = now.Add(-minute)
				f.ledger.Delivery = Delivery{LatePaste: f.ledger.Delivery.Sending}
			},
			func(l Ledger) bool { return l.Delivery.Sending != nil && l.Delivery.LatePaste == nil },
		},
		"but not an hour later": {
			func(f *facts) {
				f.sending(Nudge, Trace{Fate: message.InBox})
				f.ledger.Delivery = Delivery{LatePaste: f.ledger.Delivery.Sending}
			},
			func(l Ledger) bool { return l.Delivery.Sending == nil && l.Delivery.LatePaste == nil },
		},
		"text that Enter does not submit is stuck": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Refused}) },
			Ledger.stuck,
		},
		"a limit's deadline does not slide": {
			func(f *facts) {
				f.seen.State, f.seen.Limit = agent.Limited, &agent.Limit{Banner: "resets in 2 hours", ResetsAt: midnight.Add(2 * time.Hour)}
				f.advance(midnight)
				f.seen.Limit.ResetsAt = now.Add(2 * time.Hour)
			},
			func(l Ledger) bool { return l.Limit.Deadline.ResetsAt.Equal(midnight.Add(2 * time.Hour)) },
		},
		"a revival that a killed pass never made is not counted": {
			func(f *facts) {
				f.seen.Pane.Dead, f.seen.Pane.PID, f.ledger.Agent.Respawning, f.ledger.Agent.Revivals = true, 7, 7, []time.Time{now}
			},
			func(l Ledger) bool { return len(l.Agent.Revivals) == 0 },
		},
		"one that it did make is counted, and the agent has yet to be told": {
			func(f *facts) {
				f.seen.Pane.PID, f.ledger.Agent.Respawning, f.ledger.Agent.Revivals = 8, 7, []time.Time{now}
			},
			func(l Ledger) bool { return len(l.Agent.Revivals) == 1 && l.Agent.CutOffBy != "" },
		},
		"work counts from the paste, however late a message is found taken": {
			func(f *facts) { f.sending(Nudge, Trace{Fate: message.Submitted}) },
			func(l Ledger) bool { return l.Delivery.TurnBegan().Equal(midnight) && l.Delivery.Sent.Equal(now) },
		},
		"the reason for a decline waits for as long as the agent stands stopped by it": {
			func(f *facts) { f.ledger.Answers.Words, f.seen.Interrupted = &Words{Dialog: "d", At: midnight}, true },
			func(l Ledger) bool { return l.Answers.Words != nil },
		},
		"or copy mode hides it": {
			func(f *facts) {
				f.ledger.Answers.Words, f.seen.State = &Words{Dialog: "d", At: midnight}, agent.Overlay
			},
			func(l Ledger) bool { return l.Answers.Words != nil },
		},
		"and is dropped once the agent has long gone on": {
			func(f *facts) { f.ledger.Answers.Words = &Words{Dialog: "d", At: midnight} },
			func(l Ledger) bool { return l.Answers.Words == nil },
		},
		"a message behind a dialog is still known once a decline has replaced its receipt": {
			func(f *facts) {
				f.sending(Nudge, Trace{Fate: message.Hidden})
				f.seen.Pane.Receipt = f.ledger.Delivery.Sending.Receipt(1)
			},
			func(l Ledger) bool {
				pasted, presses := l.Delivery.Sending.Progress("decline 7")
				return pasted && presses == 1
			},
		},
		"a compaction lets the handoff be asked for again": {
			func(f *facts) { f.ledger.Handover.Asked, f.seen.Record.Context = true, 9000 },
			func(l Ledger) bool { return !l.Handover.Asked },
		},
	} {
		f := watched(agent.Idle)
		c.given(&f)
		given, _ := f.ledger.Encode()
		once, _ := Advance(f.ledger, f.seen, defaults, now)
		if !c.want(once) {
			t.Errorf("%s: got %+v", name, once)
		}
		if after, _ := f.ledger.Encode(); after != given {
			t.Errorf("%s: the ledger that was passed in has changed", name)
		}
		if twice, events := Advance(once, f.seen, defaults, now); !reflect.DeepEqual(once, twice) || len(events) > 0 {
			t.Errorf("%s: a second look gives %+v and %+v", name, twice, events)
		}
	}
}

// A slow opencode empties its box some time before it shows or records the message.
func TestASuccessorThatRecordsItsFirstMessageLateGetsItOnce(t *testing.T) {
	process := agent.Identity{PID: 7}
	intent := message.Intent{Token: "t", At: midnight, Process: process}
	ledger := Ledger{Delivery: Delivery{Sending: &Sending{Intent: intent, Step: Send}}}
	seen := Observation{Reading: agent.Reading{State: agent.Idle}, Agent: &AgentProcess{ID: process}}

	seen.Traces = map[string]Trace{"t": {Fate: message.Lost, Entered: true}}
	ledger, _ = Settle(ledger, seen, midnight.Add(time.Minute))
	if plan, err := PlanBriefing(ledger, seen, midnight.Add(time.Minute)); err == nil {
		t.Errorf("with the message in doubt, the step is %v", plan.Step)
	}
	if given, _ := Settle(ledger, seen, midnight.Add(time.Hour)); given.Delivery.LatePaste != nil {
		t.Error("it is waited for without end")
	}

	seen.Traces = map[string]Trace{"t": {Fate: message.Submitted, Entered: true, Recorded: true}}
	ledger, _ = Settle(ledger, seen, midnight.Add(2*time.Minute))
	if plan, err := PlanBriefing(ledger, seen, midnight.Add(2*time.Minute)); err != nil || plan.Step != Nothing {
		t.Errorf("once it is recorded, got %v and %v", plan.Step, err)
	}
}
