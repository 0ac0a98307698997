package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

const mailConf = "watch_files:\n  - label: hub mail\n    path: inbox\n    instruction: read it\n    inject: true\n"

func (w *world) conf(text string) (inbox string) {
	w.write(filepath.Join(w.Project, "memory-kit.conf"), text)
	return filepath.Join(w.Project, "inbox")
}

func TestARingWaitsForAnEmptyBoxAndIsNoNudge(t *testing.T) {
	w := newWorld(t)
	inbox := w.conf(mailConf)
	p := w.Watched("--info")
	w.pass(p, "idle none")
	p.Play(cue{Scene: fakeagent.Working})
	w.grow(inbox, "first\n")
	w.pass(p, "working none")
	p.Play(cue{Scene: fakeagent.Idle})
	w.grow(inbox, "second\nhalf")
	if e := w.pass(p, "idle ring", "idle none"); e.Nudges != 0 {
		t.Errorf("counted %d", e.Nudges)
	}
	w.messages(p, "[hub mail] "+inbox+" grew. read it\nfirst\nsecond")
}

func TestRingsAreCappedAndWhatIsHeldJoinsTheNext(t *testing.T) {
	w := newChaosWorld(t)
	w.Set("WATCH_RINGS_PER_HOUR=1")
	inbox := w.conf(mailConf)
	p := w.Watched("--info")
	for i, step := range []string{"idle ring", "idle none", "idle none"} {
		w.grow(inbox, fmt.Sprintln("mail", i))
		w.pass(p, step)
	}
	w.skip(time.Hour)
	w.pass(p, "idle ring")
	w.messages(p, "mail 0", "mail 1\nmail 2")
}

func TestAKilledRingIsDeliveredOnce(t *testing.T) {
	t.Parallel()
	for _, point := range []failpoint.Point{failpoint.BeforePaste, failpoint.AfterPaste, failpoint.AfterEnter} {
		t.Run(string(point), func(t *testing.T) {
			w := newChaosWorld(t)
			inbox := w.conf(mailConf)
			p := w.Watched("--info")
			w.grow(inbox, "mail a\nmail b\nmail c\n")
			w.at(point, kill)
			w.Try("pass", "--apply")
			w.grow(inbox, "mail d\n")
			for range 3 {
				p.Rest()
				w.Pass("--apply")
			}
			if got := regexp.MustCompile(`mail [a-d]`).FindAllString(strings.Join(p.Messages(), "\n"), -1); fmt.Sprint(got) != "[mail a mail b mail c mail d]" {
				t.Errorf("got %q", p.Messages())
			}
		})
	}
}

func TestAThousandBellsAndTheirSuccessor(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_QUIET_MIN=30")
	w.conf("watch_files:\n- path: '*.box'\n")
	for i := range 1000 {
		w.write(filepath.Join(w.Project, fmt.Sprint(i, ".box")), "x\n")
	}
	p := w.Watched()
	w.pass(p, "idle ring", "idle none")
	w.messages(p, "[watch] 1000 doorbells:")
	w.Run("handover", w.handoff("Go on."), p.ID, "--apply")
	next := w.after(p)
	next.Rest()
	w.pass(next, "idle none")
	w.grow(filepath.Join(w.Project, "7.box"), "y\n")
	w.pass(next, "idle ring")
	w.messages(next, "Go on.", "[7.box]")
}

func TestAConfProblemIsOneAlertAndTheRestRuns(t *testing.T) {
	w := newWorld(t)
	inbox := w.conf(mailConf + "  - label: no path\nretireOnIdle: true\n")
	w.grow(inbox, "mail\n")
	p := w.Watched("--info")
	w.pass(p, "idle ring", "idle none")
	if got := strings.Join(w.Alerts(), ""); len(w.Alerts()) != 2 || !strings.Contains(got, "path") || !strings.Contains(got, "watch_idle_minutes") {
		t.Errorf("alerts: %s", got)
	}
}

func TestOnlyAPersonArmsTheIdleMark(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		w.conf("watch_idle_minutes: 50\nwatch_retire_step: write the handoff\n")
		p := w.Launch()
		w.Run("on", p.ID, "--agent", "claude", "--info")
		w.Run("send", p.ID, "not a person")
		p.Rest()
		idleFor := func(d time.Duration, steps ...string) {
			w.pass(p, "idle none")
			w.skip(d)
			w.pass(p, steps...)
		}
		idleFor(time.Hour, "idle none")
		p.Play(cue{Scene: fakeagent.Working})
		w.pass(p, "working none")
		p.Play(cue{Scene: fakeagent.Idle})
		idleFor(45*time.Minute, "idle none")
		idleFor(6*time.Minute, "idle idle-mark")
		idleFor(time.Hour, "idle none")
		w.messages(p, "not a person", `51 minutes. The project's step for this is: "write the handoff"`)
	})
}

func TestEachContextMarkIsReportedOnce(t *testing.T) {
	w := newWorld(t)
	w.conf("watch_context_percent: 50, 60, 70, 80\n")
	p := w.Watched("--info")
	for _, turn := range []struct {
		tokens int
		step   string
	}{{99_000, "none"}, {145_000, "context-mark"}, {30_000, "none"}, {125_000, "none"}, {161_000, "context-mark"}, {170_000, "none"}} {
		p.Play(cue{Context: turn.tokens, Say: "Done with that."})
		w.pass(p, "idle "+turn.step)
	}
	w.messages(p, "70%: 145000 tokens in a window of 200000", "80%")
}

// startRun has `on` start `run`, and returns once that has passed.
func (w *world) startRun(args ...string) (pid int) {
	w.Set("WATCH_AUTOSTART=1")
	said := regexp.MustCompile(`in the background \(pid (\d+)`).FindStringSubmatch(w.Run(args...))
	if said == nil {
		w.t.Fatal("on did not start run")
	}
	pid, _ = strconv.Atoi(said[1])
	run, _ := os.FindProcess(pid)
	w.t.Cleanup(func() { _ = run.Signal(syscall.SIGKILL) })
	testenv.Eventually(w.t, "the first pass", func() bool {
		_, err := os.Stat(filepath.Join(w.Home, ".local/state/practice-watch/last-pass"))
		return err == nil
	})
	return pid
}

func TestOnStartsRunOnlyIfTheTimerHasStopped(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_AUTOSTART=1")
	timer := filepath.Join(w.Home, ".config/systemd/user/practice-watch.timer")
	if err := os.MkdirAll(filepath.Dir(timer), 0o700); err != nil {
		t.Fatal(err)
	}
	w.write(timer, "")
	p := w.Launch()
	if out := w.Run("on", p.ID, "--agent", "claude"); strings.Contains(out, "background") {
		t.Errorf("beside a new timer: %s", out)
	}
	if err := os.Chtimes(timer, time.Now(), time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	w.startRun("on", p.ID)
}

func TestSpooledMailReachesThePaneAtTheNextPollAndRunExits(t *testing.T) {
	w := newWorld(t)
	w.Set("WATCH_SCHEDULE=@every 24h")
	inbox := w.conf(mailConf)
	p := w.Launch()
	w.startRun("on", p.ID, "--agent", "claude", "--info")
	w.refused(0, "another run", "run")
	if out := w.Run("on", p.ID, "--info"); strings.Contains(out, "background") {
		t.Errorf("a second run: %s", out)
	}
	w.Run("spool", "--spool", inbox, "--match", `id=(?P<id>\d+)`, "--once", "--", "echo", "id=42")
	spooled := time.Now()
	testenv.Eventually(t, "the ring", func() bool { return len(p.Messages()) > 0 })
	if took := time.Since(spooled); took > 10*time.Second {
		t.Errorf("the ring took %v", took)
	}
	w.messages(p, "id=42")

	w.Run("off", p.ID)
	testenv.Eventually(t, "run to exit", func() bool {
		log, _ := os.ReadFile(filepath.Join(w.Home, ".local/state/practice-watch/run.log"))
		return strings.Contains(string(log), "nothing is watched")
	})
}
