package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func hookInput(session string) string {
	return fmt.Sprintf(`{"session_id":%q,"transcript_path":"/t.jsonl","hook_event_name":"UserPromptSubmit","prompt":"go on"}`, session)
}

// pipeInto runs a program that must exit 0, and returns both its streams.
func pipeInto(t testing.TB, dir, input string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", argv, err, out)
	}
	return string(out)
}

// asPanesAgent makes later hooks run as if in a pane that is known to hold the session.
func asPanesAgent(t testing.TB, home, session string) {
	t.Helper()
	t.Setenv("TMUX", home+"/socket,1,0")
	t.Setenv("TMUX_PANE", "%1")
	if err := panenote.Write(home+"/socket", "%1", panenote.Note{SessionID: session, Transcript: "/t.jsonl", At: time.Now()}); err != nil {
		t.Fatal(err)
	}
}

func TestAnIdleHookSaysNothingUntilItIsAsked(t *testing.T) {
	bin, home := testenv.Binary(t), gittest.Home(t)
	asPanesAgent(t, home, "s")
	pipeInto(t, home, hookInput("s"), bin, "hook", "prompt")
	for _, name := range []string{"prompt", "tool"} {
		if out := pipeInto(t, home, hookInput("s"), bin, "hook", name, "--agent", "codex"); out != "" {
			t.Errorf("hook %s: %s", name, out)
		}
	}
	if err := panenote.Handover.Ask(home+"/socket", "%1", "s", "hand over"); err != nil {
		t.Fatal(err)
	}
	if out := pipeInto(t, home, hookInput("s"), bin, "hook", "tool"); !strings.Contains(out, `"PostToolUse","additionalContext":"hand over"`) {
		t.Errorf("the request was not delivered:\n%s", out)
	}
}

func TestGeminiKeepsItsSessionWhenItReportsANewID(t *testing.T) {
	bin, home := testenv.Binary(t), gittest.Home(t)
	for name, recording := range map[string]string{
		"chat.jsonl": `{"sessionId":"first","kind":"main"}` + "\n" + `{"$set":{"sessionId":"inner"}}` + "\n",
		"chat.json":  "{\n  \"sessionId\": \"first\",\n  \"messages\": [\"" + strings.Repeat("x", 1<<20) + "\"]\n}",
	} {
		path := home + "/" + name
		t.Setenv("XDG_STATE_HOME", t.TempDir())
		if err := errors.Join(os.WriteFile(path, []byte(recording), 0o600), panenote.Handover.Ask(home+"/socket", "%1", "first", "hand over")); err != nil {
			t.Fatal(err)
		}
		hook := func(name, id string) string {
			return pipeInto(t, home, fmt.Sprintf(`{"session_id":%q,"transcript_path":%q}`, id, path), bin, "hook", name, "--agent", "gemini")
		}
		if first, second := hook("prompt", "first"), hook("prompt", "second"); first == "" || second != "" {
			t.Errorf("%s: stamped %q, then %q", name, first, second)
		}
		if out := hook("tool", "second"); !strings.Contains(out, `"AfterTool","additionalContext":"hand over"`) {
			t.Errorf("%s: the request was not delivered: %q", name, out)
		}
	}
}

func TestAHookOutlivesBrokenPipes(t *testing.T) {
	bin := testenv.Binary(t)
	gittest.Home(t)
	for _, input := range []string{`{"session_id":"s"}`, `{"session_id":`} {
		stdin, neverClosed, _ := os.Pipe()
		nobodyReads, stdout, _ := os.Pipe()
		_, _ = neverClosed.WriteString(input)
		_ = nobodyReads.Close()
		cmd := exec.Command(bin, "hook", "prompt")
		cmd.Dir, cmd.Stdin, cmd.Stdout = t.TempDir(), stdin, stdout
		if err := cmd.Run(); err != nil {
			t.Errorf("%s: %v", input, err)
		}
		_ = neverClosed.Close()
	}
}

func TestHooksInARealPane(t *testing.T) {
	bin, shop, tmux := testenv.Binary(t), gittest.Shop(t), testenv.NewTmux(t)
	t.Setenv("XDG_STATE_HOME", tmux.Home+"/.local/state")
	pane := tmux.Open(shop, "sh")
	run := func(name, session string) string {
		script := fmt.Sprintf("echo '%s' | %s hook %s >~/part; mv ~/part ~/out", hookInput(session), bin, name)
		tmux.Do("send-keys", "-t", pane, script, "Enter")
		var out []byte
		testenv.Eventually(t, "hook "+name, func() bool {
			var err error
			out, err = os.ReadFile(tmux.Home + "/out")
			return err == nil && os.Remove(tmux.Home+"/out") == nil
		})
		return string(out)
	}
	gittest.Sh(t, tmux.Home, `echo '{"sessionId":"recorded"}' >chat.jsonl`)
	tmux.Do("send-keys", "-t", pane, fmt.Sprintf(`echo '{"session_id":"new","transcript_path":"%s/chat.jsonl"}' | %s hook prompt --agent gemini`, tmux.Home, bin), "Enter")
	testenv.Eventually(t, "a note of the id that can be resumed", func() bool {
		note, _ := panenote.Read(tmux.Socket, pane)
		return note.SessionID == "recorded"
	})
	// The third prompt gets no stamp, and must still move the note back.
	for _, session := range []string{"a", "b", "a"} {
		run("prompt", session)
		if note, _ := panenote.Read(tmux.Socket, pane); note.SessionID != session || note.Transcript != "/t.jsonl" {
			t.Errorf("the pane holds %+v, want %s", note, session)
		}
	}
	gittest.Sh(t, shop, "echo two >a.txt")
	tmux.Do("set-option", "-p", "-t", pane, "@watch", "on")
	if out := run("stop", "a"); out != "" {
		t.Errorf("on a watched pane: %s", out)
	}
	tmux.Do("set-option", "-p", "-t", pane, "@watch", "Off")
	if out := run("stop", "a"); !strings.Contains(out, `"block"`) {
		t.Errorf("with the label off: %q", out)
	}
	gittest.Sh(t, shop, "echo three >a.txt")
	tmux.Do("set-option", "-pu", "-t", pane, "@watch")
	tmux.Do("set-option", "-w", "-t", pane, "@watch", "on")
	if out := run("stop", "a"); !strings.Contains(out, `"block"`) {
		t.Errorf("with a label on the window only: %q", out)
	}
}
