package claude

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestAYesAtTheKeyboardShowsInTheStatusFile(t *testing.T) {
	dir := t.TempDir()
	_ = os.Mkdir(filepath.Join(dir, "sessions"), 0o700)
	call := agent.HookCall{Env: func(string) string { return dir }, Agent: agent.Process{PID: 7}}
	closed := dialogClosed(call)
	// The hook can start before the dialog is drawn.
	for _, status := range []string{"busy", "waiting", "", "waiting", "busy!"} {
		file := `{"sessionId":"s","status":"` + strings.TrimSuffix(status, "!") + `"}`
		if err := os.WriteFile(filepath.Join(dir, "sessions", "7.json"), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if want := strings.HasSuffix(status, "!"); closed() != want {
			t.Errorf("at %q: want %v", status, want)
		}
	}
}

func FuzzADenialNeverAllows(f *testing.F) {
	f.Add(`{"tool_name":"Bash","tool_input":{"command":"ls"}}`, `"behavior":"allow"`)
	f.Add(`{"tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"a","options":[1]},7]}}`, "")
	f.Add(`{"tool_name":"ExitPlanMode","tool_input":{}}`, "no")
	f.Fuzz(func(t *testing.T, input, words string) {
		var out strings.Builder
		err := hookDialogs(t.Context(), agent.HookCall{Input: gjson.Parse(input), Out: &out}, func(_ context.Context, dialog agent.OpenDialog) error {
			return dialog.Reply(agent.DialogReply{Words: words})
		})
		if err == nil && gjson.Get(out.String(), "hookSpecificOutput.decision.behavior").Str != "deny" {
			t.Errorf("the hook printed %s", out.String())
		}
	})
}
