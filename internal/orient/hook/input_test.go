package hook

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTopLevelFieldsCount(t *testing.T) {
	in := ReadInput(strings.NewReader(`{"prompt":"` + strings.Repeat("x", 1<<20) + `","tool_input":{"session_id":"inner","agent_id":"a"},"session_id":"outer"}`))
	if in.SessionID != "outer" || in.Subagent {
		t.Errorf("session %q, subagent %v", in.SessionID, in.Subagent)
	}
}

func TestPane(t *testing.T) {
	t.Setenv("TMUX_PANE", "%3")
	for tmux, want := range map[string]string{"/tmp/s,12,0": "/tmp/s", "/a,b/s,12,-1": "/a,b/s", "": "", "junk": "", ",12,0": ""} {
		t.Setenv("TMUX", tmux)
		if socket, pid, pane := Pane(); socket != want || pane != "%3" || (pid == 12) != (want != "") {
			t.Errorf("TMUX=%q: %q %d %q", tmux, socket, pid, pane)
		}
	}
}

func FuzzReadInput(f *testing.F) {
	f.Add(`{"session_id":"a\"b\\", "n" : -1.5e3,"x":{"session_id":"}"},"y":[1,"]"],"stop_hook_active":true}`)
	f.Add("\r\n{\"cwd\":\"é\",\"cwd\":{}}\n")
	f.Fuzz(func(t *testing.T, input string) {
		if in := ReadInput(strings.NewReader(input)); !filepath.IsAbs(in.Dir) {
			t.Errorf("the folder is %q", in.Dir)
		}
	})
}
