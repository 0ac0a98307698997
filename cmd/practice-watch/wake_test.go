package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// codeLine is a line of source, as it stands inside a JSON string.
const codeLine = `\tif err := store.Put(\"bucket\", value); err != nil {\n`

// wakeWorld is a home with a repository, and Claude Code's transcripts.
type wakeWorld struct {
	home, repo string
	env        []string
}

func newWakeWorld(t testing.TB) wakeWorld {
	home, env := testenv.Home(t)
	w := wakeWorld{home, filepath.Join(home, "app"), env}
	if err := os.Mkdir(w.repo, 0o700); err != nil {
		t.Fatal(err)
	}
	setUp := exec.Command("sh", "-c", "git init -q && echo 1 > f1.go && git add . && "+
		"git -c user.name=t -c user.email=t@example.com commit -qm Begin && echo more >> f1.go")
	setUp.Dir, setUp.Env = w.repo, w.env
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return w
}

// write makes a transcript of one turn, and then a tool result of longLine bytes.
func (w wakeWorld) write(t testing.TB, dir, id string, longLine int) {
	path := filepath.Join(w.home, ".claude/projects", strings.ReplaceAll(dir, "/", "-"), id+".jsonl")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out, lines := bufio.NewWriter(file), 0
	record := func(kind, rest string) {
		lines++
		fmt.Fprintf(out, `{"parentUuid":"%036d","isSidechain":false,"userType":"external","cwd":%q,"sessionId":%q,"version":"2.1.29",`+
			`"gitBranch":"main","type":%q,%s,"uuid":"%036d","timestamp":"2026-03-04T10:00:00.000Z"}`+"\n", lines-1, dir, id, kind, rest, lines)
	}
	respond := func(block string) {
		record("assistant", fmt.Sprintf(`"message":{"id":"msg_%d","role":"assistant","content":[%s],`+
			`"usage":{"input_tokens":9,"cache_read_input_tokens":90000,"output_tokens":80}}`, lines, block))
	}
	tool := func(name, input, output string) {
		respond(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{%s}}`, lines, name, input))
		record("user", fmt.Sprintf(`"message":{"role":"user","content":[{"tool_use_id":"toolu_%d","type":"tool_result","content":"%s"}]},`+
			`"toolUseResult":{"stdout":"%[2]s"}`, lines-1, output))
	}
	record("user", `"message":{"role":"user","content":"Sort the buckets, please."}`)
	respond(`{"type":"text","text":"I decided to keep bucket 0 sorted. Let me read the store and run the tests."}`)
	tool("Read", `"file_path":"f1.go"`, strings.Repeat(codeLine, 200))
	tool("Edit", fmt.Sprintf(`"file_path":"%s/f0.go","new_string":"%s"`, dir, strings.Repeat(codeLine, 20)), "Updated.")
	tool("Bash", `"command":"go test ./... 2>&1"`, strings.Repeat(`ok  \texample.com/app/store\t0.012s\n`, 20))
	tool("Bash", `"command":"git commit -am Sort"`, "[main 1a2b3c4] Sort")
	record("user", `"isCompactSummary":true,"message":{"role":"user","content":"`+strings.Repeat("The store was read. ", 400)+`"}`)
	if longLine > 0 {
		fmt.Fprint(out, `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"long","content":"`)
		for range longLine / len(codeLine) {
			fmt.Fprint(out, codeLine)
		}
		fmt.Fprintln(out, `"}]}}`)
		record("user", `"message":{"role":"user","content":"After the long line."}`)
	}
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
}

func TestWakeReadsPastALongLine(t *testing.T) {
	t.Parallel()
	w := newWakeWorld(t)
	w.write(t, w.repo, "wanted", 20<<20)
	cmd := exec.Command(testenv.Binary(t), "wake", w.repo)
	cmd.Env = w.env
	if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`(?m)^Last asked: "After the long line."`).Match(out) {
		t.Errorf("%v\n%s", err, out)
	}
}
