package configsync

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// linkAll makes each live path a link into the repository. One that cannot be
// linked is a notice, and stops no other.
func (r *run) linkAll() error {
	for i := range r.Paths {
		if err := r.link(&r.Paths[i]); err != nil {
			r.notice("%s is not linked: %v", r.Paths[i].Live, err)
		}
		// git makes files readable by all, and one that is held back holds a key.
		if err := os.Chmod(filepath.Join(r.Repo, filepath.Dir(r.Paths[i].Name)), 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.save()
}

func (r *run) link(p *path) error {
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
		if p.Linked = exists(stored); !p.Linked {
			return os.Remove(p.Live)
		}
		return nil
	case live.Mode().Type() == fs.ModeSymlink:
		p.Linked = false
		return errors.New("it is already a link to somewhere else")
	default:
		if err := r.takeIn(*p, stored); err != nil {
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

// takeIn copies a live file or folder into the repository. Before the first
// link, neither version is known to be the newer, so only the user may choose.
func (r *run) takeIn(p path, stored string) error {
	differing, err := differences(p.Live, stored)
	if err != nil {
		return err
	}
	if why := objection(p.Live); why != "" && !p.Linked && (r.keep != Remote || len(differing) == 0) {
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
		} else if err = os.RemoveAll(to); err == nil {
			err = copyAll(from, to, true) // it may hold an edit that was never committed
		}
		if err != nil {
			return err
		}
	}
	return copyAll(p.Live, stored, !remoteWins)
}

// setAside keeps a version that lost and that git has no record of.
func (r *run) setAside(file, name string) error {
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

// differences lists what is under both a and b, with other contents.
func differences(a, b string) (names []string, err error) {
	err = filepath.WalkDir(a, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(a, file)
		other, missing := os.Lstat(filepath.Join(b, name))
		switch {
		case err != nil:
			return err
		case missing == nil && entry.IsDir() != other.IsDir():
			return fmt.Errorf("of %s and %s, one is a folder and one is not", file, filepath.Join(b, name))
		case missing == nil && !entry.IsDir() && !litter(name) && !bytes.Equal(contents(file), contents(filepath.Join(b, name))):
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
		switch {
		case entry.IsDir():
			return os.MkdirAll(place, 0o700)
		case !overwrite && exists(place):
			return nil
		case entry.Type() == fs.ModeSymlink:
			return copyLink(file, name, place)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", file)
		}
		info, err := entry.Info()
		if err != nil {
			return err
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
