package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// stamped adds when and where an alert was raised.
func stamped(a alert.Alert, now time.Time) alert.Alert {
	a.At = now
	a.Host, _ = os.Hostname() // an alert with no host is still an alert
	return a
}

// ProjectOf names a folder. A linked worktree has its repository's name in front, since many are called "fix".
func ProjectOf(dir string) string {
	if dir == "" {
		return ""
	}
	if repo, found := git.Find(dir); found && repo.Linked() {
		return repo.Name() + "/" + filepath.Base(dir)
	}
	return filepath.Base(dir)
}

func (j *job) addressed(a rules.Alert) alert.Alert {
	return stamped(alert.Alert{
		Project: ProjectOf(j.dir()), Pane: j.pane().ID + " " + j.pane().Place, Code: a.Code, What: a.What, Do: a.Do, Quiet: a.Quiet, Ask: j.ask(a),
	}, j.now)
}

// silence is how long tmux may fail to answer before the owner hears of it.
const silence = 10 * time.Minute

func (s *survey) silentTooLong(now time.Time) bool {
	return s.unreachable() && s.names[silentFile] && now.Sub(modified(s.roster.path(silentFile))) >= silence
}

const paneIsGone = "ended: its pane is gone"

// serverLoss says how the panes that have gone went with their server. It is "" if each is told of by itself.
func (s *survey) serverLoss() string {
	closedHere := func(name string) bool { return s.folderFor(name) == closedFolder }
	switch {
	case s.lost():
		return s.err.Error()
	case len(s.gone) < 2 || slices.ContainsFunc(s.gone, closedHere):
		return ""
	}
	return "tmux was restarted on " + s.server.Socket
}

// loss is what the history and the JSON say of each pane that has gone.
func (s *survey) loss() string {
	how := s.serverLoss()
	if how == "" {
		return paneIsGone
	}
	return s.lossOfServer(how, s.lostProjects())
}

// lostProjects names a pane whose folder is not on record by its id.
func (s *survey) lostProjects() (projects []string) {
	for _, name := range s.gone {
		projects = append(projects, cmp.Or(ProjectOf(s.roster.read(name).Dir), paneOf(name)))
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}

func (s *survey) lossOfServer(how string, projects []string) string {
	return fmt.Sprintf("ended: %s, where %d of its panes were watched: %s", how, len(s.gone), strings.Join(projects, ", "))
}

// lossAlerts has one for each pane that was closed. Those that went with their server share as few as can name them all.
func (s *survey) lossAlerts(now time.Time) (alerts []alert.Alert) {
	how, advice := s.serverLoss(), s.lossAdvice()
	add := func(name, what string) {
		alerts = append(alerts, stamped(alert.Alert{Project: ProjectOf(s.roster.read(name).Dir), Pane: paneOf(name), Code: "lost", What: what, Do: advice}, now))
	}
	if how == "" {
		for _, name := range s.gone {
			add(name, paneIsGone)
		}
		return alerts
	}
	for left := s.lostProjects(); len(left) > 0; {
		fit := 1
		for fit < len(left) && len(s.lossOfServer(how, left[:fit+1])) <= alert.MaxWhat {
			fit++
		}
		add(s.gone[0], s.lossOfServer(how, left[:fit]))
		left = left[fit:]
	}
	return alerts
}

func (s *survey) lossAdvice() string {
	comesBack := func(name string) bool {
		return s.roster.readLost(s.server.Socket, name, s.folderFor(name)).WhyNot == ""
	}
	if slices.ContainsFunc(s.gone, comesBack) {
		return "those with --revive are being restored; `practice-watch restore` lists any others"
	}
	return "`practice-watch restore` brings back what was not finished"
}

// alerts are the new ones.
func (s *survey) alerts(now time.Time) (alerts []alert.Alert) {
	if s.silentTooLong(now) {
		what := fmt.Sprintf("nothing has been watched for %.0f min: %v", silence.Minutes(), s.err)
		alerts = append(alerts, stamped(alert.Alert{Code: "tmux-silent", What: what, Do: "look at tmux"}, now))
	}
	alerts = append(alerts, s.lossAlerts(now)...)
	for _, r := range s.retired {
		if a := r.alert; a != nil {
			alerts = append(alerts, stamped(alert.Alert{Project: ProjectOf(r.dir), Pane: paneOf(r.name), Code: a.Code, What: a.What, Do: a.Do}, now))
		}
	}
	for _, j := range s.jobs {
		for _, a := range j.ledger.Owed(j.plan) {
			alerts = append(alerts, j.addressed(a))
		}
	}
	return alerts
}

// waiting is all that still needs a person, whether or not they have been told.
func (s *survey) waiting() (alerts []alert.Alert) {
	for _, j := range s.jobs {
		if j.plan.Standing != nil && !j.released {
			alerts = append(alerts, j.addressed(*j.plan.Standing))
		}
	}
	return alerts
}

// tellOnce gives an alert about the watcher itself once for each time that its trouble begins.
func (w *Watcher) tellOnce(ctx context.Context, code string, trouble error, advice string) []error {
	if trouble == nil {
		return []error{w.alerts.Clear(code)}
	}
	return w.alerts.Once(ctx, code, stamped(alert.Alert{Code: code, What: trouble.Error(), Do: advice}, clock.Now()))
}

func (w *Watcher) tellOfSettings(ctx context.Context) []error {
	return w.tellOnce(ctx, "settings", w.badSettings, "passes go on with the default in its place; mend "+settings.Path())
}

// tellOfLock is for a lock that is not going to be let go. lockErr is what came of trying to take it.
func (w *Watcher) tellOfLock(ctx context.Context, lockErr error) []error {
	const code, longestPass = "passes-stopped", 15 * time.Minute
	if !errors.Is(lockErr, ErrBusy) {
		return w.tellOnce(ctx, code, lockErr, "nothing is watched until that is mended")
	}
	text, _ := os.ReadFile(statePath(passLock))
	pid, _ := strconv.Atoi(string(text))
	holder, _ := proc.Get(pid)
	if !holder.Stopped && time.Since(modified(statePath(passLock))) < longestPass {
		return nil
	}
	trouble := fmt.Errorf("nothing is watched: process %d is suspended or hung, and holds the lock that each pass needs", pid)
	return w.tellOnce(ctx, code, trouble, "let it go on with `fg`, or kill it")
}
