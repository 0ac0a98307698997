package agenttest

import (
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Panes and OldSessions are the size of the night that BenchmarkLocate measures.
const (
	Panes       = 100
	OldSessions = 5000
)

// BenchmarkLocate finds the session of each of Panes processes, in a store that
// setUp has filled with OldSessions others. Each round has a new store, so no
// listing is left from the last.
func BenchmarkLocate(b *testing.B, a agent.Records, setUp func() []agent.Process) {
	for b.Loop() {
		b.StopTimer()
		live := setUp()
		b.StartTimer()
		for _, p := range live {
			if _, ok := a.Locate(p, func() []agent.Process { return live }); !ok {
				b.Fatalf("process %d has no session", p.PID)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*Panes), "µs/pane")
}
