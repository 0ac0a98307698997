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
)

const (
	maxCommits = 200
	gitTimeout = 10 * time.Second
	// commitLag is how long after a commit the command that made it may end.
	commitLag = time.Minute
)

// readGit adds what a record can miss: the name of a quiet commit, and commits
// made by a script, a subagent or an agent whose records are out of reach.
func readGit(ctx context.Context, lines []Line) {
	var recorded []wake.Commit
	for i := range lines {
		l := &lines[i]
		var err error
		if l.OtherCommits, err = l.gitLog(ctx); err != nil {
			l.Gaps = append(l.Gaps, mask.Secrets(err.Error()))
		}
		l.nameQuietCommits()
		recorded = append(recorded, l.Commits...)
	}
	for i := range lines {
		lines[i].OtherCommits = slices.DeleteFunc(lines[i].OtherCommits, func(c wake.Commit) bool { return among(recorded, c) })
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

// gitLog is the commits behind the checkout's HEAD from while the line was watched, oldest first.
func (l *Line) gitLog(ctx context.Context) ([]wake.Commit, error) {
	if l.Dir == "" {
		return nil, nil
	}
	repo, found := git.Find(l.Dir)
	if !found {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	args := []string{"log", "--format=%h %ct %<(200,trunc)%s", "--reverse", fmt.Sprint("--max-count=", maxCommits), "--since=" + l.from.Format(time.RFC3339)}
	if !l.Watched {
		args = append(args, "--until="+l.to.Format(time.RFC3339))
	}
	out, err := repo.Output(ctx, append(args, "--ignore-missing", "HEAD", "--")...) // a new repository has no HEAD
	var commits []wake.Commit
	for row := range strings.Lines(string(out)) {
		hash, rest, _ := strings.Cut(row, " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
			commits = append(commits, wake.Commit{Hash: hash, Subject: mask.Secrets(strings.TrimSpace(subject)), At: time.Unix(seconds, 0).UTC()})
		}
	}
	return commits, err
}
