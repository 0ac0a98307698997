package wake

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/orient/wake/shell"
)

const (
	maxPending = 64
	maxFiles   = 5000
	maxCommits = 100
	maxPath    = 1024
	// maxJudged is how much of the end of a command's output is searched for a verdict.
	maxJudged = 16 << 10
)

// work follows tool calls to their results.
type work struct {
	at *place
	// folders are the one that the first call ran in, and the worktrees that the session made.
	folders []string
	pending []*call
	calls   int
	// delegated means that a subagent was started, and sawSubagent that one's record was found.
	askedWake, delegated, sawSubagent bool

	// edits counts by file. editCount leaves out the files outside the repository.
	edits       map[string]int
	editCount   int
	commits     []Commit
	commitCount int
	pushed      bool
	unpublished Unpublished
	runs        runs
}

type call struct {
	id             string
	files, deleted []string
	steps          []shell.Step
	command        string
}

func (w *work) call(e *agent.Event, dir string) {
	w.calls++
	if w.folders == nil {
		w.folders = []string{dir}
	}
	w.askedWake = w.askedWake || strings.Contains(e.Tool.Name, "session_wake") || strings.Contains(e.Tool.Name, "session_forgotten")
	w.delegated, w.sawSubagent = w.delegated || e.Tool.Delegates, w.sawSubagent || e.Delegated
	c := call{id: strings.Clone(e.Tool.ID), command: e.Tool.Command, deleted: e.Tool.Deleted}
	for _, file := range e.Tool.Files {
		// The handoff is the watcher's business, and no work on the project.
		if !strings.HasPrefix(filepath.Base(file), agent.HandoffPrefix) {
			c.files = append(c.files, w.shortPath(shell.Within(dir, file)))
		}
	}
	for _, step := range shell.Steps(e.Tool.Command) {
		w.askedWake = w.askedWake || step.Job == shell.Wake
		step.Dir = shell.Within(shell.Within(dir, e.Tool.Dir), step.Dir)
		switch {
		case step.Job == shell.Other:
		case step.Job == shell.Remove:
			c.deleted = append(c.deleted, step.Paths...)
		// Agents try things out in scratch repositories, which says nothing about this one.
		case !w.isHere(step.Dir):
			step.Job = shell.Other
		case step.Job == shell.Worktree:
			w.addWorktree(step)
		}
		c.steps = append(c.steps, step)
	}
	if c.files != nil || c.command != "" {
		w.pending = latest(w.pending, &c, maxPending)
	}
}

// addWorktree remembers the folder of "git worktree add", which may be gone by now.
func (w *work) addWorktree(step shell.Step) {
	for i, arg := range step.Paths {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !strings.EqualFold(step.Paths[i-1], "-b")) && len(w.folders) < maxPending {
			w.folders = append(w.folders, shell.Within(step.Dir, arg))
			return
		}
	}
}

func (w *work) isHere(dir string) bool {
	// The record does not say where ~ was, so look for what follows it in the session's own folder.
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		top, _, _ := strings.Cut(rest, "/")
		if home, _, found := strings.Cut(w.folders[0]+"/", "/"+top+"/"); found {
			dir = home + "/" + rest
		}
	}
	if _, ok := w.relative(dir); ok || w.folders[0] == "" && !strings.HasPrefix(dir, "$") {
		return true
	}
	return len(dir) <= maxPath && (w.at.isRepo() && w.at.owns(dir) || w.at.wasWorktree(dir))
}

// relative is path from the top of the innermost working tree that holds it.
func (w *work) relative(path string) (rel string, found bool) {
	for _, root := range slices.Concat(w.at.roots, w.folders[1:]) {
		if r, ok := below(root, path); ok && (!found || len(r) < len(rel)) {
			rel, found = r, true
		}
	}
	if !found {
		return below(w.folders[0], path)
	}
	return rel, true
}

func (w *work) shortPath(file string) string {
	if rel, ok := w.relative(file); ok {
		file = rel
	}
	if len(file) > maxPath {
		return clean(file)
	}
	return strings.Clone(file)
}

// take finds the call that a result answers. It is empty if that was of no interest.
func (w *work) take(result agent.Tool) *call {
	for i, c := range slices.Backward(w.pending) {
		if c.id != result.ID {
			continue
		}
		// A command with no exit status may yet report back.
		if result.Outcome == agent.Succeeded || result.Outcome == agent.Failed {
			w.pending = slices.Delete(w.pending, i, i+1)
		}
		return c
	}
	return &call{}
}

var statusOf = map[agent.Outcome]shell.Verdict{agent.Succeeded: shell.Passed, agent.Failed: shell.Failed}

// result records how a call ended. If the call was carried out, deed says what it did.
func (w *work) result(e *agent.Event, seq int) (deed string, done bool) {
	c := w.take(e.Tool)
	if e.Tool.Outcome != agent.Succeeded && shell.NeverRan(e.Text) {
		return "", false
	}
	if e.Tool.Outcome == agent.Succeeded {
		w.edited(c.files)
	}
	end := shell.Ending{Status: statusOf[e.Tool.Outcome], Line: c.command, Output: transcript.End(e.Text, maxJudged)}
	if strings.Contains(end.Output, "\x1b") || strings.Contains(end.Output, "\r") {
		end.Output = strings.ReplaceAll(ansi.Strip(end.Output), "\r", "")
	}
	if shell.Has(c.steps, shell.Test) || shell.Has(c.steps, shell.Build) {
		end.Output, deed = strings.Clone(end.Output), "test "
		// A later word on the same command replaces the earlier.
		w.runs = slices.DeleteFunc(w.runs, func(r *run) bool { return r.call == c })
		w.runs = latest(w.runs, &run{call: c, end: end, result: Quote{Seq: seq, At: e.At}, edits: w.editCount}, maxRuns)
	}
	for _, r := range w.runs {
		r.removed = append(r.removed, c.deleted[:min(len(c.deleted), maxPending-len(r.removed))]...)
	}
	w.published(c, end, e)
	// Tests that fail were run, but a commit that fails was not made.
	if e.Tool.Outcome != agent.Failed {
		deed += c.command + " " + strings.Join(c.files, " ")
	}
	return deed, true
}

func (w *work) edited(files []string) {
	for _, file := range files {
		// A plan or a scratch file elsewhere is no change to the project.
		if !filepath.IsAbs(file) || w.isHere(filepath.Dir(file)) {
			w.editCount++
			w.unpublished.Edits++
		}
		if len(w.edits) < maxFiles || w.edits[file] > 0 {
			w.edits[file]++
		}
	}
}

// published counts the commits and pushes of a call.
func (w *work) published(c *call, end shell.Ending, e *agent.Event) {
	made := 0
	for i, step := range c.steps {
		if step.Job != shell.Commit && step.Job != shell.Push {
			continue
		}
		verdict := step.JudgeGit(end)
		if verdict == shell.Unknown && (step.Job == shell.Commit && e.Tool.Commit != "" || step.Job == shell.Push && e.Tool.Pushed) {
			verdict = shell.Passed
		}
		switch {
		case verdict == shell.Failed && step.Job == shell.Commit:
			w.unpublished.CommitFailed = true
			return
		case verdict == shell.Failed:
			w.unpublished.PushFailed = true
		// Nobody can say what is left after a step whose result is hidden.
		case verdict != shell.Passed && step.Job == shell.Commit:
			w.unpublished.Edits = 0
			continue
		case verdict != shell.Passed:
			w.unpublished.Commits = 0
			continue
		case step.Job == shell.Commit:
			commit := Commit{Hash: clean(e.Tool.Commit), At: e.At}
			if confirmed := end.Commits(); made < len(confirmed) {
				commit.Hash, commit.Subject = clean(confirmed[made][0]), clean(confirmed[made][1])
			}
			made++
			w.commits = latest(w.commits, commit, maxCommits)
			w.commitCount++
			w.unpublished.Commits++
			w.unpublished.Edits, w.unpublished.CommitFailed = 0, false
		default:
			w.pushed = true
			w.unpublished.Commits, w.unpublished.PushFailed = 0, false
		}
		// The call may report again, and this step must not count twice.
		c.steps[i].Job = shell.Other
	}
}

func (w *work) outcome() Outcome {
	switch {
	case w.pushed:
		return Pushed
	case w.commitCount > 0:
		return Committed
	case w.runs.any([]shell.Verdict{shell.Passed}, func(s shell.Step) bool { return s.Job == shell.Test }):
		return TestsPassed
	case w.editCount > 0:
		return FilesChanged
	}
	return Nothing
}

// leftOver is what the outcome does not take in.
func (w *work) leftOver() Unpublished {
	left := w.unpublished
	if !w.pushed {
		left.Commits = 0
	}
	if w.commitCount == 0 {
		left.Edits = 0
	}
	return left
}

func (w *work) proof() Proof { return w.runs.proof(w.editCount) }

func (w *work) changed() []Change {
	var changes []Change
	for path, edits := range w.edits {
		changes = append(changes, Change{path, edits})
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(b.Edits-a.Edits, cmp.Compare(a.Path, b.Path)) })
	changes = changes[:min(len(changes), maxListed)]
	for i := range changes {
		changes[i].Path = clean(changes[i].Path)
	}
	return changes
}
