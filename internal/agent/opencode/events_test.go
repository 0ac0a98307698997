package opencode

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

const user = `{"role":"user","agent":"build","summary":{"diffs":[]}}`

func text(words string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, words) }

// response is an assistant's message, with more fields if given.
func response(completed int, fields string) string {
	return fmt.Sprintf(`{"role":"assistant",%s"path":{"cwd":"/shop","root":"/shop"},"providerID":"acme","modelID":"mock-4.5",
		"tokens":{"input":10,"output":5,"reasoning":2,"cache":{"read":900,"write":90}},"time":{"created":1,"completed":%d}}`, fields, ms(completed))
}

func toolPart(name, state string) string {
	return fmt.Sprintf(`{"type":"tool","tool":%q,"callID":"call","state":{%s}}`, name, state)
}

func collect(t testing.TB, s agent.Session, order agent.Order) (events []agent.Event, skipped int) {
	t.Helper()
	return agenttest.Events(t, Agent{}, s, order)
}

func TestEventsOfOneMessage(t *testing.T) {
	type events = []agent.Event
	const stop, calls = `"finish":"stop",`, `"finish":"tool-calls",`
	call := func(name, command string, files ...string) agent.Event {
		return agent.Event{Kind: agent.ToolCall, Tool: agent.Tool{ID: "call", Name: name, Command: command, Files: files}}
	}
	result := func(name string, outcome agent.Outcome, output string) agent.Event {
		return agent.Event{Kind: agent.ToolResult, Text: output, Tool: agent.Tool{ID: "call", Name: name, Outcome: outcome}}
	}
	ran := func(metadata string) []string {
		return []string{toolPart("bash", `"status":"completed","input":{"command":"make"},"output":"out","metadata":{`+metadata+`}`)}
	}
	failed := func(name, data string) string { return response(9, `"error":{"name":"`+name+`","data":{`+data+`}},`) }
	const refusal = "The user rejected permission to use this specific tool call"
	refused := func(end string) []string {
		return []string{toolPart("bash", `"status":"error","input":{"command":"make"},"error":"`+refusal+end+`"`)}
	}
	for name, test := range map[string]struct {
		data  string
		parts []string
		want  events
	}{
		"a prompt":     {user, []string{text("Mend it"), `{"type":"text","text":"Called Read","synthetic":true}`, `{"type":"file"}`}, events{{Kind: agent.Prompt, Text: "Mend it"}}},
		"its own push": {user, []string{`{"type":"text","text":"Continue","synthetic":true}`}, events{{}}},
		"/compact":     {user, []string{`{"type":"compaction","auto":false}`}, events{{Kind: agent.Command, Text: "/compact"}}},
		"a reply":      {response(9, stop), []string{`{"type":"step-start"}`, `{"type":"reasoning","text":"Hm"}`, text("Mended.")}, events{{Kind: agent.Reply, Text: "Mended."}, {Kind: agent.TurnEnd}}},
		"streaming":    {`{"role":"assistant","time":{"created":1}}`, []string{text("Men")}, events{{Kind: agent.Reply, Text: "Men"}}},
		"a summary":    {response(9, stop+`"summary":true,`), []string{text("So far")}, events{{Kind: agent.Compaction, Text: "So far"}, {Kind: agent.TurnEnd}}},
		"exit 0":       {response(9, calls), ran(`"exit":0`), events{call("bash", "make"), result("bash", agent.Succeeded, "out")}},
		"exit 2":       {response(9, calls), ran(`"exit":2`), events{call("bash", "make"), result("bash", agent.Failed, "out")}},
		"timed out":    {response(9, calls), ran(`"exit":null`), events{call("bash", "make"), result("bash", agent.Failed, "out")}},
		"a false stop": {response(9, stop), ran(`"exit":0`), events{call("bash", "make"), result("bash", agent.Succeeded, "out")}},
		"shell mode":   {response(9, ""), ran(""), events{call("bash", "make"), result("bash", agent.Unsettled, "out"), {Kind: agent.TurnEnd}}},
		"an edit":      {`{"role":"assistant"}`, []string{toolPart("edit", `"status":"running","input":{"filePath":"/shop/a.go"}`)}, events{call("edit", "", "/shop/a.go")}},
		"in a folder": {`{"role":"assistant"}`, []string{toolPart("bash", `"status":"running","input":{"command":"make","workdir":"/blog"}`)},
			events{{Kind: agent.ToolCall, Tool: agent.Tool{ID: "call", Name: "bash", Command: "make", Dir: "/blog"}}}},
		"a read": {`{"role":"assistant"}`, []string{toolPart("read", `"status":"running","input":{"filePath":"/shop/a.go"}`)}, events{call("read", "")}},
		"a patch": {response(9, calls), []string{toolPart("apply_patch", `"status":"completed","metadata":{"files":[{"filePath":"/a","movePath":"/b"},{"filePath":"/c"}]}`)},
			events{call("apply_patch", "", "/a", "/b", "/c"), result("apply_patch", agent.Succeeded, "")}},
		"refused":    {response(9, calls), refused("."), events{call("bash", "make"), result("bash", agent.Failed, refusal+"."), {Kind: agent.Interrupt}}},
		"corrected":  {response(9, calls), refused(" with feedback"), events{call("bash", "make"), result("bash", agent.Failed, refusal+" with feedback")}},
		"aborted":    {failed("MessageAbortedError", ""), nil, events{{Kind: agent.Interrupt}}},
		"overloaded": {failed("APIError", `"message":"Overloaded","statusCode":529`), nil, events{{Kind: agent.Failure, Text: "Overloaded"}}},
		"status 401": {failed("APIError", `"message":"No","statusCode":401`), nil, events{{Kind: agent.Failure, Text: "No", Cause: agent.Fatal}}},
		"no login":   {failed("ProviderAuthError", `"message":"No"`), nil, events{{Kind: agent.Failure, Text: "No", Cause: agent.Fatal}}},
		"a limit": {failed("APIError", `"message":"Usage limit reached","statusCode":429,"responseHeaders":{"retry-after":"60"}`), nil,
			events{{Kind: agent.Failure, Text: "Usage limit reached", Cause: agent.UsageLimit, ResetsAt: at(69)}}},
		"a limit in words": {failed("UnknownError", `"message":"`+limitText+`"`), nil, events{{Kind: agent.Failure, Text: limitText, Cause: agent.UsageLimit, ResetsAt: at(9009)}}},
	} {
		t.Run(name, func(t *testing.T) {
			db := newStore(t)
			session := db.session("ses", "/shop", 0, 0)
			db.message("ses", 1, test.data, test.parts...)
			got, skipped := collect(t, session, agent.OldestFirst)
			for i, e := range got {
				got[i] = agent.Event{Kind: e.Kind, Text: e.Text, Tool: e.Tool, Cause: e.Cause, ResetsAt: e.ResetsAt.UTC()}
			}
			if !reflect.DeepEqual(got, test.want) || skipped != 0 {
				t.Errorf("skipped %d\n got %+v\nwant %+v", skipped, got, test.want)
			}
		})
	}
}

func TestASkimHasASubagentsCalls(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.session("kid", "/shop", 0, 0)
	db.exec(`UPDATE session SET parent_id = 'ses' WHERE id = 'kid'`)
	db.message("ses", 1, user, text("Go."))
	db.message("kid", 2, response(3, ""), toolPart("bash", `"status":"running","input":{"command":"make"}`))
	if got, _ := collect(t, session, agent.Skim); len(got) != 2 || !got[1].Delegated || got[1].Tool.Command != "make" {
		t.Errorf("got %+v", got)
	}
}

func TestEventsOfALongSession(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.session("other", "/shop", 0, 0)
	db.message("other", 5, user, text("Not this"))
	db.message("ses", 1, "{cut off")
	for i := range 100 {
		db.message("ses", 10+i/40, user, text(fmt.Sprint(i)), `{"type":"novel"}`)
	}
	id := db.message("ses", 20, response(25, `"finish":"stop",`), text("Mended."))
	undone := db.message("ses", 30, user, text("Taken back"))
	db.exec(`UPDATE session SET revert = '{"messageID":"` + undone + `"}'`)

	forward, skipped := collect(t, session, agent.OldestFirst)
	want := agent.Event{Kind: agent.TurnEnd, At: at(25), Context: 1000, Output: 7, Response: id, Model: "mock-4.5", Dir: "/shop", Version: "1.18.33"}
	if len(forward) != 102 || skipped != 1 || forward[99].Text != "99" || !reflect.DeepEqual(forward[101], want) {
		t.Fatalf("got %d events and %d skipped, ending in %+v", len(forward), skipped, forward[len(forward)-1])
	}
	if got := agenttest.UnknownTypes(t, Agent{}, session); forward[0].Mode != "build" || !slices.Equal(got, []string{"novel"}) {
		t.Errorf("the mode is %q, and the unknown types are %q", forward[0].Mode, got)
	}
	backward, _ := collect(t, session, agent.NewestFirst)
	if slices.Reverse(backward); !reflect.DeepEqual(forward, backward) {
		t.Error("the two orders differ")
	}
	if skipped, err := (Agent{}).Events(session, agent.NewestFirst, func(agent.Event) bool { return false }); skipped != 0 || err != nil {
		t.Errorf("stopping at once still met %d odd records: %v", skipped, err)
	}
}

func TestASummaryIsNotContext(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.message("ses", 1, response(2, `"summary":true,"finish":"stop",`), text("So far"))
	if events, _ := collect(t, session, agent.NewestFirst); events[0].Context != 0 {
		t.Errorf("got %+v", events[0])
	}
}

func TestHugeOutputKeepsItsEnd(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.message("ses", 1, response(2, `"finish":"tool-calls",`), toolPart("bash", `"status":"completed","output":"`+strings.Repeat("é", 10<<20)+`end"`))
	events, _ := collect(t, session, agent.OldestFirst)
	if got := events[1].Text; len(got) != agent.MaxOutput-1 || !utf8.ValidString(got) || !strings.HasSuffix(got, "éend") {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestWindow(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", filepath.Join(db.home, "shop"), 0, 0)
	write(t, filepath.Join(db.home, "shop/.git"), "")
	db.message("ses", 1, response(2, ""))
	for _, step := range []struct {
		file, text string
		want       int
	}{
		{"nothing", "", 0},
		{".cache/opencode/models.json", `{"acme":{"models":{"mock-4.5":{"limit":{"context":200000}}}}}`, 200000},
		{"shop/opencode.jsonc", `{"provider":{"acme":{"models":{"mock-4.5":{"limit":{"context":64000,}}}}}} // smaller`, 64000},
	} {
		write(t, filepath.Join(db.home, step.file), step.text)
		if events, _ := collect(t, session, agent.NewestFirst); events[0].Window != step.want {
			t.Errorf("with %s: got %d, want %d", step.file, events[0].Window, step.want)
		}
	}
}

func TestReadingHoldsNobodyUp(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.message("ses", 1, user, text("One"))
	db.exec("BEGIN IMMEDIATE")
	db.message("ses", 2, user, text("Two"))
	if events, _ := collect(t, session, agent.OldestFirst); len(events) != 1 {
		t.Errorf("during a write: got %+v", events)
	}
	db.exec("COMMIT")
	_, err := Agent{}.Events(session, agent.NewestFirst, func(agent.Event) bool {
		db.exec("UPDATE session SET title = title || '.'; PRAGMA wal_checkpoint(TRUNCATE)")
		if log, err := os.Stat(db.path + "-wal"); err != nil || log.Size() != 0 {
			t.Errorf("the writer could not empty its log: %v", err)
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadingLeavesNoFiles(t *testing.T) {
	db := newStore(t)
	session := db.session("ses", "/shop", 0, 0)
	db.message("ses", 1, user, text("One"))
	if err := db.conn.Close(); err != nil {
		t.Fatal(err)
	}
	events, _ := collect(t, session, agent.OldestFirst)
	if files, _ := os.ReadDir(filepath.Dir(db.path)); len(events) != 1 || len(files) != 1 {
		t.Errorf("got %+v, and the folder holds %v", events, files)
	}
}

func TestUnreadableRecordsAreErrors(t *testing.T) {
	db := newStore(t)
	junk := filepath.Join(db.home, "junk.db")
	write(t, junk, strings.Repeat("not a database ", 100))
	for _, path := range []string{db.path, junk, filepath.Join(db.home, "missing.db")} {
		if _, err := (Agent{}).Events(agent.Session{ID: "ses", Path: path}, agent.OldestFirst, nil); err == nil || !strings.Contains(err.Error(), filepath.Base(path)) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(user, text("Mend it"))
	f.Add(response(2, `"error":{"name":"APIError","data":{"message":"usage limit"}},`), toolPart("bash", `"status":"completed","output":"x"`))
	db := newStore(f)
	session := db.session("ses", "/shop", 0, 0)
	f.Fuzz(func(t *testing.T, data, part string) {
		db.t = t
		db.exec("DELETE FROM message; DELETE FROM part")
		db.message("ses", 1, data, part)
		events, skipped := collect(t, session, agent.OldestFirst)
		if len(events) == 0 && skipped == 0 {
			t.Error("a message was neither read nor counted")
		}
		for _, e := range events {
			if e.Kind == agent.ToolResult && len(e.Text) > agent.MaxOutput {
				t.Errorf("%d bytes of output", len(e.Text))
			}
		}
	})
}

// BenchmarkEvents reads a session of 20 MB. The floor is reading the database's file.
func BenchmarkEvents(b *testing.B) {
	db := newStore(b)
	session := db.session("ses", "/shop", 0, 0)
	output := strings.Repeat(`ok  \texample.com/shop\t0.012s\n`, 160)
	for i := range 2000 {
		db.message("ses", i, response(i, `"finish":"tool-calls",`), `{"type":"step-start"}`, text("Testing."),
			toolPart("bash", `"status":"completed","input":{"command":"go test"},"output":"`+output+`","metadata":{"output":"`+output+`","exit":0}`))
	}
	floor := readingTime(b, db)
	for b.Loop() {
		if _, err := (Agent{}).Events(session, agent.OldestFirst, func(agent.Event) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}

func readingTime(b *testing.B, db *store) time.Duration {
	db.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	start := time.Now()
	if _, err := os.ReadFile(db.path); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}
