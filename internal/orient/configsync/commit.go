package configsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// commit records the changes under our paths, less what is held back.
func (r *run) commit(ctx context.Context) error {
	changed, err := r.changes(ctx)
	if err != nil || len(changed) == 0 {
		return err
	}
	changed, err = r.withoutWipes(ctx, changed)
	if err != nil || len(changed) == 0 {
		return err
	}
	staging, err := r.privateIndex(ctx, "index", r.git.commitID(ctx, "HEAD"))
	if err != nil {
		return err
	}
	if err := staging.fed(changed).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	for _, name := range changed {
		if r.objection(ctx, name, filepath.Join(r.Repo, name)) != "" {
			return fmt.Errorf("%s changed while it was being committed: sync again", name)
		}
	}
	if staging.run(ctx, "diff-index", "--quiet", "--cached", "HEAD") != nil {
		if err := staging.run(ctx, "commit", "--quiet", "--message", r.message); err != nil {
			return err
		}
		r.did("committed %s", summary(changed))
	}
	return r.git.unstage(ctx, changed)
}

func (r *run) changes(ctx context.Context) (changed []string, err error) {
	entries, err := r.git.list(ctx, r.withPaths("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")...)
	for _, entry := range entries {
		name := entry[len("XY "):]
		if litter(name) {
			continue
		}
		if strings.HasSuffix(name, "/") {
			r.holdBack(name, "it is a git repository of its own")
		} else if why := r.objection(ctx, name, filepath.Join(r.Repo, name)); why != "" {
			r.holdBack(name, why)
		} else {
			changed = append(changed, name)
		}
	}
	return changed, err
}

// privateIndex is the repository with an index of our own, which holds the files
// of a commit or a tree, or none.
func (r *run) privateIndex(ctx context.Context, name, files string) (tree, error) {
	index := r.git.withIndex(own(name))
	// A killed sync may have left either, and our own lock says that it is dead.
	if err := errors.Join(os.RemoveAll(own(name)), os.RemoveAll(own(name+".lock"))); err != nil {
		return index, err
	}
	return index, index.run(ctx, "read-tree", cmp.Or(files, "--empty"))
}

func summary(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
