package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Set writes one setting to the file, or removes it if value is empty, and keeps
// the other lines. The file becomes private, since value may hold a token.
func Set(key, value string) error {
	if strings.ContainsAny(value, "'\n") {
		return fmt.Errorf("%s cannot hold a single quote or a line break", key)
	}
	path := Path()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // so that a link stays a link
	}
	old, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var text strings.Builder
	for line := range strings.Lines(old) {
		values, _ := parseFile(path, line)
		if _, sets := values[key]; !sets {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	if value != "" {
		fmt.Fprintf(&text, "%s='%s'\n", key, value)
	}
	if text.String() == old {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) { // the new file takes the old one's mode
		return err
	}
	return renameio.WriteFile(path, []byte(text.String()), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
