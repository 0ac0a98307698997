package gate

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestPane(t *testing.T) {
	t.Setenv("TMUX_PANE", "%3")
	for tmux, want := range map[string]string{"/tmp/s,12,0": "/tmp/s", "/a,b/s,12,-1": "/a,b/s", "": "", "junk": "", ",12,0": ""} {
		t.Setenv("TMUX", tmux)
		if socket, pid, pane := Pane(); socket != want || pane != "%3" || (pid == 12) != (want != "") {
			t.Errorf("TMUX=%q: %q %d %q", tmux, socket, pid, pane)
		}
	}
}

func TestDue(t *testing.T) {
	for gap, want := range map[int64]bool{0: false, 599: false, 600: true, -1: true} {
		if Due(5000-gap, time.Unix(5000, 0)) != want {
			t.Errorf("after %d s: want %v", gap, want)
		}
	}
}

func TestLongAndNestedValuesArePassedBy(t *testing.T) {
	var s scanner
	input := `{"prompt":"` + strings.Repeat("x", 1<<20) + `","tool_input":{"session_id":"inner"},"session_id":"outer"}`
	if !s.feed([]byte(input)) || len(s.fields) != 1 || s.fields["session_id"] != `"outer"` || cap(s.token) > 2*maxValue {
		t.Errorf("fields %.80q, token capacity %d", s.fields, cap(s.token))
	}
}

func FuzzScannerAgreesWithTheLibrary(f *testing.F) {
	f.Add(`{"session_id":"a\"b\\", "n" : -1.5e3,"x":{"session_id":"}"},"y":[1,"]"],"ok":true}`, 7)
	f.Add("\r\n{\"cwd\":\"/é\",\"cwd\":{}}\n", 1)
	f.Fuzz(func(t *testing.T, input string, cut int) {
		var s scanner
		cut = min(max(cut, 0), len(input))
		ended := s.feed([]byte(input[:cut])) || s.feed([]byte(input[cut:]))
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(input), &want) != nil || want == nil || len(input) > 1000 {
			return
		}
		if !ended {
			t.Fatal("the object did not end")
		}
		for _, key := range []string{"session_id", "cwd", "n", "ok"} {
			raw := string(want[key])
			if strings.HasPrefix(raw, "{") || strings.HasPrefix(raw, "[") {
				raw = ""
			}
			if s.fields[key] != raw {
				t.Errorf("%s is %q, want %q", key, s.fields[key], raw)
			}
		}
	})
}
