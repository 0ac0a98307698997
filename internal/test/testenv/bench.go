package testenv

import (
	"slices"
	"syscall"
	"testing"
	"time"
)

// Measure reports the median processor time of the programs that work runs and
// waits for, with what the given tmux servers spend meanwhile.
func Measure(b *testing.B, work func(), servers ...*Tmux) {
	var runs timings
	for b.Loop() {
		runs.add(work, servers)
	}
	runs.report(b)
}

// InTurns is Measure for some work and its floor, which run alternately. It adds the ratio of
// their processor times, and that of their times by the clock, which needs an idle machine.
func InTurns(b *testing.B, work, floor func(), servers ...*Tmux) {
	var runs, floors timings
	for b.Loop() {
		runs.add(work, servers)
		floors.add(floor, servers)
	}
	runs.report(b)
	b.ReportMetric(median(runs.processor)/median(floors.processor), "x-floor-cpu")
	b.ReportMetric(median(runs.clock)/median(floors.clock), "x-floor-clock")
}

type timings struct{ clock, processor []time.Duration }

func (t *timings) add(work func(), servers []*Tmux) {
	before, start := ProcessorTime(servers...), time.Now()
	work()
	t.clock = append(t.clock, time.Since(start))
	t.processor = append(t.processor, ProcessorTime(servers...)-before)
}

func (t *timings) report(b *testing.B) {
	b.ReportMetric(median(t.clock), "ns/op")
	b.ReportMetric(median(t.processor)/float64(time.Millisecond), "cpu-ms")
}

func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2])
}

// ProcessorTime is what this process's finished children and the given tmux servers have spent so far.
func ProcessorTime(servers ...*Tmux) time.Duration {
	var children syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children) // it fails only for a wrong first argument
	spent := time.Duration(children.Utime.Nano() + children.Stime.Nano())
	for _, server := range servers {
		spent += server.processorTime()
	}
	return spent
}
