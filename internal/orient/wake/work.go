package wake

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake/prose"
	"github.com/practice-watch/practice-watch/internal/orient/wake/shell"
)

const (
	maxPending = 64
	maxFiles   = 5000
	maxCommits = 100
	maxPath    = 1024
)

// work follows tool calls to their results.
type work struct {
	at *place
	// first is the folder that the first call ran in.
	first     string
	pending   []call
	calls     int
	askedWake bool

	edits       map[string]int
	editCount   int
	commits     []Commit
	commitCount int
	pushed      bool
	runs
}

type call struct {
	id    string
	files []string
	steps []shell.Step
	// tries is what it sets out to do, here or anywhere else.
	tries prose.Deeds
}

func newWork(at *place) work { return work{at: at, edits: map[string]int{}} }

func (w *work) call(e *agent.Event, dir string) {
	w.calls++
	w.first = cmp.Or(w.first, dir)
	w.askedWake = w.askedWake || strings.HasSuffix(e.Tool.Name, "session_wake") || strings.HasSuffix(e.Tool.Name, "session_forgotten")
	c := call{id: e.Tool.ID, steps: shell.Steps(e.Tool.Command)}
	for _, file := range e.Tool.Files {
		// The handoff is the watcher's business, and no work on the project.
		if !strings.HasPrefix(filepath.Base(file), agent.HandoffPrefix) {
			c.files = append(c.files, w.shortPath(dir, file))
		}
	}
	for i, step := range c.steps {
		w.askedWake = w.askedWake || step.Job == shell.Wake
		if step.Job == shell.Other {
			continue
		}
		c.tries |= deedOf(step.Job)
		// Agents try things out in scratch repositories, which says nothing about this one.
		if c.steps[i].Dir = inDir(inDir(dir, e.Tool.Dir), step.Dir); !w.isHere(c.steps[i].Dir) {
			c.steps[i].Job = shell.Other
		}
	}
	if !slices.ContainsFunc(c.steps, func(s shell.Step) bool { return s.Job != shell.Other }) {
		c.steps = nil
	}
	for i, step := range c.steps {
		c.steps[i] = step.Detached()
	}
	if c.files != nil || c.steps != nil || c.tries != 0 {
		w.pending = latest(w.pending, c, maxPending)
	}
}

func deedOf(job shell.Job) prose.Deeds {
	switch job {
	case shell.Test:
		return prose.Testing
	case shell.Commit:
		return prose.Committing
	case shell.Push:
		return prose.Pushing
	default:
		return 0
	}
}

func inDir(dir, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (w *work) isHere(dir string) bool {
	// The record does not say where ~ was, so look for what follows it in the session's own folder.
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		top, _, _ := strings.Cut(rest, "/")
		home, _, found := strings.Cut(w.first+"/", "/"+top+"/")
		if !found {
			return false
		}
		dir = home + "/" + rest
	}
	if _, ok := w.relative(dir); ok || w.first == "" && !strings.HasPrefix(dir, "$") {
		return true
	}
	return len(dir) <= maxPath && (w.at.isRepo() && w.at.holds(dir) || w.at.wasWorktree(dir))
}

// relative is path from the top of the innermost working tree that holds it.
func (w *work) relative(path string) (rel string, found bool) {
	for _, root := range w.at.roots {
		if r, ok := below(root, path); ok && (!found || len(r) < len(rel)) {
			rel, found = r, true
		}
	}
	if !found {
		return below(w.first, path)
	}
	return rel, true
}

func (w *work) shortPath(dir, file string) string {
	file = inDir(dir, file)
	if rel, ok := w.relative(file); ok {
		file = rel
	}
	return strings.Clone(head(file, maxPath))
}

// take finds the call that a result answers. It is zero if it was of no interest.
func (w *work) take(result agent.Tool) call {
	for i, c := range slices.Backward(w.pending) {
		if c.id != result.ID {
			continue
		}
		// A command that went to the background may yet report back.
		if result.Outcome != agent.Unsettled {
			w.pending = slices.Delete(w.pending, i, i+1)
		}
		return c
	}
	return call{}
}

// result records how a call ended, and returns what it is a sign of.
func (w *work) result(e *agent.Event, seq int) prose.Deeds {
	failed := e.Tool.Outcome == agent.Failed
	deeds := prose.Work
	if e.Tool.Outcome != agent.Succeeded && shell.NeverRan(e.Text) {
		deeds = 0
	}
	c := w.take(e.Tool)
	if deeds == 0 {
		return 0
	}
	if e.Tool.Outcome == agent.Succeeded {
		deeds |= w.edited(c.files)
	}
	// Tests that fail were run, but a commit that fails was not made.
	if failed {
		c.tries &= prose.Testing
	}
	w.ran(c.steps, e, seq, w.editCount)
	return deeds | c.tries | w.published(c.steps, e)
}

func (w *work) edited(files []string) (deeds prose.Deeds) {
	for _, file := range files {
		// A plan or a scratch file elsewhere does not date a test's result.
		if !filepath.IsAbs(file) {
			w.editCount++
		}
		if len(w.edits) < maxFiles || w.edits[file] > 0 {
			w.edits[file]++
		}
		if isDocument(file) {
			deeds = prose.Documenting
		}
	}
	return deeds
}

// published takes a commit or a push from an exit status that reached the
// record, or from git's own confirmation.
func (w *work) published(steps []shell.Step, e *agent.Event) (deeds prose.Deeds) {
	var confirmed []shell.Confirmation
	if slices.ContainsFunc(steps, func(s shell.Step) bool { return s.Job == shell.Commit }) {
		confirmed = shell.Commits(e.Text)
	}
	for _, step := range steps {
		passed := step.Passes && e.Tool.Outcome == agent.Succeeded
		switch {
		case step.Job == shell.Commit && (passed || len(confirmed) > 0):
			commit := Commit{At: e.At}
			if len(confirmed) > 0 {
				commit.Hash, commit.Subject = clean(confirmed[0].Hash), clean(confirmed[0].Subject)
				confirmed = confirmed[1:]
			}
			w.commits = latest(w.commits, commit, maxCommits)
			w.commitCount++
			deeds |= prose.Committing
		case step.Job == shell.Push && (passed || shell.Pushed(e.Text)):
			w.pushed = w.pushed || shell.Pushed(e.Text) || !strings.Contains(e.Text, "Everything up-to-date")
			deeds |= prose.Pushing
		}
	}
	return deeds
}

func (w *work) outcome() Outcome {
	switch {
	case w.pushed:
		return Pushed
	case w.commitCount > 0:
		return Committed
	case w.testsPassed:
		return TestsPassed
	case len(w.edits) > 0:
		return FilesChanged
	}
	return Nothing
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

// isDocument leaves out a Makefile, a script or a requirements.txt.
func isDocument(file string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(file)), ".")
	ext := strings.ToLower(filepath.Ext(file))
	if ext == "" || ext == ".txt" {
		return slices.Contains([]string{"readme", "changelog", "changes", "news"}, stem) || strings.HasPrefix(file, "doc/") || strings.HasPrefix(file, "docs/")
	}
	return slices.Contains([]string{".md", ".mdx", ".rst", ".adoc"}, ext)
}
