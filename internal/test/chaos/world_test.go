// Package chaos is the chaos night: the real binary against rehearsal agents in
// real tmux, judged by what the agents, the shells and the alert command received.
package chaos

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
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
	// codex is the rehearsal agent under the name that makes it draw Codex.
	codex string
	// ended has the locks of the watcher's detached processes that are known to have ended.
	ended map[string]bool

	clock   time.Time
	elapsed time.Duration

	keyboard *os.File
	// lobby is a pane with no agent, and visiting is where the typist is if not there.
	lobby    string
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
	w := &world{Night: night.New(t, "chaos"), t: t, states: map[*line]*state{}, agents: map[int]bool{}, ended: map[string]bool{}, prompt: "$ ", lobby: "%0"}
	w.channels = [...]string{filepath.Join(w.Home, "alerts"), filepath.Join(w.Home, "webhook.txt")}
	w.hold, w.lists, w.codex = time.Minute/time.Duration(speed), map[string]*list{}, filepath.Join(w.Home, fakeagent.OtherName)
	w.must(os.Symlink(w.Agent, w.codex))
	w.Share(fakeagent.DirVariable, stageFolder)
	w.Share("ANTHROPIC_API_KEY", key)
	w.Share("CHAOS_CLOCK", filepath.Join(w.Home, "clock"))
	w.Set(fmt.Sprint("CHAOS_SPEED=", speed), "WATCH_ALERT_CMD="+alertCommand, "WATCH_ALERT_URL="+w.serveWebhook(), "WATCH_CALL_TIMEOUT=5", fmt.Sprint("WATCH_QUIET_MIN=", quiet.Minutes()))
	w.setSettings(settings{})
	// Far enough ahead that no jump back comes before a process's real start.
	w.clock = time.Now().UTC().Truncate(time.Minute).Add(72 * time.Hour)
	w.skip(0)
	w.setMood(works)
	w.listen()
	t.Cleanup(w.continueServer)
	t.Cleanup(w.keepLogs)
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
	s := &state{line: l}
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
	l.dir = filepath.Join(w.Home, "lines", l.name, l.name)
	w.must(errors.Join(os.MkdirAll(l.dir, 0o700), os.Mkdir(l.stage(), 0o700)))
	w.setOpening(l, 0)
	if tr.doorbell {
		w.write(filepath.Join(l.dir, "memory-kit.conf"), "watch_files:\n  - label: post\n    path: inbox\n    inject: true\n")
	}
	if tr.list != "" {
		w.join(l)
	}
	pane := w.Open(l.dir, w.command(l)...)
	if tr.shell {
		w.Do("send-keys", "-t", pane, launchCommand, "Enter")
	}
	w.lines = append(w.lines, l)
	testenv.Eventually(w.t, "the agent to start", func() bool { return fakeagent.Stage{Dir: l.stage(), Pane: pane}.Cue(cue{}) == nil })
	w.refresh(l)
	w.cue(l, cue{Say: w.token("Finished")})
	return l
}

// wrapper outlives its agent in silence, logs any key that it gets, and then leaves a shell.
const wrapper = `{ "$AGENT"; } 2>/dev/null
IFS= read -rsn1 key; [[ $key = ?($'\r') ]] || echo "the wrapper read $key" >>"$HISTFILE"
stty sane; PS1='$ ' exec bash --norc -i
`

func (w *world) command(l *line) []string {
	program := w.Agent
	if l.codex {
		program = w.codex
	}
	shell := []string{"env", "AGENT=" + program, "PS1=" + w.prompt, "HISTFILE=" + l.shellLog(), "PROMPT_COMMAND=history -a", "bash"}
	switch script := filepath.Join(l.stage(), "wrapper"); {
	case l.shell:
		return append(shell, "--norc", "-i")
	case l.wrapped:
		w.write(script, wrapper)
		return append(shell, script)
	case l.confined:
		return []string{"setpriv", "--no-new-privs", program}
	case l.keyed:
		return []string{program, "--settings", `{"env":{"ANTHROPIC_AUTH_TOKEN":"` + key + `"}}`}
	}
	return []string{"env", program}
}

// canConfine is false where there is no setpriv, or where the tests themselves can gain no privileges.
var canConfine = sync.OnceValue(func() bool {
	out, _ := exec.Command("setpriv", "--dump").Output()
	return strings.Contains(string(out), "no_new_privs: 0")
})

// setOpening says how the line's next agents begin.
func (w *world) setOpening(l *line, context int) {
	opening := cue{NoRecords: l.screenOnly, Obliging: true, Context: context}
	if l.revive {
		// The watcher tells an old process's half-finished turn by the start time
		// of the new one, which no clock of ours can move.
		opening.Say = "Ready."
	}
	if l.list != "" {
		opening.Reply = saysDone
	}
	if l.hooked {
		opening.Hook = w.Binary + " hook permission"
	}
	w.must(fakeagent.SetOpening(l.stage(), opening))
}

// watch names the orders only where the pane has none, since `on` keeps them.
func (w *world) watch(l *line) *line {
	s := w.states[l]
	args := []string{"on", s.pane, "--agent", map[bool]string{false: "claude", true: "codex"}[s.drawsCodex]}
	if !s.watched || s.wrecked {
		args = append(args, w.orders(l)...)
	}
	if l.budget && (!s.watched || s.wrecked || s.outOfMeans()) {
		args = append(args, "--budget", fmt.Sprint(budget))
		l.add(step{deed: funded})
	}
	// The owner mends whatever would make the command refuse.
	w.mendSettings()
	if l.list != "" {
		w.setDiskFull(false)
	}
	// On a full disk the label is set, and the command says what it could not write.
	if _, stderr, code := w.Try(args...); code != 0 && !w.diskFull {
		w.t.Fatalf("on %s (%s): %s", l.name, l.traits, stderr)
	}
	if l.list != "" {
		w.noteTicks() // `on` ticks a box that a kill has left empty, and the owner's next edit must not undo that
	}
	w.note(l, watched)
	return l
}

func (w *world) orders(l *line) (flags []string) {
	add := func(wanted bool, words ...string) {
		if wanted {
			flags = append(flags, words...)
		}
	}
	add(l.revive, "--revive")
	add(l.declines, "--decline-after", declineAfter.String())
	other := map[bool]string{false: "codex:" + w.codex, true: "claude:" + w.Agent}[w.states[l].drawsCodex]
	add(l.fallback, "--fallback", other, "--fallback-after", fallbackAfter.String())
	add(l.list != "", "--tasks", w.listPath(l.list), "--check", fmt.Sprint("sh ", w.checkPath(), " ", w.listPath(l.list)))
	return flags
}

// flush returns once the agent has read all its input, and tmux all its output.
func (w *world) flush(l *line) *state {
	w.t.Helper()
	if s := w.states[l]; !s.exited && !s.gone && !s.frozen {
		stage := fakeagent.Stage{Dir: l.stage(), Pane: s.pane}
		// The first may overtake input that is on its way; the second logs what came of it.
		testenv.Eventually(w.t, "a word from "+l.name, func() bool {
			if s.heir && !running(s.pid) {
				l.add(step{deed: withdrawn})
				return true
			}
			return errors.Join(stage.Cue(cue{}), stage.Cue(cue{})) == nil
		})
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

// panes is a row for each pane that passes a filter. After a crash there may be no server to ask.
func (w *world) panes(filter, format string) string {
	out, err := w.Tmux.Command("list-panes", "-a", "-f", filter, "-F", format).Output()
	if !w.serverDown {
		w.must(err)
	}
	return string(out)
}

// awaitLaunched waits until the night knows of each agent that the watcher has launched.
func (w *world) awaitLaunched() {
	const launched = "#{&&:#{m:*practice-watch-*,#{pane_start_command}},#{&&:#{==:#{pane_dead},0},#{==:#{session_name},main}}}"
	for row := range strings.Lines(w.panes(launched, "#{pane_pid}")) {
		pid, _ := strconv.Atoi(strings.TrimSpace(row))
		testenv.Eventually(w.t, "a launched agent", func() bool {
			for i := len(w.lines) - 1; i >= 0 && !w.agents[pid]; i-- {
				w.refresh(w.lines[i])
			}
			return w.agents[pid]
		})
	}
}

// settle waits for the agents and the checks that the watcher launched, and for the turns that it began.
func (w *world) settle() {
	w.awaitLaunched()
	for _, l := range w.live() {
		w.awaitTurn(l)
	}
	w.awaitLocks(filepath.Join(w.stateDir(), "checks", "*", "started"))
}

func (w *world) awaitTurn(l *line) {
	testenv.Eventually(w.t, "a turn to end", func() bool { s := w.flush(l); return !s.inTurn || s.exited || s.frozen })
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
	for _, l := range w.live() {
		if w.states[l].scene == fakeagent.Continuing {
			w.awaitTurn(l)
		}
	}
}
