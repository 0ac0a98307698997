package chaos

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/creack/pty"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// park takes the typist to a window with no agent.
func (w *world) park() {
	if w.visiting != nil {
		w.note(w.visiting, left)
		w.Do("select-window", "-t", "%0")
		w.visiting = nil
	}
}

// press types at a real attached client, and returns once the agent has the keys.
func (w *world) press(l *line, keys string) {
	if w.keyboard == nil {
		w.keyboard = w.Attach("%0")
	}
	w.park()
	w.Do("select-window", "-t", w.pane(l))
	w.visiting = l
	w.note(l, visited)
	w.awaitSize(l)
	before := w.states[l].typedAt
	_, err := w.keyboard.WriteString(keys)
	w.must(err)
	testenv.Eventually(w.t, "the typist's keys", func() bool { return w.flush(l).typedAt != before })
}

func (w *world) resize(l *line, width, height int) {
	w.Do("resize-window", "-t", w.pane(l), "-x", fmt.Sprint(width), "-y", fmt.Sprint(height))
	w.note(l, resized)
	w.awaitSize(l)
}

// awaitSize waits for tmux, which passes a new size on after a delay.
func (w *world) awaitSize(l *line) {
	var path string
	var width, height uint16
	testenv.Eventually(w.t, "the new size", func() bool {
		_, err := fmt.Sscan(w.format(l, "#{pane_tty} #{pane_width} #{pane_height}"), &path, &width, &height)
		w.must(err)
		tty, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOCTTY, 0)
		w.must(err)
		defer tty.Close()
		size, err := pty.GetsizeFull(tty)
		return err == nil && size.Cols == width && size.Rows == height
	})
	w.flush(l)
}

func (w *world) exit(l *line, status int) {
	w.cue(l, cue{Exit: &status})
	testenv.Eventually(w.t, "the agent to exit", func() bool {
		if l.shell && len(w.states[l].former) == 0 {
			return w.format(l, "#{pane_current_command}") == "bash"
		}
		w.Do("run-shell", "true") // tmux can miss the news of a child's end until it has another
		return w.format(l, "#{pane_dead_status}") != ""
	})
}

// emptyShell presses Enter, as the owner would next morning, so that the
// shell's log also shows what was only typed.
func (w *world) emptyShell(l *line) {
	if pane := w.pane(l); w.states[l].exited && w.format(l, "#{pane_dead}#{pane_current_command}") == "0bash" {
		w.unbar(l)
		w.Do("send-keys", "-t", pane, "Enter")
		w.Do("send-keys", "-t", pane, sweepCommand, "Enter")
		testenv.Eventually(w.t, "the shell", func() bool { return slices.Contains(fileLines(l.shellLog()), sweepCommand) })
	}
}

func (w *world) unbar(l *line) {
	pane := w.pane(l)
	w.Do("copy-mode", "-q", "-t", pane, ";", "set", "-w", "-t", pane, "synchronize-panes", "off", ";", "select-pane", "-e", "-t", pane)
	w.note(l, unbarred)
}

func (w *world) closePane(l *line, pane string) {
	if w.visiting == l {
		w.park()
	}
	_ = w.Tmux.Command("kill-pane", "-t", pane).Run() // one that is off the watch may have closed by itself
}

// replace closes a line's panes, and opens another like it.
func (w *world) replace(l *line) {
	w.emptyShell(l)
	s := w.states[l]
	for _, pane := range append(slices.Clip(s.former), s.pane) {
		w.closePane(l, pane)
	}
	w.note(l, closed)
	w.open(l.traits)
}

// tend is the owner seeing to the first thing that keeps a line from work. It
// leaves alone whatever the watcher should recover, and reports whether it did anything.
func (w *world) tend(l *line) bool {
	switch s := w.states[l]; {
	case s.frozen:
		w.cue(l, cue{})
		w.settle()
	case s.barred:
		w.unbar(l)
	case s.done, s.exited && !s.moving:
		w.replace(l)
	case s.exited:
		return false
	case slices.Contains([]fakeagent.Scene{fakeagent.Dialog, fakeagent.Picker, fakeagent.Bang, fakeagent.Vim, fakeagent.Garbled, fakeagent.Working}, s.scene):
		w.cue(l, cue{Scene: fakeagent.Idle, Reply: w.token("Stopped")})
	case s.drafted(), s.box != "" && (s.wrecked || s.waits != ""):
		w.cue(l, cue{Clear: true})
	case !s.boxed() && !s.limited():
		w.cue(l, cue{Say: w.token("Finished")})
	case s.handing || s.moving:
		return false
	case !s.watched, s.wrecked, s.waits != "", s.nudges >= mostNudges:
		w.watch(l)
	default:
		return false
	}
	return true
}

func (w *world) mail(l *line) {
	f, err := os.OpenFile(l.inbox(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	w.must(err)
	defer f.Close()
	_, err = fmt.Fprintln(f, w.token("mail"))
	w.must(err)
}

// dawn ends the night calmly: the machine is mended, the owner sees to what only
// a person can, and the watcher gets the time to recover the rest.
func (w *world) dawn() verdict {
	w.traps = nil
	w.setMood(works)
	w.setDiskFull(false)
	w.park()
	for _, l := range w.live() {
		w.setOpening(l, 0)
	}
	w.pass(quiet)
	for range 6 {
		for _, l := range w.live() {
			for range 5 {
				if w.states[l].gone || !w.tend(l) {
					break
				}
			}
		}
		w.pass(recovery + quiet)
	}
	for _, l := range w.live() {
		w.emptyShell(l)
	}
	return judge(&w.record)
}
