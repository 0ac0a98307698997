package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/git"
)

const (
	refPrefix = "refs/practice-watch/"
	// Lifetime is how long a snapshot is kept.
	Lifetime = 14 * 24 * time.Hour
	// maxLeftOut bounds the names in a snapshot's message, which is passed on a command line.
	maxLeftOut = 200
)

// ErrNoRepo means that a folder is in no repository, and so has no snapshots.
var ErrNoRepo = errors.New("not in a git repository")

var unsafeInRef = regexp.MustCompile(`[^A-Za-z0-9_/-]`)

// Ref is the ref of the snapshot with a name such as "WORK/TASK/before".
func Ref(name string) string {
	return refPrefix + unsafeInRef.ReplaceAllStringFunc(name, func(s string) string { return fmt.Sprintf("%%%x", s) })
}

// label is the body of a snapshot's commit message.
type label struct {
	Branch  string   `json:"branch,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
}

// Branch is the branch that the tree's repository is on now. It is empty if HEAD is detached.
func (t Tree) Branch(ctx context.Context) string {
	if !t.InRepo() {
		return ""
	}
	out, _ := t.repo.Output(ctx, "branch", "--show-current")
	return string(bytes.TrimSpace(out))
}

// Keep stores the tree as a commit with no parent under ref, which comes from Ref.
func (t Tree) Keep(ctx context.Context, ref string) error {
	if !t.InRepo() {
		return ErrNoRepo
	}
	if !strings.HasPrefix(ref, refPrefix) {
		return fmt.Errorf("%s is not under %s", ref, refPrefix)
	}
	body, err := json.Marshal(label{t.Branch(ctx), t.leftOut[:min(len(t.leftOut), maxLeftOut)]})
	if err != nil {
		return err
	}
	commit, err := t.repo.Private(ctx, os.DevNull, "commit-tree", "--no-gpg-sign", "-m", "practice-watch snapshot", "-m", string(body), t.id)
	if err != nil {
		return err
	}
	_, err = t.repo.Private(ctx, os.DevNull, "update-ref", "--no-deref", ref, string(bytes.TrimSpace(commit)))
	return err
}

func readLabel(ctx context.Context, repo git.Repo, ref string) (label, error) {
	var l label
	body, err := repo.Output(ctx, "log", "-1", "--format=%b", "--end-of-options", ref, "--")
	if err != nil {
		return l, fmt.Errorf("there is no snapshot %s; they are kept for %.0f days: %w", ref, Lifetime.Hours()/24, err)
	}
	return l, json.Unmarshal(body, &l)
}

// Prune drops the snapshots that have outlived Lifetime. Git's own clean-up then frees their space.
func Prune(ctx context.Context, dir string, now time.Time) error {
	repo, ok := git.Find(dir)
	if !ok {
		return nil
	}
	out, err := repo.Output(ctx, "for-each-ref", "--format=%(committerdate:unix) %(refname)", refPrefix)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(out)) {
		date, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, undated := strconv.ParseInt(date, 10, 64)
		if undated == nil && now.Sub(time.Unix(seconds, 0)) > Lifetime {
			if _, err := repo.Private(ctx, os.DevNull, "update-ref", "--no-deref", "-d", ref); err != nil {
				return err
			}
		}
	}
	return nil
}
