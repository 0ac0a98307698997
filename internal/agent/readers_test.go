package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/agent/gemini"
	"github.com/practice-watch/practice-watch/internal/agent/opencode"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var agents = map[string]agent.Agent{"claude": claude.Agent{}, "codex": codex.Agent{}, "gemini": gemini.Agent{}, "opencode": opencode.Agent{}}

// stored is one of an agent's own screens, named as "claude/idle-fresh.txt", with some words replaced.
func stored(t *testing.T, name string, changes ...string) (agent.Agent, screen.Screen) {
	t.Helper()
	dir, file, _ := strings.Cut(name, "/")
	data, err := os.ReadFile(filepath.Join(dir, "testdata", "screens", file))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(changes); i += 2 {
		if !strings.Contains(string(data), changes[i]) {
			t.Fatalf("%s does not have %q", name, changes[i])
		}
	}
	return agents[dir], screen.Parse(strings.NewReplacer(changes...).Replace(string(data)))
}

func read(t *testing.T, name string, changes ...string) agent.Reading {
	t.Helper()
	a, s := stored(t, name, changes...)
	return a.Read(s, agenttest.Now)
}

func TestABoxThatLostTheCursorIsNeverTypable(t *testing.T) {
	for dir, a := range agents {
		paths, _ := filepath.Glob(dir + "/testdata/screens/*")
		for _, path := range paths {
			_, s := stored(t, dir+"/"+filepath.Base(path))
			s.Cursor = &screen.Cursor{Y: len(s.Lines), Visible: true}
			if got := a.Read(s, agenttest.Now); got.State.Typable() || got.Box != nil || got.CursorInBox {
				t.Errorf("%s reads as %s, with the box %+v", path, got.State, got.Box)
			}
		}
	}
}

func TestDialogs(t *testing.T) {
	for name, want := range map[string]string{
		"claude/blocked-real-write.ansi":     "permission, Esc, 3 choices",
		"claude/blocked-rounded-dialog.txt":  "permission, Esc, 2 choices",
		"claude/blocked-real-question.ansi":  "question, Esc, 4 choices",
		"claude/blocked-plan.txt":            "plan, 3 choices",
		"claude/blocked-trust.txt":           "other, 0 choices",
		"claude/blocked-limit-menu.txt":      "other, 3 choices",
		"codex/blocked-real-command.ansi":    "permission, Esc, 3 choices",
		"codex/blocked-long-patch.txt":       "permission, Esc, 2 choices",
		"codex/blocked-question.txt":         "question, 2 choices", // Esc would only clear the notes
		"codex/blocked-plan.txt":             "plan, 2 choices",
		"codex/blocked-trust.txt":            "other, 2 choices",
		"gemini/blocked-real-write-40.ansi":  "permission, Esc, 4 choices",
		"gemini/blocked-question.txt":        "question, Esc, 3 choices",
		"gemini/blocked-real-trust.ansi":     "other, 3 choices",
		"gemini/blocked-signing-in.txt":      "other, 0 choices",
		"opencode/blocked-real-command.ansi": "permission, Esc, 3 choices",
		"opencode/blocked-question.txt":      "question, Esc, 2 choices",
		"opencode/blocked-update.txt":        "other, 0 choices",
	} {
		d := read(t, name).Dialog
		escape := map[bool]string{true: ", Esc"}[d.Escapable]
		if got := fmt.Sprintf("%s%s, %d choices", d.Kind, escape, len(d.Choices)); got != want {
			t.Errorf("%s: got %s %q, want %s", name, got, d.Choices, want)
		}
	}
	if d := read(t, "claude/blocked-permission.txt", "Do you want to proceed?", "Do you want to use this API key?").Dialog; d.Kind != agent.OtherDialog || d.Escapable {
		t.Errorf("a question about the login is %+v", d)
	}
}

// asking reads each agent's permission dialog for a command that is wrapped at some width.
func asking(t *testing.T, command string, width int) map[string]agent.Reading {
	t.Helper()
	wrapped := func(margin string) string {
		return strings.ReplaceAll(ansi.Hardwrap(command, width, true), "\n", "\n"+margin)
	}
	return map[string]agent.Reading{
		"claude":   read(t, "claude/blocked-permission.txt", "\n git push", "\n "+wrapped(" ")),
		"codex":    read(t, "codex/blocked-command.txt", "$ rm -r build", "$ "+wrapped("  ")),
		"gemini":   read(t, "gemini/blocked-shell.txt", "Allow execution", wrapped("│ ")+"\n│ Allow execution"),
		"opencode": read(t, "opencode/blocked-permission.txt", "┃  $ rm -r build", "┃  $ "+wrapped("  ┃  ")),
	}
}

func TestNoPartOfAKeyIsInAQuestion(t *testing.T) {
	secret := strings.Repeat("q7Zk2Xw9Lm4Rv8Tb", 6)
	for padding := 0; padding < 40; padding += 3 {
		command := strings.Repeat("make; ", padding) + "MODEL_KEY=sk-ant-" + "api03-" + secret + " python eval.py" + strings.Repeat(" -v", 30)
		for _, width := range []int{36, 74, 400} {
			for name, got := range asking(t, command, width) {
				shown := strings.ReplaceAll(got.Question, " ", "")
				for i := range 16 {
					if got.State != agent.Blocked || strings.Contains(shown, secret[i:i+5]) {
						t.Fatalf("%s at %d columns is %s and asks %q", name, width, got.State, got.Question)
					}
				}
			}
		}
	}
}

func TestLongCommandsThatDifferInTheMiddleAreTwoDialogs(t *testing.T) {
	filler := strings.Repeat("echo one two; ", 40)
	others, resized := asking(t, filler+"rm b; "+filler, 60), asking(t, filler+"rm a; "+filler, 47)
	for name, one := range asking(t, filler+"rm a; "+filler, 60) {
		if other := others[name]; one.Question == other.Question || one.Dialog.Fingerprint == other.Dialog.Fingerprint {
			t.Errorf("%s asks %q of both", name, one.Question)
		}
		if one.Dialog.Fingerprint != resized[name].Dialog.Fingerprint {
			t.Errorf("%s has another dialog after a resize", name)
		}
	}
}

func TestSurvey(t *testing.T) {
	if got := read(t, "claude/blocked-survey.txt"); !got.Survey || got.Box == nil || got.Box.Text != "" {
		t.Errorf("got %+v", got)
	}
	if got := read(t, "claude/blocked-survey.txt", "How is Claude doing this session?", "May we read this transcript?"); got.Survey || got.State != agent.Blocked {
		t.Errorf("a request for consent: got %+v", got)
	}
}

func TestPermissionModeOnScreen(t *testing.T) {
	const claudes, geminis = "⏸ manual mode on", "Shift+Tab to accept edits"
	for _, c := range []struct{ name, label, shown, want string }{
		{"claude/idle-done.txt", claudes, claudes, "default"},
		{"claude/idle-done.txt", claudes, "-- INSERT -- ⏸ plan mode on", "plan"},
		{"claude/idle-done.txt", claudes, "⏵⏵ accept edits on (shift+tab to cycle)", "acceptEdits"},
		{"claude/idle-done.txt", claudes, "⏵⏵ bypass permissions on", "bypassPermissions"},
		{"claude/idle-done.txt", claudes, "auto mode on", ""},
		{"gemini/idle-reply.txt", geminis, geminis, "default"},
		{"gemini/idle-reply.txt", geminis, "YOLO Ctrl+Y", "yolo"},
		{"gemini/idle-reply.txt", geminis, "plan Shift+Tab to manual", "plan"},
		{"gemini/idle-reply.txt", geminis, "Using: 1 file    accepting edits (shift + tab to toggle)", "auto_edit"},
		{"gemini/idle-reply.txt", geminis, "@ select file  Ctrl+Y YOLO mode", "default"},
		{"opencode/idle-real-done.ansi", "Build", "Build", "build"},
		{"opencode/idle-real-done.ansi", "Build", "Plan", "plan"},
		{"opencode/idle-real-done.ansi", "Build", "Planner", ""},
	} {
		if got := read(t, c.name, c.label, c.shown).PermissionMode; got != c.want {
			t.Errorf("%s showing %q: got %q, want %q", c.name, c.shown, got, c.want)
		}
	}
}
