package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/snapshot"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Reading and carrying out what --tasks, --check and --budget need.

// A job runs detached. A pass waits this long for a quick one, so as to act on it at once.
const (
	snapshotWait = 5 * time.Second
	checkWait    = time.Second
	// stopWait covers the time that a command gets to clean up.
	stopWait = 5 * time.Second
)

func (j *job) readWork(p *rules.Project) {
	orders, task := j.ledger.Orders, j.ledger.Work.Task
	if orders.Tasks != "" {
		list, err := tasks.Look(orders.Tasks, orders.WorkID)
		p.List = list
		if err != nil {
			p.ListProblem = err.Error()
		}
	}
	if task.Run != "" {
		p.Jobs = map[rules.Job]check.Result{}
		for _, name := range []rules.Job{rules.BeforeJob, rules.BaselineJob, rules.CheckJob, rules.AfterJob} {
			p.Jobs[name] = check.Look(task.JobID(name))
		}
	}
	if orders.CountedFrom.IsZero() {
		return
	}
	source := budget.Source{Agent: j.view.Agent, Session: j.view.Session, PID: j.view.PID, Records: orders.CountedIn}
	meter, err := budget.Look(orders.WorkID, orders.CountedFrom, source, j.now)
	if err != nil {
		broken := budget.Gauge{State: budget.Unmeasurable, Why: err.Error(), Fix: "then run `practice-watch on`"}
		p.Used = budget.Used{TokensGauge: broken, CostGauge: broken, WeekGauge: broken}
		return
	}
	j.meter, p.Used = meter, meter.Used
}

// saveMeter gives no error. If the count cannot be stored, the next look reads the same records again.
func (j *job) saveMeter() {
	if j.meter != nil {
		_ = j.meter.Save()
	}
}

// noteFailure tells the owner of an error that is more than bad timing.
func (j *job) noteFailure(err error) error {
	if err != nil && !errors.Is(err, tasks.ErrNotFree) && !errors.As(err, &nudge.Declined{}) {
		j.record(rules.Outcome{What: rules.WorkFailed, Why: err.Error()})
	}
	return err
}

func (j *job) giveTask(ctx context.Context) error {
	if err := j.beginTask(ctx); err != nil {
		return j.noteFailure(err)
	}
	if err := j.send(ctx, 0); err != nil {
		return err
	}
	list := j.seen.Project.List
	_ = tasks.Told(j.ledger.Orders.Tasks, j.ledger.Orders.WorkID, *cmp.Or(list.Held, list.Next)) // if it fails, new words are sent once more
	return nil
}

// beginTask takes the plan's task, and keeps the tree as it is before the agent hears of it.
func (j *job) beginTask(ctx context.Context) error {
	orders, task := j.ledger.Orders, j.plan.Task
	if task.ID == "" || task.Given {
		return nil
	}
	if err := tasks.Take(orders.Tasks, orders.WorkID, task.ID); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterTake, j.pane().ID)
	if err := j.recordAndSave(ctx, rules.Outcome{What: rules.TaskTaken}); err != nil {
		return err
	}
	if !j.noteStart(ctx) && j.plan.Step == rules.GiveTask {
		return nudge.Declined{Why: "the snapshot before the task is still being taken"}
	}
	return nil
}

// noteStart takes the snapshot before a task, and finds out whether the check already fails. The work
// goes on without either, so they give no error. It is false while the snapshot is under way.
func (j *job) noteStart(ctx context.Context) (taken bool) {
	task := j.ledger.Work.Task
	before, _ := j.spec(ctx, rules.BeforeJob)
	_ = check.Start(before)
	if baseline, err := j.spec(ctx, rules.BaselineJob); err == nil && baseline.Command != "" {
		_ = check.Start(baseline)
		awaitJob(baseline.ID, checkWait)
	}
	return awaitJob(task.JobID(rules.BeforeJob), snapshotWait)
}

// spec describes one of the present task's jobs. It fails if the check cannot run as confined as the agent.
func (j *job) spec(ctx context.Context, name rules.Job) (check.Spec, error) {
	orders, task := j.ledger.Orders, j.ledger.Work.Task
	spec := check.Spec{ID: task.JobID(name), Dir: j.dir(), Timeout: orders.CheckTimeout, Skip: j.notWork()}
	before, after := orders.WorkID+"/"+task.Run+"/before", orders.WorkID+"/"+task.Run+"/after"
	switch name {
	case rules.BeforeJob:
		spec.Snapshot = before
	case rules.BaselineJob:
		spec.Command, spec.Reuse = orders.Check, task.EarlierCheck
	case rules.CheckJob:
		spec.Command, spec.Snapshot, spec.CompareWith, spec.Reuse = orders.Check, after, before, task.Unconfirmed
	case rules.AfterJob:
		spec.Snapshot, spec.CompareWith = after, before
	}
	if spec.Command == "" {
		return spec, nil
	}
	launcher, err := j.checkLauncher(ctx)
	spec.Launcher, spec.Env = launcher, j.checkEnv()
	return spec, err
}

// notWork is what changes in the folder without being a task's work.
func (j *job) notWork() []string {
	skip := []string{agent.HandoffPrefix + "*"}
	if list := j.ledger.Orders.Tasks; list != "" {
		skip = append(skip, list)
	}
	return skip
}

// checkLauncher confines the check as the agent is confined, since it runs the agent's code.
func (j *job) checkLauncher(ctx context.Context) ([]string, error) {
	process := j.ledger.Agent.Process
	process.Launcher = j.unmasked(process.Launcher)
	var err error
	switch {
	case process.Remote:
		err = errors.New("the agent runs on another machine or in a container")
	case process.Astray:
		err = errors.New("the agent works in a worktree that cannot be found")
	default:
		err = reproduces(ctx, process)
	}
	if err != nil {
		return nil, fmt.Errorf("the check cannot run as the agent does: %w", err)
	}
	return process.Launcher, nil
}

// awaitJob reports whether a job has ended within a time.
func awaitJob(id string, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); check.Look(id).State == check.Running; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (j *job) startCheck(ctx context.Context) error {
	// A task that was ticked before anybody had it needs only its check.
	if orders := j.ledger.Orders; orders.Tasks != "" && j.seen.Project.List.Held == nil {
		if err := tasks.Take(orders.Tasks, orders.WorkID, j.plan.Task.ID); err != nil {
			return err
		}
	}
	j.record(rules.Outcome{What: rules.TaskTaken})
	j.stopChecks()
	// Two runs side by side would fight over ports, locks and files, and fail good work.
	for _, earlier := range []string{j.plan.Task.JobID(rules.BaselineJob), j.plan.Task.JobID(rules.CheckJob)} {
		awaitJob(earlier, stopWait)
	}
	if err := j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToCheck}); err != nil {
		return err
	}
	failpoint.Reach(failpoint.BeforeCheck, j.pane().ID)
	spec, err := j.spec(ctx, rules.CheckJob)
	if err != nil {
		return err
	}
	if err := check.Start(spec); err != nil {
		return err
	}
	awaitJob(spec.ID, checkWait)
	return nil
}

// compareTree reads the tree again, for as long as the lock allows, and compares it with the one that passed.
func (j *job) compareTree(ctx context.Context) rules.Tree {
	brief, cancel := context.WithTimeout(ctx, snapshotWait)
	defer cancel()
	tree, err := snapshot.Scan(brief, j.dir(), j.notWork())
	switch {
	case err == nil && j.seen.Project.Jobs[rules.CheckJob].HoldsFor(tree):
		return rules.SameTree
	case err != nil && errors.Is(brief.Err(), context.DeadlineExceeded):
		return rules.TreeTooLarge
	}
	return rules.OtherTree
}

func (j *job) accept(ctx context.Context) error {
	orders := j.ledger.Orders
	if orders.Check != "" {
		if doubt, stands := rules.PassStands(j.seen, j.compareTree(ctx), j.now); !stands {
			j.record(doubt)
			return nil
		}
	}
	if orders.Tasks != "" {
		failpoint.Reach(failpoint.BeforeTick, j.pane().ID)
		if err := tasks.Finish(orders.Tasks, orders.WorkID, j.plan.Task.ID); err != nil {
			return err
		}
		failpoint.Reach(failpoint.AfterTick, j.pane().ID)
	}
	j.record(rules.Outcome{What: rules.Accepted})
	return nil
}

func (j *job) setAside(ctx context.Context) error {
	j.stopChecks()
	after, _ := j.spec(ctx, rules.AfterJob)
	_ = check.Start(after) // the report then has no diffstat
	awaitJob(after.ID, snapshotWait)
	return tasks.SetAside(j.ledger.Orders.Tasks, j.ledger.Orders.WorkID, j.plan.Task.ID, j.plan.Why)
}

// stopChecks ends what still runs for the present task. One that cannot be told ends at its timeout.
func (j *job) stopChecks() {
	if task := j.ledger.Work.Task; task.Run != "" {
		_, _ = check.Stop(task.JobID(rules.BaselineJob)), check.Stop(task.JobID(rules.CheckJob))
	}
}

// stopStaleCheck ends a check whose claim no longer stands.
func (j *job) stopStaleCheck() {
	if task := j.ledger.Work.Task; task.Checks > 0 && !task.Checking {
		_ = check.Stop(task.JobID(rules.CheckJob))
	}
}

// giveTaskBack frees the task that this line of work holds. If it fails, the next Sync or `on` frees it.
func (j *job) giveTaskBack(orders rules.Orders) {
	if orders.Tasks != "" {
		_ = tasks.GiveBack(orders.Tasks, orders.WorkID)
	}
}

func (j *job) finishedTasks() (titles []string) {
	const most = 30
	for _, task := range j.seen.Project.List.Tasks {
		if task.State == tasks.Finished {
			titles = append(titles, task.Text.Title)
		}
	}
	return titles[max(0, len(titles)-most):]
}

// syncLists follows the edits to each list that is in use.
func syncLists(jobs []*job) error {
	var files []string
	for _, j := range jobs {
		if p := j.seen.Project; j.ledger.Orders.Tasks != "" && p != nil && p.ListProblem == "" {
			files = append(files, j.ledger.Orders.Tasks)
		}
	}
	if len(files) == 0 {
		return nil
	}
	slices.Sort(files)
	lines := liveLines(jobs)
	var errs []error
	for _, file := range slices.Compact(files) {
		errs = append(errs, tasks.Sync(file, lines))
	}
	return errors.Join(errs...)
}

// liveLines are the lines of work that are watched on any server, or are about to be restored.
// A full disk can keep a pane off the roster, so the panes themselves count too.
func liveLines(jobs []*job) (lines []string) {
	for _, j := range jobs {
		if j.ledger.KeepsItsTask(witness.Alive(j.ledger.Agent.Process.ID)) {
			lines = append(lines, j.ledger.Orders.WorkID)
		}
	}
	for _, socket := range dirs.Sockets() {
		r := rosterOf(socket)
		for name := range r.names() {
			if isMember(name) {
				lines = append(lines, r.read(name).Line)
			}
		}
		for _, lost := range r.lost(socket) {
			if lost.WhyNot == "" {
				lines = append(lines, lost.Line)
			}
		}
	}
	return lines
}
