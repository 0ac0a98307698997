package wake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/git"
)

// place is the repository that is asked about, or a plain folder.
type place struct {
	repo git.Repo
	// root is the top of the working tree, or the folder.
	root string
	// roots are the repository's folders, under the names they may be recorded by.
	roots []string
	// verdicts remembers owns, which each agent asks for each of its sessions.
	verdicts map[string]bool
}

func existingPlace(dir string) (*place, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	return placeOf(dir), nil
}

func placeOf(dir string) *place {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	p := &place{root: resolved(dir), verdicts: map[string]bool{}}
	p.roots = []string{p.root}
	if repo, ok := git.Find(dir); ok {
		p.repo, p.root, p.roots = repo, repo.Root, repo.Worktrees()
	}
	// An agent that was started through a symlink may record the path as it was given.
	if rest, ok := below(p.root, resolved(dir)); ok {
		if alias := strings.TrimSuffix(dir, "/"+rest); !slices.Contains(p.roots, alias) && resolved(alias) == p.root {
			p.roots = append(p.roots, alias)
		}
	}
	return p
}

// resolved is dir without symlinks, as far as it still exists.
func resolved(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	if parent := filepath.Dir(dir); parent != dir {
		return filepath.Join(resolved(parent), filepath.Base(dir))
	}
	return dir
}

func (p *place) isRepo() bool { return p.repo.CommonDir != "" }

func (p *place) name() string {
	if p.isRepo() {
		return p.repo.Name()
	}
	return filepath.Base(p.root)
}

// owns reports whether a session that ran in dir belongs here.
func (p *place) owns(dir string) bool {
	if _, known := p.verdicts[dir]; !known {
		p.verdicts[strings.Clone(dir)] = p.holds(dir)
	}
	return p.verdicts[dir]
}

// holds takes a folder that was deleted to be in the repository that it was under.
func (p *place) holds(dir string) bool {
	if !filepath.IsAbs(dir) {
		return false
	}
	if !p.isRepo() {
		return resolved(dir) == p.root
	}
	for dir != "/" {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	repo, ok := git.Find(dir)
	return ok && repo.CommonDir == p.repo.CommonDir
}

// wasWorktree reports whether dir looks like a worktree that was removed once its
// branch had landed. Git forgets those, but people name them after the repository.
func (p *place) wasWorktree(dir string) bool {
	scratch := slices.ContainsFunc([]string{"/tmp/", "/var/", "/private/"}, func(top string) bool { return strings.HasPrefix(dir, top) })
	if scratch || !filepath.IsAbs(dir) || !strings.Contains(dir, "/"+p.name()) {
		return false
	}
	_, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist)
}

// below is path relative to dir, if it is dir or is inside it.
func below(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, dir)
	return strings.TrimPrefix(rest, "/"), dir != "" && ok && (rest == "" || rest[0] == '/')
}

const (
	gitTimeout = 5 * time.Second
	maxListed  = 20
)

func (p *place) readCheckout(ctx context.Context) (Checkout, error) {
	c := Checkout{Path: clean(p.root)}
	if !p.isRepo() {
		return c, errors.New("not a git repository")
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	status, err := p.repo.Status(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return c, errors.New("git status took too long")
	}
	if err != nil {
		return c, err
	}
	c.Branch, c.Detached, c.Head, c.DirtyFiles = clean(status.Branch), status.Detached, status.Head, new(len(status.Entries))
	c.Operation = strings.ToLower(string(p.repo.Operation()))
	for _, entry := range status.Entries[:min(len(status.Entries), maxListed)] {
		c.Dirty = append(c.Dirty, clean(entry.Path))
	}
	// This fails before the first commit.
	subject, _ := p.repo.Output(ctx, "log", "-1", "--no-notes", "--no-show-signature", "--format=%s")
	c.Subject = clean(string(subject))
	return c, nil
}
