// Package snapshot fingerprints a working tree, and keeps copies of it under
// refs/practice-watch/. It never touches the index, HEAD, a branch or a file,
// and runs no hook. All of it is too slow to run under the pass's lock.
package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/git"
)

// Tree is a working tree at one moment.
type Tree struct {
	// files has, for each path, something that changes when the file does.
	files map[string]string

	// The rest is set only in a repository.
	repo git.Repo
	// id is the git tree that holds all the files but those in leftOut.
	id      string
	leftOut []string
	tracked map[string]bool
}

// Scan reads the whole working tree that holds dir or, outside a repository,
// the folder itself. It passes over what skip names: absolute paths, and
// patterns such as ".handoff-*" for a file's own name.
func Scan(ctx context.Context, dir string, skip []string) (Tree, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Tree{}, err
	}
	skipped := newSkipList(skip)
	if repo, ok := git.Find(dir); ok && !ignores(ctx, repo, dir) {
		return scanRepo(ctx, repo, skipped)
	}
	return scanFolder(ctx, dir, skipped)
}

// ignores is true where dir is no part of the repository around it, such as one that holds a home folder's settings.
func ignores(ctx context.Context, repo git.Repo, dir string) bool {
	if dir == repo.Root {
		return false
	}
	_, err := repo.Output(ctx, "check-ignore", "-q", "--", dir)
	return err == nil
}

// Fingerprint is the same for two scans only if no file differs, those left out of snapshots included.
func (t Tree) Fingerprint() string {
	sum := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(t.files)) {
		fmt.Fprintf(sum, "%s\x00%s\x00", path, t.files[path])
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}

// FingerprintWithout is the Fingerprint of the other files.
func (t Tree) FingerprintWithout(paths []string) string {
	rest := Tree{files: maps.Clone(t.files)}
	for _, path := range paths {
		delete(rest.files, path)
	}
	return rest.Fingerprint()
}

// InRepo reports whether the tree can be kept as a snapshot.
func (t Tree) InRepo() bool { return t.id != "" }

// Has reports whether the tree holds a file.
func (t Tree) Has(path string) bool { return t.files[path] != "" }

// Tracks reports whether a file is in the repository's index.
func (t Tree) Tracks(path string) bool { return t.tracked[path] }

// ChangedSince lists the files that were added, changed or deleted since an earlier scan, sorted.
func (t Tree) ChangedSince(earlier Tree) []string {
	var changed []string
	for path, version := range t.files {
		if earlier.files[path] != version {
			changed = append(changed, path)
		}
	}
	for path := range earlier.files {
		if !t.Has(path) {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}

// skipList is what a scan passes over.
type skipList struct{ paths, patterns []string }

func newSkipList(skip []string) skipList {
	var list skipList
	for _, entry := range append([]string{dirs.State()}, skip...) {
		if !filepath.IsAbs(entry) {
			list.patterns = append(list.patterns, entry)
			continue
		}
		list.paths = append(list.paths, entry)
		if target, err := filepath.EvalSymlinks(entry); err == nil {
			list.paths = append(list.paths, target)
		}
	}
	return list
}

func (s skipList) has(path string) bool {
	for _, skipped := range s.paths {
		if rest, ok := strings.CutPrefix(path, skipped); ok && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return matchesAny(s.patterns, filepath.Base(path))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	})
}

// maxFolderFiles bounds a scan outside a repository, where nothing says what to ignore.
const maxFolderFiles = 500_000

var cacheFolders = []string{".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "__pycache__", ".cache"}

// scanFolder goes by each file's size and time.
func scanFolder(ctx context.Context, dir string, skipped skipList) (Tree, error) {
	tree := Tree{files: map[string]string{}}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == dir:
			return err
		case len(tree.files) > maxFolderFiles:
			return fmt.Errorf("%s is no repository, and has more than %d files", dir, maxFolderFiles)
		case entry.IsDir() && (skipped.has(path) || slices.Contains(cacheFolders, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && !skipped.has(path):
			tree.note(strings.TrimPrefix(path, dir+"/"), stamp(path))
		}
		return ctx.Err()
	})
	return tree, err
}

// note records a file's version. An empty version means that there is no such file.
func (t Tree) note(path, version string) {
	if version == "" {
		delete(t.files, path)
	} else {
		t.files[path] = version
	}
}

// stamp stands in for the content of a file that is not read.
func stamp(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
}
