package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/terminal"
)

// firstMessage is the handoff and the wake summary. With no file, the summary must stand alone.
func (j *job) firstMessage(ctx context.Context, file string) (string, error) {
	var handoff, summary string
	if file != "" {
		text, err := textfile.Read(file)
		if err != nil {
			return "", fmt.Errorf("the handoff cannot be read: %w", err)
		}
		if handoff = strings.TrimSpace(text); handoff == "" {
			return "", fmt.Errorf("the handoff %s is empty", file)
		}
	}
	if a, session, found := j.Ledger.Tenant.session(); found {
		if s, err := wake.OfSession(ctx, a, session, j.dir()); err == nil {
			summary = s.String()
		}
	}
	if handoff == "" && summary == "" {
		return "", errors.New("the pane has no transcript to make a summary from")
	}
	return nudge.Clean(nudge.Handoff(handoff, summary))
}

// heir is the program that takes this pane's place.
func (j *job) heir() (terminal.Program, error) {
	t := j.Ledger.Tenant
	p := terminal.Program{Argv: t.Command, Dir: t.Dir, Env: t.Env}
	switch {
	case t.Agent == "":
		return p, errors.New("no agent has been seen in the pane; if a wrapper hides it, run `on --agent` first")
	case len(t.Command) == 0:
		return p, fmt.Errorf("the pane's command line does not show how %s was started", t.Agent)
	case j.Agent != nil:
		p.Env = j.Environ()
	}
	return p, nil
}

// handOver takes a handover as far as it will go. Each step can be taken again
// after a crash: the tag finds the successor, and its ledger knows the message.
func (j *job) handOver(ctx context.Context) error {
	l := j.Ledger
	if l.Handover == nil {
		l.Handover, l.Settled = &Succession{File: l.Handoff, Tag: newID()}, j.Turn
	}
	h := l.Handover
	abandon := func(err error) error {
		l.Handover, l.Trouble = nil, trouble("failed"+h.Tag, "the handover failed: "+err.Error(), "this pane stays on the watch")
		return err
	}
	id, err := j.server.Tagged(ctx, h.Tag)
	if err != nil {
		return err
	}
	wait := clock.Shorten(j.watcher.settings.CallTimeout.Duration / 10)
	if id == "" || failpoint.Off(failpoint.Tag) {
		if h.Launched && id == "" {
			return abandon(errSuccessorEnded)
		}
		program, err := j.heir()
		if err == nil {
			_, err = j.firstMessage(ctx, h.File)
		}
		if err != nil {
			return abandon(err)
		}
		if err := j.save(ctx); err != nil {
			return err
		}
		program.Tag, wait = h.Tag, j.watcher.sendTimeout()/2
		failpoint.Reach(failpoint.BeforeLaunch, j.Pane.ID)
		if id, err = j.server.Beside(ctx, j.Pane.ID, program); errors.Is(err, terminal.ErrHung) {
			return err // it may yet start
		} else if err != nil {
			return abandon(err)
		}
		failpoint.Reach(failpoint.AfterLaunch, j.Pane.ID)
	}
	h.Launched = true

	next, err := j.watcher.open(ctx, j.server, id, l.Named)
	if err == nil {
		err = j.brief(ctx, next, wait)
	}
	switch {
	case errors.Is(err, terminal.ErrNoPane), errors.Is(err, errSuccessorEnded):
		return abandon(errSuccessorEnded)
	case err != nil:
		key := h.Tag
		if next != nil && next.State == agent.Blocked {
			key += next.Turn
		}
		if l.Trouble == nil || !strings.HasPrefix(l.Trouble.Key, key) {
			l.Trouble = trouble(key, fmt.Sprintf("the successor in pane %s has not taken the handoff: %v", id, err),
				"see to that pane, and the next pass or `handover` goes on; or close it to call the handover off")
		}
		return err
	}
	return j.swap(ctx, next)
}

var errSuccessorEnded = errors.New("the successor ended before it took the handoff")

// brief gives the successor its first message, unless it has had it.
func (j *job) brief(ctx context.Context, next *job, wait time.Duration) error {
	next.grace = clock.Shorten(j.watcher.settings.CallTimeout.Duration / 2)
	if next.trackSending(); !next.Ledger.Sent.IsZero() {
		return nil
	}
	if sending := next.Ledger.Sending; sending != nil {
		return errors.Join(next.finish(ctx), next.save(ctx))
	}
	if next.Ledger.unwind(j.now); next.Ledger.resting(j.now) {
		return errors.Join(fmt.Errorf("it was not submitted %d times", maxFailures), next.save(ctx))
	}
	door, err := next.door().Ready(ctx, wait)
	if next.View = door.Seen; err != nil {
		return err
	}
	switch {
	case next.State == agent.Ended:
		return errSuccessorEnded
	case next.State == agent.Blocked:
		return fmt.Errorf(`it is blocked on a dialog: "%s"`, cmp.Or(next.Question, next.Reason))
	case !next.State.Typable():
		return fmt.Errorf("it is %s: %s", next.State, next.Reason)
	}
	text, err := j.firstMessage(ctx, j.Ledger.Handover.File)
	if err != nil {
		return err
	}
	return errors.Join(next.send(ctx, Sending{Step: Send}, text), next.save(ctx))
}

// swap puts the successor on the watch and takes this pane off, in one step.
func (j *job) swap(ctx context.Context, next *job) error {
	old, l := j.Ledger, next.Ledger
	l.Orders, l.Bookmarks, l.Rings = old.Orders, old.Bookmarks, old.Rings
	l.Chain++
	l.Tenant = Tenant{Dir: old.Tenant.Dir, Command: old.Tenant.Command}
	next.trackTenant()
	next.events = nil
	next.logAs(history.HandedOver, agent.Working, "from "+j.Pane.ID)
	failpoint.Reach(failpoint.BeforeSwap, j.Pane.ID)
	return j.passOn(ctx, next)
}

// passOn moves the watch from this pane to another.
func (j *job) passOn(ctx context.Context, next *job) error {
	l := next.Ledger
	if l.Line, l.Label = cmp.Or(l.Line, newID()), On; j.Ledger.Label == Info {
		l.Label = Info
	}
	for topic, key := range j.Ledger.Told {
		if strings.HasPrefix(string(topic), string(aboutConf)) {
			next.told(Notice{Topic: topic, Key: key})
		}
	}
	j.successor, j.Ledger.Trouble, next.stored = next, nil, l.encode()
	if err := j.release(ctx, "", terminal.Keep(next.Pane), terminal.SetLedger(next.Pane, next.stored), terminal.SetLabel(next.Pane, string(l.Label))); err != nil {
		j.successor = nil
		return err
	}
	// At once, so that a kill does not leave the line of work off the roster. The
	// end of the pass does it again, and reports a failure.
	_ = next.enrol(rosterOf(j.server.Socket), nil)
	return nil
}
