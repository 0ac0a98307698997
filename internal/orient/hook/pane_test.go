package hook

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// The test runs itself as the hook, in a real pane, under a script that stands for an agent.
func TestANestedAgentLeavesTheNoteAlone(t *testing.T) {
	if id := os.Getenv("HOOK_SESSION"); id != "" {
		r := desktop()
		r.IsAgent = func(argv []string) bool { return slices.Equal(argv, []string{"sh", "bot"}) }
		r.Run(agent.ToolHook, Input{SessionID: id, Transcript: "/" + id, Subagent: id == "subagent"})
		return
	}
	tmux := testenv.NewTmux(t)
	bot := `run() { HOOK_SESSION=$1 "$HOOK" -test.run=` + t.Name() + `; }
		run "$1"
		if [ "$1" = own ]; then run subagent; sh -c 'sh bot nested; true'; touch finished; fi`
	if err := os.WriteFile(tmux.Home+"/bot", []byte(bot), 0o600); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	pane := tmux.Open(tmux.Home, "env", "HOOK="+self, "sh", "bot", "own")
	testenv.Eventually(t, "the hooks", func() bool { _, err := os.Stat(tmux.Home + "/finished"); return err == nil })
	t.Setenv("XDG_STATE_HOME", tmux.Home+"/.local/state")
	if note, _ := panenote.Read(tmux.Socket, pane); note.SessionID != "own" || note.Transcript != "/own" {
		t.Errorf("the pane holds %+v", note)
	}
}

// Codex's server is a child of the first Codex, in a process group of its own.
func TestASharedServerDoesNotGoByThePaneItStartedIn(t *testing.T) {
	if who := os.Getenv("HOOK_SESSION"); who != "" {
		r := desktop()
		r.Agent, r.IsAgent = codex.Agent{}.Hooks(), func(argv []string) bool { return slices.Equal(argv, []string{"bash", "bot"}) }
		r.Held = func(context.Context, Input) (bool, error) { return true, nil }
		watched, _ := r.watched(t.Context(), Input{})
		fmt.Println(who, watched)
		return
	}
	tmux := testenv.NewTmux(t)
	bot := `HOOK_SESSION=$1 "$HOOK" -test.run=` + t.Name() + ` >>said
		if [ "$1" = own ]; then set -m; bash bot server & wait; touch finished; fi`
	if err := os.WriteFile(tmux.Home+"/bot", []byte(bot), 0o600); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	tmux.Open(tmux.Home, "env", "HOOK="+self, "bash", "bot", "own")
	testenv.Eventually(t, "the hooks", func() bool { _, err := os.Stat(tmux.Home + "/finished"); return err == nil })
	if said, _ := os.ReadFile(tmux.Home + "/said"); !strings.Contains(string(said), "own false") || !strings.Contains(string(said), "server true") {
		t.Errorf("the hooks said %q", said)
	}
}
