package realagents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Each screen is read with its cursor and title, and is named after its state.
func TestRecordedScreens(t *testing.T) {
	for _, a := range all.Agents() {
		paths, _ := filepath.Glob(filepath.Join("testdata", string(a.Name()), "screens", "*.ansi"))
		if len(paths) == 0 {
			t.Errorf("%s has no screens", a.Name())
		}
		// A reader's own real screens have sidecars too, which only this test reads.
		sidecars, _ := filepath.Glob(filepath.Join("../../agent", string(a.Name()), "testdata", "screens", "*.json"))
		for _, sidecar := range sidecars {
			paths = append(paths, strings.TrimSuffix(sidecar, ".json")+".ansi")
		}
		for _, path := range paths {
			stored, err := witness.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			want, what, _ := strings.Cut(filepath.Base(path), "-")
			name, got := stored.Read(nil, time.Time{})
			answer, _ := message.ReadAnswer(got.LastWords)
			switch {
			case name != a.Name() || got.State.String() != want:
				t.Errorf("%s reads as %s %s: %s", path, name, got.State, got.Reason)
			case strings.Contains(what, "fresh") && got.LastWords != "":
				t.Errorf("%s has had no turn, but ends on %q", path, got.LastWords)
			case strings.Contains(what, "done") != (answer == message.Done):
				t.Errorf("%s ends on %q", path, got.LastWords)
			case strings.Contains(what, "permission") && !strings.Contains(got.Question, "paid.txt"):
				t.Errorf("%s asks %q", path, got.Question)
			}
			for _, kind := range []agent.DialogKind{agent.PermissionDialog, agent.QuestionDialog} {
				// pi has no dialogs of its own, only those of extensions.
				if name != "pi" && got.State == agent.Blocked && strings.Contains(what, fmt.Sprint(kind)) && (got.Dialog.Kind != kind || !got.Dialog.Escapable) {
					t.Errorf("%s is not a %s that Escape declines: %+v", path, kind, got.Dialog)
				}
			}
		}
	}
}

// The handoffs of the night in testdata/AGENT/records, which had two and no list.
const (
	firstHandoff  = "The total is finished. Discounts are left."
	secondHandoff = "Discounts are finished. Only tax is left."
)

// recorded is the night's sessions, first to last.
func recorded(t *testing.T, a agent.Agent) (sessions []agent.Session) {
	dir, _ := filepath.Abs(filepath.Join("testdata", string(a.Name()), "records"))
	paths, _ := filepath.Glob(dir + "/*.jsonl")
	for _, path := range paths {
		sessions = append(sessions, agent.Session{Agent: a.Name(), Path: path})
	}
	if _, err := os.Stat(dir + "/sessions.db"); err == nil {
		env := func(key string) string { return map[string]string{"OPENCODE_DB": dir + "/sessions.db"}[key] }
		for s := range a.Sessions(env, nil, func(string) bool { return true }) {
			sessions = append(sessions, s)
		}
		slices.SortFunc(sessions, func(a, b agent.Session) int { return a.Written.Compare(b.Written) })
	}
	if len(sessions) != 3 {
		t.Fatalf("found %d sessions", len(sessions))
	}
	return sessions
}

func TestRecordedSessionsReadAlikeFromBothEnds(t *testing.T) {
	for _, a := range all.Agents() {
		t.Run(string(a.Name()), func(t *testing.T) {
			sessions := recorded(t, a)
			for i, s := range sessions {
				words := func(order agent.Order) (said []string) {
					events, skipped := agenttest.Events(t, a, s, order)
					if skipped > 0 {
						t.Errorf("session %d: %d records were skipped", i+1, skipped)
					}
					for _, e := range events {
						if e.Kind == agent.Prompt || e.Kind == agent.Reply || e.Kind == agent.ToolCall {
							said = append(said, strings.TrimSpace(cmp.Or(e.Text, e.Tool.Command, strings.Join(e.Tool.Files, " "))))
						}
					}
					return said
				}
				forward, backward := words(agent.OldestFirst), words(agent.NewestFirst)
				slices.Reverse(backward)
				if !slices.Equal(forward, backward) {
					t.Errorf("session %d:\n%q\n%q", i+1, forward, backward)
				}
				if want := map[bool]string{false: "handover", true: "done"}[i == len(sessions)-1]; !strings.HasSuffix(forward[len(forward)-1], agent.Prefix+" "+want) {
					t.Errorf("session %d ends on %q", i+1, forward[len(forward)-1])
				}
				if witness.MidTurn(a, s) {
					t.Errorf("session %d seems to be in mid-turn", i+1)
				}
			}
		})
	}
}

func TestWakeTellsTheRecordedNight(t *testing.T) {
	wants := [][]string{
		{
			`Task: "` + task + `"`, "Last asked: the task", "150k tokens in context", "Outcome: tests passed", "ran again and passed",
			"Changed: cart.js (1), cart.test.js (1)\n", `Loose ends: "` + promise + `"`, `Said it decided: "` + decision + `"`,
		},
		{`Task: "` + firstHandoff + `"`, "the task is a handoff"},
		{`Task: "` + secondHandoff + `"`, "Outcome: nothing", "12k tokens in context"},
	}
	for _, a := range all.Agents() {
		t.Run(string(a.Name()), func(t *testing.T) {
			for i, s := range recorded(t, a) {
				summary, err := wake.OfSession(t.Context(), a, s, t.TempDir())
				if err != nil {
					t.Fatal(err)
				}
				for _, want := range wants[i] {
					if !strings.Contains(summary.String(), want) {
						t.Errorf("session %d lacks %q:\n%s", i+1, want, summary)
					}
				}
			}
		})
	}
}

// Each pair is one dialog or limit, before and after its pane went from 80 columns to 40.
func TestAResizeChangesNoReading(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/screens/*-wide.ansi")
	if len(paths) < len(all.Agents()) {
		t.Fatalf("there are only %q", paths)
	}
	read := func(path string) agent.Reading {
		stored, err := witness.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		_, reading := stored.Read(nil, time.Time{})
		return reading
	}
	for _, path := range paths {
		wide, narrow := read(path), read(strings.Replace(path, "-wide", "-narrow", 1))
		if was, is := wide.Dialog, narrow.Dialog; was != nil && (is == nil || is.Fingerprint != was.Fingerprint || is.Kind != was.Kind) {
			t.Errorf("%s: %q became another dialog, %q", path, wide.Question, narrow.Question)
		}
		if was, is := wide.Limit, narrow.Limit; was != nil && (is == nil || is.Cancellable != was.Cancellable || !is.ResetsAt.Equal(was.ResetsAt)) {
			t.Errorf("%s: %+v became %+v", path, was, is)
		}
	}
}
