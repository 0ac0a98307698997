package witness

import (
	"os"
	"strconv"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// sleeper is an agent whose program is sleep, under timeout as its launcher.
type sleeper struct{ claude.Agent }

func (sleeper) Runs(argv []string) bool {
	return program(argv) == "sleep" || program(argv) == "timeout"
}

func TestTheRunnerIsWhatHasTheForeground(t *testing.T) {
	tmux := testenv.NewTmux(t)
	for typed, want := range map[string]struct {
		program string
		agent   bool
		workers int
	}{
		"sleep 600":                             {"sleep", true, 0},
		`sh -c 'sh -c "sleep 600; :"; :'`:       {"sleep", true, 0},
		"timeout --foreground 600 sleep 600":    {"timeout", true, 1},
		"sleep 20 &":                            {"sh", false, 0},
		"sh -c 'cat; :'":                        {"cat", true, 0},
		"sh -c 'sleep 0; PS1= exec bash -i -s'": {"bash", false, 0},
	} {
		id := tmux.Open(tmux.Home, "sh", "-i")
		pid, _ := strconv.Atoi(tmux.Do("display", "-p", "-t", id, "#{pane_pid}"))
		tmux.Do("send-keys", "-t", id, ": >ran"+id+"; "+typed, "Enter")
		testenv.Eventually(t, typed, func() bool {
			r := RunnerOf(pid, sleeper{}, agent.Identity{})
			_, err := os.Stat(tmux.Home + "/ran" + id)
			return err == nil && r.Program() == want.program && (r.Agent != nil) == want.agent && len(r.Workers) == want.workers && r.Dir == tmux.Home && r.Env("HOME") == tmux.Home
		})
	}
}
