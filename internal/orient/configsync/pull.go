package configsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// pull does what `git pull --rebase --autostash` does, but in a scratch working
// tree. In the live one, that command would show the agents old versions while
// it ran, and conflict markers if it stopped. Only a finished result is moved over.
func (r *run) pull(ctx context.Context, theirs string, up upstream) error {
	// A dotfiles repository's post-checkout hook would install from the scratch tree.
	hookless := r.git.withConfig("core.hooksPath=/dev/null")
	scratch := hookless
	scratch.dir = own("scratch")
	if err := os.RemoveAll(scratch.dir); err != nil {
		return err
	}
	ours := r.git.commitID(ctx, "HEAD")
	// --force twice takes over the scratch tree of a sync that was killed.
	err := hookless.run(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", scratch.dir, ours)
	if err != nil {
		return err
	}
	defer func() { _ = r.git.run(context.WithoutCancel(ctx), "worktree", "remove", "--force", scratch.dir) }()

	if err := r.rebase(ctx, scratch, theirs, up); err != nil {
		return err
	}
	result := scratch.commitID(ctx, "HEAD")
	staging, stash, err := r.stash(ctx, ours, result)
	if err != nil {
		return err
	}
	if failure := scratch.run(ctx, "cherry-pick", "--no-commit", stash); failure != nil {
		lost, err := r.settle(ctx, scratch, failure, stash, result, up)
		if err != nil {
			return err
		}
		for _, name := range lost {
			if file := filepath.Join(r.Repo, name); exists(file) {
				if err := r.setAside(file, name); err != nil {
					return err
				}
			}
		}
	}
	files, err := scratch.output(ctx, "write-tree")
	if err != nil {
		return err
	}
	// read-tree changes nothing if a file that it would write was edited since the stash.
	if err := staging.run(ctx, "read-tree", "-m", "-u", stash, files); err != nil {
		return err
	}
	if err := r.git.do(ctx, []string{"update-ref", "-m", r.message, "HEAD", result, ours}, []string{"reset", "--quiet"}); err != nil {
		return err
	}
	r.did("pulled from %s", up)
	return nil
}

// rebase puts our commits on top of theirs. Where they will not go one by one,
// it merges the two ends instead: a later commit may have mended the conflict,
// and where the user chooses a side, the other stays in the history.
func (r *run) rebase(ctx context.Context, scratch tree, theirs string, up upstream) error {
	ours := scratch.commitID(ctx, "HEAD")
	failure := scratch.run(ctx, "rebase", "--quiet", theirs)
	if failure == nil {
		return nil
	}
	if scratch.run(ctx, "rebase", "--abort") != nil {
		return failure
	}
	failure = scratch.run(ctx, "merge", "--quiet", "--no-ff", "--allow-unrelated-histories", "--message", r.message, theirs)
	if failure == nil {
		return nil
	}
	if _, err := r.settle(ctx, scratch, failure, ours, theirs, up); err != nil {
		return err
	}
	return scratch.run(ctx, "commit", "--quiet", "--message", r.message)
}

// stash records the live tree, without touching it, as a commit that no branch
// holds and that is never pushed. It includes any untracked file where result has one.
func (r *run) stash(ctx context.Context, ours, result string) (staging tree, stash string, err error) {
	if staging, err = r.staging(ctx); err != nil {
		return staging, "", err
	}
	arriving, err := r.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", ours, result)
	if err != nil {
		return staging, "", err
	}
	inTheWay := slices.DeleteFunc(arriving, func(name string) bool {
		info, err := os.Lstat(filepath.Join(r.Repo, name))
		return err != nil || info.IsDir()
	})
	if err := staging.fed(inTheWay).do(ctx, []string{"add", "--update"}, []string{"update-index", "--add", "--replace", "-z", "--stdin"}); err != nil {
		return staging, "", err
	}
	files, err := staging.output(ctx, "write-tree")
	if err != nil {
		return staging, "", err
	}
	stash, err = r.git.output(ctx, "commit-tree", "-p", ours, "-m", "autostash", files)
	return staging, stash, err
}

// settle gives each file that failure left unmerged to the side that the user
// chose, whole, and lists those that this machine lost.
func (r *run) settle(ctx context.Context, scratch tree, failure error, local, remote string, up upstream) (lost []string, err error) {
	names, err := scratch.unmerged(ctx)
	if err != nil || len(names) == 0 {
		return nil, cmp.Or(err, failure)
	}
	winner := local
	switch r.keep {
	case Neither:
		return nil, conflictError{r.Repo, fmt.Sprintf("%s changed both here and on %s; this machine's version stays in use; %s", summary(names), up, howToChoose)}
	case Remote:
		winner, lost = remote, names
	case Local:
	}
	r.did("kept the %s version of %s", r.keep, summary(names))
	return lost, scratch.fed(names).run(ctx, "reset", "--quiet", winner, "--pathspec-from-file=-", "--pathspec-file-nul")
}
