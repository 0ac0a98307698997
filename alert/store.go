package alert

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// maxStored is far above what a full outbox holds.
const maxStored = 32 << 20

// storedFile names a private file in the state folder. While that folder is full
// or read-only, the file is kept in a spare folder: a sender that cannot remember
// what it has sent would send it again on every pass. A spare copy is the newer
// one, and is removed as soon as the state folder can be written again.
type storedFile string

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// spareFolders are usually on other file systems than the state folder.
func spareFolders() []string {
	var folders []string
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir()} {
		if filepath.IsAbs(parent) {
			folders = append(folders, filepath.Join(parent, "practice-watch-"+digest(dirs.State())))
		}
	}
	return folders
}

// private reports whether a folder is this user's alone. Anyone can make one in /tmp.
func private(folder string) bool {
	info, err := os.Lstat(folder)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.IsDir() && info.Mode().Perm() == 0o700 && int(stat.Uid) == os.Geteuid()
}

// inFirstFolder calls use with the state folder and then each spare one, until it succeeds.
func inFirstFolder(use func(folder string) error) error {
	err := os.MkdirAll(dirs.State(), 0o700)
	if err == nil {
		err = use(dirs.State())
	}
	if err == nil {
		return nil
	}
	for _, folder := range spareFolders() {
		_ = os.Mkdir(folder, 0o700) // private fails if this did
		if private(folder) && use(folder) == nil {
			return nil
		}
	}
	return err
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// copies lists the paths where the file exists, newest first.
func (f storedFile) copies() []string {
	var paths []string
	for _, folder := range append(spareFolders(), dirs.State()) {
		path := filepath.Join(folder, string(f))
		if _, err := os.Lstat(path); err == nil && (folder == dirs.State() || private(folder)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// read returns the newest copy and its path. The path is empty if there is none.
func (f storedFile) read() (data []byte, path string, err error) {
	paths := f.copies()
	if len(paths) == 0 {
		return nil, "", nil
	}
	file, _, err := textfile.Open(paths[0])
	if absent(err) {
		return nil, "", nil
	}
	if err != nil {
		return nil, paths[0], err
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, maxStored))
	return data, paths[0], err
}

func (f storedFile) write(data []byte) error {
	return inFirstFolder(func(folder string) error {
		path := filepath.Join(folder, string(f))
		if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(folder)); err != nil {
			return err
		}
		for _, other := range f.copies() {
			if other != path && filepath.Dir(other) != filepath.Clean(dirs.State()) {
				_ = os.Remove(other) // the next write tries again
			}
		}
		return nil
	})
}

func (f storedFile) removable() bool {
	return !slices.ContainsFunc(f.copies(), func(path string) bool { return unix.Access(filepath.Dir(path), unix.W_OK) != nil })
}

// cleared is the content of a spare copy that hides a file which cannot be removed.
const cleared = "cleared\n"

// remove works on a full disk too.
func (f storedFile) remove() error {
	paths := f.copies()
	for i := len(paths) - 1; i >= 0; i-- { // oldest first, so that a kill uncovers no old copy
		if err := os.Remove(paths[i]); err != nil && !absent(err) {
			return f.write([]byte(cleared))
		}
	}
	return nil
}
