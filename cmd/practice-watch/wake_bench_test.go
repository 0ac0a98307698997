package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// BenchmarkWake times the whole process against `git status` plus a `cat` of
// the record, with 5,000 older sessions on disk.
func BenchmarkWake(b *testing.B) {
	// Each writer makes a session of about size bytes and returns its file.
	for _, agent := range []struct {
		name  string
		write func(w wakeWorld, t testing.TB, dir, id string, size int) string
	}{
		{"claude", func(w wakeWorld, t testing.TB, dir, id string, size int) string { return w.write(t, dir, id, size, 0) }},
		{"codex", wakeWorld.writeCodex},
		{"gemini", wakeWorld.writeGemini},
		{"opencode", wakeWorld.writeOpencode},
	} {
		b.Run(agent.name, func(b *testing.B) {
			bin, w := testenv.Binary(b), newWakeWorld(b)
			for i := range 5000 {
				// One in fifty is an earlier session of the same repository.
				dir := w.repo
				if i%50 != 0 {
					dir = fmt.Sprintf("%s/project%d", w.home, i%250)
				}
				agent.write(w, b, dir, fmt.Sprint("other", i), 0)
			}
			for _, megabytes := range []int{1, 100} {
				path := agent.write(w, b, w.repo, fmt.Sprint("wanted", megabytes), megabytes<<20)
				w.run(b, "sh", "-c", bin+" wake | grep -q 'Proof: passed'")
				b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
					var peak float64
					var spent, floor time.Duration
					testenv.InTurns(b, func() {
						cpu, memory := w.run(b, bin, "wake")
						spent, peak = spent+cpu, max(peak, memory)
					}, func() {
						status, _ := w.run(b, "git", "status")
						cat, _ := w.run(b, "cat", path)
						floor += status + cat
					})
					b.ReportMetric(float64(spent)/float64(floor), "x-floor-cpu")
					b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms")
					// On Linux a child starts with its parent's peak, so this is an upper bound.
					b.ReportMetric(peak, "peak-MB")
				})
			}
		})
	}
}

// Every turn reads a file, edits one and runs the tests. These are inside JSON strings.
const (
	turnPrompt = "Sort the buckets, please."
	turnReply  = "I decided to keep the buckets sorted. Let me read the store and run the tests."
)

var (
	fileRead   = strings.Repeat(codeLine, 200)
	testOutput = strings.Repeat(`ok  \texample.com/app/store\t0.012s\n`, 20)
)

// writeTurns makes a file of a header and then as many turns as fill size.
func writeTurns(t testing.TB, path, header string, size int, turn func(n int) string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for n, text := 0, header+"\n"; size >= 0; n++ {
		written, err := file.WriteString(text + turn(n))
		if err != nil {
			t.Fatal(err)
		}
		size, text = size-written, ""
	}
	return path
}

func (w wakeWorld) writeCodex(t testing.TB, dir, id string, size int) string {
	line := func(kind, payload string, args ...any) string {
		return fmt.Sprintf(`{"timestamp":"2026-03-04T10:00:00.000Z","type":%q,"payload":{%s}}`+"\n", kind, fmt.Sprintf(payload, args...))
	}
	command := func(id int, cmd, output string) string {
		return line("response_item", `"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"%s\"}","call_id":"c%d"`, cmd, id) +
			line("response_item", `"type":"function_call_output","call_id":"c%d","output":"Chunk ID: 1\nProcess exited with code 0\nOutput:\n%s"`, id, output) +
			line("event_msg", `"type":"token_count","info":{"total_token_usage":{"total_tokens":%d},"last_token_usage":{"input_tokens":90000,"output_tokens":80}}`, id)
	}
	path := filepath.Join(w.home, ".codex/sessions/2026/03/04/rollout-2026-03-04T10-00-00-"+id+".jsonl")
	header := line("session_meta", `"id":%q,"cwd":%q,"cli_version":"0.142.0","source":"cli"`, id, dir)
	return writeTurns(t, path, header, size, func(n int) string {
		return line("event_msg", `"type":"user_message","message":%q`, turnPrompt) +
			line("response_item", `"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]`, turnReply) +
			command(2*n, "sed -n 1,200p f1.go", fileRead) +
			line("response_item", `"type":"custom_tool_call","name":"apply_patch","call_id":"p%d","input":"*** Update File: f%d.go\n%s"`, n, n%200, strings.Repeat(codeLine, 20)) +
			line("response_item", `"type":"custom_tool_call_output","call_id":"p%d","output":"Success. Updated."`, n) +
			command(2*n+1, "go test ./... 2>&1", testOutput)
	})
}

func (w wakeWorld) writeGemini(t testing.TB, dir, id string, size int) string {
	project := filepath.Join(w.home, ".gemini/tmp", filepath.Base(dir))
	writeTurns(t, filepath.Join(project, ".project_root"), "", 0, func(int) string { return dir })
	message := func(id, kind, rest string) string {
		return fmt.Sprintf(`{"id":%q,"timestamp":"2026-03-04T10:00:00.000Z","type":%q,%s}`+"\n", id, kind, rest)
	}
	tool := func(n int, name, args, output string) string {
		id := fmt.Sprint(name, n)
		result := fmt.Sprintf(`[{"functionResponse":{"id":%q,"response":{"output":"%s"}}}]`, id, output)
		return message(id, "gemini", fmt.Sprintf(`"content":"","model":"gemini-2.5-pro","tokens":{"input":90000,"output":80},`+
			`"toolCalls":[{"id":%q,"name":%q,"args":{%s},"result":%s,"status":"success"}]`, id, name, args, result)) +
			message("result-"+id, "user", `"content":`+result)
	}
	header := fmt.Sprintf(`{"sessionId":%q,"startTime":"2026-03-04T10:00:00.000Z","kind":"main"}`, id)
	return writeTurns(t, filepath.Join(project, "chats", "session-"+id+".jsonl"), header, size, func(n int) string {
		return message(fmt.Sprint("u", n), "user", fmt.Sprintf(`"content":[{"text":%q}]`, turnPrompt)) +
			message(fmt.Sprint("g", n), "gemini", fmt.Sprintf(`"content":%q,"model":"gemini-2.5-pro"`, turnReply)) +
			tool(n, "read_file", `"file_path":"f1.go"`, fileRead) +
			tool(n, "replace", fmt.Sprintf(`"file_path":"f%d.go","new_string":"%s"`, n%200, strings.Repeat(codeLine, 20)), "Modified.") +
			tool(n, "run_shell_command", `"command":"go test ./... 2>&1"`, "Output: "+testOutput)
	})
}

const opencodeTables = `PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS session (id text PRIMARY KEY, parent_id text, directory text, version text, revert text, permission text, time_created integer, time_updated integer);
CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
CREATE TABLE IF NOT EXISTS part (id text PRIMARY KEY, message_id text, time_created integer, time_updated integer, data text);
CREATE INDEX IF NOT EXISTS parents ON session (parent_id);
CREATE INDEX IF NOT EXISTS messages ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS parts ON part (message_id, id);`

// writeOpencode adds a session to the one database. A larger session is a newer one.
func (w wakeWorld) writeOpencode(t testing.TB, dir, id string, size int) string {
	path := filepath.Join(w.home, ".local/share/opencode/opencode.db")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	db, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	exec := func(sql string, args ...any) {
		if err := db.Exec(fmt.Sprintf(sql, args...)); err != nil {
			t.Fatal(err)
		}
	}
	at := 1_790_000_000_000 + size
	message := func(data, part string) {
		at, size = at+1, size-len(data)-len(part)
		exec(`INSERT INTO message VALUES ('%s-%d', '%[1]s', %[2]d, %[2]d, '%s'); INSERT INTO part VALUES ('%[1]s-%[2]d', '%[1]s-%[2]d', %[2]d, %[2]d, '%[4]s')`, id, at, data, part)
	}
	const response = `{"role":"assistant","finish":"tool-calls","tokens":{"input":90000,"output":80},"time":{"completed":1}}`
	tool := func(name, input, output string) {
		message(response, fmt.Sprintf(`{"type":"tool","tool":%q,"callID":"c%d","state":{"status":"completed","input":{%s},"output":"%s","metadata":{"exit":0}}}`, name, at, input, output))
	}
	exec(opencodeTables+`BEGIN; INSERT INTO session VALUES ('%s', NULL, %s, '1.18.33', NULL, NULL, %d, %[3]d)`, id, sqlite3.Quote(dir), at)
	for n := 0; size > 0; n++ {
		message(`{"role":"user"}`, fmt.Sprintf(`{"type":"text","text":%q}`, turnPrompt))
		message(response, fmt.Sprintf(`{"type":"text","text":%q}`, turnReply))
		tool("read", `"filePath":"f1.go"`, fileRead)
		tool("edit", fmt.Sprintf(`"filePath":"f%d.go","newString":"%s"`, n%200, strings.Repeat(codeLine, 20)), "Edited.")
		tool("bash", `"command":"go test ./... 2>&1"`, testOutput)
	}
	exec("COMMIT")
	return path
}
