//go:build linux

package yield

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// arrangement is who looks after the agent.
type arrangement struct {
	name                 string
	loop                 bool
	watch, orders, timer bool
}

const (
	listFile = "TONIGHT.md"
	// The plain loop types this long after a stop, and again at each loopRepeat while it lasts.
	loopDelay, loopRepeat = 5 * time.Second, time.Minute
	// watchedBeforeAStop is the end of a piece of work, in which no poll is left out.
	watchedBeforeAStop = 5 * time.Second
	// glance is how often the logs are read while the clock runs at real speed.
	glance = 2 * time.Millisecond
)

// world is one night.
type world struct {
	*night.Night
	t     testing.TB
	clock *fastClock
	// log is what the stand-ins have logged, and read is how much of each file that is.
	log      []fakeagent.Entry
	read     map[string]int64
	standIns map[int]*standIn
}

type standIn struct {
	fakeagent.Stage
	other bool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t testing.TB, s script, a arrangement) *world {
	w := &world{Night: night.New(t, "chaos"), t: t, read: map[string]int64{}, standIns: map[int]*standIn{}}
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "WATCH_QUIET_MIN=") })
	w.clock = newFastClock(t, w.Night)
	var list strings.Builder
	for i := range s.tasks {
		fmt.Fprintf(&list, "- [ ] Build part %d\n", i+1)
	}
	must(t, os.WriteFile(filepath.Join(w.Project, listFile), []byte(list.String()), 0o600))
	git := exec.Command("sh", "-ec", "echo at first nothing is finished >state; git init -q; git add .; git -c user.name=Owner -c user.email=owner@example.com commit -qm First")
	git.Dir, git.Env = w.Project, w.Env
	must(t, git.Run())
	opening := fakeagent.Cue{Patient: true, Obliging: true}
	if a.watch {
		opening.Hook = w.Binary + " hook permission"
	}
	must(t, fakeagent.SetOpening(w.Stages, opening))
	return w
}

// readLogs reads the lines that have been added to the logs, and reports whether there were any.
func (w *world) readLogs() bool {
	before := len(w.log)
	paths, _ := filepath.Glob(filepath.Join(w.Stages, "*.log"))
	for _, path := range paths {
		for line := range bytes.Lines(w.unread(path)) {
			var e fakeagent.Entry
			must(w.t, json.Unmarshal(line, &e))
			if e.What == fakeagent.Started {
				stage := fakeagent.Stage{Dir: w.Stages, Pane: strings.TrimSuffix(filepath.Base(path), ".log")}
				w.standIns[e.PID] = &standIn{stage, slices.Contains(e.Argv, fakeagent.OtherOption)}
			}
			w.log = append(w.log, e)
		}
	}
	slices.SortStableFunc(w.log[before:], func(a, b fakeagent.Entry) int { return a.Real.Compare(b.Real) })
	return len(w.log) > before
}

func (w *world) unread(path string) []byte {
	if info, err := os.Stat(path); err != nil || info.Size() == w.read[path] {
		return nil
	}
	f, err := os.Open(path)
	must(w.t, err)
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, w.read[path], 1<<30))
	must(w.t, err)
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	w.read[path] += int64(len(whole))
	return whole
}

// goToBed gives the first message or the orders, and returns the watcher.
func (w *world) goToBed(pane string, a arrangement) *watcher {
	on := []string{"on", pane, "--agent", "claude"}
	if a.orders {
		on = append(on, "--tasks", listFile, "--check", checkCommand, "--decline-after", "10m",
			"--fallback", "codex:"+w.Agent+" "+fakeagent.OtherOption, "--revive")
	} else {
		w.Do("send-keys", "-t", pane, "Work through "+listFile+".", "Enter")
	}
	if !a.watch {
		return &watcher{world: w}
	}
	w.Run(on...)
	return w.startWatcher(a.timer)
}

// play plays a night until morning, or until enough says so.
//
// The clock jumps only while the watcher sleeps. While the agent is stopped, it
// jumps no further than the end of that sleep, and only when all the night's
// processes are at rest. So the night is charged for each wait of the watcher's,
// and for all its work.
func play(t testing.TB, s script, a arrangement, enough func(*worker) bool) tally {
	w := newWorld(t, s, a)
	pane, all := w.Launch(), newProcesses(w.Home)
	pane.Play(fakeagent.Cue{Say: "Ready."})
	// Half way between two of the timer's ticks.
	w.clock.jumpTo(w.clock.now().Truncate(timerPeriod).Add(timerPeriod * 3 / 2))
	bedtime := w.clock.now()
	morning := bedtime.Add(s.length)
	work := &worker{world: w, script: s, listed: a.orders}
	work.takeTask(0)
	watcher := w.goToBed(pane.ID, a)

	var typed time.Time
	heard := 0
	for now := bedtime; now.Before(morning) && !enough(work); now = w.clock.now() {
		for w.readLogs(); heard < len(w.log); heard++ {
			work.hear(w.standIns[w.log[heard].PID], w.log[heard])
		}
		if work.working() && !*everyPoll {
			watcher.oversleep(work.editAt().Add(-watchedBeforeAStop))
		}
		var typeAt time.Time
		if a.loop && !work.working() && !work.stopped.IsZero() {
			typeAt = work.stopped.Add(loopDelay)
			if typed.After(work.stopped) {
				typeAt = typed.Add(loopRepeat)
			}
		}
		switch next := earliest(morning, work.due(), watcher.due(), typeAt); {
		case !typeAt.IsZero() && !now.Before(typeAt):
			_ = w.Tmux.Command("send-keys", "-t", pane.ID, "continue", "Enter").Run() // the pane may be gone
			_ = pane.Cue(fakeagent.Cue{})                                             // returns once it has read them
			typed = now
		case !now.Before(next):
			work.act(now)
			watcher.act(now)
		case watcher.awake() || !work.working() && all.busy():
			watcher.await(min(glance, next.Sub(now)))
		case !w.readLogs():
			w.clock.jumpTo(next)
		}
	}
	if work.working() {
		work.edit(w.clock.now(), "")
	}
	w.readLogs()
	return w.judge(bedtime, w.clock.now(), a)
}
