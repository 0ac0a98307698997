package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/terminal"
)

// apply carries out the plan, but for its notices, which the pass posts together.
func (j *job) apply(ctx context.Context) error {
	l, most := j.Ledger, j.watcher.policy.MaxNudges
	switch j.plan.Step {
	case Nudge:
		return j.send(ctx, Sending{Step: Nudge}, j.messages().Nudge(j.now.Sub(l.Since), l.Nudges+1, most))
	case Retry:
		return j.send(ctx, Sending{Step: Retry}, j.messages().Retry(l.Nudges+1, most))
	case Resume:
		return j.send(ctx, Sending{Step: Resume}, j.messages().Resume())
	case CloseMenu:
		return j.closeMenu(ctx)
	case Ring:
		return j.send(ctx, Sending{Step: Ring, Bookmarks: j.Poll.Rung}, nudge.Rings(j.Poll.Message))
	case IdleMark:
		return j.send(ctx, Sending{Step: IdleMark}, nudge.IdleMark(j.now.Sub(l.Since), j.Bells.RetireStep))
	case ContextMark:
		m := j.decision().contextMark()
		return j.send(ctx, Sending{Step: ContextMark, Marked: m.tokens}, nudge.ContextMark(m.percent, j.Record.Context, m.window, m.assumed))
	case Ask:
		return j.send(ctx, Sending{Step: Ask}, j.request())
	case Finish:
		return j.finish(ctx)
	case Hint:
		l.Hinted = true
		j.log(history.Asked, "through a hook")
		return panenote.Ask(j.server.Socket, j.Pane.ID, j.Session.ID, j.request())
	case HandOver:
		return j.handOver(ctx)
	case Revive:
		return j.revive(ctx)
	case Hold:
		_, l.Why = j.decision().answer()
		l.Label, l.Settled = Waits, j.Turn
		j.log(history.Labelled, string(Waits))
		return j.save(ctx, terminal.SetLabel(j.Pane, string(Waits)))
	default:
		return nil // Release waits until its notice is out
	}
}

// messages names the program by its path where the agent's PATH would not find it.
func (j *job) messages() nudge.Messages {
	m := nudge.Messages{Program: "practice-watch", Pane: j.Pane.ID}
	onPath := slices.ContainsFunc(filepath.SplitList(j.Env("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, m.Program))
		return err == nil
	})
	if self, err := os.Executable(); !onPath && err == nil && filepath.Base(self) == m.Program {
		m.Program = self
	}
	return m
}

// request names a file in the agent's own folder, the one place that it may
// write without asking.
func (j *job) request() string {
	l := j.Ledger
	if l.Handoff == "" {
		l.Handoff = filepath.Join(j.dir(), fmt.Sprintf("%s%s-%s.md", agent.HandoffPrefix, j.now.Format("20060102-1504"), newID()[:4]))
	}
	return j.messages().AskHandover(j.Record.Context, l.Handoff)
}

func (j *job) send(ctx context.Context, what Sending, text string) error {
	ctx, cancel := context.WithTimeout(ctx, j.watcher.sendTimeout())
	defer cancel()
	// The last paste may have been read only a moment ago, and a second would join it in the box.
	// It stands in for this one, unless this is a person's own text.
	if l := j.Ledger; l.Undrawn != nil && l.Undrawn.Step == what.Step && (what.Step != Send || j.grace > 0) {
		if shown, _ := j.door().Shows(ctx, l.Undrawn.Intent); shown { // Send reports a tmux that fails
			l.Sending, l.Undrawn = l.Undrawn, nil
			return j.finish(ctx)
		}
	}
	return j.outcome(j.door().Send(ctx, text, func(in nudge.Intent) error {
		if what.Intent, j.Ledger.Sending = in, &what; failpoint.Off(failpoint.Intent) {
			return nil
		}
		return j.save(ctx)
	}))
}

func (j *job) finish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, j.watcher.sendTimeout())
	defer cancel()
	return j.outcome(j.door().Finish(ctx, j.Ledger.Sending.Intent))
}

// outcome records how a send went. After a failure the intent stays, and the
// next pass finds out from the pane what became of it.
func (j *job) outcome(err error) error {
	l := j.Ledger
	if err == nil {
		j.taken()
		return nil
	}
	if errors.As(err, &nudge.Declined{}) {
		return err
	}
	l.Failures, l.FailedAt = l.Failures+1, j.now
	switch {
	case errors.Is(err, nudge.ErrStuck):
		j.stuck(err)
	case l.Failures == maxFailures:
		l.Trouble = trouble(newID(), fmt.Sprintf("%d messages in a row were not submitted: %v", maxFailures, err), "look at the pane, then "+runOn)
	}
	return err
}

func (j *job) closeMenu(ctx context.Context) error {
	// Stored first, so that after a kill the next pass knows the receipt.
	limit := j.Ledger.Limit
	if err := j.save(ctx); err != nil {
		return err
	}
	door, err := j.door().CloseMenu(ctx, limit.receipt())
	switch limit.Escaped = err == nil || errors.Is(err, nudge.ErrMenuStays); {
	case !limit.Escaped:
		return j.outcome(err)
	case err != nil:
		j.Ledger.Trouble = trouble(newID(), err.Error(), "close it in the pane")
		j.told(j.decision().blocked())
		return err
	}
	j.View = door.Seen
	return j.send(ctx, Sending{Step: Resume}, j.messages().Resume())
}

// receipt is left on the pane with the one Escape that a limit's menu gets.
func (d *Deadline) receipt() string { return "escape " + timeKey(d.Seen) }

// owed is the plan's notices, and any trouble that came of applying it.
func (j *job) owed() []Notice {
	notices := j.plan.Notices
	if t := j.Ledger.Trouble; t != nil && j.decision().untold(*t) && !slices.Contains(notices, *t) {
		notices = append(slices.Clip(notices), *t)
	}
	return notices
}

func (j *job) told(n Notice) {
	if j.Ledger.Told == nil {
		j.Ledger.Told = map[Topic]string{}
	}
	j.Ledger.Told[n.Topic] = n.Key
}

// release takes the pane off the watch, in one step with any other changes.
func (j *job) release(ctx context.Context, why string, others ...terminal.Change) error {
	change, err := j.server.Release(ctx, j.Pane)
	if err != nil {
		return err
	}
	// First, because no pass comes back to a pane that is off the watch: after a
	// kill it would stay on the roster, and be reported when it is closed.
	rosterOf(j.server.Socket).remove(memberName(j.Pane.ServerID, j.Pane.ID))
	if err := j.server.Save(ctx, append(others, change)...); err != nil {
		return err
	}
	if j.released = true; j.Ledger.Label != Off && j.successor == nil {
		j.log(history.Released, why)
	}
	return nil
}
