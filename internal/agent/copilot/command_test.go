package copilot

import (
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"copilot": true, "node /usr/local/bin/copilot --yolo -i hello": true, "/opt/copilot-linux-x64/copilot --resume abc": true,
		"copilot -p hello": false, "copilot mcp list": false, "copilot --acp": false, "copilot svc deploy": false, "gh copilot": false, "": false,
	} {
		if got := (Agent{}).Runs(strings.Fields(line)); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
}

func TestResume(t *testing.T) {
	argv := strings.Fields("copilot -i hello --allow-tool write url --resume old -n name -C sub --model=m --deny-tool=shell")
	if got, want := strings.Join(Agent{}.Resume(argv, "new"), " "), "copilot --allow-tool write url --model=m --deny-tool=shell --resume=new"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithMode(t *testing.T) {
	for _, c := range []struct{ options, mode, want string }{
		{"--yolo --plan", "", "--yolo --plan"},
		{"--yolo --plan", "manual,interactive", ""},
		{"--yolo", "never heard of", ""},
		{"--allow-all-tools", "manual,interactive", "--allow-all-tools"}, // its footer says Manual Approval too
		{"--autopilot", "allow-all,plan", "--allow-all --mode plan"},
		{"--yolo --autopilot", "allow-all", "--yolo --autopilot"},
	} {
		if got := strings.Join(Agent{}.WithMode(strings.Fields("copilot "+c.options), c.mode)[1:], " "); got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.options, c.mode, got, c.want)
		}
	}
}

func TestPermits(t *testing.T) {
	for _, c := range []struct {
		options, mode string
		want          agent.Permits
	}{
		{"", "", agent.Permits{}},
		{"--allow-tool=write", "", agent.Permits{Files: true}},
		{"--allow-all-tools", "manual,interactive", agent.Permits{Files: true}},
		{"--yolo", "", agent.Permits{Commands: true, Files: true}},
		{"--yolo", "manual", agent.Permits{}},
		{"--yolo", "allow-all,plan", agent.Permits{}},
		{"--yolo --deny-tool=write", "", agent.Permits{}},
	} {
		if got := (Agent{}).Permits(agent.Process{Argv: strings.Fields("copilot " + c.options)}, c.mode); got != c.want {
			t.Errorf("%s in %q: got %+v", c.options, c.mode, got)
		}
	}
}
