package configsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Side says whose version of a file wins a conflict.
type Side string

// The sides. With Neither, a conflict stops the sync.
const (
	Neither Side = ""
	Local   Side = "local"
	Remote  Side = "remote"
)

const howToChoose = "choose with `practice-watch sync --keep local` or `--keep remote`"

// Report is what a sync has to say, whether or not it failed.
type Report struct {
	Done []string
	// Notices are what it left out, and why.
	Notices []string
}

// conflictError stops a sync until a person has chosen.
type conflictError struct {
	repo, detail string
}

func (c conflictError) Error() string { return "conflict in " + c.repo + ": " + c.detail }

// run is one sync, under the lock.
type run struct {
	state
	Report
	keep  Side
	began time.Time
	git   tree
	// message is that of each commit.
	message string
}

func (r *run) did(format string, args ...any) { r.Done = append(r.Done, fmt.Sprintf(format, args...)) }

func (r *run) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notices, text) {
		r.Notices = append(r.Notices, text)
	}
}

// Sync links, commits, pulls and pushes.
func Sync(ctx context.Context, keep Side) (Report, error) {
	return resume(ctx, keep, func(r *run) error { return r.sync(ctx) })
}

// resume is locked for work that needs sync to be on. While it is off, no file is made.
func resume(ctx context.Context, keep Side, work func(*run) error) (Report, error) {
	if _, err := load(); err != nil {
		return Report{}, err
	}
	return locked(ctx, keep, func(r *run) (err error) {
		if r.state, err = load(); err != nil {
			return err
		}
		return work(r)
	})
}

// locked waits its turn, since the sync that is running may have missed our changes.
func locked(ctx context.Context, keep Side, work func(*run) error) (Report, error) {
	if err := os.MkdirAll(own(""), 0o700); err != nil {
		return Report{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, 5*gitTimeout)
	defer cancel()
	lock := flock.New(own("lock"))
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return Report{}, fmt.Errorf("waiting for another sync: %w", err)
	}
	defer lock.Close()
	r := run{keep: keep, began: time.Now()}
	err := work(&r)
	if logErr := r.log(err); logErr != nil {
		r.notice("cannot write the log: %v", logErr)
	}
	return r.Report, err
}

const maxLog = 256 << 10

func (r *run) log(failure error) error {
	if info, err := os.Stat(own("sync.log")); err == nil && info.Size() > maxLog {
		if err := os.Rename(own("sync.log"), own("sync.log.1")); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(own("sync.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	lines := slices.Concat(r.Done, r.Notices)
	if failure != nil {
		lines = append(lines, "failed: "+failure.Error())
	}
	stamp := r.began.Format(time.RFC3339) + " "
	_, err = f.WriteString(stamp + strings.Join(lines, "\n"+stamp) + "\n")
	return errors.Join(err, f.Close())
}

// pushTries allows for other machines pushing between our fetch and our push.
const pushTries = 3

func (r *run) sync(ctx context.Context) (err error) {
	// Else git would look in the folders above, and links to a missing repository would be removed.
	if !exists(filepath.Join(r.Repo, ".git")) {
		return fmt.Errorf("%s is no longer a git repository: restore it, or run `practice-watch sync off`", r.Repo)
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	r.git, r.message = newTree(r.Repo), "sync ("+host+")"
	if r.git.run(ctx, "var", "GIT_COMMITTER_IDENT") != nil {
		r.git = r.git.withConfig("user.name=practice-watch").withConfig("user.email=practice-watch@" + host)
	}
	for range pushTries {
		var again bool
		if again, err = r.round(ctx); !again {
			break
		}
	}
	if errors.As(err, &conflictError{}) {
		return errors.Join(err, os.WriteFile(own("conflict"), nil, 0o600))
	}
	if err == nil && len(r.Done) == 0 {
		r.did("up to date")
	}
	return err
}

// round fetches first, so that no wait on the network lies between reading the
// live files and updating them.
func (r *run) round(ctx context.Context) (again bool, err error) {
	unmerged, err := r.git.unmerged(ctx)
	if err != nil {
		return false, err
	}
	if len(unmerged) > 0 || halfway(r.Repo) {
		return false, conflictError{r.Repo, "a rebase, merge or stash is unfinished there: finish or abort it, and sync again"}
	}
	up, err := r.upstream(ctx)
	if err != nil {
		return false, err
	}
	var offline error
	if up.remote != "" {
		if offline = r.git.run(ctx, "fetch", "--quiet", "--prune", "--", up.remote); offline == nil {
			if up, err = r.join(ctx, up); err != nil {
				return false, err
			}
		}
	}
	if err := r.linkAll(); err != nil {
		return false, err
	}
	if err := cmp.Or(r.commit(ctx), offline); err != nil {
		return false, err
	}
	theirs := r.git.commitID(ctx, up.tracking())
	if theirs != "" && r.git.run(ctx, "merge-base", "--is-ancestor", theirs, "HEAD") != nil {
		if err := r.pull(ctx, theirs, up); err != nil {
			return false, err
		}
		if err := r.linkAll(); err != nil {
			return false, err
		}
	}
	if err := os.RemoveAll(own("conflict")); err != nil {
		return false, err
	}
	if up.remote == "" {
		r.notice("%s has no remote, so nothing leaves this machine: add one with `git remote add origin URL`", r.Repo)
	} else if r.git.commitID(ctx, "HEAD") != theirs {
		if err := r.git.run(ctx, "push", "--quiet", "--set-upstream", "--", up.remote, "HEAD:refs/heads/"+up.branch); err != nil {
			return true, err
		}
		r.did("pushed to %s", up)
	}
	return false, nil
}

type upstream struct{ remote, branch string }

func (u upstream) String() string   { return u.remote + "/" + u.branch }
func (u upstream) tracking() string { return "refs/remotes/" + u.String() }

func (r *run) upstream(ctx context.Context) (upstream, error) {
	branch := r.git.value(ctx, "branch", "--show-current")
	if branch == "" {
		return upstream{}, fmt.Errorf("%s is on no branch: switch to one, and sync again", r.Repo)
	}
	up := upstream{
		r.git.value(ctx, "config", "branch."+branch+".remote"),
		cmp.Or(strings.TrimPrefix(r.git.value(ctx, "config", "branch."+branch+".merge"), "refs/heads/"), branch),
	}
	if up.remote == "" && r.git.value(ctx, "config", "remote.origin.url") != "" {
		up.remote = "origin"
	}
	return up, nil
}

// join starts a repository that has no commit yet from the remote's branch,
// which another machine may have named differently.
func (r *run) join(ctx context.Context, up upstream) (upstream, error) {
	if r.git.commitID(ctx, "HEAD") != "" {
		return up, nil
	}
	if r.git.commitID(ctx, up.tracking()) == "" {
		up.branch = cmp.Or(r.git.value(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(refname:lstrip=3)",
			"refs/remotes/"+up.remote), up.branch)
	}
	if r.git.commitID(ctx, up.tracking()) == "" {
		return up, nil
	}
	return up, r.git.run(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "-B", up.branch, "--track", up.tracking())
}

// commit records the changes under our paths, less what is held back.
func (r *run) commit(ctx context.Context) error {
	changed, err := r.changes(ctx)
	if err != nil || len(changed) == 0 {
		return err
	}
	staging, err := r.staging(ctx)
	if err != nil {
		return err
	}
	if err := staging.fed(changed).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	for _, name := range changed {
		if objection(filepath.Join(r.Repo, name)) != "" {
			return fmt.Errorf("%s changed while it was being committed: sync again", name)
		}
	}
	if staging.run(ctx, "diff-index", "--quiet", "--cached", "HEAD") != nil {
		if err := staging.run(ctx, "commit", "--quiet", "--message", r.message); err != nil {
			return err
		}
		r.did("committed %s", summary(changed))
	}
	return r.git.fed(changed).run(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}

func (r *run) changes(ctx context.Context) (changed []string, err error) {
	args := []string{"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--"}
	for _, p := range r.Paths {
		args = append(args, p.Name)
	}
	entries, err := r.git.list(ctx, args...)
	for _, entry := range entries {
		name := entry[len("XY "):]
		if litter(name) {
			continue
		}
		if strings.HasSuffix(name, "/") {
			r.notice("held back %s, as it is a git repository of its own", name)
		} else if why := objection(filepath.Join(r.Repo, name)); why != "" {
			r.notice("held back %s, as %s", name, why)
		} else {
			changed = append(changed, name)
		}
	}
	return changed, err
}

// staging is the repository with a private index that holds HEAD.
func (r *run) staging(ctx context.Context) (tree, error) {
	staging := r.git.withIndex(own("index"))
	// A killed sync may have left either, and our own lock says that it is dead.
	if err := errors.Join(os.RemoveAll(own("index")), os.RemoveAll(own("index.lock"))); err != nil {
		return staging, err
	}
	return staging, staging.run(ctx, "read-tree", cmp.Or(r.git.commitID(ctx, "HEAD"), "--empty"))
}

func summary(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
