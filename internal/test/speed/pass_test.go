package speed

import (
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

const oldSessions = 5000

// quietStage has panes that have been idle for less than the quiet time.
func quietStage(b *testing.B, name agent.Name, panes int) *stage {
	s := newStage(b, name, oldSessions)
	s.open(panes, "idle-night-reply", func(made *session) { s.grow(made, 0) })
	s.watch(agent.Idle)
	return s
}

// passAgainstTmux has as its floor one tmux call that lists the panes and captures each.
func (s *stage) passAgainstTmux() {
	script := "list-panes -a\n"
	for _, p := range s.panes {
		script += "capture-pane -p -e -t " + p.id + "\n"
	}
	testenv.InTurns(s.b, func() { s.Run("pass", "--apply") }, func() {
		batch := s.Tmux.Command("source-file", "-")
		batch.Stdin = strings.NewReader(script)
		_, err := batch.Output()
		must(s.b, err)
	}, s.Tmux)
	s.b.ReportMetric(s.peakMB("pass", "--apply"), "MB")
}

// Target: 4 times the floor, and under 40 MB.
func BenchmarkPass(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) { quietStage(b, name, 100).passAgainstTmux() })
}

// Target: no worse for each pane than BenchmarkPass.
func BenchmarkThousandPanes(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) { quietStage(b, name, 1000).passAgainstTmux() })
}

// Target: no worse than BenchmarkPass. Each file has 100 MB, of which the last megabyte
// is turns. A database has only that megabyte of each session.
func BenchmarkLargeTranscripts(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) {
		s := newStage(b, name, oldSessions)
		s.open(100, "idle-night-reply", func(made *session) {
			if f, ok := s.store.(*files); ok {
				f.addHole(made)
			}
			s.grow(made, megabyte)
		})
		s.watch(agent.Idle)
		s.passAgainstTmux()
	})
}
