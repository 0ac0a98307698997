package fakeagent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type cue = fakeagent.Cue

func read(n *night.Night, a agent.Agent, p night.Pane) (agent.Reading, string) {
	return a.Read(screen.Parse(n.Do("capture-pane", "-p", "-e", "-t", p.ID)), time.Now()), n.Do("capture-pane", "-p", "-t", p.ID)
}

func await(t *testing.T, p night.Pane, what fakeagent.Happening, count int) {
	t.Helper()
	testenv.Eventually(t, string(what), func() bool { return len(p.Texts(what)) >= count })
	p.Play(cue{})
}

func TestTheRealReadersReadEveryScene(t *testing.T) {
	soon, nextWeek := time.Now().Add(2*time.Hour).Truncate(time.Minute), time.Now().Add(100*time.Hour).Truncate(time.Minute)
	dialog := func(kind agent.DialogKind) func(agent.Reading) bool {
		return func(r agent.Reading) bool { return r.Dialog != nil && r.Dialog.Kind == kind }
	}
	limit := func(at time.Time) func(agent.Reading) bool {
		return func(r agent.Reading) bool { return r.Limit != nil && r.Limit.ResetsAt.Equal(at) }
	}
	steps := []struct {
		cue   cue
		state agent.State
		holds func(agent.Reading) bool
	}{
		{cue{}, agent.Idle, nil},
		{cue{Say: "Finished.\n[practice-watch] done"}, agent.Idle, func(r agent.Reading) bool { return r.LastWords == "[practice-watch] done" }},
		{cue{Draft: "also rename the"}, agent.Draft, nil},
		{cue{Clear: true, Scene: fakeagent.Working}, agent.Working, nil},
		{cue{Scene: fakeagent.Dialog, Text: "rm -rf build"}, agent.Blocked, dialog(agent.PermissionDialog)},
		{cue{Scene: fakeagent.Question, Text: "Which currency?"}, agent.Blocked, dialog(agent.QuestionDialog)},
		{cue{Scene: fakeagent.Plan, Text: "Round each line once."}, agent.Blocked, dialog(agent.PlanDialog)},
		{cue{Scene: fakeagent.Interrupted}, agent.Idle, func(r agent.Reading) bool { return r.Interrupted }},
		{cue{Scene: fakeagent.Limited, ResetsAt: soon}, agent.Limited, limit(soon)},
		{cue{Scene: fakeagent.Limited, ResetsAt: nextWeek}, agent.Limited, limit(nextWeek)},
		{cue{Scene: fakeagent.NoCredit}, agent.Blocked, func(r agent.Reading) bool { return r.Exhausted }},
		{cue{Scene: fakeagent.LimitMenu, ResetsAt: soon}, agent.Blocked, func(r agent.Reading) bool { return r.Limit != nil }},
	}
	time.Local = time.UTC // as in the panes
	for option, a := range map[string]agent.Agent{"--first": claude.Agent{}, fakeagent.OtherOption: codex.Agent{}} {
		n := night.New(t)
		p := n.Launch(option)
		for _, step := range steps {
			p.Play(step.cue)
			if r, shown := read(n, a, p); r.State != step.state || step.holds != nil && !step.holds(r) {
				t.Errorf("%s after %+v: read %+v from\n%s", a.Name(), step.cue, r, shown)
			}
		}

		n.Do("resize-window", "-t", p.ID, "-x", "40")
		for _, scene := range []fakeagent.Scene{fakeagent.Dialog, fakeagent.Question} {
			testenv.Eventually(t, "a narrow "+string(scene)+" that Escape declines", func() bool {
				p.Play(cue{Scene: scene, Text: "make the cart and the till agree on the total"})
				r, _ := read(n, a, p)
				return r.Dialog != nil && r.Dialog.Escapable && strings.Contains(r.Question, "the total")
			})
		}
	}
}

func TestEachMessageGetsItsTurn(t *testing.T) {
	n := night.New(t)
	p := n.Launch()
	p.Play(cue{Turns: []fakeagent.Turn{{Run: "echo $PPID", Reply: "One."}, {Reply: "Two."}}})
	for i := range 3 {
		n.Do("send-keys", "-t", p.ID, "go", "Enter")
		await(t, p, fakeagent.Replied, i+1)
	}
	p.Play(cue{Run: "touch made", Say: "Made."})
	if got, want := p.Texts(fakeagent.Replied), []string{"One.", "Two.", "I have stopped for now.", "Made."}; !slices.Equal(got, want) {
		t.Errorf("replied %q, want %q", got, want)
	}
	log := p.Log()
	ran := log[slices.IndexFunc(log, func(e fakeagent.Entry) bool { return e.What == fakeagent.Ran })]
	if _, err := os.Stat(filepath.Join(n.Project, "made")); err != nil || ran.Detail != strconv.Itoa(ran.PID) {
		t.Errorf("the commands did not run as its children: %v, %+v", err, ran)
	}
}

func TestTheHookAnswersUnlessAKeyComesFirst(t *testing.T) {
	n := night.New(t)
	p := n.Launch()
	file := func(name string) string { return filepath.Join(n.Project, name) }
	// open returns the hook's process id, once it has its input.
	open := func(command string) (pid int) {
		p.Play(cue{Scene: fakeagent.Dialog, Text: command, Hook: `cat >input; echo $$ >pid; until [ -s answer ]; do sleep 0.02; done; cat answer; rm answer`})
		testenv.Eventually(t, "the hook", func() bool {
			text, _ := os.ReadFile(file("pid"))
			pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
			return pid > 0
		})
		if input, _ := os.ReadFile(file("input")); gjson.GetBytes(input, "tool_input.command").Str != command || os.Remove(file("pid")) != nil {
			t.Fatalf("the hook was given %s", input)
		}
		return pid
	}
	gone := func(pid int) {
		testenv.Eventually(t, "the hook to end", func() bool { return syscall.Kill(pid, 0) != nil })
	}
	answer := func(pid int, behavior string) {
		if err := os.WriteFile(file("answer"), []byte(`{"hookSpecificOutput":{"decision":{"behavior":"`+behavior+`"}}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		gone(pid)
	}
	answer(open("one"), "allow")
	await(t, p, fakeagent.Allowed, 1)
	answer(open("two"), "deny")
	await(t, p, fakeagent.Denied, 1)

	late := open("three")
	n.Do("send-keys", "-t", p.ID, "1")
	await(t, p, fakeagent.Answered, 1)
	answer(late, "allow")

	escaped := open("four")
	n.Do("send-keys", "-t", p.ID, "Escape")
	gone(escaped)
	await(t, p, fakeagent.Escaped, 1)
	if r, shown := read(n, claude.Agent{}, p); !r.Interrupted {
		t.Errorf("Escape left\n%s", shown)
	}
	if got := slices.Concat(p.Texts(fakeagent.Allowed), p.Texts(fakeagent.Denied)); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("the hook decided %q", got)
	}
}

func TestALimitContinuesUnlessCancelled(t *testing.T) {
	n := night.New(t)
	p := n.Launch()
	p.Play(cue{Scene: fakeagent.Continuing, ResetsAt: time.Now().Add(time.Second)})
	await(t, p, fakeagent.Continued, 1)
	p.Rest()

	p.Play(cue{Scene: fakeagent.Continuing, ResetsAt: time.Now().Add(time.Hour)})
	if r, shown := read(n, claude.Agent{}, p); r.Limit == nil || !r.Limit.Cancellable {
		t.Errorf("read %+v from\n%s", r, shown)
	}
	n.Do("send-keys", "-t", p.ID, "Escape")
	await(t, p, fakeagent.Cancelled, 1)
	if r, shown := read(n, claude.Agent{}, p); r.Limit == nil || r.Limit.Continues || !r.Interrupted {
		t.Errorf("read %+v from\n%s", r, shown)
	}
}

func TestTheOtherAgentIsNudgedAndItsTokensAreRead(t *testing.T) {
	n := night.New(t)
	p := n.Launch(fakeagent.OtherOption)
	p.Play(cue{Say: "The first part is finished.", Context: 30_000})
	n.Run("on", p.ID, "--agent", "codex")
	n.Pass("--apply")
	await(t, p, fakeagent.Replied, 2)
	if out := n.Run("pass", "--json"); len(p.Messages()) != 1 || !strings.Contains(out, "30000") {
		t.Errorf("sent %q, and then saw %s", p.Messages(), out)
	}
	long := strings.Repeat("Round each line once.\n", 60)
	p.Rest()
	n.Run("send", p.ID, long)
	await(t, p, fakeagent.Replied, 3)
}
