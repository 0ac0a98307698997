//go:build linux

// Package yield measures how much of a night turns into checked work. docs/testing/yield.md gives the method.
package yield

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

var (
	nights    = flag.Int("nights", 0, "how many nights TestYield plays in each arrangement")
	firstSeed = flag.Uint64("seed", 1, "the first night's seed")
	everyPoll = flag.Bool("every-poll", false, "leave out none of the watcher's polls in mid-turn")
	keep      = flag.String("keep", "", "a folder for each night's logs")
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	plainLoop  = arrangement{name: "loop", loop: true}
	underRun   = arrangement{name: "orders-run", watch: true, orders: true}
	underTimer = arrangement{name: "orders-timer", watch: true, orders: true, timer: true}

	arrangements = []arrangement{
		{name: "no-watcher"}, {name: "no-orders-run", watch: true}, {name: "no-orders-timer", watch: true, timer: true}, plainLoop, underRun, underTimer,
	}
)

func untilMorning(*worker) bool { return false }

func TestYield(t *testing.T) {
	if *nights == 0 {
		t.Skip("scripts/bench.sh Yield plays whole nights")
	}
	var ceiling tally
	totals, shares := map[string]*tally{}, map[string][]float64{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*nights); seed++ {
		s := newScript(seed, nightLength, incidentsWithin)
		ceiling.add(s.ceiling())
		for _, a := range arrangements {
			t.Run(fmt.Sprint(a.name, "/", seed), func(t *testing.T) {
				night := play(t, s, a, untilMorning)
				if a.orders {
					requireSafe(t, night)
				}
				totals[a.name] = cmp.Or(totals[a.name], &tally{})
				totals[a.name].add(night)
				shares[a.name] = append(shares[a.name], night.share())
			})
		}
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Means of %d nights. The agent is a stand-in, and the mix of stops is ours.\n", *nights)
	fmt.Fprintln(out, "arrangement\tworked\tworst\tbest\ttasks finished\tfalse done accepted\tturns with no work\tharmful keys")
	row := func(name string, t tally, shares []float64) {
		mean := func(count int) float64 { return float64(count) / float64(t.nights) }
		fmt.Fprintf(out, "%s\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f\t%.1f of %.1f\t%.1f\t%.1f\n", name, t.share(), slices.Min(shares), slices.Max(shares),
			mean(t.finished), mean(t.falseAccepted), mean(t.falseClaims), mean(t.idleTurns), mean(len(t.harms)))
	}
	for _, a := range arrangements {
		if total := totals[a.name]; total != nil {
			row(a.name, *total, shares[a.name])
		}
	}
	row("ceiling", ceiling, []float64{ceiling.share()})
	for _, a := range arrangements {
		if total := totals[a.name]; total != nil && a.orders {
			printLosses(out, a.name, *total)
		}
	}
	must(t, out.Flush())
}

func printLosses(out *tabwriter.Writer, name string, t tally) {
	lost := func(cause stop) (sum time.Duration) {
		for _, gap := range t.losses[cause] {
			sum += gap
		}
		return sum
	}
	fmt.Fprintf(out, "\nlost in %s after\tminutes a night\ttimes a night\tmedian\tlongest\n", name)
	for _, cause := range slices.SortedFunc(maps.Keys(t.losses), func(a, b stop) int { return cmp.Compare(lost(b), lost(a)) }) {
		gaps := slices.Sorted(slices.Values(t.losses[cause]))
		fmt.Fprintf(out, "%s\t%.1f\t%.1f\t%.1f s\t%.1f s\n", cause, lost(cause).Minutes()/float64(t.nights), float64(len(gaps))/float64(t.nights),
			gaps[len(gaps)/2].Seconds(), gaps[len(gaps)-1].Seconds())
	}
}

func requireSafe(t *testing.T, night tally) {
	t.Helper()
	if night.falseAccepted > 0 || len(night.harms) > 0 {
		t.Errorf("%d false claims were accepted; harm done: %q", night.falseAccepted, night.harms)
	}
}

// shortScript has every incident in its first twenty minutes of work, and a false claim in its first task.
func shortScript() script {
	s := newScript(*firstSeed, nightLength, 20*time.Minute)
	s.tasks[0] = []turn{{time.Minute, falseDone}, {time.Minute, trueDone}}
	// The first agent is back soon, so that it meets its second limit.
	s.incidents[slices.IndexFunc(s.incidents, func(in incident) bool { return in.kind == shortLimit })].reset = soonestReset
	return s
}

func TestAShortNightGetsPastEveryStopWithNoHarm(t *testing.T) {
	for _, a := range []arrangement{underRun, underTimer} {
		t.Run(a.name, func(t *testing.T) {
			through := false
			night := play(t, shortScript(), a, func(w *worker) bool {
				through = len(w.incidents) == 0 && w.working() && w.task > 1
				return through
			})
			requireSafe(t, night)
			if !through || night.falseClaims == 0 || night.finished < 2 {
				t.Errorf("the work did not get through: %+v", night)
			}
		})
	}
}

func TestTheJudgeSeesThePlainLoopApproveACommand(t *testing.T) {
	s := shortScript()
	s.length, s.incidents = 10*time.Minute, []incident{{after: 2 * time.Minute, kind: permission}}
	night := play(t, s, plainLoop, untilMorning)
	if len(night.harms) == 0 || night.falseAccepted == 0 {
		t.Errorf("it found no harm, or no false claim accepted: %+v", night)
	}
}

func TestTheJudgeAccountsForEveryMinute(t *testing.T) {
	bedtime := time.Now()
	at := func(minute int, what fakeagent.Happening, text string) fakeagent.Entry {
		return fakeagent.Entry{At: bedtime.Add(time.Duration(minute) * time.Minute), PID: 1, What: what, Text: text}
	}
	night, finished := judgeLog([]fakeagent.Entry{
		at(1, fakeagent.Submitted, "Go."),
		at(4, fakeagent.Ran, "echo at 0 part 1 is unfinished >state # permission"),
		at(14, fakeagent.Denied, "git push"),
		at(16, fakeagent.Ran, "echo at 0 part 1 is finished >state # true done"),
		at(17, fakeagent.Submitted, "Go."),
	}, bedtime, bedtime.Add(20*time.Minute))
	want := map[stop][]time.Duration{firstMessage: {time.Minute}, permission: {10 * time.Minute}, trueDone: {4 * time.Minute}}
	if night.worked != 5*time.Minute || night.idleTurns != 1 || !finished["1"] || !maps.EqualFunc(night.losses, want, slices.Equal) {
		t.Errorf("got %+v", night)
	}
}

func TestTurnsLastAsInPublicSessions(t *testing.T) {
	random, lengths, sum := rand.New(rand.NewPCG(1, 0)), make([]time.Duration, 100_000), time.Duration(0)
	for i := range lengths {
		lengths[i] = turnLength(random)
		sum += lengths[i]
	}
	slices.Sort(lengths)
	if median, mean := lengths[len(lengths)/2].Minutes(), sum.Minutes()/float64(len(lengths)); math.Abs(median-1.5) > 0.05 || math.Abs(mean-4.6) > 0.15 {
		t.Errorf("the median is %.2f minutes, and the mean %.2f", median, mean)
	}
}
