package terminal_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/terminal"
)

func TestANoteTellsOnlyOfItsOwnServersEnd(t *testing.T) {
	tmux, server := setup(t)
	id, dir := lookAt(t, server, "%0").ServerID, t.TempDir()
	note := func(name, serverID string, earlier terminal.End) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(earlier), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := server.NoteEnd(t.Context(), serverID, path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	want := func(path string, end terminal.End) {
		t.Helper()
		testenv.Eventually(t, filepath.Base(path)+" to be "+string(end), func() bool { return terminal.ReadEnd(path) == end })
	}
	own, noted, unnoted := note("own", id, terminal.Killed), note("noted", "1-1", terminal.Crashed), note("unnoted", "1-1", terminal.NoEnd)
	want(noted, terminal.Crashed)
	want(unnoted, terminal.Killed)
	want(own, terminal.Awaited)

	pid, _ := strconv.Atoi(strings.TrimSpace(tmux.Do("display", "-p", "#{pid}")))
	if pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("the server %d was not killed", pid)
	}
	want(own, terminal.Crashed)
}
