package wake_test

import (
	"errors"
	"iter"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
)

var dawn = time.Date(2026, 3, 4, 5, 0, 0, 0, time.UTC)

// story is a session given as events, one a minute from dawn.
type story struct {
	id, dir string
	age     time.Duration
	events  []agent.Event
}

// teller is an agent whose records are stories, newest first.
type teller struct {
	agent.Agent
	stories []story
}

func (teller) Name() agent.Name { return "teller" }

func (a teller) Sessions(_ agent.Env, _ []string, inRepo func(string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		for _, s := range a.stories {
			if !yield(agent.Session{ID: s.id, Written: dawn.Add(-s.age)}, inRepo(s.dir)) {
				return
			}
		}
	}
}

func (a teller) Events(s agent.Session, _ agent.Order, yield func(agent.Event) bool) (int, error) {
	told := a.stories[slices.IndexFunc(a.stories, func(st story) bool { return st.id == s.ID })]
	if told.events == nil {
		return 0, errors.New("unreadable")
	}
	for i, e := range told.events {
		e.At, e.Dir = dawn.Add(time.Duration(i)*time.Minute), told.dir
		if !yield(e) {
			break
		}
	}
	return 0, nil
}

type events = []agent.Event

func ask(text string) events     { return events{{Kind: agent.Prompt, Text: text}} }
func say(text string) events     { return events{{Kind: agent.Reply, Text: text}} }
func compact(text string) events { return events{{Kind: agent.Compaction, Text: text}} }

func use(tool agent.Tool, outcome agent.Outcome, output string) events {
	return events{{Kind: agent.ToolCall, Tool: tool}, {Kind: agent.ToolResult, Text: output, Tool: agent.Tool{ID: tool.ID, Outcome: outcome}}}
}

func ok(command, output string) events {
	return use(agent.Tool{Command: command}, agent.Succeeded, output)
}

func bad(command, output string) events {
	return use(agent.Tool{Command: command}, agent.Failed, output)
}

func edit(file string) events { return use(agent.Tool{Files: []string{file}}, agent.Succeeded, "") }

func tell(parts ...events) teller {
	return teller{stories: []story{{id: "s", dir: "/no/repo", events: slices.Concat(parts...)}}}
}

func summary(t *testing.T, parts ...events) wake.Summary {
	t.Helper()
	s, err := wake.OfSession(t.Context(), tell(parts...), agent.Session{ID: "s"}, "/no/repo")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func newRepo(t *testing.T, parent, name string) string {
	t.Helper()
	git(t, parent, "init", "-b", "main", name)
	dir := filepath.Join(parent, name)
	git(t, dir, "commit", "--allow-empty", "-m", "Begin")
	return dir
}
