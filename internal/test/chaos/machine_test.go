package chaos

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// mood is how the alert command behaves.
type mood string

const (
	works mood = "works"
	fails mood = "fails"
	hangs mood = "hangs"
)

// machine is what can go wrong around the watcher.
type machine struct {
	mood     mood
	webhook  webhook
	settings settings
	// serverDown lasts from a crash of tmux until the night has a session again.
	serverDown bool
	// disk is the tmpfs under the watcher's state. With none, a full disk is a file size limit of 0.
	disk     string
	diskFull bool
	// stopNext stops tmux for the next pass, and fuse kills that pass after a time.
	stopNext bool
	fuse     time.Duration
	stopped  int
	watcher  *os.Process
}

func (w *world) setMood(m mood) {
	w.mood = m
	w.write(filepath.Join(w.Home, "mood"), string(m)+"\n")
}

// mountDisk needs root, and changes nothing without it.
func (w *world) mountDisk() {
	dir := filepath.Join(w.Home, ".local", "state")
	w.must(os.MkdirAll(dir, 0o700))
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", dir).Run() == nil {
		w.disk = dir
		w.t.Cleanup(func() { w.must(exec.Command("umount", "-l", dir).Run()) })
	}
}

func (w *world) setDiskFull(full bool) {
	switch w.diskFull = full; {
	case w.disk == "":
	case !full:
		w.must(os.RemoveAll(filepath.Join(w.disk, "ballast")))
	case !errors.Is(os.WriteFile(filepath.Join(w.disk, "ballast"), make([]byte, 33<<20), 0o600), syscall.ENOSPC):
		w.t.Fatal("the disk did not fill")
	}
}

func (w *world) serverPID() int {
	pid, err := strconv.Atoi(w.Do("display-message", "-p", "#{pid}"))
	w.must(err)
	return pid
}

func (w *world) stopServer() {
	w.stopped = w.serverPID()
	w.must(syscall.Kill(w.stopped, syscall.SIGSTOP))
}

func (w *world) continueServer() {
	if w.stopped != 0 {
		w.must(syscall.Kill(w.stopped, syscall.SIGCONT))
		w.stopped = 0
	}
}

// restartServer gives each pane id to a new agent, which nobody has put on the watch.
func (w *world) restartServer() {
	w.awaitLaunched()
	lines := slices.DeleteFunc(w.live(), func(l *line) bool { return w.states[l].lost })
	w.park()
	for _, l := range lines {
		w.emptyShell(l)
	}
	ended := slices.DeleteFunc(slices.Clone(lines), w.halfRestored)
	w.Do("kill-server")
	// The pass works on other panes meanwhile. An agent that it has just launched may log its start before it hangs up.
	time.Sleep(300 * time.Millisecond)
	for _, l := range lines {
		if slices.Contains(ended, l) {
			w.note(l, closed)
		} else {
			w.note(l, orphaned)
		}
	}
	w.reopen(ended)
}

// halfRestored means that a killed pass has started a lost agent again, and not got it back on the watch. It is still owed its restore.
func (w *world) halfRestored(l *line) bool {
	s := w.refresh(l)
	if !s.moving || !s.before.lost {
		return false
	}
	if seenBack := s.inPass && w.format(l, "#{@watch}") != ""; seenBack {
		return false
	}
	notes, _ := filepath.Glob(filepath.Join(w.stateDir(), "watched", "*", "lost", "*"))
	return slices.ContainsFunc(notes, func(path string) bool { return strings.Contains(strings.Join(fileLines(path), ""), l.dir) })
}

// reopen makes sure of a server and a lobby, and opens a line like each of those that were lost.
func (w *world) reopen(lines []*line) {
	testenv.Eventually(w.t, "a new tmux", func() bool {
		for _, open := range [][]string{{"new-window", "-t", "=main:"}, {"new-session", "-s", "main", "-x", "120", "-y", "40"}} {
			if pane, err := w.Tmux.Command(append(open, "-d", "-P", "-F", "#{pane_id}", "sleep", "86400")...).Output(); err == nil {
				w.lobby = strings.TrimSpace(string(pane))
				return true
			}
		}
		return false
	})
	w.keyboard, w.serverDown = nil, false
	for _, l := range lines {
		w.open(l.traits)
	}
}

// mayCrash is true when the disk has all that a restore needs to know of each --revive line.
func (w *world) mayCrash() bool {
	unsettled := func(l *line) bool {
		return l.revive && (!steady(l, w.states[l]) || w.states[l].watchedIn == w.states[l].number)
	}
	return len(w.passes) > 0 && w.current().whole() && !w.current().diskFull && !w.diskFull && !slices.ContainsFunc(w.live(), unsettled)
}

// crashServer is kill -9. With nobody about, a pass is left to start the next server.
func (w *world) crashServer(nobodyAbout bool) {
	lines := w.live()
	w.park()
	for _, l := range lines {
		w.emptyShell(l)
	}
	w.must(syscall.Kill(w.serverPID(), syscall.SIGKILL))
	w.serverDown = true
	for _, l := range lines {
		testenv.Eventually(w.t, "an agent to hang up", func() bool { return !running(w.states[l].pid) })
		if l.revive {
			w.note(l, orphaned)
		} else {
			w.note(l, closed)
		}
	}
	// No pass comes within a moment of the crash.
	w.awaitLocks(filepath.Join(w.stateDir(), "*", "*", "end-*"))
	if nobodyAbout {
		w.stopNext = false
		w.pass(time.Minute)
	}
	w.reopen(slices.DeleteFunc(lines, func(l *line) bool { return l.revive }))
}

func (w *world) stateDir() string { return filepath.Join(w.Home, ".local", "state", "practice-watch") }

// awaitLocks waits for the watcher's detached processes, each of which keeps a file locked.
func (w *world) awaitLocks(pattern string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if !w.ended[path] {
			lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
			testenv.Eventually(w.t, "the holder of "+path, func() bool { free, err := lock.TryRLock(); return free || err != nil })
			w.must(lock.Close())
			w.ended[path] = true
		}
	}
}

// running is false of a process that has exited, whether or not it has been waited for.
func running(pid int) bool {
	info, found := proc.Get(pid)
	return found && len(info.Argv) > 0
}
