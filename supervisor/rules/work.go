package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// The rules for --tasks and --check.

// Work is the ledger's part for tasks, checks and budgets.
type Work struct {
	Task Task `json:"task,omitzero"`
	// Said is what the agent has said with a command in this turn.
	Said message.Answer `json:"said,omitempty"`
	// Accepted means that work with no list has passed its check.
	Accepted    bool `json:"accepted,omitempty"`
	AsideInARow int  `json:"aside_in_a_row,omitempty"`
	// WoundDown means that the agent has been asked to reach a safe point.
	WoundDown bool `json:"wound_down,omitempty"`
}

// Task is the task in hand. With --check and no list, the whole line of work is one task with no ID.
type Task struct {
	ID     string `json:"id,omitempty"`
	Title  string `json:"title,omitempty"`
	Number int    `json:"number,omitempty"`
	Total  int    `json:"total,omitempty"`
	// Run names this attempt's jobs and snapshots.
	Run          string    `json:"run"`
	Began        time.Time `json:"began"`
	TokensBefore int64     `json:"tokens_before,omitempty"`
	// Given means that the agent has been told of it.
	Given bool `json:"given,omitempty"`
	// Forgotten means that the pane has since moved to a session that has not.
	Forgotten bool `json:"forgotten,omitempty"`
	// EarlierCheck is the last job of the task before. If the tree is the same, so is its verdict.
	EarlierCheck string `json:"earlier_check,omitempty"`

	// Checks counts the checks begun. Checking means that the last stands for the claim made in CheckedTurn.
	Checks      int    `json:"checks,omitempty"`
	Checking    bool   `json:"checking,omitempty"`
	CheckedTurn string `json:"checked_turn,omitempty"`
	// Unconfirmed is a check that passed, on a tree that must be read again before that counts.
	Unconfirmed string `json:"unconfirmed,omitempty"`
	SentBack    int    `json:"sent_back,omitempty"`
	// Losses counts the checks in a row that gave no result, and LastLoss says why.
	Losses   int    `json:"losses,omitempty"`
	LastLoss string `json:"last_loss,omitempty"`
	Declines int    `json:"declines,omitempty"`
	// Unmended is the test or build that still failed when it was accepted with no check.
	Unmended string `json:"unmended,omitempty"`
}

// afresh is the task with its counts started again.
func (t Task) afresh() Task {
	t.Checking, t.SentBack, t.Losses, t.Declines = false, 0, 0, 0
	return t
}

// Job is one of a task's detached runs.
type Job string

// The jobs.
const (
	BeforeJob   Job = "before"   // the snapshot before the task
	BaselineJob Job = "baseline" // the check, on that same tree
	CheckJob    Job = "check"    // the check of a claim, and the snapshot after
	AfterJob    Job = "after"    // the snapshot after a task that is set aside
)

// JobID names a job for package check.
func (t Task) JobID(job Job) string {
	if job == CheckJob {
		return fmt.Sprint(t.Run, "-", job, "-", t.Checks)
	}
	return t.Run + "-" + string(job)
}

// inHand is the task that this line of work holds, or else the one that it would take.
func (d decision) inHand() *tasks.Task {
	list := d.seen.Project.List
	return cmp.Or(list.Held, list.Next)
}

// task is the ledger's task, or a new one for the task in hand.
func (d decision) task() Task {
	task, next := d.ledger.Work.Task, d.inHand()
	if task.Run != "" || next == nil {
		return task
	}
	return Task{
		ID: next.ID, Title: shortTitle(next.Text.Title), Number: next.Number, Total: d.seen.Project.List.Total,
		Run: d.seen.NewID, Began: d.now, TokensBefore: d.seen.Project.Used.Tokens, EarlierCheck: task.EarlierCheck,
	}
}

func shortTitle(title string) string {
	const most = 200
	return mask.Start(title, most)
}

// TaskMessage words the task in hand. It is nil if there is none.
func TaskMessage(ledger Ledger, list tasks.Status) *message.Task {
	orders, task := ledger.Orders, cmp.Or(list.Held, list.Next)
	if task == nil {
		return nil
	}
	return &message.Task{
		Number: task.Number, Total: list.Total, Title: task.Text.Title, Detail: task.Text.Detail, Section: task.Text.Section,
		Preamble: list.Preamble, Say: orders.Say, Check: orders.Check, AfterAside: ledger.Work.AsideInARow > 0,
	}
}

func (d decision) listProblem() string {
	if d.seen.Project.List.Missing {
		return d.ledger.Orders.Tasks + " is missing"
	}
	return d.seen.Project.ListProblem
}

// KeepsItsTask is false once the agent has gone for good, so that another pane can take the task.
// One that is only suspended is still alive.
func (l Ledger) KeepsItsTask(alive bool) bool { return alive || !l.EndIsKnown() }

// listEnded waits for the tasks that other panes hold, since one may yet be given back.
func (d decision) listEnded() bool {
	return d.ledger.Orders.Tasks != "" && NothingLeft(d.seen.Project.List)
}

// NothingLeft reports whether a pane with this list would come off the watch.
func NothingLeft(list tasks.Status) bool { return list.Ended() && list.Counts.HeldByOthers == 0 }

// claimsDone goes by the agent's word, or by a change to the list.
func (d decision) claimsDone() bool {
	answer, _ := d.answer()
	edited := d.inHand() != nil && d.inHand().Claim != tasks.NoClaim
	return d.seen.State == agent.Idle && (edited || answer == message.Done && d.ledger.Work.Task.Given)
}

// mustRetell means that the agent does not know what its task says now. Telling
// it counts as a nudge, since an agent may keep editing its own task.
func (d decision) mustRetell() bool {
	held, task := d.seen.Project.List.Held, d.ledger.Work.Task
	mayTell := d.keptGoing() && d.seen.State == agent.Idle && d.ledger.Nudges.Count < d.policy.MaxNudges
	return mayTell && task.Given && held != nil && (held.Reworded || task.Forgotten) && held.Claim == tasks.NoClaim
}

func (d decision) onTask(row Row, step Step, reason string) Plan {
	plan := do(row, step, reason)
	plan.Task = d.task()
	return plan
}

func (d decision) giveTask(row Row, step Step) Plan {
	words := TaskMessage(d.ledger, d.seen.Project.List)
	plan := d.say(row, step, fmt.Sprintf("task %d of %d is next", words.Number, words.Total), words.Give())
	switch {
	case step != Reword:
	case d.ledger.Work.Task.Forgotten:
		plan.Reason = "a new session has not heard of its task"
	default:
		plan.Reason, plan.Message.Text = "its task has been reworded", words.Reworded()
	}
	plan.Task = d.task()
	return plan
}

func verdict(result check.Result) string {
	if result.TimedOut {
		return "a timeout"
	}
	return fmt.Sprint("exit status ", result.ExitStatus)
}

func (d decision) sendBack(row Row, result check.Result) Plan {
	task := d.ledger.Work.Task
	failure := message.Failure{Command: d.ledger.Orders.Check, Verdict: verdict(result), Output: result.Output, Count: task.SentBack + 1, Most: maxTries}
	if !task.Given {
		failure.Task = TaskMessage(d.ledger, d.seen.Project.List)
	}
	plan := d.say(row, SendBack, "its check failed with "+failure.Verdict, failure.SendBack())
	plan.Message.Note = failure.Verdict
	return plan
}

func (d decision) accept(row Row) Plan {
	plan := d.onTask(row, Accept, "its check has passed")
	switch {
	case d.ledger.Orders.Tasks == "":
		plan.Report = taskReport(d.ledger, d.seen, history.Checked, "")
	case d.ledger.Orders.Check == "":
		plan.Reason, plan.Why = "it is done, with no check", d.seen.Past.Unmended
	}
	return plan
}

// Tree is how the working tree compares with the one that passed its check.
type Tree int

// The results of that comparison.
const (
	OtherTree Tree = iota
	SameTree
	TreeTooLarge // a pass cannot read it in time, so it may be either
)

// PassStands reports whether a check's pass still counts, and if not, what to record.
// A tree that is too large was read by the check's job, whose word counts only if it has just ended.
func PassStands(seen Observation, tree Tree, now time.Time) (doubt Outcome, stands bool) {
	const justEnded = 10 * time.Second // allows for the pass that follows a job's end
	switch {
	case tree == OtherTree:
		return Outcome{What: TreeChanged}, false
	case tree == TreeTooLarge && now.Sub(seen.Project.Jobs[CheckJob].Ended).Abs() > justEnded:
		return Outcome{What: TreeUnread}, false
	}
	return Outcome{}, true
}

func (d decision) setAside(row Row, why string) Plan {
	plan := d.onTask(row, SetAside, why)
	plan.Why = why
	return plan
}

// giveUp sets the task aside or, with no list to go on to, holds the pane.
func (d decision) giveUp(row Row, why string) Plan {
	if d.ledger.Orders.Tasks != "" {
		return d.setAside(row, why)
	}
	plan := d.hold(row, why)
	plan.Report = taskReport(d.ledger, d.seen, history.SetAside, why)
	return plan
}

// tellOrSetAside is for an agent that nudges no longer help.
func (d decision) tellOrSetAside(row Row, alert Alert) Plan {
	if d.ledger.Orders.Tasks == "" {
		return d.tell(row, alert)
	}
	return d.at(alert.due, d.setAside(row, alert.What))
}

// endList gives one notice for a list, from the pane that ended its last task.
func (d decision) endList(row Row) Plan {
	list := d.seen.Project.List
	if list.LastEnder != "" && list.LastEnder != d.ledger.Orders.WorkID {
		return do(row, Release, "the list has ended")
	}
	sum := fmt.Sprintf("%d finished, %d set aside", list.Counts.Finished, list.Counts.SetAside)
	if list.Counts.Removed > 0 {
		sum += fmt.Sprintf(", %d removed from the file and never begun", list.Counts.Removed)
	}
	if d.seen.Project.Used.Tokens > 0 { // with no transcript nothing was counted
		sum += ", " + d.used() + " spent"
	}
	return announce(row, Release, d.alert(listEnded, sum))
}

// trackTask follows the list. The list's own notes say when a task is over, so a kill loses nothing.
func (u *update) trackTask() {
	l, project := &u.ledger, u.seen.Project
	if l.Orders.Tasks == "" || project.ListProblem != "" || project.List.Unsettled {
		return
	}
	delete(l.Alerts.Alerted, aboutList)
	task := &l.Work.Task
	if held := project.List.Held; held != nil && held.ID == task.ID {
		task.Title, task.Number, task.Total = shortTitle(held.Text.Title), held.Number, project.List.Total
		return
	}
	if task.Run == "" {
		return
	}
	ours := func(t tasks.Task) bool { return t.ID == task.ID && t.WorkID == l.Orders.WorkID }
	if i := slices.IndexFunc(project.List.Tasks, ours); i >= 0 {
		u.taskEnded(project.List.Tasks[i])
	}
	l.Work.Task, l.Work.Said = Task{EarlierCheck: task.JobID(CheckJob)}, message.NoAnswer
}

func (u *update) taskEnded(ended tasks.Task) {
	l, result := &u.ledger, history.Checked
	switch {
	case ended.State == tasks.Aside:
		result = history.SetAside
		l.Work.AsideInARow++
		u.report(taskAside.about("", l.Work.Task.Number, l.Work.Task.Title, ended.Reason))
	case l.Orders.Check == "":
		result, l.Work.AsideInARow = history.Unchecked, 0
	default:
		l.Work.AsideInARow = 0
	}
	u.logTask(taskReport(*l, u.seen, result, ended.Reason))
}

// trackCheck drops a check whose claim no longer stands, and one that gave no result.
func (u *update) trackCheck() {
	work, seen := &u.ledger.Work, u.seen
	task, result := &work.Task, seen.Project.Jobs[CheckJob]
	movedOn := seen.State == agent.Working || seen.State.Typable() && seen.Turn != task.CheckedTurn
	listKnown := u.ledger.Orders.Tasks != "" && seen.Project.ListProblem == "" && !seen.Project.List.Unsettled
	switch d := (decision{ledger: u.ledger, seen: seen, now: u.now}); {
	case movedOn:
		task.Checking, work.Accepted = false, false
	case listKnown && seen.State == agent.Idle && !d.claimsDone(): // a tick or a deletion has been undone
		task.Checking = false
	case !task.Checking || result.State == check.Running:
	case result.State == check.Lost || result.State == check.NotStarted:
		task.lose(cmp.Or(result.Problem, "it did not start"))
	case result.State == check.Failed:
		task.Losses = 0
	}
}

func (t *Task) lose(why string) {
	t.Checking, t.LastLoss = false, why
	t.Losses++
}

func (u *update) taskGiven() {
	l := &u.ledger
	if l.Work.Task.ID == "" {
		return // the list was changed while the message stood in the box
	}
	l.Work.Task.Given, l.Nudges = true, Nudges{}
	task := l.Work.Task
	given := &history.Task{File: l.Orders.Tasks, ID: task.ID, Title: task.Title, Number: task.Number, Total: task.Total, Began: task.Began}
	u.events = append(u.events, Event{At: u.now, Kind: history.TaskGiven, State: u.seen.State, Text: task.Title, Task: given})
}

func (u *update) logTask(report *history.Task) {
	if report != nil {
		u.events = append(u.events, Event{At: u.now, Kind: history.TaskEnded, State: u.seen.State, Text: report.Title, Task: report})
	}
}

func taskReport(l Ledger, seen Observation, result history.Result, reason string) *history.Task {
	task, jobs := l.Work.Task, seen.Project.Jobs
	last, baseline := jobs[CheckJob], jobs[BaselineJob]
	if jobs[AfterJob].State == check.Passed {
		last = jobs[AfterJob]
	}
	change := last.Change
	return &history.Task{
		File: l.Orders.Tasks, ID: task.ID, Title: task.Title, Number: task.Number, Total: task.Total,
		Result: result, Reason: reason, Began: task.Began, Tokens: max(0, seen.Project.Used.Tokens-task.TokensBefore), SentBack: task.SentBack,
		NeverGiven:     !task.Given,
		AlreadyFailing: baseline.State == check.Failed && !baseline.Disturbed && baseline.Fingerprint == jobs[BeforeJob].Fingerprint,
		Unmended:       task.Unmended,

		Before: last.BeforeRef, After: last.Ref, Branch: last.Branch, Files: change.Files, Added: change.Added, Removed: change.Removed,
		ChangedTests: change.ChangedTests, DeletedTests: change.DeletedTests, LeftOut: change.LeftOut,
	}
}

func (u *update) recordWork(plan Plan, outcome Outcome) {
	l := &u.ledger
	task := &l.Work.Task
	switch outcome.What {
	case TaskTaken:
		*task = plan.Task
	case AboutToCheck:
		task.Checks++
		task.Checking, task.CheckedTurn = true, plan.Turn
	case TreeChanged:
		task.lose("the working tree changed after each pass; if a program keeps writing there, have git ignore its files")
	case TreeUnread:
		task.Unconfirmed = task.JobID(CheckJob)
		task.lose("the working tree is too large to confirm a pass in time; add build output and data folders to .gitignore")
	case Accepted:
		l.Work.Accepted, task.Unmended = task.ID == "", mask.Secrets(plan.Why)
		u.logTask(plan.Report)
		if plan.Why != "" {
			u.report(taskUnmended.about("", task.Number, task.Title, plan.Why))
		}
	case WorkFailed:
		// The work is not at fault, so a check that could not be started is simply tried again.
		if plan.Step == StartCheck && task.Checking {
			task.Checks, task.Checking = task.Checks-1, false
		}
		l.Alerts.Trouble = new(workFailed.about(fingerprint.Of(task.ID+string(plan.Step)), outcome.Why))
	default:
	}
}
