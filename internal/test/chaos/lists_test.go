package chaos

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// list is what the night knows of a file of tasks, from writing it and reading it.
type list struct {
	// rows are its lines, as they stood after the last pass or edit.
	rows []string
	// given has the tasks that some agent has heard of.
	given map[string]bool
	// ticks are the boxes that the night found ticked, and had not ticked itself.
	ticks []tick
	// ending means that the owner adds no more, and that the night goes on until it is finished.
	ending bool
}

type tick struct {
	task string
	pass int
}

const emptyBox, tickedBox = "- [ ] ", "- [x] "

var (
	taskName = regexp.MustCompile(`task\d+`)
	taskForm = regexp.MustCompile(`Task \d+ of \d+: \S+ (task\d+)`)
)

// taskIn is the task that a message gives, if any. A briefing may quote earlier ones first.
func taskIn(message string) string {
	if isBriefing(message) {
		_, message, _ = strings.Cut(message, "\n\nYour task now: ")
	}
	if found := taskForm.FindStringSubmatch(message); found != nil {
		return found[1]
	}
	return ""
}

func isOpen(row string) bool { return strings.HasPrefix(row, emptyBox) }

func rowOf(rows []string, task string) int {
	return slices.IndexFunc(rows, func(row string) bool { return taskName.FindString(row) == task })
}

func (w *world) listPath(name string) string { return filepath.Join(w.Home, name+".txt") }
func (w *world) checkPath() string           { return filepath.Join(w.Home, "check") }

// check fails if the tree is spoiled. Each run leaves a copy of the list, named after its verdict and its confinement.
const check = `verdict=passed; [ ! -e spoiled ] || verdict=failed
confined=$(grep -c 'NoNewPrivs:.1' /proc/self/status)
copy=$(mktemp ` + stageFolder + `/copy.XXXXXX) && cat "$1" >"$copy" && mv "$copy" "$copy.$verdict.$confined.check"
echo "logged in with $ANTHROPIC_API_KEY"; echo "$verdict"; [ $verdict = passed ]
`

// readChecks takes in the runs of the check since the last call.
func (l *line) readChecks() {
	if l.list == "" {
		return
	}
	copies, _ := filepath.Glob(filepath.Join(l.stage(), "*.check"))
	for _, path := range copies {
		info, statErr := os.Stat(path)
		text, err := os.ReadFile(path)
		if err := errors.Join(statErr, err, os.Remove(path)); err != nil {
			panic(err)
		}
		part := strings.Split(filepath.Base(path), ".")
		l.history = append(l.history, &step{deed: checked, Entry: fakeagent.Entry{Real: info.ModTime(), Text: string(text), Detail: part[2], Confined: part[3] == "1"}})
	}
}

// join readies a line's folder for its list. Those under a shell work outside a repository.
func (w *world) join(l *line) {
	if w.lists[l.list] == nil {
		w.lists[l.list] = &list{given: map[string]bool{}}
		w.write(w.checkPath(), check)
		w.topUpLists()
	}
	if w.lists[l.list].ending {
		l.add(step{deed: lastTasks})
	}
	if !l.shell {
		init := exec.Command("git", "init", "-q", "--template=", l.dir)
		init.Env = w.Env
		w.must(init.Run())
	}
}

// edit saves a list as the owner would, some seconds before the next pass.
func (w *world) edit(name string, rows []string) {
	w.lists[name].rows = rows
	w.write(w.listPath(name), strings.Join(rows, "\n")+"\n")
	w.must(os.Chtimes(w.listPath(name), time.Time{}, time.Now().Add(-time.Minute)))
}

func (w *world) newTask() string { return emptyBox + "Build " + w.token("task") }

// fresh reports whether a row is a task that no agent has heard of.
func (li *list) fresh(row string) bool { return isOpen(row) && !li.given[taskName.FindString(row)] }

// topUpLists keeps a few fresh tasks in each list.
func (w *world) topUpLists() {
	const least = 5
	for name, li := range w.lists {
		rows := slices.Clone(li.rows)
		for fresh := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !li.fresh(row) }); len(rows)-len(li.rows)+len(fresh) < least && !li.ending; {
			rows = append(rows, w.newTask())
		}
		if len(rows) > len(li.rows) {
			w.edit(name, rows)
		}
	}
}

// noteAccepting marks the moment at which a check must hold. A kill can put the tick off to a later pass.
func (w *world) noteAccepting(pane string) {
	if l := w.lineIn(pane); l != nil {
		l.add(step{deed: accepting})
	}
}

// noteTicks reads each list after the watcher may have written to it.
func (w *world) noteTicks() {
	for name, li := range w.lists {
		lines := slices.DeleteFunc(slices.Clone(w.lines), func(l *line) bool { return l.list != name })
		before := li.rows
		li.rows = fileLines(w.listPath(name))
		for _, row := range li.rows {
			task := taskName.FindString(row)
			if isOpen(row) || !slices.Contains(before, emptyBox+strings.TrimPrefix(row, tickedBox)) {
				continue
			}
			li.ticks = append(li.ticks, tick{task, len(w.passes) - 1})
			for _, l := range lines {
				l.add(step{deed: ticked, Entry: fakeagent.Entry{Text: task}})
			}
		}
		for _, l := range lines {
			li.given[w.states[l].task] = true
		}
	}
}

func (w *world) setSpoiled(l *line, spoil bool) {
	if path := filepath.Join(l.dir, "spoiled"); spoil {
		w.must(os.WriteFile(path, nil, 0o600))
		w.note(l, spoiled)
	} else {
		w.must(os.RemoveAll(path))
		w.note(l, mended)
	}
}

// tickByHand is an agent that ticks the box of its own task.
func (w *world) tickByHand(l *line) {
	rows, task := slices.Clone(w.lists[l.list].rows), w.states[l].task
	if i := rowOf(rows, task); i >= 0 && isOpen(rows[i]) {
		rows[i] = tickedBox + strings.TrimPrefix(rows[i], emptyBox)
		w.edit(l.list, rows)
		l.add(step{deed: tickedByHand, Entry: fakeagent.Entry{Text: task}})
	}
}

func listEdit(name string, change func(w *world, l *line, rows []string) []string) event {
	return event{name, both(steady, listed), func(w *world, l *line) { w.edit(l.list, change(w, l, slices.Clone(w.lists[l.list].rows))) }}
}

var (
	rewords = listEdit("task reworded", func(w *world, l *line, rows []string) []string {
		if i := rowOf(rows, w.states[l].task); i >= 0 {
			rows[i] += ", with care"
		}
		return rows
	})
	listEdits = []event{
		rewords,
		listEdit("task added at the top", func(w *world, _ *line, rows []string) []string { return slices.Insert(rows, 0, w.newTask()) }),
		listEdit("list turned upside down", func(_ *world, _ *line, rows []string) []string {
			slices.Reverse(rows)
			return rows
		}),
		listEdit("finished tasks deleted", func(w *world, l *line, rows []string) []string {
			return slices.DeleteFunc(rows, func(row string) bool {
				return slices.ContainsFunc(w.lists[l.list].ticks, func(t tick) bool { return t.task == taskName.FindString(row) })
			})
		}),
	}
)

// endLists has the owner add no more tasks, and mend each tree.
func (w *world) endLists() {
	for _, li := range w.lists {
		li.ending = true
	}
	for _, l := range w.live() {
		if l.list != "" {
			w.setSpoiled(l, false)
			w.note(l, lastTasks)
		}
	}
}

// tasksLeft reports whether some task has no tick.
func (w *world) tasksLeft() bool {
	for _, li := range w.lists {
		if slices.ContainsFunc(li.rows, isOpen) {
			return true
		}
	}
	return false
}
