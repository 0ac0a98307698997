package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/supervisor"
)

// A hook that a shared server runs has only its session and folder to go by.
func TestASessionIsFoundOnTheWatchWithoutItsPane(t *testing.T) {
	n := night.New(t)
	for key, value := range map[string]string{"HOME": n.Home, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": "", "WATCH_TMUX_SOCKET": n.Socket} {
		t.Setenv(key, value)
	}
	s, _, err := settings.Load()
	if err != nil {
		t.Fatal(err)
	}
	watcher, err := supervisor.New(s)
	if err != nil {
		t.Fatal(err)
	}
	holds := func(want bool, name agent.Name, id, dir string) {
		t.Helper()
		if got, err := watcher.Holds(t.Context(), name, id, dir); got != want || err != nil {
			t.Errorf("%s %s in %s: %t, %v", name, id, dir, got, err)
		}
	}
	p := n.Watched()
	transcripts, _ := filepath.Glob(filepath.Join(n.Home, ".claude/projects/*/*.jsonl"))
	id := strings.TrimSuffix(filepath.Base(transcripts[0]), ".jsonl")
	holds(true, "claude", id, n.Project)
	holds(false, "claude", "another", n.Project)
	n.Run("off", p.ID)
	holds(false, "claude", id, n.Project)

	if err := fakeagent.SetOpening(n.Stages, cue{NoRecords: true}); err != nil {
		t.Fatal(err)
	}
	unrecorded := n.Watched()
	holds(true, "claude", "another", n.Project)
	holds(false, "claude", "another", n.Home)
	holds(false, "codex", "another", n.Project)

	n.Run("off", unrecorded.ID)
	n.Run("on", p.ID, "--agent", "claude")
	p.Play(cue{Exit: new(1)})
	testenv.Eventually(t, "the crash", func() bool { return n.Pass()[p.ID].State == agent.Ended })
	holds(true, "claude", id, n.Project)
	holds(false, "claude", "another", n.Project)
}
