package configsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/orient/configsync/keymerge"
)

// version is a file as a git tree has it. The zero value is no file.
type version struct{ mode, id string }

func (v version) regular() bool { return strings.HasPrefix(v.mode, "100") }

// change is what became of one file between two trees.
type change struct{ from, to version }

func (t tree) diff(ctx context.Context, from, to string) (map[string]change, error) {
	records, err := t.list(ctx, "diff-tree", "-r", "-z", "--no-renames", from, to)
	changes := map[string]change{}
	for record := range slices.Chunk(records, 2) {
		var c change
		var status string
		if _, err := fmt.Sscanf(record[0], ":%s %s %s %s %s", &c.from.mode, &c.to.mode, &c.from.id, &c.to.id, &status); err != nil {
			return nil, fmt.Errorf("git diff-tree: %w", err)
		}
		switch status {
		case "A":
			c.from = version{}
		case "D":
			c.to = version{}
		}
		changes[record[1]] = c
	}
	return changes, err
}

// blob is a file's content, or empty if there is no such file.
func (t tree) blob(ctx context.Context, name string) string {
	content, _ := t.raw(ctx, "cat-file", "blob", name)
	return content
}

// patched is the id of a tree with some files replaced.
func (r *run) patched(ctx context.Context, onto string, files map[string]version) (string, error) {
	index, err := r.privateIndex(ctx, "merge-index", onto)
	if err != nil {
		return "", err
	}
	var entries []string
	for name, v := range files {
		if v == (version{}) {
			v = version{"0", strings.Repeat("0", len(onto))}
		}
		entries = append(entries, v.mode+" "+v.id+"\t"+name)
	}
	slices.Sort(entries) // removals come first, and so make room
	if err := index.fed(entries).run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return index.output(ctx, "write-tree")
}

// merge joins two edits of base into a new tree, without touching a live file.
// A file that will not merge goes whole to the side that the user chose.
func (r *run) merge(ctx context.Context, base, ours, theirs string, up upstream) (string, error) {
	here, ourErr := r.git.diff(ctx, base, ours)
	there, theirErr := r.git.diff(ctx, base, theirs)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return "", err
	}
	files := map[string]version{}
	conflicts := clashes(here, there)
	for name, our := range here {
		their, both := there[name]
		if !both || our.to == their.to {
			files[name] = our.to
			continue
		}
		merged, ok, err := r.mergeFile(ctx, name, our.from, our.to, their.to)
		if err != nil {
			return "", err
		}
		files[name] = merged
		if !ok {
			conflicts = append(conflicts, name)
		}
	}
	slices.Sort(conflicts)
	conflicts = slices.Compact(conflicts)
	if len(conflicts) > 0 && r.keep == Neither {
		return "", conflictError{r.Repo, fmt.Sprintf("%s changed both here and on %s; this machine's version stays in use; %s", summary(conflicts), up, howToChoose)}
	}
	for _, name := range conflicts {
		r.did("kept the %s version of %s", r.keep, name)
		files[name] = here[name].to
		if r.keep == Remote {
			delete(files, name)
			if err := r.setAside(filepath.Join(r.Repo, name), name); err != nil {
				return "", err
			}
		}
	}
	return r.patched(ctx, theirs, files)
}

// clashes lists our files that stand where they have a folder, or the other way round.
func clashes(here, there map[string]change) []string {
	var names []string
	for name := range here {
		for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
			if here[name].to.id != "" && there[folder].to.id != "" {
				names = append(names, name)
			}
		}
	}
	for name := range there {
		for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
			if there[name].to.id != "" && here[folder].to.id != "" {
				names = append(names, folder)
			}
		}
	}
	return names
}

func (r *run) mergeFile(ctx context.Context, name string, base, ours, theirs version) (merged version, ok bool, err error) {
	if !ours.regular() || !theirs.regular() {
		return version{}, false, nil
	}
	merged.mode = ours.mode
	if ours.mode == base.mode {
		merged.mode = theirs.mode
	}
	switch {
	case ours.id == base.id:
		return version{merged.mode, theirs.id}, true, nil
	case theirs.id == base.id, theirs.id == ours.id:
		return version{merged.mode, ours.id}, true, nil
	}
	scratch, err := os.MkdirTemp(own(""), "merge-")
	if err != nil {
		return version{}, false, err
	}
	defer os.RemoveAll(scratch)
	var texts, files [3]string
	for i, v := range [3]version{ours, base, theirs} {
		if v.id != "" {
			if texts[i], err = r.git.raw(ctx, "cat-file", "blob", v.id); err != nil {
				return version{}, false, err
			}
		}
		files[i] = filepath.Join(scratch, fmt.Sprint(i))
		if err := os.WriteFile(files[i], []byte(texts[i]), 0o600); err != nil {
			return version{}, false, err
		}
	}
	// merge-file fails for a conflict, and its output is then empty here.
	byLine, _ := r.git.raw(ctx, "merge-file", "--stdout", "--quiet", files[0], files[1], files[2])
	text, ok := keymerge.Merge(name, texts[1], texts[0], texts[2], byLine)
	if !ok {
		return version{}, false, nil
	}
	store := r.git
	store.stdin = text
	merged.id, err = store.output(ctx, "hash-object", "-w", "--stdin")
	return merged, true, err
}
