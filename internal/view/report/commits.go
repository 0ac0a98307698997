package report

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

const (
	maxCommits = 200
	maxSubject = 200
	gitTimeout = 10 * time.Second
	// commitLag is how long after a commit the command that made it may end.
	commitLag = time.Minute
)

// readGit adds what a record can miss: the name of a quiet commit, and commits
// made by a script, a subagent or an agent whose records are out of reach.
func readGit(ctx context.Context, lines []Line) {
	var recorded []wake.Commit
	changes := map[string]Change{}
	for i := range lines {
		l := &lines[i]
		if err := l.readCheckout(ctx, changes); err != nil {
			l.Gaps = append(l.Gaps, mask.Secrets(err.Error()))
		}
		l.nameQuietCommits()
		recorded = append(recorded, l.Commits...)
	}
	for i := range lines {
		l := &lines[i]
		for _, c := range l.OtherCommits {
			// Where lines share a checkout, each commit counts for one of them.
			if change, uncounted := changes[c.Hash]; uncounted && (among(l.Commits, c) || !among(recorded, c)) {
				l.Change, l.counted = l.Change.plus(change), append(l.counted, c.Hash)
				delete(changes, c.Hash)
			}
		}
		l.OtherCommits = slices.DeleteFunc(l.OtherCommits, func(c wake.Commit) bool { return among(recorded, c) })
	}
}

// among goes by subject too, since a rebase changes the hash.
func among(recorded []wake.Commit, c wake.Commit) bool {
	return slices.ContainsFunc(recorded, func(r wake.Commit) bool {
		return r.Hash != "" && (strings.HasPrefix(c.Hash, r.Hash) || strings.HasPrefix(r.Hash, c.Hash) || r.Subject == c.Subject)
	})
}

func (l *Line) nameQuietCommits() {
	for i, quiet := range slices.Backward(l.Commits) {
		for _, c := range slices.Backward(l.OtherCommits) {
			if quiet.Hash == "" && !c.At.After(quiet.At) && quiet.At.Sub(c.At) < commitLag && !among(l.Commits, c) {
				l.Commits[i] = c
				break
			}
		}
	}
}

// readCheckout finds the branch, and the commits behind HEAD from while the line was
// watched, oldest first. It adds the diffstat of each to changes, by its hash.
func (l *Line) readCheckout(ctx context.Context, changes map[string]Change) error {
	if l.Dir == "" {
		return nil
	}
	repo, found := git.Find(l.Dir)
	if !found {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	branch, _ := repo.Output(ctx, "branch", "--show-current") // if git fails, the log says so
	l.Branch = mask.Secrets(strings.TrimSpace(string(branch)))
	args := []string{
		"log", "--format=%x00%h %ct %s", "--numstat", "--no-textconv", "--reverse", fmt.Sprint("--max-count=", maxCommits), "--since=" + l.from.Format(time.RFC3339),
	}
	if !l.Watched {
		args = append(args, "--until="+l.to.Format(time.RFC3339))
	}
	out, err := repo.Output(ctx, append(args, "--ignore-missing", "HEAD", "--")...) // a new repository has no HEAD
	for entry := range strings.SplitSeq(string(out), "\x00") {
		head, numstat, _ := strings.Cut(entry, "\n")
		hash, rest, _ := strings.Cut(head, " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
			subject = fmt.Sprintf("%.*s", maxSubject, mask.Secrets(strings.TrimSpace(subject)))
			l.OtherCommits = append(l.OtherCommits, wake.Commit{Hash: hash, Subject: subject, At: time.Unix(seconds, 0).UTC()})
			sum := snapshot.Diffstat(strings.TrimSpace(numstat))
			changes[hash] = Change{sum.Files, sum.Added, sum.Removed}
		}
	}
	return err
}
