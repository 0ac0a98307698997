package snapshot

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Change is what happened between two snapshots.
type Change struct {
	// Files, Added and Removed are the diffstat. The last two count lines.
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Branch is the branch at the later snapshot.
	Branch string `json:"branch,omitempty"`
	// ChangedTests and DeletedTests are test files that the earlier snapshot had.
	ChangedTests []string `json:"changed_tests,omitempty"`
	DeletedTests []string `json:"deleted_tests,omitempty"`
	// LeftOut names the files that either snapshot does not hold, and that the diffstat therefore lacks.
	LeftOut []string `json:"left_out,omitempty"`
}

// pair is two snapshots of one repository.
type pair struct {
	repo          git.Repo
	before, after string
	branch        string
	leftOut       []string
}

func findPair(ctx context.Context, dir, before, after string) (pair, error) {
	repo, ok := git.Find(dir)
	if !ok {
		return pair{}, ErrNoRepo
	}
	p := pair{repo: repo, before: before, after: after}
	for _, ref := range []string{before, after} {
		l, err := readLabel(ctx, repo, ref)
		if err != nil {
			return pair{}, err
		}
		p.branch, p.leftOut = l.Branch, append(p.leftOut, l.LeftOut...)
	}
	slices.Sort(p.leftOut)
	p.leftOut = slices.Compact(p.leftOut)
	return p, nil
}

// diff passes over the files that were left out, which would seem to be added or deleted.
func (p pair) diff(ctx context.Context, options ...string) ([]byte, error) {
	args := slices.Concat([]string{"diff-tree", "-r"}, options, []string{p.before, p.after, "--"})
	for _, name := range p.leftOut {
		args = append(args, ":(exclude,literal)"+name)
	}
	return p.repo.Output(ctx, args...)
}

// Compare sums up the change between the snapshots under two refs.
func Compare(ctx context.Context, dir, before, after string) (Change, error) {
	p, err := findPair(ctx, dir, before, after)
	if err != nil {
		return Change{}, err
	}
	counts, err := p.diff(ctx, "--numstat", "--find-renames")
	if err != nil {
		return Change{}, err
	}
	change := Diffstat(string(counts))
	change.Branch, change.LeftOut = p.branch, p.leftOut
	// Renaming a test is one way to switch it off, so here that counts as deleting it.
	names, err := p.repo.Output(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--diff-filter=DMT", before, after, "--")
	for file := range slices.Chunk(fields(names), 2) {
		switch {
		case len(file) < 2 || !isTest(file[1]):
		case file[0] == "D" && !slices.Contains(p.leftOut, file[1]):
			change.DeletedTests = append(change.DeletedTests, file[1])
		default:
			change.ChangedTests = append(change.ChangedTests, file[1])
		}
	}
	return change, err
}

// Diffstat sums up what git prints for --numstat.
func Diffstat(numstat string) (change Change) {
	for line := range strings.Lines(numstat) {
		added, rest, _ := strings.Cut(line, "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		// A binary file has dashes for numbers, and counts no lines.
		plus, _ := strconv.Atoi(added)
		minus, _ := strconv.Atoi(removed)
		change.Files, change.Added, change.Removed = change.Files+1, change.Added+plus, change.Removed+minus
	}
	return change
}

// Diff is the patch between the snapshots under two refs, masked. It holds the
// files' own bytes, so take control characters out before showing it in a terminal.
func Diff(ctx context.Context, dir, before, after string) (string, error) {
	p, err := findPair(ctx, dir, before, after)
	if err != nil {
		return "", err
	}
	patch, err := p.diff(ctx, "--patch", "--find-renames")
	return mask.Secrets(string(patch)), err
}

var (
	testFolders = strings.Fields("test tests Tests spec __tests__ __snapshots__ testdata e2e *.Tests")
	testFiles   = strings.Fields("*_test.* test_*.* *.test.* *.spec.* *_spec.* *Test.* *Tests.* *Spec.* test.* tests.* conftest.py *.bats *.feature")
)

// isTest goes by the usual names of each language.
func isTest(name string) bool {
	folders, file := path.Split(name)
	return matchesAny(testFiles, file) ||
		slices.ContainsFunc(strings.Split(folders, "/"), func(folder string) bool { return matchesAny(testFolders, folder) })
}
