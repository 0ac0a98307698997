package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func TestAnMCPClientListsAndCallsEachTool(t *testing.T) {
	t.Parallel()
	w := newWakeWorld(t)
	w.write(t, w.repo, "wanted", 0)
	server := exec.Command(testenv.Binary(t), "mcp")
	server.Dir, server.Env = w.repo, w.env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 3 {
		t.Fatalf("tools: %+v, %v", listed, err)
	}
	for _, c := range []struct {
		tool      string
		arguments map[string]any
		fails     bool
		want      string
	}{
		{"session_wake", nil, false, "Outcome: a commit\n"},
		{"session_wake", map[string]any{"dir": nil, "session": nil}, false, "Outcome: a commit\n"},
		{"session_show", map[string]any{"seq": 1}, false, "\nSort the buckets, please.\n"},
		{"session_show", map[string]any{"seq": 999}, true, "no event 999"},
		{"session_show", nil, true, "seq"},
		{"session_wake", map[string]any{"dir": w.home}, false, "no earlier session here"},
		{"session_wake", map[string]any{"session": "nope"}, true, "no session has the id"},
		{"session_forgotten", map[string]any{"session": "want"}, false, `"I decided to keep bucket 0 sorted." [seq `},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.arguments})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != c.fails || !strings.Contains(text, c.want) {
			t.Errorf("%s %v: %s", c.tool, c.arguments, text)
		}
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server did not end cleanly: %v", err)
	}
}
