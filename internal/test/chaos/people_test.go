package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// park takes the typist to a window with no agent.
func (w *world) park() {
	if w.visiting != nil {
		w.Do("select-window", "-t", w.lobby)
		w.visiting = nil
	}
}

// press types at a real attached client, and returns once the agent has the keys.
func (w *world) press(l *line, keys string) {
	if w.keyboard == nil {
		w.keyboard = w.Attach(w.lobby)
	}
	w.park()
	w.Do("select-window", "-t", w.pane(l))
	w.visiting = l
	w.awaitSize(l)
	before := w.states[l].typedAt
	w.keys = append(w.keys, time.Now())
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
		if s := w.states[l]; s.underShell {
			return !running(s.pid) && w.format(l, "#{pane_current_command}") == "bash"
		}
		w.Do("run-shell", "true") // tmux can miss the news of a child's end until it has another
		return w.format(l, "#{pane_dead_status}") != ""
	})
}

// slay leaves the agent's last frame on the screen, with the cursor in its box.
func (w *world) slay(l *line) {
	pid := w.states[l].pid
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	testenv.Eventually(w.t, "the agent to die", func() bool { return !running(pid) })
	w.note(l, slain)
}

// offered has a socket for each dialog that a hook holds.
func (w *world) offered() []string {
	sockets, _ := filepath.Glob(filepath.Join(w.stateDir(), "requests", "*"))
	return sockets
}

// ask opens a dialog, and waits for any hook to offer it.
func (w *world) ask(l *line, scene fakeagent.Scene, text string) {
	before, label := w.offered(), w.format(l, "#{@watch}")
	w.cue(l, cue{Scene: scene, Text: text})
	if l.hooked && label != "" {
		testenv.Eventually(w.t, "the permission hook", func() bool {
			return slices.ContainsFunc(w.offered(), func(socket string) bool { return !slices.Contains(before, socket) })
		})
	}
}

// answer is the owner's word on the dialog on show. It returns the dialog's id, if that was taken.
func (w *world) answer(l *line, said deed) string {
	w.mendSettings()
	open := w.Pass()[w.pane(l)].Dialog
	if open == nil {
		return ""
	}
	word := "no"
	if said == consented {
		word = map[bool]string{false: "yes", true: "2"}[w.states[l].scene == fakeagent.Question]
	}
	w.note(l, said)
	if _, _, code := w.Try("answer", w.pane(l), open.ID, word); code != 0 {
		return ""
	}
	testenv.Eventually(w.t, "the dialog to close", func() bool { return !w.flush(l).asks() })
	w.awaitTurn(l)
	return open.ID
}

// answerLate says yes to a dialog that is over, while another is on show.
func (w *world) answerLate(l *line) {
	w.ask(l, fakeagent.Dialog, "make "+w.token("target"))
	over := w.answer(l, refused)
	w.ask(l, fakeagent.Dialog, "make "+w.token("target"))
	if _, _, code := w.Try("answer", w.pane(l), over, "yes"); code == 0 {
		testenv.Eventually(w.t, "the dialog to close", func() bool { return !w.flush(l).asks() })
	}
}

// emptyShell presses Enter, as the owner would next morning, so that the
// shell's log also shows what was only typed.
func (w *world) emptyShell(l *line) {
	if pane := w.pane(l); w.states[l].exited && !w.states[l].lost && w.format(l, "#{pane_dead}#{pane_current_command}") == "0bash" {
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
		if !s.lost { // its pane's id may be another's by now
			w.closePane(l, pane)
		}
	}
	w.note(l, closed)
	w.open(l.traits)
}

// tend is the owner seeing to the first thing that keeps a line from work. It
// leaves alone whatever the watcher should recover, and reports whether it did anything.
func (w *world) tend(l *line) bool {
	switch s := w.states[l]; {
	case s.lost && (s.revivalsLeft() || !w.current().whole()):
		return false
	case s.lost:
		w.replace(l)
	case s.frozen:
		w.cue(l, cue{})
		w.settle()
	case s.barred:
		w.unbar(l)
	case s.done, s.exited && !s.moving:
		w.replace(l)
	case s.exited:
		return false
	case s.spoiled && (s.mayBeHeld() || vary(w, true, false)):
		w.setSpoiled(l, false)
	case s.asks() && l.declines && s.keptGoing() && !s.moving:
		return false
	case s.asks() && l.hooked && w.answer(l, vary(w, consented, refused)) != "":
	case s.asks(), slices.Contains([]fakeagent.Scene{fakeagent.Picker, fakeagent.Bang, fakeagent.Vim, fakeagent.Garbled, fakeagent.Working}, s.scene):
		reply := w.token("Stopped")
		if l.list != "" {
			reply = saysDone
		}
		w.cue(l, cue{Scene: fakeagent.Idle, Reply: reply})
	case s.drafted(), s.box != "" && (s.wrecked || s.waits != "" || s.mayBeHeld()):
		w.cue(l, cue{Clear: true})
	case !s.boxed() && !s.limited():
		w.cue(l, cue{Say: w.token("Finished")})
	case s.handing && !s.overspent() || s.moving:
		return false
	case !s.keptGoing(), s.nudges >= w.settings.mostNudges() && l.list == "":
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
	w.webhook.down = false
	w.setSettings(settings{})
	w.park()
	for _, l := range w.live() {
		w.setOpening(l, 0)
	}
	w.pass(quiet)
	w.endLists()
	const leastPasses, mostPasses = 6, 20
	for n := 0; n < leastPasses || n < mostPasses && w.tasksLeft(); n++ {
		for _, l := range w.live() {
			for range 5 {
				if w.states[l].gone || !w.tend(l) {
					break
				}
			}
		}
		w.pass(recovery + quiet)
	}
	return w.verdict()
}

func (w *world) verdict() verdict {
	for _, l := range w.live() {
		w.emptyShell(l)
	}
	w.searchFiles()
	return judge(&w.record)
}
