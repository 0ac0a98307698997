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

	"github.com/practice-watch/practice-watch/internal/sys/mask"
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

// remoteError is a fetch or a push that failed.
type remoteError struct{ error }

// run is one sync, under the lock.
type run struct {
	state
	Report
	keep  Side
	began time.Time
	git   tree
	// message is that of each commit.
	message string
	// leftOut names what is held back or not linked.
	leftOut []string
	// clean has the digests of files that hold no key, so that each is searched once.
	clean map[string]bool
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
	r := run{keep: keep, began: time.Now(), clean: map[string]bool{}}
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

// sync also records what it left undone, for Trouble and Conflict.
func (r *run) sync(ctx context.Context) error {
	r.Flagged, r.Trouble = map[string][]string{}, nil
	err := r.rounds(ctx)
	// These lines reach the agents, so they quote nothing that the remote said.
	switch {
	case errors.As(err, &conflictError{}):
		r.Trouble = append(r.Trouble, "conflict in "+r.Repo)
		err = errors.Join(err, os.WriteFile(own("conflict"), nil, 0o600))
	case errors.As(err, &remoteError{}):
		r.Trouble = append(r.Trouble, "the remote is failing")
	case err != nil:
		r.Trouble = append(r.Trouble, "the last sync failed")
	default:
		err = os.RemoveAll(own("conflict"))
		if len(r.Done) == 0 {
			r.did("up to date")
		}
	}
	if len(r.leftOut) > 0 {
		slices.Sort(r.leftOut)
		r.Trouble = append(r.Trouble, mask.Secrets("held back "+summary(slices.Compact(r.leftOut))))
	}
	return errors.Join(err, r.save())
}

func (r *run) rounds(ctx context.Context) error {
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
	for try := 1; ; try++ {
		again, err := r.round(ctx)
		if !again || try == pushTries {
			return err
		}
	}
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
		r.Seen = cmp.Or(r.Seen, r.git.commitID(ctx, up.tracking()))
		if err := r.git.run(ctx, "fetch", "--quiet", "--prune", "--", up.remote); err != nil {
			offline = remoteError{err}
		} else {
			up, err = r.join(ctx, up)
			if err != nil {
				return false, err
			}
		}
	}
	if err := r.linkAll(ctx); err != nil {
		return false, err
	}
	if err := r.commit(ctx); err != nil {
		return false, err
	}
	r.Branch = r.git.bornBranch(ctx)
	switch {
	case offline != nil:
		return false, offline
	case up.remote == "":
		r.notice("%s has no remote, so nothing leaves this machine: add one with `git remote add origin URL`", r.Repo)
		return false, nil
	}
	return r.exchange(ctx, up)
}
