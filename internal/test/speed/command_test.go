package speed

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func atBothSizes(b *testing.B, run func(b *testing.B, scale int)) {
	b.Run("usual", func(b *testing.B) { run(b, 1) })
	b.Run("tenfold", func(b *testing.B) { run(b, 10) })
}

// morningStage is the end of a night. The usual one has 5 panes with sessions of 2 MB, 500 old sessions and
// 3,000 events, of which 2,000 are from earlier nights. A larger one has more of each, and a larger session in the pane that commands name.
func morningStage(b *testing.B, name agent.Name, scale int) *stage {
	s := newStage(b, name, 500*scale)
	s.open(5*scale, "idle-night-reply", func(made *session) { s.grow(made, 2*megabyte) })
	s.grow(s.panes[0].session, (scale-1)*2*megabyte)
	s.watch(agent.Idle)
	b.Setenv("XDG_STATE_HOME", s.Home+"/.local/state")
	labelled, err := history.Read()
	must(b, err)
	var events []history.Event
	for i := range 600 {
		for _, e := range labelled {
			if e.Kind == history.Labelled {
				e.At = time.Now().Add(time.Duration(i-600) * 2 * time.Minute)
				e.Kind = []history.Kind{history.Changed, history.Nudged, history.Changed}[i%3]
				e.State = []agent.State{agent.Idle, agent.Idle, agent.Working}[i%3]
				if i == 399 {
					e.Kind = history.Released
				}
				if i < 400 {
					e.Line, e.At = "earlier-"+e.Line, e.At.Add(-24*time.Hour)
				}
				events = append(events, e)
			}
		}
	}
	must(b, history.Append(events))
	return s
}

// measure times a command, whose output must hold some text.
func (s *stage) measure(b *testing.B, name, input, want string, args ...string) {
	b.Run(name, func(b *testing.B) {
		testenv.Measure(b, func() {
			cmd := s.Command(args...)
			cmd.Stdin = strings.NewReader(input)
			if out, err := cmd.CombinedOutput(); err != nil && name != "doctor" || !strings.Contains(string(out), want) {
				b.Fatalf("%v: %s", err, out)
			}
		}, s.Tmux)
	})
}

const wakeCall = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"speed","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"session_wake","arguments":{}}}
`

func BenchmarkCommands(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) {
		atBothSizes(b, func(b *testing.B, scale int) {
			s := morningStage(b, name, scale)
			s.measure(b, "on", "", "", "on", "shop")
			s.measure(b, "status", "", "idle", "status")
			s.measure(b, "report", "", "shop", "report")
			s.measure(b, "doctor", "", "panes watched", "doctor")
			s.measure(b, "wake", "", "tests passed", "wake")
			s.measure(b, "mcp", wakeCall, "tests passed", "mcp")
			b.Run("board", func(b *testing.B) { testenv.Measure(b, s.glanceAtBoard, s.Tmux) })
			s.measureHooks(b)
		})
	})
}

// glanceAtBoard opens the board, and leaves it once it shows the panes.
func (s *stage) glanceAtBoard() {
	board := s.Command("board")
	terminal, err := pty.StartWithSize(board, &pty.Winsize{Cols: 120, Rows: 40})
	must(s.b, err)
	defer terminal.Close()
	words := bufio.NewScanner(terminal)
	words.Split(bufio.ScanWords)
	for words.Scan() {
		if strings.Contains(words.Text(), "project") {
			break
		}
	}
	_, err = terminal.WriteString("q")
	must(s.b, err)
	_, _ = io.Copy(io.Discard, terminal) // a closed terminal reads as an error
	must(s.b, board.Wait())
}

// measureHooks calls each of the agent's hooks as its first pane would.
func (s *stage) measureHooks(b *testing.B) {
	a, err := all.Named(s.agent)
	must(b, err)
	hooked, ok := a.(agent.Hooked)
	if !ok {
		return
	}
	p := s.panes[0]
	s.Set("TMUX="+s.Socket+",1,0", "TMUX_PANE="+p.id)
	call := func(label string, hook agent.Hook, source, want string) {
		input := fmt.Sprintf(`{"session_id":%q,"transcript_path":%q,"cwd":%q,"source":%q}`, p.session.id, p.path, p.dir, source)
		s.measure(b, "hook-"+label, input, want, "hook", string(hook), "--agent", string(s.agent))
	}
	for _, hook := range []agent.Hook{agent.SessionStartHook, agent.PromptHook, agent.ToolHook, agent.StopHook, agent.SessionEndHook} {
		if hooked.Hooks().Event(hook) != "" {
			call(string(hook), hook, "startup", "")
		}
	}
	if hooked.Hooks().StatusLine {
		call("usage", agent.UsageHook, "", p.session.id)
	}
	call("compacted", agent.SessionStartHook, "compact", "tests passed")
}

// The stand-in asks through its permission hook, among 5 or 50 other panes.
func BenchmarkAnswer(b *testing.B) {
	atBothSizes(b, func(b *testing.B, scale int) {
		s := morningStage(b, "claude", scale)
		s.Project = s.Home + "/asking"
		writeFile(b, s.Project+"/README", "")
		asking := s.Watched()
		asking.Play(fakeagent.Cue{Hook: s.Binary + " hook permission"})
		var spent time.Duration
		for b.Loop() {
			asking.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
			var id string
			testenv.Eventually(b, "the request", func() bool {
				if dialog := s.Pass()[asking.ID].Dialog; dialog != nil && dialog.Answerable {
					id = dialog.ID
				}
				return id != ""
			})
			before := testenv.ProcessorTime(s.Tmux)
			s.Run("answer", "asking", id, "yes")
			spent += testenv.ProcessorTime(s.Tmux) - before
			asking.Rest()
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms")
	})
}

// Each sync commits one edit among 100 or 1,000 files, and pushes it to a repository on the same disk.
func BenchmarkSync(b *testing.B) {
	atBothSizes(b, func(b *testing.B, scale int) {
		s := newStage(b, "claude", 0)
		for i := range 100 * scale {
			writeFile(b, fmt.Sprintf("%s/.claude/skills/skill%d/SKILL.md", s.Home, i), numbered(fmt.Sprintf("Step N of skill %d: run the tests.\n", i), 100))
		}
		s.sh("cd && git init -q --bare remote && git clone -q remote config")
		s.Run("sync", "init", s.Home+"/config")
		s.Run("sync")
		testenv.Measure(b, func() {
			writeFile(b, s.Home+"/.claude/skills/skill0/SKILL.md", time.Now().String())
			s.Run("sync")
		})
	})
}
