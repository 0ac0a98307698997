package hosts

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) (net.Listener, int) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

// serve starts a real sshd on loopback, whose logins land in a night of their
// own with practice-watch in ~/go/bin. It puts an ssh on the PATH that reads only
// the test's config, and knows these hosts: box; shared, which is box with a
// ControlMaster; stranger, whose key is not known; and mute and mute2, which accept and say nothing.
func serve(t *testing.T) *night.Night {
	t.Helper()
	sshd := overviewtest.Program(t, "openssh-server", "sshd", "/usr/sbin/sshd")
	ssh := overviewtest.Program(t, "openssh-client", "ssh")
	far := night.New(t)
	dir := filepath.Join(far.Home, "ssh")
	write(t, filepath.Join(far.Home, ".bashrc"), "echo 'Welcome! {\"panes\": 1}'; printf 'no line break'; echo 'You have mail.' >&2\n")
	write(t, filepath.Join(far.Home, "go/bin/practice-watch"), fmt.Sprintf("#!/bin/sh\n%s \"$@\"; code=$?; echo Goodbye; exit $code\n", far.Binary))
	write(t, filepath.Join(dir, "bin/ssh"), fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", ssh, dir))
	for _, key := range []string{"host", "user"} {
		if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).CombinedOutput(); err != nil {
			t.Fatalf("ssh-keygen: %v: %s", err, out)
		}
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "known"), "box "+string(hostKey))

	_, mute := listen(t)
	free, port := listen(t)
	write(t, filepath.Join(dir, "config"), fmt.Sprintf(`Host box
  HostKeyAlias box
  RequestTTY force
  RemoteCommand tmux attach
Host shared
  HostKeyAlias box
  ControlMaster auto
  ControlPath %[3]s/control
  ControlPersist 1
Host mute mute2
  Port %[1]d
Host *
  HostName 127.0.0.1
  Port %[2]d
  IdentityFile %[3]s/user
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile %[3]s/known
  GlobalKnownHostsFile /dev/null
`, mute, port, dir))
	tmux, _ := exec.LookPath("tmux")
	env := slices.DeleteFunc(slices.Clone(far.Env), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") || strings.Contains(entry, " ") })
	write(t, filepath.Join(dir, "sshd_config"), fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey %[2]s/host
AuthorizedKeysFile %[2]s/user.pub
PidFile none
StrictModes no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
SetEnv PATH=%s:/usr/bin:/bin %s
`, port, dir, filepath.Dir(tmux), strings.Join(env, " ")))

	if os.Geteuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // root's sshd needs it on Debian, and says so if it is missing
	}
	log := filepath.Join(dir, "log")
	server := exec.Command(sshd, "-D", "-E", log, "-f", filepath.Join(dir, "sshd_config"))
	_ = free.Close()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	var said []byte
	testenv.Eventually(t, "sshd", func() bool { said, _ = os.ReadFile(log); return len(said) > 0 })
	overviewtest.InOrder(t, string(said), "Server listening")
	t.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	return far
}
