package doorbell

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// rememberFor is far longer than people leave a session before they resume it.
const rememberFor = 90 * 24 * time.Hour

func rememberedPath(sessionKey string) string {
	return filepath.Join(dirs.State(), "bookmarks", fmt.Sprintf("%x", sha256.Sum256([]byte(sessionKey))))
}

// Remember keeps a session's bookmarks while it is off the watch, so that it
// does not get the same mail again when it comes back. An empty key names no session.
func Remember(sessionKey string, b Bookmarks) error {
	if sessionKey == "" {
		return nil
	}
	path := rememberedPath(sessionKey)
	prune(filepath.Dir(path))
	if b.IsZero() {
		return os.RemoveAll(path)
	}
	text, err := b.MarshalText()
	if err != nil {
		return err
	}
	return writePrivate(path, text)
}

// Recall returns what Remember kept. If that is missing or damaged, the session
// has heard nothing: mail is then repeated, but not lost.
func Recall(sessionKey string) Bookmarks {
	var b Bookmarks
	text, err := os.ReadFile(rememberedPath(sessionKey))
	if err != nil || b.UnmarshalText(text) != nil {
		return Bookmarks{}
	}
	return b
}

// prune deletes old files. What it cannot delete is tried again next time.
func prune(dir string) {
	listing, _ := os.ReadDir(dir)
	for _, found := range listing {
		if info, err := found.Info(); err == nil && time.Since(info.ModTime()) > rememberFor {
			_ = os.Remove(filepath.Join(dir, found.Name()))
		}
	}
}

func writePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
