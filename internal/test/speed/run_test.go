package speed

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// measureRun lets `run` live for a time, and calls meanwhile at each of some equal steps.
func (s *stage) measureRun(span time.Duration, steps int, meanwhile func(step int)) {
	for s.b.Loop() {
		before, run := testenv.ProcessorTime(s.Tmux), s.Command("run")
		must(s.b, run.Start())
		stop := func() { _, _ = run.Process.Signal(syscall.SIGTERM), run.Wait() }
		s.b.Cleanup(stop)
		for step := range steps {
			meanwhile(step)
			time.Sleep(span / time.Duration(steps))
		}
		memory, err := (&process.Process{Pid: int32(run.Process.Pid)}).MemoryInfo()
		must(s.b, err)
		stop()
		const block = 512
		written := run.ProcessState.SysUsage().(*syscall.Rusage).Oublock * block
		s.b.ReportMetric(100*float64(testenv.ProcessorTime(s.Tmux)-before)/float64(span), "%core")
		s.b.ReportMetric(float64(memory.RSS)/megabyte, "MB")
		s.b.ReportMetric(float64(written)/megabyte/span.Hours(), "MB-written/hour")
	}
}

// Twenty quiet panes get a pass each minute.
func BenchmarkRunAtRest(b *testing.B) {
	quietStage(b, "claude", 20).measureRun(2*time.Minute, 1, func(int) {})
}

// ordersStage has five agents at work on sessions of 5 MB, with orders that bring a pass every 3 seconds.
func ordersStage(b *testing.B, name agent.Name) *stage {
	s := newStage(b, name, oldSessions)
	s.open(5, "working-night-thinking", func(made *session) { s.grow(made, 0) })
	list := s.Home + "/TONIGHT.md"
	must(b, os.WriteFile(list, []byte(numbered("- [ ] Mend part N of the cart\n  Keep its tests passing.\n", 30)), 0o600))
	s.watch(agent.Working, "--tasks", list, "--check", "true", "--budget", "100000M", "--revive")
	for _, p := range s.panes {
		s.grow(p.session, 5*megabyte)
	}
	// A pass may read the last minute's records again, and no agent writes megabytes in a minute.
	time.Sleep(time.Minute + time.Second)
	for _, p := range s.panes {
		s.grow(p.session, 0)
	}
	s.Pass("--apply")
	return s
}

func numbered(line string, count int) string {
	var lines strings.Builder
	for i := range count {
		lines.WriteString(strings.ReplaceAll(line, "N", strconv.Itoa(i)))
	}
	return lines.String()
}

// Each pane's session grows by a round in the half minute.
func BenchmarkRunWithOrders(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) {
		s := ordersStage(b, name)
		s.measureRun(30*time.Second, len(s.panes), func(step int) { s.grow(s.panes[step].session, 0) })
	})
}
