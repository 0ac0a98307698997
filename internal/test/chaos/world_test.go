// Package chaos is the chaos night: the real binary against rehearsal agents in
// real tmux, judged by what the agents, the shells and the alert command received.
package chaos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type cue = fakeagent.Cue

// world is a night that keeps a record of what it does.
type world struct {
	*night.Night
	record
	t *testing.T
	// states has each line's state as of its last refresh.
	states map[*line]*state
	// agents are the processes that have logged their start.
	agents map[int]bool
	serial int

	clock   time.Time
	elapsed time.Duration

	keyboard *os.File
	visiting *line
	// prompt is the PS1 of new shells.
	prompt string

	machine
	points <-chan arrival
	traps  []trap
}

// alertCommand logs each delivery under the number of the pass, unless it is told to fail or hang.
const alertCommand = `ulimit -S -f unlimited; read -r mood <"$HOME/mood"; ` +
	`case $mood in fails) exit 1;; hangs) sleep 8; exit 1;; esac; printf '%s %s\n' "$NIGHT_PASS" "$1" >>"$HOME/alerts"`

// newWorld divides the typist's minute by speed.
func newWorld(t *testing.T, speed int) *world {
	w := &world{Night: night.New(t, "chaos"), t: t, states: map[*line]*state{}, agents: map[int]bool{}, prompt: "$ "}
	w.alertLog, w.hold = filepath.Join(w.Home, "alerts"), time.Minute/time.Duration(speed)
	w.Share("CHAOS_CLOCK", filepath.Join(w.Home, "clock"))
	w.Set(fmt.Sprint("CHAOS_SPEED=", speed), "WATCH_ALERT_CMD="+alertCommand, "WATCH_CALL_TIMEOUT=5",
		fmt.Sprint("WATCH_QUIET_MIN=", quiet.Minutes()), fmt.Sprint("WATCH_MAX_NUDGES=", mostNudges), fmt.Sprint("WATCH_RINGS_PER_HOUR=", mostRings))
	// Far enough ahead that no jump back comes before a process's real start.
	w.clock = time.Now().UTC().Truncate(time.Minute).Add(72 * time.Hour)
	w.skip(0)
	w.setMood(works)
	w.listen()
	t.Cleanup(w.continueServer)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// write replaces a file in one step, as other processes may be reading it.
func (w *world) write(path, text string) {
	w.t.Helper()
	w.must(os.WriteFile(path+".new", []byte(text), 0o600))
	w.must(os.Rename(path+".new", path))
}

// token is a word that has not been used before, and starts no other.
func (w *world) token(stem string) string {
	w.serial++
	return fmt.Sprintf("%s%05d", stem, w.serial)
}

func (w *world) note(l *line, d deed) {
	l.add(step{deed: d})
	w.refresh(l)
}

func (w *world) refresh(l *line) *state {
	s := &state{}
	for _, st := range l.steps() {
		s.take(&w.record, st)
		w.agents[st.PID] = true
	}
	w.states[l] = s
	return s
}

func (w *world) pane(l *line) string { return w.states[l].pane }

func (w *world) format(l *line, format string) string {
	return w.Do("display-message", "-p", "-t", w.pane(l), format)
}

// These are all that a shell is meant to run.
const launchCommand, sweepCommand = `"$AGENT"`, ": swept"

// open starts a line of work that has had one turn, and is not yet watched.
func (w *world) open(tr traits) *line {
	l := &line{traits: tr, name: w.token("job"), read: map[string]int64{}}
	l.dir = filepath.Join(w.Home, l.name)
	w.must(os.MkdirAll(l.stage(), 0o700))
	w.setOpening(l, 0)
	if tr.doorbell {
		w.write(filepath.Join(l.dir, "memory-kit.conf"), "watch_files:\n  - label: post\n    path: inbox\n    inject: true\n")
	}
	argv := []string{"env", fakeagent.DirVariable + "=" + l.stage(), w.Agent}
	if tr.shell {
		argv = append(argv[:2], "AGENT="+w.Agent, "PS1="+w.prompt, "HISTFILE="+l.shellLog(), "PROMPT_COMMAND=history -a", "bash", "--norc", "-i")
	}
	pane := w.Open(l.dir, argv...)
	if tr.shell {
		w.Do("send-keys", "-t", pane, launchCommand, "Enter")
	}
	w.lines = append(w.lines, l)
	testenv.Eventually(w.t, "the agent to start", func() bool { return fakeagent.Stage{Dir: l.stage(), Pane: pane}.Cue(cue{}) == nil })
	w.refresh(l)
	w.cue(l, cue{Say: w.token("Finished")})
	return l
}

// setOpening says how the line's next agents begin.
func (w *world) setOpening(l *line, context int) {
	opening := cue{NoRecords: l.screenOnly, Obliging: true, Context: context}
	if l.revive {
		// The watcher tells an old process's half-finished turn by the start time
		// of the new one, which no clock of ours can move.
		opening.Say = "Ready."
	}
	w.must(fakeagent.SetOpening(l.stage(), opening))
}

func (w *world) watch(l *line) *line {
	args := []string{"on", w.pane(l), "--agent", "claude"}
	if l.revive {
		args = append(args, "--revive")
	}
	// On a full disk the label is set, and the command says what it could not write.
	if _, stderr, code := w.Try(args...); code != 0 && !w.diskFull {
		w.t.Fatalf("on: %s", stderr)
	}
	w.note(l, watched)
	return l
}

// flush returns once the agent has read all its input, and tmux all its output.
func (w *world) flush(l *line) *state {
	w.t.Helper()
	if s := w.states[l]; !s.exited && !s.gone && !s.frozen {
		stage := fakeagent.Stage{Dir: l.stage(), Pane: s.pane}
		// The first may overtake input that is on its way; the second logs what came of it.
		testenv.Eventually(w.t, "a word from "+l.name, func() bool { return errors.Join(stage.Cue(cue{}), stage.Cue(cue{})) == nil })
	}
	return w.refresh(l)
}

func (w *world) cue(l *line, c cue) {
	w.t.Helper()
	w.must(fakeagent.Stage{Dir: l.stage(), Pane: w.pane(l)}.Cue(c))
	w.refresh(l)
}

func (w *world) live() (lines []*line) {
	for _, l := range w.lines {
		if !w.states[l].gone {
			lines = append(lines, l)
		}
	}
	return lines
}

// settle waits for the agents that the watcher launched, and for the turns that it began.
func (w *world) settle() {
	for row := range strings.Lines(w.Do("list-panes", "-a", "-f", "#{&&:#{m:*practice-watch-*,#{pane_start_command}},#{==:#{pane_dead},0}}", "-F", "#{pane_pid}")) {
		pid, _ := strconv.Atoi(strings.TrimSpace(row))
		testenv.Eventually(w.t, "a launched agent", func() bool {
			for i := len(w.lines) - 1; i >= 0 && !w.agents[pid]; i-- {
				w.refresh(w.lines[i])
			}
			return w.agents[pid]
		})
	}
	for _, l := range w.live() {
		testenv.Eventually(w.t, "a turn to end", func() bool { s := w.flush(l); return !s.inTurn || s.exited || s.frozen })
	}
}

// skip moves the clock, to a minute at which no pass has run.
func (w *world) skip(d time.Duration) {
	w.clock, w.elapsed = w.clock.Add(d), w.elapsed+max(d, 0)
	for _, p := range w.passes {
		if p.clock.Equal(w.clock) {
			w.skip(time.Minute)
			return
		}
	}
	w.write(filepath.Join(w.Home, "clock"), time.Until(w.clock).String())
}
