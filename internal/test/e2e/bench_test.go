package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// quietNight has panes whose screens are full, idle for less than the quiet time.
func quietNight(b *testing.B, panes int, tags ...string) (n *night.Night, ids []string) {
	n = night.New(b, tags...)
	n.Set("WATCH_QUIET_MIN=600")
	reply := strings.Repeat("A line of the reply, with \x1b[1mbold\x1b[0m and \x1b[38;5;153mcode\x1b[0m in it, about as long as a real one is.\n", 40)
	for range panes {
		p := n.Launch()
		p.Play(cue{Say: reply + "That is all."})
		n.Run("on", p.ID, "--agent", "claude")
		ids = append(ids, p.ID)
	}
	for id, e := range n.Pass("--apply") {
		if e.State.String() != "idle" || e.ContextTokens == 0 {
			b.Fatalf("%s: %+v", id, e)
		}
	}
	return n, ids
}

func mustRun(b *testing.B, cmd *exec.Cmd) {
	if out, err := cmd.Output(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
}

// peakMB is measured by GNU time, because a child of this process would inherit its high-water mark.
func peakMB(b *testing.B, cmd *exec.Cmd) float64 {
	timed := exec.Command("/usr/bin/time", append([]string{"-f", "%M"}, cmd.Args...)...)
	var kilobytes strings.Builder
	timed.Env, timed.Stderr = cmd.Env, &kilobytes
	mustRun(b, timed)
	peak, _ := strconv.ParseFloat(strings.TrimSpace(kilobytes.String()), 64)
	return peak / 1024
}

// Target: 1.5 times tmux's own batched list and capture plus an empty Go program, and under 30 MB for 100.
func BenchmarkPass(b *testing.B) {
	empty := testenv.Build(b, "cmd/practice-watch/testdata/empty")
	for _, panes := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint(panes), func(b *testing.B) {
			n, ids := quietNight(b, panes)
			script := "list-panes -a\n"
			for _, id := range ids {
				script += "capture-pane -p -e -t " + id + "\n"
			}
			testenv.InTurns(b, func() { mustRun(b, n.Command("pass", "--apply")) }, func() {
				batch := n.Tmux.Command("source-file", "-")
				batch.Stdin = strings.NewReader(script)
				mustRun(b, batch)
				mustRun(b, exec.Command(empty))
			})
			b.ReportMetric(peakMB(b, n.Command("pass", "--apply")), "MB")
		})
	}
}

// Target: 1.2 times the same pass with small transcripts.
func BenchmarkPassWithLargeTranscripts(b *testing.B) {
	small, _ := quietNight(b, 100)
	large, _ := quietNight(b, 100)
	transcripts, _ := filepath.Glob(filepath.Join(large.Home, ".claude/projects/*/*.jsonl"))
	turn, err := os.ReadFile(transcripts[0])
	if err != nil {
		b.Fatal(err)
	}
	big := filepath.Join(large.Home, "big")
	if err := os.WriteFile(big, []byte(strings.Repeat(string(turn), 100<<20/len(turn)+1)), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, path := range transcripts {
		if os.Remove(path) != nil || os.Link(big, path) != nil {
			b.Fatal("cannot replace ", path)
		}
	}
	large.Pass("--apply")
	testenv.InTurns(b, func() { mustRun(b, large.Command("pass", "--apply")) }, func() { mustRun(b, small.Command("pass", "--apply")) })
}

func start(b *testing.B, run *exec.Cmd) (stop func()) {
	if err := run.Start(); err != nil {
		b.Fatal(err)
	}
	return func() { _, _ = run.Process.Signal(syscall.SIGTERM), run.Wait() }
}

func residentMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kilobytes / 1024
}

// Target: under 20 MB and 0.1% of a core, its tmux clients and its start included.
func BenchmarkRunAtRest(b *testing.B) {
	n, _ := quietNight(b, 20)
	const span = 3 * time.Minute
	for b.Loop() {
		run := n.Command("run")
		stop := start(b, run)
		time.Sleep(span)
		b.ReportMetric(residentMB(run.Process.Pid), "MB")
		stop()
		b.ReportMetric(100*float64(run.ProcessState.UserTime()+run.ProcessState.SystemTime())/float64(span), "%core")
	}
}

// Target: flat. A chaos build shortens the waits, and each pass is made to bring on the next.
func BenchmarkRunTenThousandPasses(b *testing.B) {
	n, _ := quietNight(b, 20, "chaos")
	points, err := net.Listen("unix", filepath.Join(n.Home, "points"))
	if err != nil {
		b.Fatal(err)
	}
	n.Set("CHAOS_SPEED=100000", "CHAOS_SOCKET="+points.Addr().String())
	for b.Loop() {
		run := n.Command("run")
		stop := start(b, run)
		const pointsPerPass = 2
		for i := 1; i <= 10_000*pointsPerPass; i++ {
			conn, err := points.Accept()
			if err != nil {
				b.Fatal(err)
			}
			_ = os.Chtimes(filepath.Join(n.Home, ".local/state/practice-watch/changed"), time.Now(), time.Now())
			if pass := i / pointsPerPass; pass == 1000 || pass == 10_000 {
				b.ReportMetric(residentMB(run.Process.Pid), fmt.Sprint("MB@", pass))
			}
			_ = conn.Close()
		}
		_ = points.Close()
		stop()
	}
}
