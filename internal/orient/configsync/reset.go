package configsync

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/orient/configsync/keymerge"
)

// This file tells a reset from an edit. An edit travels to the other machines.
// A reset must not, so it waits until the owner chooses a side.

// resetFolders lists the agents' folders in which a link has vanished.
func (s state) resetFolders() []string {
	var folders []string
	for _, p := range s.Paths {
		if p.Linked && !exists(p.Live) {
			folders = append(folders, filepath.Dir(p.Live))
		}
	}
	return folders
}

// startedAfresh reports whether a file that stands in the place of a link was
// written from nothing. Programs that save by renaming replace links too, but
// they keep nearly all that the file had.
func startedAfresh(name, before, now string) bool {
	old, wasSettings := keymerge.Parse(name, before)
	fresh, isSettings := keymerge.Parse(name, now)
	if wasSettings {
		return !isSettings || lostValues(old, fresh) > 1 || emptied(name, before, now)
	}
	words := map[string]bool{}
	for word := range strings.FieldsSeq(now) {
		words[word] = true
	}
	oldWords := strings.Fields(before)
	count := len(oldWords)
	kept := len(slices.DeleteFunc(oldWords, func(word string) bool { return !words[word] }))
	return kept*2 < count
}

// lostValues counts the keys that are gone. A whole table or list counts double,
// since one edit of a setting does not remove one.
func lostValues(old, fresh any) int {
	switch old := old.(type) {
	case map[string]any:
		table, isTable := fresh.(map[string]any)
		lost := 0
		if !isTable && len(old) > 0 {
			lost++
		}
		for key, value := range old {
			lost += lostValues(value, table[key])
		}
		return lost
	case []any:
		if list, _ := fresh.([]any); len(old) > 0 && len(list) == 0 {
			return 2
		}
	default:
		if old != nil && fresh == nil {
			return 1
		}
	}
	return 0
}

// emptied reports whether a file has nothing left of what it had.
func emptied(name, before, now string) bool {
	old, wasSettings := keymerge.Parse(name, before)
	fresh, isSettings := keymerge.Parse(name, now)
	oldTable, _ := old.(map[string]any)
	table, _ := fresh.(map[string]any)
	if !wasSettings || len(oldTable) == 0 {
		return strings.TrimSpace(now) == "" && strings.TrimSpace(before) != ""
	}
	for key := range oldTable {
		if _, kept := table[key]; kept && isSettings {
			return false
		}
	}
	return !isSettings || len(table) == 0 || lostValues(old, fresh) > 1
}

// wiped picks from the changed files those that were emptied or broken through
// their links, and those that were deleted with everything beside them.
func (r *run) wiped(ctx context.Context, changed []string) []string {
	tracked, _ := r.git.list(ctx, r.withPaths("ls-tree", "-r", "-z", "--name-only", "HEAD")...) // fails before the first commit
	gone := func(name string) bool { return !exists(filepath.Join(r.Repo, name)) }
	allGone := func(names []string) bool {
		return len(names) > 1 && !slices.ContainsFunc(names, func(name string) bool { return !gone(name) })
	}
	var wiped []string
	for _, p := range r.Paths {
		inside := slices.DeleteFunc(slices.Clone(tracked), func(name string) bool { return !p.holds(name) })
		// Nothing done through a link can remove the folder itself, so that was meant.
		folderEmptied := !gone(p.Name) && allGone(inside)
		repoEmptied := len(inside) < len(tracked) && allGone(tracked)
		for _, name := range inside {
			if !slices.Contains(changed, name) {
				continue
			}
			now, err := os.ReadFile(filepath.Join(r.Repo, name))
			if folderEmptied || repoEmptied || err == nil && emptied(name, r.git.blob(ctx, "HEAD:"+name), string(now)) {
				wiped = append(wiped, name)
			}
		}
	}
	return wiped
}

// withoutWipes returns the changes that may be committed.
func (r *run) withoutWipes(ctx context.Context, changed []string) ([]string, error) {
	if r.keep == Local {
		return changed, nil
	}
	wiped := r.wiped(ctx, changed)
	rest := slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(wiped, name) })
	for _, name := range wiped {
		if r.keep == Neither {
			r.holdBack(name, "it was emptied, broken or deleted with all around it; "+howToChoose)
			continue
		}
		if err := r.setAside(filepath.Join(r.Repo, name), name); err != nil {
			return nil, err
		}
		if err := r.restore(ctx, name); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (r *run) restore(ctx context.Context, name string) error {
	file := filepath.Join(r.Repo, name)
	before, missing := os.Lstat(file)
	if err := r.git.withConfig("core.hooksPath=/dev/null").run(ctx, "checkout", "--quiet", "HEAD", "--", name); err != nil {
		return err
	}
	r.did("restored %s", name)
	if missing == nil {
		return restoreMode(file, before.Mode().Perm())
	}
	return r.linkAll(ctx)
}
