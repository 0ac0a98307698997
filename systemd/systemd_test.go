package systemd

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// The dump that systemd-analyze prints at debug level shows what systemd itself
// made of each line. No manager is started.
func TestSystemdReadsTheUnitsAsMeant(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("no systemd-analyze")
	}
	for _, c := range []struct {
		form          Form
		folder, shown string
	}{
		{Timer, "plain", "/plain/pw pass --apply"},
		{Resident, "plain", "/plain/pw run --resident"},
		{Timer, "a b %h 100% ; é @ENVIRONMENT@", `/a b %h 100% ; é @ENVIRONMENT@/pw" pass --apply`},
		{Resident, `it's "$HOME" ${x} \n %n`, `/it's \"\$\$HOME\" \$\${x} \\n %n/pw" run --resident`},
	} {
		home := t.TempDir()
		t.Setenv("XDG_CONFIG_HOME", home)
		dir := filepath.Join(home, c.folder)
		write(t, filepath.Join(dir, "pw"), "#!/bin/sh\n")
		files, err := Files(c.form, filepath.Join(dir, "pw"), []string{"PATH=" + dir + ":/bin"})
		if err != nil {
			t.Fatal(err)
		}
		args := []string{"verify", "--user", "--man=no", "--generators=no"}
		for _, file := range files {
			write(t, file.Path, file.Text)
			if err := os.Chmod(file.Path, 0o644); err != nil {
				t.Fatal(err)
			}
			args = append(args, file.Path)
		}
		verify := func(level string) string {
			cmd := exec.Command("systemd-analyze", args...)
			cmd.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home, "SYSTEMD_LOG_TARGET=console", "SYSTEMD_LOG_LEVEL=" + level}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v: %s", c.folder, err, out)
			}
			return string(out)
		}
		if said := verify("warning"); strings.Contains(said, "practice-watch") {
			t.Errorf("%s: %s", c.folder, said)
		}
		dump := verify("debug")
		for _, want := range []string{"Environment: PATH=" + dir + ":/bin\n", c.shown + "\n", "KillMode: process\n"} {
			if !strings.Contains(dump, want) {
				t.Errorf("%s: systemd did not read %q from\n%s", c.folder, want, files[0].Text)
			}
		}
	}
}

func TestALineBreakCannotAddToAUnit(t *testing.T) {
	if _, err := Files(Timer, "/bin/pw", []string{"PATH=/a\nExecStartPre=/bin/evil"}); err == nil {
		t.Fatal("no error")
	}
}

// standIn puts a systemctl on PATH that logs its calls, and fails those that match $FAIL.
func standIn(t *testing.T) (calls func() string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", home)
	t.Setenv("FAIL", "nothing")
	write(t, filepath.Join(home, "systemctl"), `#!/bin/sh
shift
[ "$1" = show ] || printf '%s; ' "$*" >>"$HOME/calls"
case "$*" in $FAIL) echo "it broke" >&2; exit 1;; esac
`)
	return func() string {
		text, _ := os.ReadFile(filepath.Join(home, "calls"))
		_ = os.Remove(filepath.Join(home, "calls"))
		return strings.ReplaceAll(string(text), "practice-watch", "pw")
	}
}

func install(t *testing.T, form Form) {
	t.Helper()
	if err := Install(t.Context(), form, "/bin/pw", nil); err != nil || Installed() != form {
		t.Fatal(err, Installed())
	}
}

func TestOneFormReplacesTheOther(t *testing.T) {
	calls := standIn(t)
	install(t, Timer)
	if got := calls(); got != "daemon-reload; enable pw.timer; restart pw.timer; " {
		t.Error(got)
	}
	install(t, Resident)
	if got := calls(); written(Timer) || !strings.HasSuffix(got, "restart pw-resident.service; disable --now pw.timer; disable --now pw.service; daemon-reload; ") {
		t.Error(got)
	}
	install(t, Timer)
	for _, want := range []bool{true, false} {
		if removed, err := Uninstall(t.Context()); removed != want || err != nil {
			t.Fatal(removed, err)
		}
	}
	if left, _ := os.ReadDir(unitPath("")); len(left) != 0 {
		t.Error(left)
	}
}

func TestAFailedInstallLeavesWhatWasThere(t *testing.T) {
	standIn(t)
	t.Setenv("FAIL", "*")
	if err := Install(t.Context(), Timer, "/bin/pw", nil); !errors.Is(err, ErrNoManager) || written(Timer) {
		t.Fatal(err)
	}
	t.Setenv("FAIL", "restart *resident*")
	install(t, Timer)
	if err := Install(t.Context(), Resident, "/bin/pw", nil); err == nil || !strings.Contains(err.Error(), "it broke") || Installed() != Timer {
		t.Fatal(err, Installed())
	}
}

func TestUninstallNeedsNoManager(t *testing.T) {
	standIn(t)
	install(t, Timer)
	write(t, unitPath("timers.target.wants/"+Timer.Unit()), "")
	t.Setenv("FAIL", "*")
	_, err := Uninstall(t.Context())
	if left, _ := os.ReadDir(unitPath("timers.target.wants")); err != nil || written(Timer) || len(left) != 0 {
		t.Fatal(err, left)
	}
}

func TestUnitsOutsideTheUsualFolderAreLinked(t *testing.T) {
	calls := standIn(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	install(t, Resident)
	if got := calls(); !strings.HasPrefix(got, "link -- "+os.Getenv("XDG_CONFIG_HOME")) {
		t.Error(got)
	}
}

func TestActive(t *testing.T) {
	standIn(t)
	for fail, want := range map[string]bool{"nothing": true, "is-active*": false, "*": false} {
		t.Setenv("FAIL", fail)
		if active, err := Active(t.Context(), Timer); active != want || errors.Is(err, ErrNoManager) != (fail == "*") {
			t.Errorf("%s: %v, %v", fail, active, err)
		}
	}
}

func TestBoot(t *testing.T) {
	standIn(t)
	install(t, Timer)
	home := os.Getenv("HOME")
	for _, c := range []struct {
		unit, linger string
		want         BootState
	}{
		{"enabled", "yes", BootState{Enabled: true, Lingering: true}},
		{"enabled", "no", BootState{Enabled: true}},
		{"enabled-runtime", "yes", BootState{Lingering: true}},
		{"disabled", "no", BootState{}},
	} {
		write(t, filepath.Join(home, "systemctl"), "#!/bin/sh\n[ \"$*\" = '--user is-enabled practice-watch.timer' ] && echo "+c.unit)
		write(t, filepath.Join(home, "loginctl"), "#!/bin/sh\necho Linger="+c.linger)
		if got := Boot(t.Context()); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestEachFormStartsWithItsManager(t *testing.T) {
	for form, wants := range map[Form][]string{Timer: {"WantedBy=timers.target", "OnActiveSec=1s"}, Resident: {"WantedBy=default.target"}} {
		files, err := Files(form, "/bin/pw", nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range wants {
			if unit := files[len(files)-1]; unit.Path != form.Path() || !strings.Contains(unit.Text, "\n"+want+"\n") {
				t.Errorf("%s lacks %s", unit.Path, want)
			}
		}
	}
}

func TestNotify(t *testing.T) {
	t.Chdir(t.TempDir())
	socket, err := net.ListenPacket("unixgram", "notify")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", "notify")
	Ready()
	Alive()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	for _, want := range []string{"READY=1", "WATCHDOG=1"} {
		buffer := make([]byte, 64)
		if n, _, err := socket.ReadFrom(buffer); err != nil || string(buffer[:n]) != want {
			t.Fatalf("%q, %v", buffer[:n], err)
		}
	}
}
