package configsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Init turns sync on and runs the first one. source is a working tree, which is
// used where it is; a new or empty folder, which becomes one; or anything that
// git can clone. wanted are the config paths to sync, or none for the usual set.
// Run again with the same source, it adds paths.
func Init(ctx context.Context, source string, wanted []string) (Report, error) {
	paths, err := choose(wanted)
	if err != nil {
		return Report{}, err
	}
	return locked(ctx, Neither, func(r *run) error {
		before, err := load()
		if err != nil && !errors.Is(err, ErrOff) {
			return err
		}
		r.state = before
		if err := r.open(ctx, source); err != nil {
			return err
		}
		for _, p := range paths {
			if !slices.ContainsFunc(r.Paths, func(old path) bool { return old.Name == p.Name }) {
				r.Paths = append(r.Paths, p)
			}
		}
		r.Version = stateVersion
		r.Branch = newTree(r.Repo).bornBranch(ctx)
		if err := r.save(); err != nil {
			return err
		}
		return r.sync(ctx)
	})
}

// clonePath is with the user's data, not their state: the live config is in it.
func clonePath() string {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		data = filepath.Join("/", os.Getenv("HOME"), ".local", "share")
	}
	return filepath.Join(data, "practice-watch", "config")
}

// open sets r.Repo to the working tree for source.
func (r *run) open(ctx context.Context, source string) (err error) {
	if source == "" {
		return errors.New("the repository's name is empty")
	}
	dir, inPlace := clonePath(), false
	// As git has it, a colon before the first slash makes a URL.
	if first, _, _ := strings.Cut(source, "/"); exists(source) || !strings.Contains(first, ":") {
		if source, err = filepath.Abs(source); err != nil {
			return err
		}
		entries, _ := os.ReadDir(source)
		inPlace = exists(filepath.Join(source, ".git")) || len(entries) == 0 && !strings.HasSuffix(source, ".git")
	}
	if inPlace {
		dir = source
	}
	for _, f := range folders() {
		if inside, err := filepath.Rel(f.dir, dir); err == nil && filepath.IsLocal(inside) {
			return fmt.Errorf("%s is in an agent's config folder: keep the repository apart from it", dir)
		}
	}
	if resolved, _ := filepath.EvalSymlinks(dir); r.Repo != "" && resolved != r.Repo && dir != r.Repo {
		return fmt.Errorf("config is already synced with %s: run `practice-watch sync off` first", r.Repo)
	}
	switch outside := newTree("/"); {
	case exists(filepath.Join(dir, ".git")):
		if !inPlace && newTree(dir).value(ctx, "config", "remote.origin.url") != source {
			return fmt.Errorf("%s is a clone of another repository: run `practice-watch sync off`, and move it away", dir)
		}
	case inPlace:
		if err = os.Mkdir(dir, 0o700); err == nil || os.IsExist(err) {
			err = outside.run(ctx, "init", "--quiet", "--", dir)
		}
	default:
		if err = os.MkdirAll(filepath.Dir(dir), 0o700); err == nil {
			err = outside.run(ctx, "clone", "--quiet", "--origin=origin", "--", source, dir)
		}
	}
	if err != nil {
		return err
	}
	r.did("the repository is %s", dir)
	r.Repo, err = filepath.EvalSymlinks(dir)
	return err
}

// Off puts a copy in the place of each link and turns sync off. The repository stays.
func Off(ctx context.Context) (Report, error) {
	return resume(ctx, Neither, func(r *run) error {
		for _, p := range r.Paths {
			if info, err := os.Lstat(p.Live); err != nil || info.Mode().Type() != os.ModeSymlink {
				continue
			}
			if err := unlink(p.Live, filepath.Join(r.Repo, p.Name)); err != nil {
				return err
			}
		}
		r.did("sync is off, and %s is no longer used", r.Repo)
		return errors.Join(os.RemoveAll(own("conflict")), os.Remove(own("state.json")))
	})
}
