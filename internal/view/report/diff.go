package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

// subject is what --diff may name: a task, or if task is nil a line of work that has none.
type subject struct {
	line Line
	task *Task
}

// names are the words that name it exactly. The last is its alone.
func (s subject) names() []string {
	if s.task == nil || s.task.ID == "" {
		return []string{s.line.Project, s.line.pane(), s.line.ID}
	}
	number := fmt.Sprint(s.task.Number)
	return []string{number, s.line.Project + ":" + number, s.line.pane() + ":" + number, s.task.Title, s.line.ID + ":" + number}
}

// shortestName is the first name that no rival has.
func (s subject) shortestName(rivals []subject) string {
	names := s.names()
	for _, name := range names {
		if len(named(rivals, name)) == 1 {
			return name
		}
	}
	return names[len(names)-1]
}

func named(subjects []subject, name string) []subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return !slices.Contains(s.names(), name) })
}

func subjectsOf(lines []Line) (subjects []subject) {
	for _, l := range lines {
		if len(l.Tasks) == 0 {
			subjects = append(subjects, subject{line: l})
		}
		for _, t := range l.Tasks {
			if !t.Retried {
				subjects = append(subjects, subject{l, &t})
			}
		}
	}
	return subjects
}

// Diff is the masked patch of the task or the line of work with a name, or with those words in its title.
func Diff(ctx context.Context, n Night, name string) (string, error) {
	subjects := subjectsOf(n.Lines)
	found := named(subjects, name)
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool {
			return s.task == nil || !strings.Contains(strings.ToLower(s.task.Title), strings.ToLower(name)) && s.line.Project != name
		})
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("the report has no task %q: give its number or words of its title, and --since if it is older", name)
	case 1:
		return found[0].diff(ctx)
	}
	choices := latest(found, mostChoices, func(s subject) string { return s.shortestName(subjects) })
	return "", fmt.Errorf("%q could be any of %d: say %s", name, len(found), strings.Join(choices[max(0, len(choices)-mostChoices):], " or "))
}

const mostChoices = 8

func (s subject) diff(ctx context.Context) (string, error) {
	switch t := s.task; {
	case t == nil:
		return s.line.commitsDiff(ctx)
	case t.Ended.IsZero():
		return "", fmt.Errorf("task %d has no change to show: it is %s", t.Number, resultWords(t.Result))
	case t.Before == "" || t.After == "":
		return "", errors.New("it has no snapshots: its folder is in no repository, or they could not be taken")
	}
	patch, err := snapshot.Diff(ctx, cmp.Or(s.task.dir, s.line.Dir), s.task.Before, s.task.After)
	if err != nil {
		return "", fmt.Errorf("its snapshots cannot be read, and are kept for %.0f days: %w", snapshot.Lifetime.Hours()/24, err)
	}
	return patch, nil
}

func (l Line) commitsDiff(ctx context.Context) (string, error) {
	repo, found := git.Find(l.Dir)
	if !found || len(l.counted) == 0 {
		return "", errors.New("it made no commit, and only --tasks and --check take snapshots")
	}
	patch, err := repo.Output(ctx, slices.Concat([]string{"show", "--no-color", "--no-ext-diff", "--no-textconv", "--format=commit %h %s"}, l.counted, []string{"--"})...)
	return mask.Secrets(string(patch)), err
}
