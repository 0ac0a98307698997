package witness

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

func TestFreshThroughWrappers(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "wrap.py"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for argv, want := range map[string]string{
		"claude --model m -c hello":                  "claude --model m",
		"ssh -t box claude --resume x --verbose":     "ssh -t box claude --verbose",
		"docker run -it img claude -c":               "docker run -it img claude",
		"./mine hello --model m -c":                  "./mine --model m",
		"python3.11 -u wrap.py --model m -r x hello": "python3.11 -u wrap.py --model m",
		"ssh box":                            "",
		"docker attach c1":                   "",
		"sh -c claude":                       "",
		"python3 -m wrapper":                 "",
		"docker exec -u claude -it box bash": "",
		"ssh -l claude box":                  "",
		"docker exec -it claude claude --model m hello": "docker exec -it claude claude --model m",
	} {
		got, err := Fresh(claude.Agent{}, strings.Fields(argv), dir, "")
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q: %q, %v; want %q", argv, got, err, want)
		}
	}
}

func TestShellUse(t *testing.T) {
	for argv, want := range map[string]use{
		"-bash": shellPrompt, "/bin/zsh -l": shellPrompt, "bash --rcfile x -i": shellPrompt, "bash --norc -o vi": shellPrompt, "sh -s a": shellPrompt,
		"bash -lc x": shellCommand, "bash -i -c x": shellCommand, "fish --command x": shellCommand, "bash -e run.sh": shellScript, "vim": notShell,
	} {
		if got := shellUse(strings.Fields(argv)); got != want {
			t.Errorf("%q: %v, want %v", argv, got, want)
		}
	}
}

func TestRecordsAgainstAnEmptyBox(t *testing.T) {
	now := time.Date(2026, 8, 5, 3, 0, 0, 0, time.UTC)
	record := func(kind agent.Kind, cause agent.Cause, age time.Duration) Record {
		return Record{Last: agent.Event{Kind: kind, Cause: cause, At: now.Add(-age), Text: "resets in 2 hours"}, At: now.Add(-age), Running: kind == agent.ToolCall}
	}
	for name, c := range map[string]struct {
		record Record
		live   agent.State
		want   agent.State
	}{
		"a reply":                 {record(agent.Reply, 0, time.Hour), 0, agent.Idle},
		"a fresh tool call":       {record(agent.ToolCall, 0, time.Second), 0, agent.Working},
		"an old tool call":        {record(agent.ToolCall, 0, time.Hour), 0, agent.Unknown},
		"the same, but says idle": {record(agent.ToolCall, 0, time.Hour), agent.Idle, agent.Idle},
		"says busy":               {Record{}, agent.Working, agent.Working},
		"says waiting":            {Record{}, agent.Blocked, agent.Unknown},
		"an error":                {record(agent.Failure, agent.Passing, time.Hour), 0, agent.Error},
		"a lost login":            {record(agent.Failure, agent.Fatal, time.Hour), 0, agent.Blocked},
		"a limit":                 {record(agent.Failure, agent.UsageLimit, time.Hour), 0, agent.Limited},
	} {
		v := View{Record: c.record, Session: agent.Session{Live: c.live}, Reading: agent.Reading{State: agent.Idle}}
		v.Env = func(string) string { return "" }
		if v.weighRecords(now); v.State != c.want || v.Limit != nil && !v.Limit.ResetsAt.Equal(now.Add(time.Hour)) {
			t.Errorf("%s: %s (%s) with %+v, want %s", name, v.State, v.Reason, v.Limit, c.want)
		}
	}
}

func TestATurnThatACrashCutOffIsOverForEachRevivedAgent(t *testing.T) {
	now := time.Now()
	for _, a := range all.Agents() {
		shown := a.Resume([]string{string(a.Name())}, "id")
		if a.Name() == "pi" {
			shown = shown[:1] // it wipes its options
		}
		for name, c := range map[string]struct {
			last        agent.Kind
			age         time.Duration
			interrupted bool
		}{
			"cut off by the crash":       {agent.ToolResult, time.Hour, false},
			"stopped before the crash":   {agent.Interrupt, time.Hour, true},
			"stopped since it came back": {agent.ToolResult, time.Second, true},
		} {
			v := View{Runner: Runner{Agent: a}, Reading: agent.Reading{State: agent.Idle, Interrupted: true}}
			v.Argv, v.Started = shown, now.Add(-time.Minute)
			v.Record = Record{Last: agent.Event{Kind: c.last}, At: now.Add(-c.age), Running: c.last == agent.ToolResult}
			v.weighRecords(now)
			if v.State != agent.Idle || v.Interrupted != c.interrupted {
				t.Errorf("%s, %s: it is %s, interrupted %t: %s", a.Name(), name, v.State, v.Interrupted, v.Reason)
			}
		}
	}
}

func TestOnlyADialogAboutAToolChangesWithTheRecord(t *testing.T) {
	for kind, changes := range map[agent.DialogKind]bool{agent.PermissionDialog: true, agent.OtherDialog: false} {
		turn := func(last agent.Event) string {
			v := View{Record: Record{Last: last}, Reading: agent.Reading{State: agent.Blocked, Question: "Go on?", Dialog: &agent.Dialog{Kind: kind}}}
			v.weighRecords(time.Now())
			return v.Turn
		}
		if got := turn(agent.Event{}) != turn(agent.Event{Kind: agent.ToolResult, Tool: agent.Tool{ID: "call"}}); got != changes {
			t.Errorf("%v: it changed: %t", kind, got)
		}
	}
}

// inDatabase is an agent whose sessions have no file of their own.
type inDatabase struct {
	claude.Agent
	sessions []agent.Session
}

func (a inDatabase) Sessions(agent.Env, []string, func(string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		for _, s := range a.sessions {
			if !yield(s, true) {
				return
			}
		}
	}
}

func TestAHookNamesASessionByItsIdAlone(t *testing.T) {
	now := time.Now()
	r := Runner{Agent: inDatabase{sessions: []agent.Session{
		{ID: "rival", Written: now}, {ID: "own", Path: "all.db", Written: now}, {ID: "old", Written: now.Add(-time.Hour)},
	}}}
	r.Started = now.Add(-time.Minute)
	if s, ok := r.noted(panenote.Note{SessionID: "own"}); !ok || s.Path != "all.db" {
		t.Errorf("got %+v", s)
	}
	if s, ok := r.noted(panenote.Note{SessionID: "gone"}); ok {
		t.Errorf("got %+v", s)
	}
}

func TestModeIsReadBackOnlyToAnEarlierLook(t *testing.T) {
	at := time.Date(2026, 8, 5, 3, 0, 0, 0, time.UTC)
	path := filepath.Join(t.TempDir(), "s.jsonl")
	prompt := `{"type":"user","timestamp":"2026-08-05T03:00:00Z","permissionMode":"plan","message":{"role":"user","content":"Go."}}`
	if err := os.WriteFile(path, []byte(prompt+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	before, after := Earlier{At: at.Add(-time.Hour), Mode: "known"}, Earlier{At: at.Add(time.Hour), Mode: "known"}
	for name, c := range map[string]struct {
		earlier Earlier
		hooked  time.Time
		want    string
	}{
		"no earlier look":         {want: "plan"},
		"recorded since the look": {earlier: before, want: "plan"},
		"nothing since the look":  {earlier: after, hooked: at.Add(time.Minute), want: "known"},
		"hooked since the look":   {earlier: after, hooked: at.Add(2 * time.Hour), want: "hooked"},
	} {
		v := View{Runner: Runner{Agent: claude.Agent{}}, Session: agent.Session{Path: path}, Record: Record{Last: agent.Event{Kind: agent.Prompt}}}
		v.Facts.At, v.Facts.PermissionMode = c.hooked, "hooked"
		if got := v.Mode(c.earlier); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
