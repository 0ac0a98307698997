package codex

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

func eventsOf(t testing.TB, path string, order agent.Order) (events []agent.Event, skipped int) {
	t.Helper()
	return agenttest.Events(t, Agent{}, agent.Session{Path: path}, order)
}

func describe(e agent.Event) string {
	kinds := []string{"note", "prompt", "command", "reply", "call", "result", "end", "interrupt", "failure", "compaction"}
	parts := append([]string{kinds[e.Kind], e.Tool.ID, e.Tool.Command}, e.Tool.Files...)
	parts = append(parts, []string{"", "succeeded", "failed", "finished"}[e.Tool.Outcome], []string{"", "limit", "fatal"}[e.Cause], e.Text, e.Dir, e.Branch, e.Version)
	if e.Window > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d", e.Context, e.Window))
	}
	if !e.ResetsAt.IsZero() {
		parts = append(parts, e.ResetsAt.UTC().Format(time.TimeOnly))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func TestEvents(t *testing.T) {
	for name, want := range map[string][]string{
		"legacy": {
			"note /shop main 0.125.0", "note 0/258400", "prompt Fix the basket",
			"call c1 go test ./...", "result c1 failed FAIL",
			"call c2 /shop/basket.go /tmp/n.go", "result c2 succeeded Success.",
			"call c3 make check", "result c3", "call c4", "result c3 failed Exit code: 0",
			"reply Still failing.", "note 9000/258400", "end",
			"compaction So far: the basket.", "note 40/258400", "note 0/258400", "interrupt",
		},
		"paginated": {
			"note /shop main 0.169.0", "note 0/258400", "prompt Fix the basket",
			"call c1 ls", "result c1 succeeded basket.go",
			"call c2", "call exec-1 go test", "result exec-1 failed FAIL", "call exec-2 /shop/basket.go", "result exec-2 succeeded", "result c2 succeeded ran",
			"reply Nearly.", "note 9000/258400", "failure limit You’ve hit your usage limit. Try again later. 04:00:30",
			"note 0/258400", "failure fatal Your workspace is out of credits.",
		},
	} {
		events, skipped := eventsOf(t, "testdata/"+name+".jsonl", agent.OldestFirst)
		var got []string
		for _, e := range events {
			if got = append(got, describe(e)); e.At.IsZero() {
				t.Errorf("%s: %s has no time", name, describe(e))
			}
		}
		if !slices.Equal(got, want) || skipped != 0 {
			t.Errorf("%s: skipped %d and got\n%s", name, skipped, strings.Join(got, "\n"))
		}
	}
}

func TestNewestFirstIsTheReverse(t *testing.T) {
	const path = "testdata/paginated.jsonl"
	forward, _ := eventsOf(t, path, agent.OldestFirst)
	backward, _ := eventsOf(t, path, agent.NewestFirst)
	if slices.Reverse(backward); !reflect.DeepEqual(forward, backward) {
		t.Errorf("got\n%v\nwant\n%v", backward, forward)
	}
	for stopAt := range forward {
		calls := 0
		_, err := Agent{}.Events(agent.Session{Path: path}, agent.NewestFirst, func(agent.Event) bool {
			calls++
			return calls <= stopAt
		})
		if err != nil || calls != stopAt+1 {
			t.Errorf("told to stop at event %d, it gave %d: %v", stopAt+1, calls, err)
		}
	}
}

func tempRollout(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func outputLine(output string) string {
	quoted, _ := json.Marshal("Chunk ID: 1\nProcess exited with code 0\nOutput:\n" + output)
	return `{"timestamp":"2026-04-15T01:00:00.000Z","type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":` + string(quoted) + "}}\n"
}

func TestLongOutputAndDamage(t *testing.T) {
	for _, unit := range []string{"x", `\`, "<é\n", "\"😀", "ok  \"basket\"\n", "\\n"} {
		output := strings.Repeat(unit, 9001) + "the end"
		events, skipped := eventsOf(t, tempRollout(t, "{\"type\":\"novel\"}\n"+outputLine(output)+outputLine(output)[:200]), agent.NewestFirst)
		if len(events) != 1 || skipped != 1 {
			t.Fatalf("%q: %d events, %d skipped", unit, len(events), skipped)
		}
		if e := events[0]; e.Tool.Outcome != agent.Succeeded || !strings.HasSuffix(output, e.Text) || len(e.Text) > agent.MaxOutput || len(e.Text) < agent.MaxOutput-4 {
			t.Errorf("%q: got %+v", unit, e)
		}
	}
}

func TestACommandKeepsItsFolder(t *testing.T) {
	for want, line := range map[string]string{
		"/blog": `"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"c","arguments":"{\"cmd\":\"ls\",\"workdir\":\"/blog\"}"}`,
		"web":   `"response_item","payload":{"type":"function_call","name":"shell_command","call_id":"c","arguments":"{\"command\":\"ls\",\"workdir\":\"web\"}"}`,
		"/a b":  `"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"exec-1","command":["ls"],"cwd":"file:///a%20b"}}`,
	} {
		if events, _ := eventsOf(t, tempRollout(t, `{"type":`+line+"}"), agent.Skim); len(events) == 0 || events[0].Tool.Command != "ls" || events[0].Tool.Dir != want {
			t.Errorf("got %+v, want ls in %s", events, want)
		}
	}
}

func TestSettingsAndUnknownTypes(t *testing.T) {
	path := tempRollout(t, `{"type":"turn_context","payload":{"cwd":"/shop","model":"gpt-a","approval_policy":"on-request","sandbox_policy":{"type":"read-only"}}}
{"type":"id_allocation","payload":{}}
{"type":"novel","payload":{}}
{"type":"event_msg","payload":{"type":"thread_settings_applied","thread_settings":{"cwd":"/trees/shop","model":"gpt-b","approval_policy":{"granular":{}}}}}`)
	got, skipped := eventsOf(t, path, agent.OldestFirst)
	want := []agent.Event{{Dir: "/shop", Model: "gpt-a", Mode: "on-request read-only"}, {Dir: "/trees/shop", Model: "gpt-b", Mode: "granular"}}
	if !reflect.DeepEqual(got, want) || skipped > 0 {
		t.Errorf("skipped %d and got %+v", skipped, got)
	}
	if got := agenttest.UnknownTypes(t, Agent{}, agent.Session{Path: path}); !slices.Equal(got, []string{"novel"}) {
		t.Errorf("the unknown types are %q", got)
	}
}

func TestAPromptLosesWhatAnEditorPutBeforeIt(t *testing.T) {
	for _, lead := range []string{"# Context from my IDE setup:", "\n# Files mentioned by the user:"} {
		var d decoder
		d.prompt(lead + "\n\n## plan.md: /a/plan.md\n\n## My request for Codex:\nfix it\n")
		if len(d.events) != 1 || d.events[0].Text != "fix it" {
			t.Errorf("after %q: got %+v", lead, d.events)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range []string{"legacy", "paginated"} {
		data, err := os.ReadFile("testdata/" + name + ".jsonl")
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			f.Add(strings.TrimSpace(line), true)
		}
	}
	f.Fuzz(func(t *testing.T, line string, forward bool) {
		d := decoder{forward: forward, running: newRunning()}
		agenttest.Parse(t, d.decode, line)
	})
}

// The floor is reading the same file.
func BenchmarkEvents(b *testing.B) {
	turn, err := os.ReadFile("testdata/legacy.jsonl")
	if err != nil {
		b.Fatal(err)
	}
	path := tempRollout(b, strings.Repeat(string(turn)+outputLine(strings.Repeat("\tif err := run(\"basket\"); err != nil {\n", 1000)), 200))
	start := time.Now()
	f, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	size, _ := io.Copy(io.Discard, f)
	floor := time.Since(start)
	b.SetBytes(size)
	for b.Loop() {
		if _, err := (Agent{}).Events(agent.Session{Path: path}, agent.OldestFirst, func(agent.Event) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}
