package configsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// linkAll makes each live path a link into the repository. One that cannot be
// linked is a notice, and stops no other.
func (r *run) linkAll(ctx context.Context) error {
	reset := r.resetFolders()
	for i := range r.Paths {
		p := &r.Paths[i]
		if err := r.link(ctx, p, slices.Contains(reset, filepath.Dir(p.Live))); err != nil {
			r.notice("%s is not linked: %v", p.Live, err)
			if !errors.Is(err, errOtherLink) {
				r.leftOut = append(r.leftOut, p.Name)
			}
		}
		// git makes files readable by all, and one that is held back holds a key.
		if err := os.Chmod(filepath.Join(r.Repo, filepath.Dir(p.Name)), 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.save()
}

// errOtherLink is no trouble: the owner keeps that path in some other way.
var errOtherLink = errors.New("it is already a link to somewhere else")

func (r *run) link(ctx context.Context, p *path, folderReset bool) error {
	stored := filepath.Join(r.Repo, p.Name)
	live, err := os.Lstat(p.Live)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if !exists(stored) {
			p.Linked = false
			return nil
		}
	case err != nil:
		return err
	case leadsTo(p.Live, stored):
		// Another machine deleted it, and a dangling link would stop the agent from making it anew.
		p.Linked = exists(stored)
		if !p.Linked {
			return os.Remove(p.Live)
		}
		return nil
	case live.Mode().Type() == fs.ModeSymlink:
		p.Linked = false
		return errOtherLink
	default:
		if err := r.takeIn(ctx, p, stored, folderReset); err != nil {
			return err
		}
	}
	if err := replace(p.Live, func() error { return renameio.Symlink(stored, p.Live) }); err != nil {
		return err
	}
	r.did("linked %s", p.Live)
	p.Linked = true
	return nil
}

// takeIn copies a live file or folder into the repository. Before the first link,
// and after a reset, neither version is known to be the right one, so only the
// user may choose.
func (r *run) takeIn(ctx context.Context, p *path, stored string, folderReset bool) error {
	differing, err := differences(*p, stored)
	if err != nil {
		return err
	}
	for _, name := range differing {
		before, now := contents(filepath.Join(stored, name)), contents(filepath.Join(p.Live, name))
		if folderReset || startedAfresh(filepath.Join(p.Name, name), string(before), string(now)) {
			p.Linked = false
		}
	}
	if why := r.objection(ctx, p.Name, p.Live); why != "" && !p.Linked && (r.keep != Remote || len(differing) == 0) {
		return fmt.Errorf("held back, as %s", why)
	}
	if len(differing) > 0 && !p.Linked && r.keep == Neither {
		return fmt.Errorf("it differs from %s, and both are left as they are; %s", filepath.Join(stored, differing[0]), howToChoose)
	}
	remoteWins := !p.Linked && r.keep == Remote
	for _, name := range differing {
		from, to := filepath.Join(stored, name), own(filepath.Join("replaced", p.Name, name))
		if remoteWins {
			err = r.setAside(filepath.Join(p.Live, name), filepath.Join(p.Name, name))
		} else {
			// The replaced version may hold an edit that was never committed.
			err = errors.Join(os.RemoveAll(to), copyAll(from, to, true))
		}
		if err != nil {
			return err
		}
	}
	if info, err := os.Lstat(p.Live); err == nil && info.Mode().IsRegular() && remoteWins {
		if err := restoreMode(stored, info.Mode().Perm()); err != nil {
			return err
		}
	}
	return copyAll(p.Live, stored, !remoteWins)
}

// setAside keeps this machine's version of a file that is about to be replaced.
func (r *run) setAside(file, name string) error {
	if !exists(file) {
		return nil
	}
	kept := own(filepath.Join("set-aside", r.began.Format("20060102-150405.000"), name))
	if err := copyAll(file, kept, true); err != nil {
		return err
	}
	r.notice("this machine's %s is kept as %s", name, kept)
	return nil
}

// replace runs put, which renames something onto live. No rename can replace a
// folder, so one is moved away first and removed only afterwards.
func replace(live string, put func() error) error {
	if err := os.MkdirAll(filepath.Dir(live), 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(live); err != nil || !info.IsDir() {
		return put()
	}
	away, err := os.MkdirTemp(filepath.Dir(live), ".before-sync-")
	if err != nil {
		return err
	}
	old := filepath.Join(away, filepath.Base(live))
	if err := os.Rename(live, old); err != nil {
		return errors.Join(err, os.Remove(away))
	}
	if err := put(); err != nil {
		return errors.Join(err, os.Rename(old, live), os.Remove(away))
	}
	return os.RemoveAll(away)
}

// unlink puts a copy in the place of a link.
func unlink(live, stored string) error {
	if !leadsTo(live, stored) {
		return nil
	}
	if !exists(stored) {
		return os.Remove(live)
	}
	staging, err := os.MkdirTemp(filepath.Dir(live), ".after-sync-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	duplicate := filepath.Join(staging, filepath.Base(live))
	if err := copyAll(stored, duplicate, true); err != nil {
		return err
	}
	if err := os.Remove(live); err != nil { // a folder cannot be renamed onto a link
		return err
	}
	return os.Rename(duplicate, live)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// leadsTo also holds where the user has linked a folder above live into the repository.
func leadsTo(live, stored string) bool {
	if target, _ := os.Readlink(live); target == stored {
		return true
	}
	resolved, err := filepath.EvalSymlinks(live)
	return err == nil && resolved == stored
}

// differences lists the files that are both live and stored, with other contents.
func differences(p path, stored string) (names []string, err error) {
	err = filepath.WalkDir(p.Live, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(p.Live, file)
		other, missing := os.Lstat(filepath.Join(stored, name))
		switch {
		case err != nil:
			return err
		case missing == nil && entry.IsDir() != other.IsDir():
			return fmt.Errorf("of %s and %s, one is a folder and one is not", file, filepath.Join(stored, name))
		case missing == nil && !entry.IsDir() && !litter(filepath.Join(p.Name, name)) && !bytes.Equal(contents(file), contents(filepath.Join(stored, name))):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// contents is a file's bytes, or a link's target.
func contents(file string) []byte {
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		data, _ := os.ReadFile(file)
		return data
	}
	target, _ := os.Readlink(file)
	return []byte(target)
}

// copyAll lays a file or folder over another, one whole file at a time.
func copyAll(from, to string, overwrite bool) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(from, file)
		place := filepath.Join(to, name)
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return errors.Join(os.MkdirAll(place, 0o700), os.Chmod(place, info.Mode().Perm()|0o700))
		case !overwrite && exists(place):
			return nil
		case entry.Type() == fs.ModeSymlink:
			return copyLink(file, name, place)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", file)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return renameio.WriteFile(place, data, 0o600, renameio.WithStaticPermissions(info.Mode().Perm()), renameio.IgnoreUmask())
	})
}

// copyLink keeps a relative link that leaves its folder pointing at the same
// place, as skill installers make them.
func copyLink(file, name, place string) error {
	target, err := os.Readlink(file)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(file))
		if err != nil {
			return err
		}
		target = filepath.Join(dir, target)
	}
	return renameio.Symlink(target, place)
}
