// Package store keeps the hooks' small state files: private, whole or absent,
// and marked with their format's version.
package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/tidwall/sjson"

	"github.com/practice-watch/practice-watch/internal/orient/hook/gate"
)

const version = 1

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
	for _, folder := range []gate.Folder{gate.Sessions, gate.Asks, gate.Panes, gate.Trees} {
		entries, _ := os.ReadDir(folder.Dir())
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				_ = os.Remove(filepath.Join(folder.Dir(), entry.Name()))
			}
		}
	}
}
