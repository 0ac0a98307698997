package spool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A spool's own files are named after its stem: prs.log has .prs.lock. Spools such
// as inbox.prs and inbox.mail have the same stem and must not share their seen ids.
// So the first to run claims the stem with a symlink, and the others use their
// whole name and a plus sign.

const (
	seenSuffix  = "-seen.json"
	lockSuffix  = ".lock"
	ownerSuffix = ".owner"
)

func seenPath(spool string) string  { return ownPrefix(spool) + seenSuffix }
func lockPath(spool string) string  { return ownPrefix(spool) + lockSuffix }
func alivePath(spool string) string { return ownPrefix(spool) + ".alive" }

func stem(name string) string {
	if name == filepath.Ext(name) {
		return name
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func stemPrefix(spool string) string {
	return filepath.Join(filepath.Dir(spool), "."+stem(filepath.Base(spool)))
}

// ownPrefix is how the paths of a spool's own files start.
func ownPrefix(spool string) string {
	name := filepath.Base(spool)
	whole := filepath.Join(filepath.Dir(spool), "."+name+"+")
	owner, err := os.Readlink(stemPrefix(spool) + ownerSuffix)
	switch {
	case owner == name:
		return stemPrefix(spool)
	case err == nil, exists(whole + lockSuffix), usedBySibling(spool):
		return whole
	}
	return stemPrefix(spool)
}

// usedBySibling reports whether seen ids that nobody has claimed are another
// spool's, because that one exists and this one does not.
func usedBySibling(spool string) bool {
	if exists(spool) || !exists(stemPrefix(spool)+seenSuffix) {
		return false
	}
	listing, _ := os.ReadDir(filepath.Dir(spool))
	return slices.ContainsFunc(listing, func(other fs.DirEntry) bool {
		return !other.IsDir() && stem(other.Name()) == stem(filepath.Base(spool))
	})
}

// claimStem takes the stem for a spool, unless another has it.
func claimStem(spool string) error {
	if ownPrefix(spool) != stemPrefix(spool) {
		return nil
	}
	err := os.Symlink(filepath.Base(spool), stemPrefix(spool)+ownerSuffix)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
