package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func itemLine(payload map[string]any) string {
	line, _ := json.Marshal(map[string]any{"timestamp": "2026-04-15T12:00:00.000Z", "type": "response_item", "payload": payload})
	return string(line) + "\n"
}

// exchange is a call and its output. A script is its input, and any other tool has arguments.
func exchange(id, name, input, output string) string {
	return itemLine(map[string]any{"type": "function_call", "call_id": id, "name": name, "input": input, "arguments": input}) +
		itemLine(map[string]any{"type": "function_call_output", "call_id": id, "output": output})
}

func TestCommandsAreFollowedToTheirEnd(t *testing.T) {
	const done = "Script completed\nWall time 1.0 seconds\nOutput:\n"
	const start = `const r = await tools.exec_command({cmd: "make \"test\"", workdir: '/shop'}); text(r)`
	const poll = `text(await tools.write_stdin({session_id: 7, chars: ""}))`
	for name, c := range map[string]struct {
		lines, output string
		outcome       agent.Outcome
	}{
		"the whole result": {exchange("a", "exec", start, done+`{"chunk_id":"1","exit_code":2,"output":"FAIL\n"}`), "FAIL\n", agent.Failed},
		"only the output":  {exchange("a", "exec", start, done+"FAIL\n"), "FAIL\n", agent.Finished},
		"a printed status": {exchange("a", "exec", start, done+"ok\nEXIT_CODE=0"), "ok\n", agent.Succeeded},
		"still running":    {exchange("a", "exec", start, done+"one\nSESSION_ID=7"), "", agent.Unsettled},
		"polled, then waited for": {
			exchange("a", "exec", start, done+"one\nSESSION_ID=7") + exchange("b", "exec", poll, "Script running with cell ID 3\nOutput:\n") +
				exchange("c", "wait", `{"cell_id":"3"}`, done+`{"chunk_id":"2","exit_code":0,"output":"two\n"}`),
			"one\ntwo\n", agent.Succeeded,
		},
		"without a script": {
			exchange("a", "exec_command", `{"cmd":"make \"test\"","workdir":"/shop"}`, "Command: "+strings.Repeat("x", 900)+"\nChunk ID: 1\nProcess running with session ID 7\nOutput:\none\n") +
				exchange("b", "write_stdin", `{"session_id":7}`, "write_stdin failed: stdin is closed") +
				exchange("c", "write_stdin", `{"session_id":7}`, "Chunk ID: 2\nProcess exited with code 1\nOutput:\ntwo\n"),
			"one\ntwo\n", agent.Failed,
		},
	} {
		events, _ := eventsOf(t, tempRollout(t, c.lines), agent.OldestFirst)
		call, result := events[0].Tool, events[len(events)-1]
		if call.Command != `make "test"` || call.Dir != "/shop" || result.Tool.ID != "a" || result.Tool.Outcome != c.outcome || result.Text != c.output {
			t.Errorf("%s: the call is %+v, and it ends in %+v with %q", name, call, result.Tool, result.Text)
		}
	}
}

func TestAPaginatedRolloutsScriptsAreNotReadTwice(t *testing.T) {
	lines := `{"type":"session_meta","payload":{"history_mode":"paginated"}}` + "\n" + exchange("a", "exec", `tools.exec_command({cmd:"ls"})`, "")
	if events, _ := eventsOf(t, tempRollout(t, lines), agent.OldestFirst); events[1].Tool.Command != "" {
		t.Errorf("got %+v", events[1])
	}
}

func TestASkimHasASubagentsOwnCalls(t *testing.T) {
	shared := exchange("a", "exec_command", `{"cmd":"ls"}`, "")
	parent := tempRollout(t, shared+exchange("b", "spawn_agent", "{}", `{"agent_id":"kid"}`))
	fork := shared + exchange("c", "exec_command", `{"cmd":"make"}`, "")
	if err := os.WriteFile(filepath.Join(filepath.Dir(parent), "rollout-1-kid.jsonl"), []byte(fork), 0o600); err != nil {
		t.Fatal(err)
	}
	events, _ := eventsOf(t, parent, agent.Skim)
	delegated := slices.DeleteFunc(events, func(e agent.Event) bool { return !e.Delegated })
	if len(delegated) != 2 || delegated[0].Tool.Command != "make" {
		t.Errorf("got %+v", delegated)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("tools.exec_command({cmd:`a\\``,\"workdir\":\"b\"}); tools.write_stdin({session_id:1})")
	f.Add("{\"exit_code\":0,\"output\":\"a\"}\nSESSION_ID=1")
	f.Fuzz(func(t *testing.T, text string) {
		scriptCommands(text)
		readPrinted(text)
		if id := polledTerminal(text); !strings.Contains(text, id) {
			t.Errorf("%q names no terminal %q", text, id)
		}
	})
}
