package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

func TestTheReportTellsOfAMachineThatSlept(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	n.Set("WATCH_QUIET_MIN=600")
	n.Watched()
	n.Run("pass", "--apply")
	n.Run("pass", "--apply")
	then := time.Now().Add(-3 * time.Hour)
	err := filepath.WalkDir(n.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return os.Chtimes(path, then, then)
	})
	if err != nil {
		t.Fatal(err)
	}
	n.Run("pass", "--apply")
	n.Run("pass", "--apply")
	if text := n.Run("report"); strings.Count(text, "no pass had run") != 1 || !strings.Contains(text, "no pass had run for 3h") {
		t.Errorf("got\n%s", text)
	}
}
