package dirs

import (
	"os"
	"path/filepath"
	"time"
)

// RemoveOld removes the files and folders in dir that were last written before a time.
func RemoveOld(dir string, before time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
