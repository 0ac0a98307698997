package supervisor

import (
	"context"
	"errors"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// revive starts a crashed agent again on the same session: in its own pane if
// that is dead, and beside it if a shell has it, since a shell is never typed into.
func (j *job) revive(ctx context.Context) error {
	id, err := j.server.Tagged(ctx, j.plan.Revival.Tag)
	switch {
	case err != nil:
		return err
	case id != "": // a pass that was killed has launched it
	case !j.plan.Revival.Allowed:
		j.record(rules.Outcome{What: rules.NotRevived})
		return errors.New("the agent was not started again")
	default:
		id, err = j.relaunch(ctx)
	}
	if id == "" {
		return err
	}
	next, err := j.watcher.open(ctx, j.server, id, j.ledger.Orders.Named)
	if err != nil {
		return err
	}
	next.ledger = rules.Revived(j.ledger, next.seen, next.now)
	return j.passOn(ctx, next)
}

// relaunch returns the new pane, if it had to open one.
func (j *job) relaunch(ctx context.Context) (string, error) {
	if err := j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToRevive}); err != nil {
		return "", err
	}
	if err := j.readyToLaunch(ctx); err != nil {
		return "", err
	}
	program, err := resumedProgram(ctx, j.ledger.Agent.Process)
	j.record(rules.Outcome{What: rules.Relaunching})
	if err != nil {
		j.record(rules.Outcome{What: rules.ReviveFailed, Why: err.Error()})
		return "", err
	}
	defer failpoint.Reach(failpoint.AfterLaunch, j.pane().ID)
	if j.plan.Revival.InPlace {
		return "", j.server.Respawn(ctx, j.pane().ID, program)
	}
	program.Tag = j.plan.Revival.Tag
	return j.server.Beside(ctx, j.pane().ID, program)
}
