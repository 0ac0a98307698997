package testenv

import (
	"slices"
	"testing"
	"time"
)

// InTurns runs some work and its floor alternately, and reports the ratio of their median times.
func InTurns(b *testing.B, work, floor func()) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range []func(){work, floor} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(i int) float64 { slices.Sort(times[i]); return float64(times[i][len(times[i])/2]) }
	b.ReportMetric(median(0), "ns/op")
	b.ReportMetric(median(1), "floor-ns")
	b.ReportMetric(median(0)/median(1), "x-floor")
}
