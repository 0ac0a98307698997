package supervisor

import (
	"cmp"
	"context"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/terminal"
)

// job is one pane's way through a pass or a command.
type job struct {
	Facts
	watcher *Watcher
	server  terminal.Server
	now     time.Time
	plan    Plan
	before  baseline
	// stamp stands for the sizes of its watched files.
	stamp uint64
	// err is why the plan was not carried out.
	err error
	// stored is the ledger as the pane has it.
	stored string
	events []history.Event
	// successor has taken over, and this pane is off the watch.
	successor *job
	released  bool
	// grace is extra time for an agent that has only just started.
	grace time.Duration
	// adopted means that it was put on the watch by hand since the last pass.
	adopted bool
	// quiet means that its label is as it was, with nothing to do or tell. Then encoded is the ledger to store.
	quiet   bool
	encoded string
	// changed means that the pass has a new ledger to store.
	changed bool
	// broken means that the work on it panicked.
	broken bool
}

func (w *Watcher) newJob(server terminal.Server, pane terminal.Pane, now time.Time) *job {
	j := &job{watcher: w, server: server, now: now, stored: pane.Ledger}
	j.Pane, j.Ledger = pane, &Ledger{}
	return j
}

// readLedger falls back on the spare copy if the first is damaged.
func (j *job) readLedger(ctx context.Context) {
	var err error
	if j.Ledger, err = decodeLedger(j.stored); err != nil {
		spare, _ := j.server.Spare(ctx, j.Pane.ID) // no spare is the same as a damaged one
		if j.Ledger, err = decodeLedger(spare); err != nil || spare == "" {
			j.Ledger = &Ledger{Damaged: true}
		}
	}
}

// open starts a job on one pane, for a command.
func (w *Watcher) open(ctx context.Context, server terminal.Server, id string, named agent.Name) (*job, error) {
	pane, err := server.LookAt(ctx, id)
	if err != nil {
		return nil, err
	}
	j := w.newJob(server, pane, clock.Now())
	j.readLedger(ctx)
	j.Ledger.Named = cmp.Or(named, j.Ledger.Named)
	j.View = witness.At(server.Socket, j.now).Observe(pane, j.Ledger.known())
	return j, nil
}

// consider goes from a look to a plan.
func (j *job) consider() {
	j.track()
	j.gather()
	j.plan = Decide(j.Facts, j.watcher.policy, j.now)
	j.before = j.baseline()
}

func (j *job) decision() decision { return decision{j.Facts, j.watcher.policy, j.now} }

func (j *job) door() nudge.Door {
	return nudge.Door{Server: j.server, Known: j.Ledger.known(), Seen: j.View, Grace: j.grace}
}

// save stores the ledger now, along with any other changes.
func (j *job) save(ctx context.Context, others ...terminal.Change) error {
	encoded := j.Ledger.encode()
	if err := j.server.Save(ctx, append(others, terminal.SetLedger(j.Pane, encoded))...); err != nil {
		return err
	}
	j.stored = encoded
	return nil
}

func (j *job) dir() string { return cmp.Or(j.Ledger.Tenant.Dir, j.Dir) }

func (j *job) log(kind history.Kind, text string) { j.logAs(kind, j.State, text) }

func (j *job) logAs(kind history.Kind, state agent.State, text string) {
	t := j.Ledger.Tenant
	e := history.Event{
		At: clock.Now(), Kind: kind, Socket: j.server.Socket, Pane: j.Pane.ID, Dir: j.dir(), Agent: t.Agent,
		State: state, SessionID: t.SessionID, Transcript: t.Transcript, Context: j.Record.Context, Text: text,
	}
	if state == j.State {
		e.Words = j.LastWords
	}
	j.events = append(j.events, e)
}

// logged is the events, under a line of work that may have been named after the first.
func (j *job) logged() []history.Event {
	for i := range j.events {
		j.events[i].Line = j.Ledger.Line
	}
	return j.events
}
