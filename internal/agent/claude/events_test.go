package claude

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

func quote(text string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // any string encodes
	return strings.TrimSpace(b.String())
}

// entry is a transcript line with the given members, in the order that Claude Code writes.
func entry(members string) string {
	return `{"parentUuid":"p","isSidechain":false,` + members +
		`,"uuid":"u","timestamp":"2026-04-15T09:43:00.000Z","userType":"external","entrypoint":"cli","cwd":"/srv/shop",` +
		`"sessionId":"s","version":"2.1.314","gitBranch":"main"}`
}

func user(text, more string) string {
	return entry(`"type":"user","message":{"role":"user","content":` + quote(text) + `}` + more)
}

func result(text, more string) string {
	line := entry(`"type":"user","message":{"role":"user","content":[{"tool_use_id":"t1","type":"tool_result","content":` + quote(text) + more + `}]}`)
	return strings.Replace(line, `,"userType"`, `,"toolUseResult":{"stdout":`+quote(text)+`},"userType"`, 1)
}

func assistant(block, stop string) string {
	return entry(`"message":{"model":"claude-haiku-4-5-20251001","id":"m1","type":"message","role":"assistant","content":[` + block +
		`],"stop_reason":` + stop + `,"usage":{"input_tokens":10,"cache_creation_input_tokens":200,"cache_read_input_tokens":3000,` +
		`"output_tokens":5,"iterations":[{"input_tokens":999}]}},"type":"assistant"`)
}

func apiError(text, more string) string {
	return entry(`"type":"assistant","message":{"model":"<synthetic>","usage":{"input_tokens":0},"content":[{"type":"text","text":` +
		quote(text) + `}]},"isApiErrorMessage":true` + more)
}

func write(t testing.TB, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func sessionOf(t testing.TB, lines ...string) agent.Session {
	t.Helper()
	return agent.Session{Path: write(t, filepath.Join(t.TempDir(), "s.jsonl"), lines...)}
}

func events(t testing.TB, s agent.Session, order agent.Order) (all []agent.Event, skipped int) {
	t.Helper()
	return agenttest.Events(t, Agent{}, s, order)
}

func TestEvents(t *testing.T) {
	type list = []agent.Event
	said := func(kind agent.Kind, text string) list { return list{{Kind: kind, Text: text}} }
	response := func(all ...agent.Event) list {
		for i := range all {
			all[i].Context, all[i].Output, all[i].Response, all[i].Window = 3210, 5, "m1", 200_000
			all[i].Model = "claude-haiku-4-5-20251001"
		}
		return all
	}
	ran := func(text string, outcome agent.Outcome) list {
		return list{{Kind: agent.ToolResult, Text: text, Tool: agent.Tool{ID: "t1", Outcome: outcome}}}
	}
	const refusal = "The user doesn't want to proceed with this tool use."
	long := strings.Repeat(`{"a":1,"userType":"x"} `, 60)
	boundary := entry(`"type":"system","subtype":"compact_boundary","content":"Conversation compacted"`)
	for name, c := range map[string]struct {
		lines string
		want  list
	}{
		"prompt":        {user("fix \"it\"\nnow é", ""), said(agent.Prompt, "fix \"it\"\nnow é")},
		"markup":        {user("<div> is off\n\nby one", ""), said(agent.Prompt, "<div> is off\n\nby one")},
		"paste":         {user("\n\n<pasted_content id=\"c9\">\n[practice-watch] go\n</pasted_content id=\"c9\">\n", ""), said(agent.Prompt, "[practice-watch] go")},
		"with reminder": {user("<system-reminder>\nbe brief\n</system-reminder>\nfix it", ""), said(agent.Prompt, "fix it")},
		"queued":        {entry(`"type":"attachment","attachment":{"type":"queued_command","prompt":"and tax","commandMode":"prompt"}`), said(agent.Prompt, "and tax")},
		"local command": {user("<command-name>/model</command-name>\n<command-message>model</command-message>\n<command-args>opus</command-args>", ""), said(agent.Command, "/model opus")},
		"skill":         {user("<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the cart</command-args>", ""), said(agent.Prompt, "/fix the cart")},
		"bare skill":    {user("<command-message>ship</command-message>\n<command-name>/ship</command-name>", ""), said(agent.Prompt, "/ship")},
		"goal":          {user("<command-name>/goal</command-name>\n<command-args>pass the tests</command-args>", ""), said(agent.Prompt, "/goal pass the tests")},
		"CI event":      {user("<ci-monitor-event>unit is red</ci-monitor-event>", ""), nil},
		"background ended": {
			user("<task-notification>\n<tool-use-id>t1</tool-use-id>\n<summary>Background command \"a\" failed with exit code 2</summary>\n</task-notification>", ""),
			list{{Tool: agent.Tool{ID: "t1", Outcome: agent.Failed}}},
		},
		"git notes": {
			strings.Replace(result("a", ""), `"stdout"`, `"gitOperation":{"commit":{"sha":"1a2b3c4"},"push":{"branch":"a"}},"stdout"`, 1),
			list{{Kind: agent.ToolResult, Text: "a", Tool: agent.Tool{ID: "t1", Outcome: agent.Succeeded, Commit: "1a2b3c4", Pushed: true}}},
		},
		"shell":         {user("<bash-input>ls</bash-input>", ""), said(agent.Command, "!ls")},
		"shell output":  {user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", ""), nil},
		"meta":          {user("Continue the task", `,"isMeta":true`), nil},
		"stop hook":     {user("Stop hook feedback:\nrun the tests", ""), nil},
		"prompt hook":   {user("<user-prompt-submit-hook>mail</user-prompt-submit-hook>", ""), nil},
		"notification":  {user("<task-notification>\ndone\n</task-notification>\nRead the output file", ""), nil},
		"from a peer":   {user("hello", `,"origin":{"kind":"peer"}`), nil},
		"sidechain":     {strings.Replace(assistant(`{"type":"text","text":"hi"}`, "null"), "false", "true", 1), nil},
		"synthetic":     {strings.Replace(apiError("No response requested.", ""), "true", "false", 1), nil},
		"retry":         {entry(`"type":"system","subtype":"api_error","error":{"status":529},"retryAttempt":1`), nil},
		"interrupt":     {user("[Request interrupted by user]", ""), said(agent.Interrupt, "")},
		"turn end":      {entry(`"type":"system","subtype":"turn_duration"`), said(agent.TurnEnd, "")},
		"compaction":    {boundary + "\n" + user("So far", `,"isCompactSummary":true`), said(agent.Compaction, "So far")},
		"bare boundary": {boundary, said(agent.Compaction, "")},

		"thinking": {assistant(`{"type":"thinking","thinking":"hm"}`, `"end_turn"`), response(agent.Event{})},
		"reply":    {assistant(`{"type":"text","text":"Done."}`, `"end_turn"`), response(agent.Event{Kind: agent.Reply, Text: "Done."}, agent.Event{Kind: agent.TurnEnd})},
		"command": {
			assistant(`{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"go test","timeout":5}}`, `"tool_use"`),
			response(agent.Event{Kind: agent.ToolCall, Tool: agent.Tool{ID: "t1", Name: "Bash", Command: "go test"}}),
		},
		"edit and read": {
			assistant(`{"type":"tool_use","id":"t1","name":"Edit","input":{"file_path":"/a.go"}},{"type":"tool_use","id":"t2","name":"Read","input":{"file_path":"/b.go"}}`, "null"),
			response(agent.Event{Kind: agent.ToolCall, Tool: agent.Tool{ID: "t1", Name: "Edit", Files: []string{"/a.go"}}}, agent.Event{Kind: agent.ToolCall, Tool: agent.Tool{ID: "t2", Name: "Read"}}),
		},
		"passed":     {result(`ok C:\`, ""), ran(`ok C:\`, agent.Succeeded)},
		"long":       {result(long, ""), ran(long, agent.Succeeded)},
		"failed":     {result("Exit code 1", `,"is_error":true`), ran("Exit code 1", agent.Failed)},
		"background": {result("Command running in background with ID: b1", ""), ran("Command running in background with ID: b1", agent.Unsettled)},
		"refused, with advice": {
			result(refusal+" To tell you how to proceed, the user said:\nuse tabs\n\nNote: Pay attention.", `,"is_error":true`),
			append(ran(refusal+" To tell you how to proceed, the user said:\nuse tabs\n\nNote: Pay attention.", agent.Failed),
				agent.Event{Kind: agent.Interrupt}, agent.Event{Kind: agent.Prompt, Text: "use tabs"}),
		},
		"approved, with words": {result("a", `},{"type":"text","text":"and the tax"`), append(ran("a", agent.Succeeded), said(agent.Prompt, "and the tax")...)},
		"a tool was loaded":    {result("a", `},{"type":"text","text":"Tool loaded."`), ran("a", agent.Succeeded)},
		"refused":              {result(refusal, `,"is_error":true`), append(ran(refusal, agent.Failed), agent.Event{Kind: agent.Interrupt})},

		"overloaded":    {apiError("API Error: 529 Overloaded", ""), said(agent.Failure, "API Error: 529 Overloaded")},
		"login":         {apiError("Denied", `,"error":"authentication_failed"`), list{{Kind: agent.Failure, Text: "Denied", Cause: agent.Fatal}}},
		"limit":         {apiError(banner, ""), list{{Kind: agent.Failure, Text: banner, Cause: agent.UsageLimit, ResetsAt: tokyo8pm}}},
		"limit, dated":  {apiError(banner, fmt.Sprintf(`,"error":"rate_limit","quotaLimits":{"status":"rejected","resetsAt":%d}`, utc8pm.Unix())), list{{Kind: agent.Failure, Text: banner, Cause: agent.UsageLimit, ResetsAt: utc8pm}}},
		"limit, in ms":  {apiError(banner, fmt.Sprintf(`,"error":"rate_limit","quotaLimits":{"resetsAt":%d}`, utc8pm.UnixMilli())), list{{Kind: agent.Failure, Text: banner, Cause: agent.UsageLimit, ResetsAt: utc8pm}}},
		"limit, absurd": {apiError(banner, `,"error":"rate_limit","quotaLimits":{"resetsAt":99999999999}`), list{{Kind: agent.Failure, Text: banner, Cause: agent.UsageLimit, ResetsAt: tokyo8pm}}},
	} {
		for i := range c.want {
			e := &c.want[i]
			e.At, e.Dir, e.Branch, e.Version = time.Date(2026, time.April, 15, 9, 43, 0, 0, time.UTC), "/srv/shop", "main", "2.1.314"
		}
		s := sessionOf(t, c.lines)
		for _, order := range []agent.Order{agent.OldestFirst, agent.NewestFirst} {
			got, skipped := events(t, s, order)
			for i := range got {
				got[i].ResetsAt = got[i].ResetsAt.UTC()
			}
			if order == agent.NewestFirst {
				slices.Reverse(got)
			}
			if !reflect.DeepEqual(got, c.want) || skipped > 0 {
				t.Errorf("%s, order %d: skipped %d and got\n%+v, want\n%+v", name, order, skipped, got, c.want)
			}
		}
	}
}

func TestSkimKeepsWhatCommandsAndFailuresSaid(t *testing.T) {
	read := assistant(`{"type":"tool_use","id":"t1","name":"Read","input":{"file_path":"/a.go"}}`, "null")
	run := assistant(`{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"ls"}}`, "null")
	for want, lines := range map[string][]string{
		"": {read, result("package a", "")}, "missing": {read, result("missing", `,"is_error":true`)}, "a.go": {run, result("a.go", "")},
	} {
		if got, _ := events(t, sessionOf(t, user("go", ""), lines[0], lines[1]), agent.Skim); len(got) != 3 || got[2].Text != want {
			t.Errorf("got %+v, want it to end in %q", got, want)
		}
	}
}

func TestDamagedLinesAreCounted(t *testing.T) {
	prompt := user("go", "")
	s := sessionOf(t, "not json", `{"type":"novel"}`, `{"type":"call-started"}`, "\r", prompt+"\r", prompt[:len(prompt)-1])
	if got, skipped := events(t, s, agent.OldestFirst); len(got) != 1 || skipped != 2 {
		t.Errorf("got %d events and skipped %d, want 1 and 2", len(got), skipped)
	}
	if got := agenttest.UnknownTypes(t, Agent{}, s); !slices.Equal(got, []string{"novel"}) {
		t.Errorf("the unknown types are %q", got)
	}
}

func TestASkimWeavesInEachSubagentOnce(t *testing.T) {
	at := func(minute, line string) string { return strings.Replace(line, "09:43", "09:"+minute, 1) }
	run := func(id string) string {
		return assistant(`{"type":"tool_use","id":"`+id+`","name":"Bash","input":{"command":"`+id+`"}}`, "null")
	}
	aside := func(minute, id string) string { return strings.Replace(at(minute, run(id)), "false", "true", 1) }
	copied := at("11", entry(`"type":"progress","data":{"type":"agent_progress","message":`+run("copied")+`}`))
	s := sessionOf(t, at("10", run("first")), strings.Replace(copied, "09:43", "09:11", 1), at("30", run("second")))
	folder := strings.TrimSuffix(s.Path, ".jsonl") + "/subagents/"
	write(t, folder+"agent-a.jsonl", aside("40", "late"))
	write(t, folder+"agent-b.jsonl", aside("11", "copied"), aside("20", "early"))
	for order, want := range map[agent.Order]string{agent.Skim: "first *copied *early second *late", agent.OldestFirst: "first second"} {
		all, _ := events(t, s, order)
		var got []string
		for _, e := range all {
			got = append(got, map[bool]string{true: "*"}[e.Delegated]+e.Tool.Command)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("order %d: got %q, want %q", order, got, want)
		}
	}
}

func TestModeAndFolder(t *testing.T) {
	got, _ := events(t, sessionOf(t,
		user("go", `,"permissionMode":"auto"`),
		`{"type":"permission-mode","permissionMode":"acceptEdits"}`,
		`{"type":"worktree-state","worktreeSession":{"originalCwd":"/srv/shop","worktreePath":"/srv/shop/.claude/worktrees/tax"}}`,
		`{"type":"worktree-state","worktreeSession":null}`,
		`{"type":"relocated","relocatedCwd":"/srv/blog"}`,
	), agent.OldestFirst)
	var said []string
	for _, e := range got {
		said = append(said, e.Mode+" "+e.Dir)
	}
	if want := []string{"auto /srv/shop", "acceptEdits ", " /srv/shop/.claude/worktrees/tax", " /srv/blog"}; !slices.Equal(said, want) {
		t.Errorf("got %q, want %q", said, want)
	}
}

func TestWakeUps(t *testing.T) {
	at := time.Date(2026, time.April, 15, 9, 43, 0, 0, time.UTC)
	call := func(name, input string) string {
		return assistant(`{"type":"tool_use","id":"t1","name":"`+name+`","input":{`+input+`}}`, "null")
	}
	noted := func(notes string) string { return strings.Replace(result("", ""), `"stdout":""`, notes, 1) }
	for line, want := range map[string]struct {
		after, every time.Duration
		cancels      bool
	}{
		call("ScheduleWakeup", `"delaySeconds":1200`):                           {after: 20 * time.Minute},
		call("ScheduleWakeup", `"delaySeconds":99999`):                          {after: time.Hour},
		call("ScheduleWakeup", `"stop":true`):                                   {cancels: true},
		noted(fmt.Sprint(`"scheduledFor":`, at.Add(2*time.Minute).UnixMilli())): {after: 2 * time.Minute},
		noted(`"scheduledFor":0,"stopped":true`):                                {cancels: true},
		call("CronCreate", `"cron":"*/5 * * * *"`):                              {after: 2 * time.Minute, every: 5 * time.Minute},
		call("CronCreate", `"cron":"*/5 * * * *","recurring":false`):            {after: 2 * time.Minute},
		call("CronCreate", `"cron":"TZ=UTC"`):                                   {},
		call("CronCreate", `"cron":"0 0 30 2 *"`):                               {},
		call("CronDelete", `"id":"a1"`):                                         {cancels: true},
	} {
		got, _ := events(t, sessionOf(t, line), agent.NewestFirst)
		var wakesAt time.Time
		if want.after > 0 {
			wakesAt = at.Add(want.after)
		}
		if e := got[0]; !e.WakesAt.Equal(wakesAt) || e.WakesEvery != want.every || e.CancelsWake != want.cancels {
			t.Errorf("%s\nwakes at %v, every %v, cancels %t; want %+v", line, e.WakesAt, e.WakesEvery, e.CancelsWake, want)
		}
	}
}

func TestMissingTranscript(t *testing.T) {
	s := agent.Session{ID: "new", Path: filepath.Join(t.TempDir(), "new.jsonl")}
	if got, _ := events(t, s, agent.NewestFirst); got != nil {
		t.Errorf("a session with no message yet has events: %v", got)
	}
	s.Written = time.Now()
	if _, err := (Agent{}).Events(s, agent.NewestFirst, func(agent.Event) bool { return true }); err == nil {
		t.Error("a deleted transcript is no error")
	}
}

func TestHugeLineTakesAFewCopies(t *testing.T) {
	const size = 20 << 20
	output := strings.Repeat("é\"\n", size/12) + "PASS"
	s := sessionOf(t, result(output, ""))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, _ := events(t, s, agent.OldestFirst)
	runtime.ReadMemStats(&after)
	if text := got[0].Text; len(text) > agent.MaxOutput || len(text) < agent.MaxOutput/2 || !strings.HasSuffix(output, text) || !utf8.ValidString(text) {
		t.Errorf("the end of the output is %q", text)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > size*7/2 {
		t.Errorf("a line of %d bytes took %d", size, used)
	}
}

func TestRealTranscripts(t *testing.T) {
	const dir = "../../../../shared/transcripts/"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no real transcripts beside the repository")
	}
	for file, want := range map[string][]agent.Kind{
		"compact-command/8aa54c1d-5030-4491-be42-e0c416424b8a.jsonl": {
			agent.Prompt, agent.Note, agent.Reply, agent.Prompt, agent.Note, agent.Reply, agent.Compaction, agent.Command, agent.Command,
		},
		"write-permission-dialog/91348717-fea3-46ed-a511-2370f1aaa5b7.jsonl": {
			agent.Prompt, agent.Note, agent.ToolCall, agent.ToolResult, agent.Interrupt, agent.Interrupt, agent.Command,
		},
		"clear-command/5c91b750-86c7-44d8-bb93-e5046ff2c302.jsonl": {agent.Command, agent.Command},
	} {
		all, skipped := events(t, agent.Session{Path: dir + file}, agent.OldestFirst)
		var got []agent.Kind
		for _, e := range all {
			got = append(got, e.Kind)
		}
		if !slices.Equal(got, want) || skipped > 0 {
			t.Errorf("%s: got %v and skipped %d, want %v", file, got, skipped, want)
		}
		if cleared := readOpening(dir + file).Cleared; cleared != strings.HasPrefix(file, "clear") {
			t.Errorf("%s: begun by /clear is %t", file, cleared)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	for _, line := range []string{user("<a>\n\\é", ""), result("a", ""), assistant(`{"type":"text","text":"\ud83d\ude00"}`, "null"), apiError(banner, "")} {
		f.Add(line)
	}
	f.Add(assistant(`{"type":"tool_use","name":"CronCreate","input":{"cron":"*/5 * * * *"}}`, "null"))
	f.Fuzz(func(t *testing.T, line string) { agenttest.Parse(t, new(translator).translate, line) })
}

// BenchmarkEvents reads a 20 MB transcript of source files and test runs. The
// floor is reading its bytes.
func BenchmarkEvents(b *testing.B) {
	source, err := os.ReadFile("events.go")
	if err != nil {
		b.Fatal(err)
	}
	turn := strings.Join([]string{
		assistant(`{"type":"thinking","thinking":"Read it first.","signature":"`+strings.Repeat("Eo4D", 300)+`"}`, "null"),
		assistant(`{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"cat events.go"}}`, `"tool_use"`),
		result(string(source), ""),
		assistant(`{"type":"text","text":"It reads the transcript.\nNext, the tests."}`, `"end_turn"`),
	}, "\n")
	s := sessionOf(b, slices.Repeat([]string{turn}, 20<<20/len(turn))...)
	floor := time.Hour
	for range 5 {
		start := time.Now()
		f, err := os.Open(s.Path)
		if err != nil {
			b.Fatal(err)
		}
		n, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{f}, make([]byte, 128<<10))
		f.Close()
		floor = min(floor, time.Since(start))
		b.SetBytes(n)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (Agent{}).Events(s, agent.OldestFirst, func(agent.Event) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}
