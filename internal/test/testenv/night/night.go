// Package night sets the stage for a test of the real binary: a private tmux,
// rehearsal agents in its panes, and an alert command that keeps what it is told.
package night

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/supervisor"
)

// Night is one test's world. Settings go in Env, where a later entry wins.
type Night struct {
	*testenv.Tmux
	// Binary is practice-watch, and Agent the rehearsal agent.
	Binary, Agent string
	// Project is the folder that agents start in, and Stages is their REHEARSAL_DIR.
	Project, Stages string
	t               testing.TB
}

// New makes a night with no quiet time, with programs built with the given tags.
func New(t testing.TB, tags ...string) *Night {
	t.Helper()
	n := &Night{
		Tmux: testenv.NewTmux(t), t: t,
		Binary: testenv.Build(t, "cmd/practice-watch", tags...), Agent: testenv.Build(t, "internal/test/fakeagent/fake-agent", tags...),
	}
	n.Project, n.Stages = filepath.Join(n.Home, "shop"), filepath.Join(n.Home, "stages")
	if err := errors.Join(os.Mkdir(n.Project, 0o700), os.Mkdir(n.Stages, 0o700)); err != nil {
		t.Fatal(err)
	}
	n.Share(fakeagent.DirVariable, n.Stages)
	n.Share("CLAUDE_CONFIG_DIR", filepath.Join(n.Home, ".claude"))
	n.Share("CODEX_HOME", filepath.Join(n.Home, ".codex"))
	n.Set("WATCH_QUIET_MIN=0", `WATCH_ALERT_CMD=printf '%s\n' "$1" >>"$HOME/alerts"`)
	return n
}

// Set adds KEY=value entries to the watcher's environment.
func (n *Night) Set(entries ...string) { n.Env = append(n.Env, entries...) }

// Share sets a variable for the watcher and for every new pane.
func (n *Night) Share(key, value string) {
	n.Set(key + "=" + value)
	n.Do("set-environment", "-g", key, value)
}

// Command is a practice-watch command, not yet started.
func (n *Night) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(n.Binary, args...)
	cmd.Dir, cmd.Env = n.Project, n.Env
	return cmd
}

// Try runs practice-watch.
func (n *Night) Try(args ...string) (stdout, stderr string, code int) {
	n.t.Helper()
	var out, errOut bytes.Buffer
	cmd := n.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		n.t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// Run runs practice-watch, which must succeed, and returns its stdout.
func (n *Night) Run(args ...string) string {
	n.t.Helper()
	stdout, stderr, code := n.Try(args...)
	if code != 0 {
		n.t.Fatalf("practice-watch %q exited %d: %s%s", args, code, stdout, stderr)
	}
	return stdout
}

// Pass runs a pass, and returns its entries by pane.
func (n *Night) Pass(flags ...string) map[string]supervisor.Entry {
	n.t.Helper()
	var result supervisor.Result
	if err := json.Unmarshal([]byte(n.Run(append([]string{"pass", "--json"}, flags...)...)), &result); err != nil {
		n.t.Fatal(err)
	}
	entries := map[string]supervisor.Entry{}
	for _, e := range result.Panes {
		entries[e.Pane] = e
	}
	return entries
}

// Alerts is every alert that the alert command has had.
func (n *Night) Alerts() []string {
	text, _ := os.ReadFile(filepath.Join(n.Home, "alerts"))
	return slices.Collect(strings.Lines(string(text)))
}

// Pane is a rehearsal agent in its pane.
type Pane struct {
	ID string
	fakeagent.Stage
	night *Night
}

// Launch opens a rehearsal agent with the given arguments, not yet watched.
func (n *Night) Launch(args ...string) Pane {
	n.t.Helper()
	return n.Await(n.Open(n.Project, append([]string{"env", n.Agent}, args...)...))
}

// Await waits for a rehearsal agent to be up in a pane.
func (n *Night) Await(id string) Pane {
	n.t.Helper()
	p := n.Pane(id)
	testenv.Eventually(n.t, "the agent in "+id, func() bool { return p.Cue(fakeagent.Cue{}) == nil })
	return p
}

// Pane is the stage of a pane, whether or not an agent is there.
func (n *Night) Pane(id string) Pane { return Pane{id, fakeagent.Stage{Dir: n.Stages, Pane: id}, n} }

// Watched opens a rehearsal agent that has finished one turn, and runs `on` with the given flags.
func (n *Night) Watched(flags ...string) Pane {
	n.t.Helper()
	p := n.Launch()
	p.Play(fakeagent.Cue{Say: "The first part is finished."})
	n.Run(append([]string{"on", p.ID, "--agent", "claude"}, flags...)...)
	return p
}

// Play gives a cue, which must be taken.
func (p Pane) Play(c fakeagent.Cue) {
	p.night.t.Helper()
	if err := p.Cue(c); err != nil {
		p.night.t.Fatal(err)
	}
}

// Rest waits until the turn that a message began is over.
func (p Pane) Rest() {
	p.night.t.Helper()
	testenv.Eventually(p.night.t, "the turn to end", func() bool {
		p.Play(fakeagent.Cue{})
		log := p.Log()
		return log[len(log)-1].Scene != fakeagent.Working
	})
}

// Bytes is every byte that the pane has received.
func (p Pane) Bytes() string {
	_ = p.Cue(fakeagent.Cue{}) // flushes its input, if it is still there
	return strings.Join(p.Texts(fakeagent.Received), "")
}

// Messages is every message that was submitted in the pane.
func (p Pane) Messages() []string { return p.Texts(fakeagent.Submitted) }

// Attach puts a real tmux client on a pane. What is written to it is typed.
func (n *Night) Attach(pane string) *os.File {
	n.t.Helper()
	n.Do("select-window", "-t", pane)
	client := n.Tmux.Command("attach-session", "-t", "main")
	keyboard, err := pty.StartWithSize(client, &pty.Winsize{Cols: 120, Rows: 41})
	if err != nil {
		n.t.Fatal(err)
	}
	go func() {
		for buf := make([]byte, 4096); ; {
			if _, err := keyboard.Read(buf); err != nil {
				return
			}
		}
	}()
	n.t.Cleanup(func() { _, _, _ = client.Process.Kill(), client.Wait(), keyboard.Close() })
	testenv.Eventually(n.t, "the client", func() bool { return n.Do("list-clients") != "" })
	return keyboard
}
