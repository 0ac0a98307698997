package speed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Target: 10 times `git status` plus one `cat` of the record, and under 64 MB.
func BenchmarkWake(b *testing.B) {
	forEachAgent(b, func(b *testing.B, name agent.Name) {
		s := newStage(b, name, oldSessions)
		for _, megabytes := range []int{1, 100} {
			b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
				last := s.begin(s.Project, time.Now())
				s.grow(last, megabytes*megabyte)
				if summary := s.Run("wake"); !strings.Contains(summary, "Outcome: tests passed") || strings.Contains(summary, "skipped") {
					b.Fatal(summary)
				}
				testenv.InTurns(b, func() { must(b, s.Command("wake").Run()) }, func() {
					must(b, s.command("git", "status").Run())
					must(b, s.command("cat", last.path).Run())
				})
				b.ReportMetric(s.peakMB("wake"), "MB")
			})
		}
	})
}
