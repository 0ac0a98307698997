package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// spoolRig runs the real binary on mail.log, in a folder of its own.
type spoolRig struct {
	*testing.T
	dir string
	env []string
}

func newSpoolRig(t *testing.T) spoolRig {
	t.Parallel()
	dir, env := testenv.Home(t)
	r := spoolRig{t, dir, env}
	r.write("inbox", "")
	return r
}

func (r spoolRig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(r), append([]string{"spool", "--spool", "mail.log", "--match", `^(?P<id>m\d+)$`, "--every", "0.02"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r spoolRig) start(args ...string) *exec.Cmd {
	cmd := r.command(args...)
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func (r spoolRig) expect(code int, text string, args ...string) {
	r.Helper()
	cmd := r.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		r.Errorf("%q: exit %d, %q; want %d, %q", args, cmd.ProcessState.ExitCode(), out, code, text)
	}
}

func (r spoolRig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

func (r spoolRig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	if os.WriteFile(path+".new", []byte(text), 0o600) != nil || os.Rename(path+".new", path) != nil {
		r.Fatal("cannot write", path)
	}
}

func (r spoolRig) pid(name string) (pid int) {
	testenv.Eventually(r, "a pid in "+name, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(r.read(name)))
		return pid > 1
	})
	return pid
}

func (r spoolRig) awaitSpool(want string) {
	r.Helper()
	testenv.Eventually(r, "the spool to fill", func() bool { return len(r.read("mail.log")) >= len(want) })
	if got := r.read("mail.log"); got != want {
		r.Fatalf("spool holds %q, want %q", got, want)
	}
}

func (r spoolRig) awaitEnd(pid int) {
	testenv.Eventually(r, "the process to end", func() bool {
		// An orphan stays a zombie where nothing reaps it.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestSpoolHasOnePoller(t *testing.T) {
	r := newSpoolRig(t)
	first := r.start("--", "cat", "inbox")
	r.write("inbox", "m1\n")
	r.awaitSpool("m1\n")
	holder := fmt.Sprintf("(pid %d)", first.Process.Pid)
	r.expect(0, "already running for mail.log "+holder, "--", "cat", "inbox")
	r.expect(0, holder, "--status")

	if err := os.Remove(filepath.Join(r.dir, ".mail.lock")); err != nil {
		t.Fatal(err)
	}
	if got := r.pid(".mail.lock"); got != first.Process.Pid {
		t.Errorf("the lock came back with pid %d", got)
	}
	for _, name := range []string{"mail.log", ".mail.lock", ".mail.alive", ".mail-seen.json"} {
		if info, err := os.Stat(filepath.Join(r.dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}

	_ = first.Process.Signal(syscall.SIGTERM)
	if err := first.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
	r.expect(1, "no poller", "--status")
}

func TestSpoolStatusSeesAStalePoller(t *testing.T) {
	r := newSpoolRig(t)
	r.start("--", "sh", "-c", "echo $$ >peek; exec sleep 60")
	peek := r.pid("peek")
	defer func() { _ = syscall.Kill(peek, syscall.SIGKILL) }()
	r.expect(0, "last alive", "--status")
	old := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(r.dir, ".mail.alive"), old, old); err != nil {
		t.Fatal(err)
	}
	r.expect(1, "stale", "--status")
}

func TestSpoolKeepAliveStartsOnePoller(t *testing.T) {
	r := newSpoolRig(t)
	var callers sync.WaitGroup
	testenv.Binary(t)
	for range 4 {
		callers.Go(func() {
			r.expect(0, "a poller is running", "--keep-alive", "--", "sh", "-c", "echo $PPID >>pollers; cat inbox")
		})
	}
	callers.Wait()
	r.write("inbox", "m1\n")
	testenv.Eventually(t, "a line", func() bool { return r.read("mail.log") != "" })
	pid := r.pid(".mail.lock")
	defer func() { _ = syscall.Kill(pid, syscall.SIGTERM); r.awaitEnd(pid) }()
	r.expect(0, fmt.Sprintf("(pid %d)", pid), "--keep-alive", "--", "cat", "inbox")
	r.awaitSpool("m1\n")
	if others := strings.ReplaceAll(r.read("pollers"), fmt.Sprintln(pid), ""); others != "" {
		t.Errorf("other pollers ran: %q", others)
	}
}

func TestSpoolEndsThePeeksChildren(t *testing.T) {
	const peek = "sleep 600 & echo $! >child; wait"
	t.Run("on timeout", func(t *testing.T) {
		r := newSpoolRig(t)
		r.expect(1, "timed out after 2s", "--once", "--timeout", "2", "--tolerate", "1", "--", "sh", "-c", peek)
		r.awaitEnd(r.pid("child"))
		r.awaitSpool("health: the command timed out after 2s\n")
	})
	t.Run("when stopped", func(t *testing.T) {
		r := newSpoolRig(t)
		poller := r.start("--tolerate", "1", "--", "sh", "-c", peek)
		child := r.pid("child")
		_ = poller.Process.Signal(syscall.SIGTERM)
		r.awaitEnd(child)
		if err := poller.Wait(); err != nil || r.read("mail.log") != "" {
			t.Errorf("exit %v, spool %q", err, r.read("mail.log"))
		}
	})
}

func TestSpoolDoesNotWaitForAChildThatOutlivesThePeek(t *testing.T) {
	r := newSpoolRig(t)
	r.expect(0, "", "--once", "--", "sh", "-c", "echo m1; sleep 600 & echo $! >child")
	_ = syscall.Kill(r.pid("child"), syscall.SIGKILL)
	r.awaitSpool("m1\n")
}

func TestSpoolSurvivesBeingKilled(t *testing.T) {
	r := newSpoolRig(t)
	inbox := ""
	for i := range 30 {
		inbox += fmt.Sprintf("m%d\n", i)
		r.write("inbox", inbox)
		r.write("peek", "")
		poller := r.start("--keep", "3", "--", "sh", "-c", "cat inbox; echo $$ >peek")
		// Kill it while it writes what the peek showed.
		for deadline := time.Now().Add(time.Minute); r.read("peek") == "" && time.Now().Before(deadline); {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(i) * 200 * time.Microsecond)
		_, _ = poller.Process.Kill(), poller.Wait()
	}
	r.expect(0, "", "--once", "--", "cat", "inbox")
	r.awaitSpool(inbox)
}
