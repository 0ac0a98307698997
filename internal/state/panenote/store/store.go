// Package store keeps the hooks' small state files: private, whole or absent,
// and marked with their format's version.
package store

import (
	"encoding/json"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/google/renameio/v2"
	"github.com/tidwall/sjson"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

const version = 1

// Folder is a kind of state file.
type Folder string

// The folders under the program's state folder, and what names a file in each.
const (
	Sessions Folder = "hook-sessions" // session id
	Facts    Folder = "hook-facts"    // session id
	Usage    Folder = "hook-usage"    // session id
	Asks     Folder = "hook-asks"     // session id and topic
	Done     Folder = "hook-done"     // session id
	Threads  Folder = "hook-threads"  // id of a thread that a hook has joined
	Panes    Folder = "hook-panes"    // tmux socket and pane
	Trees    Folder = "hook-trees"    // top of a working tree
)

// Dir is the folder's path.
func (f Folder) Dir() string { return filepath.Join(dirs.State(), string(f)) }

// Path is the file for a key. It is named by the key's hash, so no key is ever a path.
func (f Folder) Path(key string) string { return filepath.Join(f.Dir(), Hash(key)) }

// Hash is a short file name for a key.
func Hash(key string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	return strconv.FormatUint(hash.Sum64(), 16)
}

// PaneKey names a pane among those of every tmux server. It resolves the links
// in the socket's folder, and not the socket, which is gone once its server is.
func PaneKey(socket, pane string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(socket)); err == nil {
		socket = filepath.Join(dir, filepath.Base(socket))
	}
	return socket + "\x00" + pane
}

// Load reads a file. One that is missing or damaged is the zero value.
func Load[T any](path string) (value T) {
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &value) != nil {
		return *new(T)
	}
	return value
}

// Save replaces a file with a struct. It does not wait for the disk: a prompt
// would wait too, and after a crash Load takes an empty file as none.
func Save[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = sjson.SetBytes(data, "version", version)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	temp, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer temp.Cleanup() //nolint:errcheck // nothing is left to remove after the rename
	if _, err := temp.Write(data); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// Prune removes the files that nothing has written since a given time.
func Prune(before time.Time) {
	for _, folder := range []Folder{Sessions, Facts, Usage, Asks, Done, Threads, Panes, Trees} {
		entries, _ := os.ReadDir(folder.Dir())
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				_ = os.Remove(filepath.Join(folder.Dir(), entry.Name()))
			}
		}
	}
}
