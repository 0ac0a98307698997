package chaos

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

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
	mood mood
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
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", dir).Run() == nil {
		w.disk = dir
		w.t.Cleanup(func() { w.must(exec.Command("umount", "-l", dir).Run()) })
	}
}

func (w *world) setDiskFull(full bool) {
	switch w.diskFull = full; {
	case w.disk == "":
	case !full:
		w.must(os.RemoveAll(filepath.Join(w.disk, "ballast")))
	case !errors.Is(os.WriteFile(filepath.Join(w.disk, "ballast"), make([]byte, 13<<20), 0o600), syscall.ENOSPC):
		w.t.Fatal("the disk did not fill")
	}
}

func (w *world) stopServer() {
	pid, err := strconv.Atoi(w.Do("display-message", "-p", "#{pid}"))
	w.must(err)
	w.must(syscall.Kill(pid, syscall.SIGSTOP))
	w.stopped = pid
}

func (w *world) continueServer() {
	if w.stopped != 0 {
		w.must(syscall.Kill(w.stopped, syscall.SIGCONT))
		w.stopped = 0
	}
}

// restartServer gives each pane id to a new agent, which nobody has put on the watch.
func (w *world) restartServer() {
	lines := w.live()
	w.park()
	for _, l := range lines {
		w.emptyShell(l)
	}
	w.Do("kill-server")
	for _, l := range lines {
		w.note(l, closed)
	}
	w.keyboard = nil
	testenv.Eventually(w.t, "a new tmux", func() bool {
		return w.Tmux.Command("new-session", "-d", "-s", "main", "-x", "120", "-y", "40", "sleep", "86400").Run() == nil
	})
	for _, l := range lines {
		w.open(l.traits)
	}
}
