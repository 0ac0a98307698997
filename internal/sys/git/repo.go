// Package git reads a repository that may be in use, and may be a stranger's.
// It takes none of git's locks, and runs no program that the repository's own
// config names.
package git

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Repo is one working tree of a repository. Its paths hold no symlinks.
type Repo struct {
	// Root is the top of the working tree, and GitDir holds its HEAD and index.
	Root, GitDir string
	// CommonDir is shared by all working trees, so it is the repository's key.
	CommonDir string
}

// Find returns the working tree that holds dir. It only reads files.
func Find(dir string) (Repo, bool) {
	if dir == "" {
		return Repo{}, false
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Repo{}, false
	}
	for dir = resolve("/", dir); dir != ""; dir = filepath.Dir(dir) {
		if repo, ok := at(dir); ok {
			return repo, true
		}
		if dir == "/" {
			break
		}
	}
	return Repo{}, false
}

// at returns the working tree whose top is root.
func at(root string) (Repo, bool) {
	gitDir := resolve(root, ".git")
	if gitDir == "" {
		return Repo{}, false
	}
	if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
		gitDir = resolve(root, target)
	}
	if gitDir == "" || !exists(gitDir, "HEAD") {
		return Repo{}, false
	}
	repo := Repo{Root: root, GitDir: gitDir, CommonDir: gitDir}
	if common := readLine(filepath.Join(gitDir, "commondir")); common != "" {
		repo.CommonDir = resolve(gitDir, common)
	}
	return repo, repo.CommonDir != "" && exists(repo.CommonDir, "objects") && exists(repo.CommonDir, "refs")
}

// Linked reports whether this working tree was made by `git worktree add`.
func (r Repo) Linked() bool { return r.GitDir != r.CommonDir }

// Name is the repository's name, the same in each of its working trees.
func (r Repo) Name() string {
	if !r.Linked() {
		return filepath.Base(r.Root)
	}
	name := filepath.Base(r.CommonDir)
	if strings.HasPrefix(name, ".") { // .git, or the .bare of a folder of worktrees
		return filepath.Base(filepath.Dir(r.CommonDir))
	}
	return strings.TrimSuffix(name, ".git")
}

// Worktrees lists the top of each working tree that still exists, the main one first.
func (r Repo) Worktrees() []string {
	candidates := []string{filepath.Dir(r.CommonDir), r.Root}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		dir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		if dotGit := readLine(filepath.Join(dir, "gitdir")); dotGit != "" {
			candidates = append(candidates, resolve(dir, filepath.Dir(dotGit)))
		}
	}
	var roots []string
	for _, root := range candidates {
		if tree, ok := at(root); ok && root != "" && tree.CommonDir == r.CommonDir && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// Operation is a git command that stopped half-way and waits to be continued.
type Operation string

// The operations, as the user is shown them. The zero value is none.
const (
	Rebasing      Operation = "REBASING"
	Merging       Operation = "MERGING"
	CherryPicking Operation = "CHERRY-PICKING"
)

// Operation says what this working tree is in the middle of.
func (r Repo) Operation() Operation {
	switch {
	case exists(r.GitDir, "rebase-merge"), exists(r.GitDir, "rebase-apply/rebasing"):
		return Rebasing
	case exists(r.GitDir, "MERGE_HEAD"):
		return Merging
	case exists(r.GitDir, "CHERRY_PICK_HEAD"), strings.HasPrefix(readLine(filepath.Join(r.GitDir, "sequencer/todo")), "pick "):
		return CherryPicking
	}
	return ""
}

// Branch is the branch that HEAD's own file names. It is empty on a detached HEAD, and where refs are kept in a reftable.
func (r Repo) Branch() string {
	branch, ok := strings.CutPrefix(readLine(filepath.Join(r.GitDir, "HEAD")), "ref: refs/heads/")
	if !ok || branch == ".invalid" {
		return ""
	}
	return branch
}

// RebasedBranch is the branch that a rebase under way will move. HEAD is detached meanwhile.
func (r Repo) RebasedBranch() string {
	for _, state := range []string{"rebase-merge", "rebase-apply"} {
		if branch, ok := strings.CutPrefix(readLine(filepath.Join(r.GitDir, state, "head-name")), "refs/heads/"); ok {
			return branch
		}
	}
	return ""
}

// resolve is path, taken from base, without symlinks. It is empty if nothing is there.
func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path = base + "/" + path
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

const maxFile = 1 << 20

// readFile returns at most maxFile bytes of a regular file, and nothing for anything else.
func readFile(path string) string {
	f, _, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxFile))
	return string(data)
}

func readLine(path string) string { return strings.TrimRight(readFile(path), "\r\n") }
