package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// firstMessage is the handoff, the wake summary and the task. With no handoff, the rest must stand alone.
func (j *job) firstMessage(ctx context.Context, successor rules.Successor) (string, error) {
	var b message.Briefing
	switch {
	case successor.InReply:
		b.Handoff = message.WithoutAnswer(j.view.LastReply())
	case successor.File != "":
		text, err := textfile.Read(successor.File)
		if err != nil {
			return "", fmt.Errorf("the handoff cannot be read: %w", err)
		}
		b.Handoff = strings.TrimSpace(text)
		if b.Handoff == "" {
			return "", fmt.Errorf("the handoff %s is empty", successor.File)
		}
	}
	if a, session, found := sessionOf(j.ledger.Agent.Process); found {
		if s, err := wake.OfSession(ctx, a, session, j.dir()); err == nil {
			b.Summary = s.String()
		}
	}
	if j.plan.Task.ID != "" {
		b.Task = rules.TaskMessage(j.ledger, j.seen.Project.List)
	}
	if successor.Shift != nil {
		b.Why, b.LastWords, b.Finished = successor.Shift.Why+".", cmp.Or(j.view.LastWordsSaid(), mask.Secrets(j.seen.LastWords)), j.finishedTasks()
	}
	if b.Handoff+b.Summary+b.LastWords == "" && b.Task == nil {
		return "", errors.New("the pane has no transcript to make a summary from")
	}
	return message.Clean(b.String())
}

var errSuccessorEnded = errors.New("the successor ended before it took the handoff")

// handOver takes a handover as far as it will go. Each step can be taken again
// after a crash: the tag finds the successor, and its ledger knows the message.
func (j *job) handOver(ctx context.Context) error {
	successor := j.plan.Successor
	j.record(rules.Outcome{What: rules.AboutToHandOver})
	id, err := j.server.Tagged(ctx, successor.Tag)
	if err != nil {
		return err
	}
	if j.plan.CallOff != "" {
		briefed, err := j.briefed(ctx, id)
		if err != nil {
			return err
		}
		if !briefed {
			j.record(rules.Outcome{What: rules.CalledOff, Why: id})
			return nudge.Declined{Why: j.plan.CallOff}
		}
	}
	if id == "" && successor.Launched {
		return j.abandon(errSuccessorEnded)
	}
	text := sync.OnceValues(func() (string, error) { return j.firstMessage(ctx, successor) })
	wait := clock.Shorten(j.watcher.settings.CallTimeout.Duration / 10)
	openedEarlier := id != ""
	if !openedEarlier {
		if err := j.beginTask(ctx); err != nil {
			return j.noteFailure(err)
		}
		if _, err := text(); err != nil {
			return j.abandon(err)
		}
		id, err = j.launchSuccessor(ctx)
		if err != nil {
			return err
		}
		wait = j.watcher.sendTimeout() / 2
	}
	j.record(rules.Outcome{What: rules.SuccessorLaunched})

	wanted, _ := j.ledger.SuccessorProcess(successor.Shift)
	next, err := j.openSuccessor(ctx, id)
	switch {
	case err != nil:
	case rules.BriefingWaitsForTypist(next.ledger, next.seen, openedEarlier):
		err = nudge.Declined{Why: message.TypedLately}
	default:
		err = next.brief(ctx, text, wait, wanted)
	}
	if errors.Is(err, errLessConfined) {
		return j.abandon(errors.Join(err, j.server.Close(ctx, id)))
	}
	if errors.Is(err, terminal.ErrNoPane) || errors.Is(err, errSuccessorEnded) {
		return j.abandon(errSuccessorEnded)
	}
	if err != nil {
		return j.notBriefed(ctx, next, id, err)
	}
	next.events = nil
	next.keep(rules.Succeed(j.ledger, next.ledger, next.seen, j.pane().ID, clock.Now()))
	failpoint.Reach(failpoint.BeforeSwap, j.pane().ID)
	j.retire("")
	return j.passOn(ctx, next)
}

// notBriefed deals with the successor in a pane, whose first message failed. next is nil if the pane could not be read.
func (j *job) notBriefed(ctx context.Context, next *job, pane string, why error) error {
	waits := rules.Outcome{What: rules.SuccessorWaits, Why: fmt.Sprintf("the successor in pane %s has not taken the handoff: %v", pane, why)}
	if next == nil {
		j.record(waits)
		return why
	}
	// A person may have come while the message was being tried.
	lookErr := next.lookAgain(ctx)
	if j.plan.LastTry && lookErr == nil && !next.seen.Attended() {
		if err := j.server.Close(ctx, pane); err != nil {
			return err
		}
		wanted, _ := j.ledger.SuccessorProcess(j.plan.Successor.Shift)
		return j.abandon(fmt.Errorf("%s did not take the work, and was closed: %w", wanted.Name, why))
	}
	if next.seen.State == agent.Blocked {
		waits.Dialog = next.seen.Turn
	}
	waits.OnlySlow = lookErr == nil && rules.SuccessorIsOnlySlow(next.ledger, next.seen)
	j.record(waits)
	return why
}

func (j *job) lookAgain(ctx context.Context) error {
	v, err := j.sender().Look(ctx)
	if err == nil {
		j.observe(v)
	}
	return err
}

// briefed reports whether a successor, if there is one, has taken its first message.
func (j *job) briefed(ctx context.Context, id string) (bool, error) {
	if id == "" {
		return false, nil
	}
	next, err := j.openSuccessor(ctx, id)
	if err != nil {
		return false, err
	}
	return !next.ledger.Delivery.Sent.IsZero(), nil
}

// openSuccessor looks at a successor's pane, and finds out what became of any message that it was sent.
func (j *job) openSuccessor(ctx context.Context, id string) (*job, error) {
	_, named := j.ledger.SuccessorProcess(j.plan.Successor.Shift)
	next, err := j.watcher.open(ctx, j.server, id, named)
	if err != nil {
		return nil, err
	}
	next.keep(rules.Settle(next.ledger, next.seen, next.now))
	return next, nil
}

func (j *job) abandon(why error) error {
	j.record(rules.Outcome{What: rules.HandoverFailed, Why: why.Error()})
	return why
}

func (j *job) launchSuccessor(ctx context.Context) (string, error) {
	program, err := j.successorProgram(ctx)
	if err != nil {
		return "", j.abandon(err)
	}
	if err := j.save(ctx); err != nil {
		return "", err
	}
	program.Tag = j.plan.Successor.Tag
	if err := j.readyToLaunch(ctx); err != nil {
		return "", err
	}
	id, err := j.server.Beside(ctx, j.pane().ID, program)
	switch {
	case errors.Is(err, terminal.ErrHung):
		return "", err // it may yet start
	case err != nil:
		return "", j.abandon(err)
	}
	failpoint.Reach(failpoint.AfterLaunch, j.pane().ID)
	return id, nil
}

// brief gives a successor its first message, waiting at most so long for its box.
func (j *job) brief(ctx context.Context, text func() (string, error), wait time.Duration, wanted rules.AgentProcess) error {
	if j.ledger.AwaitsBriefing(j.now) {
		ready, err := j.sender().Ready(ctx, wait)
		if err != nil {
			return err
		}
		j.observe(ready.Seen)
		if j.seen.State == agent.Ended {
			return errSuccessorEnded
		}
		if j.seen.State.Typable() && !j.confinedAs(wanted) {
			return errLessConfined
		}
	}
	plan, err := rules.PlanBriefing(j.ledger, j.seen, j.now)
	if err == nil && plan.Step == rules.Send {
		plan.Message.Text, err = text()
	}
	j.plan = plan
	if err == nil && plan.Step != rules.Nothing {
		err = j.send(ctx, clock.Shorten(j.watcher.settings.CallTimeout.Duration/2))
	}
	return errors.Join(err, j.save(ctx))
}

// passOn puts next on the watch and takes this pane off, in one step.
func (j *job) passOn(ctx context.Context, next *job) error {
	encoded, err := next.ledger.Encode()
	if err != nil {
		return err
	}
	j.successor = next
	pane, label := next.pane(), string(next.ledger.Watch.Label)
	if err := j.release(ctx, "", terminal.Keep(pane), terminal.SetLedger(pane, encoded), terminal.SetLabel(pane, label)); err != nil {
		j.successor = nil
		return err
	}
	next.stored = encoded
	j.record(rules.Outcome{What: rules.PassedOn})
	// This is done at once, so that a kill does not leave the line of work off the
	// roster. The end of the pass does it again, and reports a failure.
	_ = next.enrol(ctx, rosterOf(j.server.Socket), nil)
	return nil
}
