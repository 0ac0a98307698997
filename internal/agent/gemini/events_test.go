package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// events reads a recording both ways, checks that they agree, and returns it oldest first.
func events(t *testing.T, name, text string) (all []agent.Event, skipped int) {
	t.Helper()
	h := newHome(t)
	h.file("shop", name, text, 0)
	s := agent.Session{Path: filepath.Join(h.config, "tmp/shop/chats", name)}
	var both [2][]agent.Event
	for _, order := range []agent.Order{agent.OldestFirst, agent.NewestFirst} {
		var err error
		if skipped, err = (Agent{}).Events(s, order, func(e agent.Event) bool { both[order] = append(both[order], e); return true }); err != nil {
			t.Fatal(err)
		}
		calls := 0
		if _, err := (Agent{}).Events(s, order, func(agent.Event) bool { calls++; return false }); err != nil || calls != 1 {
			t.Errorf("told to stop, it made %d calls (%v)", calls, err)
		}
	}
	if slices.Reverse(both[agent.NewestFirst]); !reflect.DeepEqual(both[0], both[1]) {
		t.Errorf("forward %+v\nbackward %+v", both[0], both[1])
	}
	return both[0], skipped
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type brief struct {
	kind    agent.Kind
	text    string
	outcome agent.Outcome
	context int
}

func check(t *testing.T, got []agent.Event, want []brief) {
	t.Helper()
	var briefs []brief
	for _, e := range got {
		briefs = append(briefs, brief{e.Kind, e.Text + e.Tool.Command + strings.Join(e.Tool.Files, ","), e.Tool.Outcome, e.Context})
		if e.Dir != "/shop" || e.At.IsZero() {
			t.Errorf("%+v lacks its folder or time", e)
		}
	}
	if !slices.Equal(briefs, want) {
		t.Fatalf("got  %+v\nwant %+v", briefs, want)
	}
}

func TestEventsInLines(t *testing.T) {
	got, skipped := events(t, "session-a.jsonl", fixture(t, "session.jsonl")+`{"id":"cut","type":"user","content":"hal`)
	check(t, got, []brief{
		{kind: agent.Prompt, text: "mend @basket.go"},
		{kind: agent.Reply, text: "I will run the tests.", context: 9000},
		{kind: agent.ToolCall, text: "go test ./...", context: 9000},
		{agent.ToolResult, "FAIL basket", agent.Failed, 9000},
		{kind: agent.ToolCall, text: "/shop/basket.go", context: 9000},
		{agent.ToolResult, "Modified.", agent.Succeeded, 9000},
		{kind: agent.Interrupt},
		{kind: agent.Command, text: "!git status"},
		{kind: agent.Compaction, text: "<state_snapshot>basket</state_snapshot>"},
		{kind: agent.Prompt, text: "/review"},
		{kind: agent.Failure, text: "[API Error: You have exhausted your capacity on this model. Your quota will reset after 2h.]"},
	})
	if last := got[len(got)-1]; last.Cause != agent.UsageLimit || last.ResetsAt.Sub(last.At) != 2*time.Hour {
		t.Errorf("the limit is %+v", last)
	}
	if reply := got[1]; reply.Output != 50 || reply.Window != 1<<20 || skipped != 1 {
		t.Errorf("%d skipped, and the reply is %+v", skipped, reply)
	}
}

func TestACommandKeepsItsFolder(t *testing.T) {
	for _, key := range []string{"dir_path", "directory"} {
		got, _ := events(t, "session-a.jsonl", `{"id":"1","type":"gemini","model":"m","toolCalls":[{"name":"run_shell_command","args":{"command":"ls","`+key+`":"web"}}]}`)
		if len(got) != 1 || got[0].Tool.Dir != "web" {
			t.Errorf("%s: got %+v", key, got)
		}
	}
}

func TestEventsInADocument(t *testing.T) {
	want := []brief{
		{kind: agent.Prompt, text: "mend the basket"},
		{kind: agent.ToolCall, text: "make", context: 500},
		{agent.ToolResult, "built", agent.Succeeded, 500},
		{kind: agent.ToolCall, text: "a.go", context: 500},
		{agent.ToolResult, "No such folder.", agent.Failed, 500},
		{kind: agent.Compaction},
		{kind: agent.Reply, text: "Mended.", context: 600},
	}
	whole := fixture(t, "session.json")
	got, skipped := events(t, "session-a.json", whole)
	check(t, got, want)
	got, cutSkipped := events(t, "session-a.json", whole[:len(whole)-30])
	check(t, got, want[:len(want)-1])
	if skipped != 0 || cutSkipped != 1 {
		t.Errorf("skipped %d of the whole and %d of the cut", skipped, cutSkipped)
	}
}

func TestShellOutcomes(t *testing.T) {
	for _, c := range []struct {
		output, args string
		want         agent.Outcome
	}{
		{"Output: ok\nProcess Group PGID: 7", "", agent.Succeeded},
		{"Output: Exit Code: 1\nwas expected\nProcess Group PGID: 7", "", agent.Succeeded},
		{"Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "", agent.Failed},
		{"Output: " + strings.Repeat("né \"x\"\n", 500_000) + "Exit Code: 2\nProcess Group PGID: 7", "", agent.Failed},
		{"Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.", "", agent.Failed},
		{"Output: (empty)\nBackground PIDs: 8\nProcess Group PGID: 7", "", agent.Unsettled},
		{"Output: (empty)\nProcess Group PGID: 7", `,"is_background":true`, agent.Unsettled},
		{"Command moved to background (PID: 7). Output hidden. Press Ctrl+B to view.", "", agent.Unsettled},
		{"A summary of what the tests printed.", "", agent.Unsettled},
	} {
		output, _ := json.Marshal(c.output)
		got, _ := events(t, "session-a.jsonl", fmt.Sprintf(`{"id":"g","type":"gemini","content":"","toolCalls":[{"id":"t","name":"run_shell_command",`+
			`"args":{"command":"x"%s},"status":"success","result":[{"functionResponse":{"response":{"output":%s}}}]}]}`, c.args, output))
		if result := got[1]; result.Tool.Outcome != c.want || result.Text == "" || len(result.Text) > agent.MaxOutput {
			t.Errorf("%.60q: outcome %d with %d bytes, want %d", c.output, result.Tool.Outcome, len(result.Text), c.want)
		}
	}
}

func TestPatchesAndUnknownTypesAreNotDamage(t *testing.T) {
	s := agent.Session{Path: filepath.Join(t.TempDir(), "session-a.jsonl")}
	const lines = `{"id":"g1","type":"gemini","model":"gemini-3-pro","content":"Done."}
{"$patch":{"updates":[{"id":"g1","content":"Shortened."}]}}
{"$novel":1}
{"id":"n1","type":"novel"}`
	if err := os.WriteFile(s.Path, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, skipped := agenttest.Events(t, Agent{}, s, agent.OldestFirst); len(got) != 1 || got[0].Model != "gemini-3-pro" || skipped > 0 {
		t.Errorf("skipped %d and got %+v", skipped, got)
	}
	if got := agenttest.UnknownTypes(t, Agent{}, s); !slices.Equal(got, []string{"$novel", "novel"}) {
		t.Errorf("the unknown types are %q", got)
	}
}

func TestASkimHasASubagentsCalls(t *testing.T) {
	chats := t.TempDir()
	s := agent.Session{ID: "main", Path: filepath.Join(chats, "session-a.jsonl")}
	if err := errors.Join(
		os.WriteFile(s.Path, []byte(`{"id":"u1","type":"user","content":"Go."}`), 0o600),
		os.Mkdir(filepath.Join(chats, "main"), 0o700),
		os.WriteFile(filepath.Join(chats, "main", "kid.jsonl"), []byte(`{"id":"g1","type":"gemini","toolCalls":[{"id":"c","name":"replace","args":{"file_path":"a.go"}}]}`), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	if got, _ := agenttest.Events(t, Agent{}, s, agent.Skim); len(got) != 2 || !got[1].Delegated || got[1].Tool.Files[0] != "a.go" {
		t.Errorf("got %+v", got)
	}
}

func FuzzRecord(f *testing.F) {
	for line := range strings.Lines(fixture(f, "session.jsonl")) {
		f.Add([]byte(line))
	}
	f.Add([]byte(fixture(f, "session.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		parse := func(line []byte) bool {
			agenttest.Parse(t, func(line transcript.Object) ([]agent.Event, bool) {
				r, ok := parseRecord(line)
				return r.events, ok
			}, string(line))
			return true
		}
		parse(data)
		eachMessage(json.NewDecoder(strings.NewReader(string(data))), parse)
	})
}
