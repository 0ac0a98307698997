package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/terminal"
)

// revive starts a crashed agent again on the same session: in its own pane if
// that is dead, and beside it if a shell has it, since a shell is never typed into.
func (j *job) revive(ctx context.Context) error {
	l, t := j.Ledger, j.Ledger.Tenant
	tag := l.Line + witness.Hash(fmt.Sprint(t.ID.PID, "-", t.ID.Birth))
	t.ID = witness.Identity{}
	id, err := j.server.Tagged(ctx, tag)
	switch {
	case err != nil:
		return err
	case id != "": // a pass that was killed has launched it
	case !j.decision().revivable():
		l.Since = j.now // no longer reviving, so the next pass tells the owner
		return errors.New("the agent was not started again")
	default:
		if id, err = j.relaunch(ctx, t, tag); id == "" {
			return err
		}
	}
	next, err := j.watcher.open(ctx, j.server, id, l.Named)
	if err != nil {
		return err
	}
	next.Ledger = &Ledger{Orders: l.Orders, Tenant: t, Nudges: l.Nudges, Revivals: l.Revivals, Bookmarks: l.Bookmarks, Rings: l.Rings, Marked: l.Marked}
	return j.passOn(ctx, next)
}

// relaunch returns the new pane, if it had to open one.
func (j *job) relaunch(ctx context.Context, t Tenant, tag string) (string, error) {
	l := j.Ledger
	// Counted first, so that neither a crash nor a failure can pass the cap.
	l.Revivals, l.Respawning = append(l.Revivals, j.now), j.Pane.PID
	if err := j.save(ctx); err != nil {
		return "", err
	}
	failpoint.Reach(failpoint.BeforeLaunch, j.Pane.ID)
	l.Respawning = 0 // from here on, even a failure counts
	a, _, _ := t.session()
	argv, err := witness.Resumed(a, t.Command, t.Dir, t.SessionID)
	if err != nil {
		return "", err
	}
	program := terminal.Program{Argv: argv, Dir: t.Dir, Env: t.Env}
	j.log(history.Revived, j.Reason)
	if j.Pane.Dead {
		l.Tenant, l.Since = t, time.Time{}
		return "", j.server.Respawn(ctx, j.Pane.ID, program)
	}
	program.Tag = tag
	defer failpoint.Reach(failpoint.AfterLaunch, j.Pane.ID)
	return j.server.Beside(ctx, j.Pane.ID, program)
}

// trackRevival takes back a revival that was counted by a pass that then died.
func (j *job) trackRevival() {
	l := j.Ledger
	if j.Pane.Dead && j.Pane.PID == l.Respawning && len(l.Revivals) > 0 {
		l.Revivals = l.Revivals[:len(l.Revivals)-1]
	}
	l.Respawning = 0
}

// storable picks the variables that a revived agent needs and that cannot be a key.
func storable(entry string) bool {
	key, value, _ := strings.Cut(entry, "=")
	if strings.HasSuffix(key, "_BASE_URL") {
		return !strings.ContainsAny(value, "@?") && !mask.Holds(value)
	}
	return key == "PATH" || strings.Contains(key, "_USE_") && len(value) <= len("false") ||
		slices.ContainsFunc([]string{"HOME", "_DIR", "_MODEL", "_PROFILE", "_REGION"}, func(end string) bool { return strings.HasSuffix(key, end) })
}
