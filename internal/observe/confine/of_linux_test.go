package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// launch runs sleep under a launcher, and returns both process ids.
func launch(t *testing.T, prefix []string) (outer, sleeper int) {
	t.Helper()
	if out, err := exec.Command(prefix[0], append(slices.Clone(prefix[1:]), "true")...).CombinedOutput(); err != nil {
		t.Skipf("this machine does not allow it: %v %s", err, out)
	}
	sleep := []string{"sleep", fmt.Sprintf("300.%d", time.Now().UnixNano())}
	cmd := exec.Command(prefix[0], slices.Concat(prefix[1:], sleep)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if pid := running(sleep); pid > 0 {
			return cmd.Process.Pid, pid
		}
	}
	t.Fatal("sleep did not start")
	return 0, 0
}

func TestRealLaunchers(t *testing.T) {
	for _, c := range []struct {
		launcher, want string
		stays          bool
	}{
		{"env A=1", "not confined", false},
		{"setpriv --no-new-privs", "no-new-privs", false},
		{"setpriv --bounding-set -chown", "fewer capabilities", false},
		{"setpriv --reuid 65534 --regid 65534 --clear-groups", "user 65534, fewer groups", false},
		{"unshare -Un", "(net user)", false},
		{"unshare -Urmp --fork", "(mnt pid user)", true},
		{"bwrap --ro-bind / / --dev /dev --unshare-net", "own mounts", true},
	} {
		t.Run(c.launcher, func(t *testing.T) {
			prefix := strings.Fields(c.launcher)
			outer, pid := launch(t, prefix)
			old := Of(pid, os.Getpid())
			if !strings.Contains(old.String(), c.want) || (Limits{}).Within(old) != old.None() {
				t.Errorf("measured %v, want %s", old, c.want)
			}
			if same := Of(pid, pid); !same.None() {
				t.Errorf("against a baseline that is as confined: %v", same)
			}
			for _, kind := range []string{"mnt", "net", "pid", "user"} {
				if seemsOwn(kind, procDir(pid), procDir(os.Getpid())) != listed(old.Namespaces, kind) {
					t.Errorf("the open entries are wrong about %s", kind)
				}
			}
			if found, ok := Launcher(outer, pid); ok != c.stays || ok && !slices.Equal(found, prefix) {
				t.Errorf("launcher %q, %v", found, ok)
			}
			var stored Limits
			data, _ := json.Marshal(old)
			if err := json.Unmarshal(data, &stored); err != nil {
				t.Fatal(err)
			}
			if again, err := Probe(t.Context(), prefix, "/", nil); err != nil || again != stored || !again.Within(stored) {
				t.Errorf("probed %+v, %v; want %+v", again, err, stored)
			}
		})
	}
}

func TestTheSameNamespacesWithAWritableFolderAreLessConfined(t *testing.T) {
	loose := []string{"bwrap", "--bind", "/", "/"}
	dir := t.TempDir()
	_, pid := launch(t, append(slices.Clone(loose), "--ro-bind", dir, dir))
	if got, err := Probe(t.Context(), loose, "/", nil); err != nil || got.Within(Of(pid, os.Getpid())) {
		t.Errorf("probed %v, %v", got, err)
	}
}

func TestAProcessThatConfinesOneThreadIsNotConfined(t *testing.T) {
	_, baseline := launch(t, []string{"env"})
	runtime.LockOSThread() // never unlocked, so the thread ends with the test
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	if got := Of(unix.Gettid(), baseline); !got.None() {
		t.Errorf("measured %v", got)
	}
}

func TestWhatCannotBeMeasuredIsRefused(t *testing.T) {
	if gone := Of(-1, os.Getpid()); gone.None() || gone.Within(gone) {
		t.Errorf("measured %v", gone)
	}
	if _, err := Probe(t.Context(), []string{"sh", "-c", "echo no entry >&2"}, "/", nil); err == nil || !strings.Contains(err.Error(), "no entry") {
		t.Errorf("got %v", err)
	}
}
