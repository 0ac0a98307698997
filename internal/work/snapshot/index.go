package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// MaxFileSize is the largest new or changed file that a snapshot holds.
const MaxFileSize = 5 << 20

// keyFiles are names that hold keys whatever their content looks like, unless they are also among templates.
var (
	keyFiles = strings.Fields(`.env .env.* *.env .envrc .netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd
		credentials credentials.json .credentials.json secrets.json secrets.y*ml secrets.toml *.tfvars *.tfstate
		id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx`)
	templates = strings.Fields("*.example *.sample *.template *.dist")
)

func namesKeyFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return matchesAny(keyFiles, name) && !matchesAny(templates, name)
}

// index is a private copy of a repository's index. Starting from a copy means
// that only the files which differ from HEAD have to be read.
type index struct {
	repo git.Repo
	path string
}

func copyIndex(repo git.Repo, dir string) (index, error) {
	private := index{repo, filepath.Join(dir, "index")}
	f, info, err := textfile.Open(filepath.Join(repo.GitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		return private, nil
	}
	if err != nil {
		return private, err
	}
	defer f.Close()
	data, err := io.ReadAll(f)
	if err != nil {
		return private, err
	}
	if err := os.WriteFile(private.path, data, 0o600); err != nil {
		return private, err
	}
	// Git goes by the index's time to notice a file that changed just as the index was written.
	return private, os.Chtimes(private.path, info.ModTime(), info.ModTime())
}

// list runs a command whose output has a NUL after each field.
func (x index) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := x.repo.Private(ctx, x.path, args...)
	return fields(out), err
}

func fields(out []byte) []string {
	all := strings.Split(string(out), "\x00")
	return all[:len(all)-1]
}

// listFor is list for a command that takes paths, as many at a time as a command line holds.
func (x index) listFor(ctx context.Context, paths []string, args ...string) ([]string, error) {
	const maxBytes = 256 << 10
	var all []string
	for len(paths) > 0 {
		count := 0
		for size := 0; count < len(paths) && size < maxBytes; count++ {
			size += len(paths[count]) + 16
		}
		out, err := x.list(ctx, slices.Concat(args, []string{"--"}, paths[:count])...)
		if err != nil {
			return nil, err
		}
		all, paths = append(all, out...), paths[count:]
	}
	return all, nil
}

// entry is one file in an index.
type entry struct {
	path, version string
	submodule     bool
	// hidden means that git was told not to look at the file.
	hidden bool
}

func (x index) entries(ctx context.Context) ([]entry, error) {
	lines, err := x.list(ctx, "ls-files", "-z", "--stage", "-v")
	var entries []entry
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		tag, version, _ := strings.Cut(about, " ")
		entries = append(entries, entry{path, version, strings.HasPrefix(version, "160000"), tag != "H" && tag != "M"})
	}
	return entries, err
}

// changed lists the files that differ from HEAD or are untracked. Those that
// git would pass through a filter, such as LFS or encryption, are in filtered too.
func (x index) changed(ctx context.Context) (paths []string, filtered map[string]bool, err error) {
	lines, err := x.list(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	if err != nil {
		return nil, nil, err
	}
	for _, line := range lines {
		paths = append(paths, strings.TrimSuffix(line[len("XY "):], "/"))
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	attributes, err := x.listFor(ctx, paths, "check-attr", "-z", "filter")
	filtered = map[string]bool{}
	for attribute := range slices.Chunk(attributes, 3) {
		filtered[attribute[0]] = len(attribute) == 3 && attribute[2] != "unspecified" && attribute[2] != "unset"
	}
	return paths, filtered, err
}

func scanRepo(ctx context.Context, repo git.Repo, skipped skipList) (Tree, error) {
	dir, err := os.MkdirTemp("", "practice-watch-index")
	if err != nil {
		return Tree{}, err
	}
	defer os.RemoveAll(dir)
	x, err := copyIndex(repo, dir)
	if err != nil {
		return Tree{}, err
	}
	tree := Tree{files: map[string]string{}, repo: repo, tracked: map[string]bool{}}
	add, remove, err := tree.sortOut(ctx, x, skipped)
	if err != nil {
		return Tree{}, err
	}
	if _, err := x.listFor(ctx, remove, "update-index", "--force-remove"); err != nil {
		return Tree{}, err
	}
	if _, err := x.listFor(ctx, add, "update-index", "--add", "--remove", "--replace"); err != nil {
		return Tree{}, err
	}
	entries, err := x.entries(ctx)
	if err != nil {
		return Tree{}, err
	}
	for _, e := range entries {
		tree.files[e.path] = e.version + tree.files[e.path]
	}
	id, err := repo.Private(ctx, x.path, "write-tree", "--missing-ok")
	tree.id = string(bytes.TrimSpace(id))
	return tree, err
}

// sortOut says which files to add to the index and which to take out of it. It
// notes the version of each file whose changes the index will not show.
func (t *Tree) sortOut(ctx context.Context, x index, skipped skipList) (add, remove []string, err error) {
	entries, err := x.entries(ctx)
	if err != nil {
		return nil, nil, err
	}
	changed, filtered, err := x.changed(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		t.tracked[e.path] = true
		full := filepath.Join(t.repo.Root, e.path)
		switch {
		case skipped.has(full):
			remove = append(remove, e.path)
		case e.submodule || namesKeyFile(e.path):
			changed = append(changed, e.path)
		case e.hidden:
			t.note(e.path, stamp(full))
		}
	}
	slices.Sort(changed)
	for _, path := range slices.Compact(changed) {
		full := filepath.Join(t.repo.Root, path)
		if skipped.has(full) {
			continue
		}
		version, keep, err := inspect(ctx, full, skipped)
		if err != nil {
			return nil, nil, err
		}
		if keep && !filtered[path] {
			add = append(add, path)
			continue
		}
		remove = append(remove, path)
		t.note(path, version)
		if version != "" {
			t.leftOut = append(t.leftOut, path)
		}
	}
	return add, remove, nil
}

// inspect says whether a snapshot may hold a file, and gives a version for it in case it may not.
func inspect(ctx context.Context, path string, skipped skipList) (version string, keep bool, err error) {
	info, unseen := os.Lstat(path)
	switch {
	case unseen != nil:
	case info.IsDir():
		if inner, ok := git.Find(path); ok && inner.Root == path {
			tree, err := scanRepo(ctx, inner, skipped)
			return tree.Fingerprint(), false, err
		}
	case info.Mode()&fs.ModeSymlink != 0:
		return stamp(path), true, nil
	case !info.Mode().IsRegular() || info.Size() > MaxFileSize:
		return stamp(path), false, nil
	default:
		version, keep = inspectContent(path)
	}
	return version, keep, ctx.Err()
}

func inspectContent(path string) (version string, keep bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return stamp(path), false
	}
	// Without its NULs, a key in UTF-16 reads as it does in ASCII.
	holdsKey := namesKeyFile(path) || mask.Holds(string(bytes.ReplaceAll(data, []byte{0}, nil)))
	return fmt.Sprintf("%x", sha256.Sum256(data)), !holdsKey
}
