// Package supervisor is the pass. It gathers what there is to know of each watched
// pane, asks package rules what to do, carries that out, and stores the result.
package supervisor

import (
	"cmp"
	"context"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// job is one pane's way through a pass or a command.
type job struct {
	watcher *Watcher
	server  terminal.Server
	now     time.Time

	view   witness.View
	seen   rules.Observation
	ledger rules.Ledger
	plan   rules.Plan
	// earlier is the last step that this pass took on its way to plan, if there was one.
	earlier *rules.Plan
	// decidedOn is the ledger as it stood when the plan was made.
	decidedOn rules.Ledger
	// stored is the ledger's text as the pane has it, and found is that text as the job began.
	stored, found string
	// meter is nil if no tokens are counted.
	meter *budget.Meter
	// bellStamp stands for the sizes of the pane's watched files.
	bellStamp uint64

	// err is why the plan was not carried out.
	err    error
	events []history.Event
	// released means that the pane has come off the watch. If another took its place, that is successor.
	released  bool
	successor *job
	// panicked means that the work on this pane met a bug, and goes no further.
	panicked bool
}

func (w *Watcher) newJob(server terminal.Server, pane terminal.Pane, now time.Time) *job {
	return &job{watcher: w, server: server, now: now, stored: pane.Ledger, found: pane.Ledger, view: witness.View{Pane: pane}}
}

// open starts a job on one pane, for a command.
func (w *Watcher) open(ctx context.Context, server terminal.Server, id string, named agent.Name) (*job, error) {
	pane, err := server.LookAt(ctx, id)
	if err != nil {
		return nil, err
	}
	j := w.newJob(server, pane, clock.Now())
	j.readLedger(ctx)
	j.ledger.Orders.Named = cmp.Or(named, j.ledger.Orders.Named)
	j.observe(witness.At(server.Socket, j.now).Observe(pane, j.known()))
	return j, nil
}

func (j *job) pane() terminal.Pane { return j.view.Pane }

func (j *job) dir() string { return cmp.Or(j.ledger.Agent.Process.Dir, j.view.Dir) }

// readLedger falls back on the spare copy if the first is damaged.
func (j *job) readLedger(ctx context.Context) {
	ledger, err := rules.Decode(j.stored)
	if err != nil {
		spare, _ := j.server.Spare(ctx, j.pane().ID) // no spare is the same as a damaged one
		ledger, err = rules.Decode(spare)
		ledger.Watch.Damaged = ledger.Watch.Damaged || err != nil || spare == ""
	}
	j.ledger = ledger
}

func (j *job) advance() { j.keep(rules.Advance(j.ledger, j.seen, j.watcher.policy, j.now)) }

// consider goes from a look to a plan. It changes only memory, so a dry run does it too.
func (j *job) consider() {
	j.advance()
	j.seen.Project = j.readProject()
	j.advance()
	j.decide()
	if j.plan.Step != rules.Nothing {
		j.lookBack()
		j.decide()
	}
}

func (j *job) decide() {
	j.plan, j.decidedOn = rules.Decide(j.ledger, j.seen, j.watcher.policy, j.now), j.ledger
}

// reconsider looks at the pane again, after a step has changed things.
func (j *job) reconsider(ctx context.Context) error {
	v, err := j.sender().Look(ctx)
	if err != nil {
		return err
	}
	if label, _ := rules.ReadLabel(v.Pane.Label); label != j.ledger.Watch.Label {
		return nudge.Declined{Why: "the pane's label has changed"}
	}
	j.now = clock.Now()
	j.observe(v)
	j.consider()
	return nil
}

func (j *job) record(outcome rules.Outcome) {
	j.keep(rules.Record(j.ledger, j.plan, outcome, clock.Now()))
}

// recordAndSave stores an outcome at once, for a step that must not be repeated after a kill.
func (j *job) recordAndSave(ctx context.Context, outcome rules.Outcome, others ...terminal.Change) error {
	j.record(outcome)
	return j.save(ctx, others...)
}

// keep takes the ledger and the events that a rule returned.
func (j *job) keep(ledger rules.Ledger, events []rules.Event) {
	j.ledger = ledger
	process := ledger.Agent.Process
	for _, e := range events {
		logged := history.Event{
			At: e.At, Kind: e.Kind, State: e.State, Text: e.Text, Socket: j.server.Socket, Pane: j.pane().ID, Dir: j.dir(),
			Agent: process.Name, SessionID: process.SessionID, Transcript: process.Transcript, Context: j.seen.Record.Context,
			Task: e.Task, Answer: e.Answer,
		}
		if e.State == j.seen.State {
			logged.Words = j.seen.LastWords
		}
		j.events = append(j.events, logged)
	}
}

// logged is the events, under a line of work that may have been named after the first of them.
func (j *job) logged() []history.Event {
	for i := range j.events {
		j.events[i].Line = j.ledger.Orders.WorkID
	}
	return j.events
}

// save stores the ledger now, along with any other changes.
func (j *job) save(ctx context.Context, others ...terminal.Change) error {
	encoded, err := j.ledger.Encode()
	if err != nil {
		return err
	}
	if err := j.server.Save(ctx, append(others, terminal.SetLedger(j.pane(), encoded))...); err != nil {
		return err
	}
	j.stored = encoded
	return nil
}

// release takes the pane off the watch, in one step with any other changes.
func (j *job) release(ctx context.Context, why string, others ...terminal.Change) error {
	change, err := j.server.Release(ctx, j.pane())
	if err != nil {
		return err
	}
	// The roster goes first, because no pass comes back to a pane that is off the watch.
	// After a kill it would stay on the roster, and be reported when it is closed.
	rosterOf(j.server.Socket).remove(memberName(j.pane()))
	if err := j.server.Save(ctx, append(others, change)...); err != nil {
		return err
	}
	j.released = true
	j.rememberBells()
	panenote.WithdrawAll(j.ledger.Agent.Process.SessionID)
	j.stopChecks()
	if j.successor == nil {
		j.giveTaskBack(j.ledger.Orders)
	}
	if j.ledger.Watch.Label != rules.Off && j.successor == nil {
		j.keep(j.ledger, []rules.Event{{At: clock.Now(), Kind: history.Released, State: j.seen.State, Text: why}})
		if j.plan.Row == rules.RowSaidDone {
			j.events[len(j.events)-1].Unmended = j.seen.Past.Unmended
		}
	}
	return nil
}
