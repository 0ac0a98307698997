// Package userfile rewrites a file that belongs to the user.
package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const maxLinks = 40

// Write replaces a file's content in one step. It keeps the file's mode, and
// writes through a symlink, even one whose target does not exist yet.
func Write(path string, data []byte) error {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return replace(path, data)
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return fmt.Errorf("%s: too many levels of symbolic links", path)
}

func replace(path string, data []byte) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
	case err != nil:
		return err
	case info.Mode()&0o200 == 0:
		return fmt.Errorf("%s is read-only", path)
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
