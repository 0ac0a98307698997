package configsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// exchange brings the remote's changes here, and pushes ours.
//
// The local branch is never what is pushed: it may hold the owner's own commits,
// or history that has been purged from the remote. What is pushed is one commit
// on top of the remote's tip, with only the synced files that changed here.
func (r *run) exchange(ctx context.Context, up upstream) (again bool, err error) {
	head, theirs := r.git.commitID(ctx, "HEAD"), r.git.commitID(ctx, up.tracking())
	if head == theirs {
		r.Seen = theirs
		return false, nil
	}
	nothing, err := r.git.output(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return false, err
	}
	base := r.base(ctx, up, theirs)
	purged := base != "" && !r.git.isAncestor(ctx, base, theirs)
	owners, err := r.ownersCommits(ctx, base)
	if err != nil {
		return false, err
	}
	if purged && (theirs == "" || r.git.value(ctx, r.withPaths("ls-tree", theirs)...) == "") {
		if r.keep != Local {
			return false, conflictError{r.Repo, fmt.Sprintf("%s has lost every synced file: `practice-watch sync --keep local` pushes this machine's again, without their history", up)}
		}
		base = ""
	}
	if purged && owners && theirs != "" {
		return false, conflictError{r.Repo, fmt.Sprintf("the history of %s was rewritten, and there are commits of your own on the old one: rebase them, and sync again", up)}
	}

	merged, err := r.merge(ctx, cmp.Or(base, nothing), head, cmp.Or(theirs, nothing), up)
	if err != nil {
		return false, err
	}
	files, err := r.outgoing(ctx, cmp.Or(theirs, nothing), merged)
	if err != nil {
		return false, err
	}
	tip := theirs
	switch {
	case files == "":
	case !owners && files == r.git.treeID(ctx, head) && r.git.value(ctx, "rev-parse", head+"^@") == theirs:
		tip = head // it is just the commit that we would make
	default:
		if tip, err = r.commitTree(ctx, files, theirs); err != nil {
			return false, err
		}
	}
	if tip == "" {
		return false, nil
	}

	newHead := tip
	if owners {
		r.notice("%s has commits that sync did not make; it leaves those for you to push", r.Repo)
		newHead = head
		if !r.git.isAncestor(ctx, tip, head) {
			if newHead, err = r.commitTree(ctx, merged, head, tip); err != nil {
				return false, err
			}
		}
	}
	if err := r.updateLive(ctx, head, merged, purged, up); err != nil {
		return false, err
	}
	if err := r.moveBranch(ctx, head, newHead); err != nil {
		return false, err
	}
	r.Seen = theirs
	if tip == theirs {
		return false, nil
	}
	if err := r.push(ctx, up, tip, theirs); err != nil {
		return true, remoteError{err}
	}
	r.Seen = tip
	return false, nil
}

// base is the newest commit here that the remote has, or once had.
func (r *run) base(ctx context.Context, up upstream, theirs string) string {
	// The fork point comes from git's log of the remote branch, so it knows of the owner's own pushes and pulls.
	forkPoint := r.git.value(ctx, "merge-base", "--fork-point", up.tracking(), "HEAD")
	return r.git.value(ctx, append([]string{"merge-base", "HEAD"}, present(theirs, forkPoint, r.git.commitID(ctx, r.Seen))...)...)
}

func present(ids ...string) []string {
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// ownersCommits reports whether a commit since base is not wholly sync's own.
func (r *run) ownersCommits(ctx context.Context, base string) (bool, error) {
	since := "HEAD"
	if base != "" {
		since = base + "..HEAD"
	}
	subjects, err := r.git.list(ctx, "log", "-z", "--no-show-signature", "--format=:%s", since, "--")
	if err != nil {
		return false, err
	}
	names, err := r.git.list(ctx, "log", "-z", "--no-show-signature", "--format=", "--name-only", "--no-renames", "--root", since, "--")
	return slices.ContainsFunc(subjects, func(subject string) bool { return !strings.HasPrefix(subject, ":sync (") }) ||
		slices.ContainsFunc(names, func(name string) bool { return !r.synced(name) }), err
}

// outgoing is their tree with the synced files of merged, or empty if that
// changes nothing. Files are judged again here, since a commit by the owner or
// by an older release may hold a key.
func (r *run) outgoing(ctx context.Context, theirs, merged string) (string, error) {
	changes, err := r.git.diff(ctx, theirs, merged)
	if err != nil {
		return "", err
	}
	files := map[string]version{}
	for name, c := range changes {
		if !r.synced(name) {
			continue
		}
		why := ""
		if c.to.id != "" {
			content, err := r.git.raw(ctx, "cat-file", "-p", c.to.id)
			if err != nil && c.to.regular() {
				return "", err
			}
			why = r.contentObjection(ctx, name, content)
		}
		if why != "" {
			r.holdBack(name, why)
		} else {
			files[name] = c.to
		}
	}
	if len(files) == 0 {
		return "", nil
	}
	return r.patched(ctx, theirs, files)
}

func (r *run) commitTree(ctx context.Context, files string, parents ...string) (string, error) {
	args := []string{"commit-tree", "-m", r.message, files}
	for _, parent := range present(parents...) {
		args = append(args, "-p", parent)
	}
	return r.git.output(ctx, args...)
}

func (r *run) push(ctx context.Context, up upstream, tip, theirs string) error {
	// Nothing is forced, as tip descends from theirs. The lease stops the push if
	// theirs was purged since we fetched it.
	branch := "refs/heads/" + up.branch
	err := r.git.run(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--force-with-lease="+branch+":"+theirs,
		"--", up.remote, tip+":"+branch)
	if err != nil {
		return err
	}
	r.did("pushed to %s", up)
	return r.git.do(ctx, []string{"config", "branch." + r.Branch + ".remote", up.remote}, []string{"config", "branch." + r.Branch + ".merge", branch})
}

// updateLive changes the live files from head to merged, and keeps the edits
// that are not committed. The agents see only the finished result.
func (r *run) updateLive(ctx context.Context, head, merged string, purged bool, up upstream) error {
	arriving, err := r.git.diff(ctx, head, merged)
	if err != nil || len(arriving) == 0 {
		return err
	}
	var inTheWay []string
	modes := map[string]fs.FileMode{}
	for name := range arriving {
		file := filepath.Join(r.Repo, name)
		info, err := os.Lstat(file)
		if err == nil && info.IsDir() {
			continue
		}
		inTheWay = append(inTheWay, name)
		if err == nil && info.Mode().IsRegular() {
			modes[file] = info.Mode().Perm()
		}
		// The remote no longer has the history that this could be restored from.
		if purged {
			if err := r.setAside(file, name); err != nil {
				return err
			}
		}
	}
	index, err := r.privateIndex(ctx, "index", head)
	if err != nil {
		return err
	}
	if err := index.fed(inTheWay).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	live, err := index.output(ctx, "write-tree")
	if err != nil {
		return err
	}
	files, err := r.merge(ctx, head, live, merged, up)
	if err != nil {
		return err
	}
	// read-tree changes nothing if a file that it would write was edited meanwhile.
	if err := index.run(ctx, "read-tree", "-m", "-u", live, files); err != nil {
		return err
	}
	r.did("pulled from %s", up)
	for file, mode := range modes {
		err = errors.Join(err, restoreMode(file, mode))
	}
	return errors.Join(err, r.linkAll(ctx))
}

// restoreMode gives a file that git wrote anew the permissions that it had. Git
// knows only whether a file is executable, and its word on that stands.
func restoreMode(file string, mode fs.FileMode) error {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // The file was deleted on another machine.
	}
	switch {
	case info.Mode()&0o100 == 0:
		mode &^= 0o111
	case mode&0o100 == 0:
		mode |= mode & 0o444 >> 2 // whoever may read it may run it
	}
	return os.Chmod(file, mode)
}

// moveBranch leaves alone whatever the owner has staged in other files.
func (r *run) moveBranch(ctx context.Context, from, to string) error {
	changes, err := r.git.diff(ctx, from, to)
	if err != nil {
		return err
	}
	if err := r.git.run(ctx, "update-ref", "-m", r.message, "HEAD", to, from); err != nil {
		return err
	}
	return r.git.unstage(ctx, slices.Collect(maps.Keys(changes)))
}
