package nosleep

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/prop"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// privateLogind starts a bus of our own, and returns the connection that owns logind's name on it.
func privateLogind(t *testing.T) *dbus.Conn {
	if _, err := exec.LookPath("dbus-daemon"); err != nil {
		t.Skip("no dbus-daemon")
	}
	home, _ := testenv.Home(t)
	config := filepath.Join(home, "bus.conf")
	check(t, os.WriteFile(config, []byte(`<busconfig><listen>unix:path=`+home+`/bus</listen><policy context="default">`+
		`<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o600))
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--config-file="+config, "--nofork", "--nosyslog", "--print-address")
	out, err := daemon.StdoutPipe()
	check(t, err)
	check(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", strings.TrimSpace(address))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	bus, err := dbus.Connect(strings.TrimSpace(address))
	check(t, err)
	t.Cleanup(func() { bus.Close() })
	_, err = bus.RequestName(logind, 0)
	check(t, err)
	return bus
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// As with logind, the lock is a pipe, held while its writing end is open.
func TestTheLockIsHeldUntilReleased(t *testing.T) {
	bus := privateLogind(t)
	for denied, want := range map[string]string{"": "sleep practice-watch work block", "sleep": "idle practice-watch work block"} {
		watch, lock, err := os.Pipe()
		check(t, err)
		asked, fd := make(chan string, 1), lock.Fd()
		check(t, bus.ExportMethodTable(map[string]any{"Inhibit": func(what, who, why, mode string) (dbus.UnixFD, *dbus.Error) {
			if what == denied {
				return 0, dbus.NewError("org.freedesktop.DBus.Error.AccessDenied", nil)
			}
			asked <- strings.Join([]string{what, who, why, mode}, " ")
			return dbus.UnixFD(fd), nil
		}}, logindPath, manager))
		held, err := inhibit(t.Context(), "work")
		check(t, err)
		if got := <-asked; got != want {
			t.Error(got)
		}
		lock.Close()
		child := exec.CommandContext(t.Context(), "sleep", "100")
		check(t, child.Start())
		t.Cleanup(func() { _ = child.Wait() })

		check(t, watch.SetDeadline(time.Now().Add(200*time.Millisecond)))
		if _, err := watch.Read(make([]byte, 1)); !os.IsTimeout(err) {
			t.Fatalf("the lock is not held: %v", err)
		}
		held.release()
		check(t, watch.SetDeadline(time.Now().Add(30*time.Second)))
		if _, err := watch.Read(make([]byte, 1)); err != io.EOF {
			t.Fatalf("the lock is still held: %v", err)
		}
	}
}

// A desktop keeps an inhibitor for as long as the caller stays on the bus.
func TestTheDesktopIsAskedTooAndTryLeavesNothingHeld(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has caffeinate")
	}
	type call struct{ caller, words string }
	calls := make(chan call, 2)
	for _, desktop := range []struct {
		name, path, iface, want string
		inhibit                 any
	}{
		{"org.gnome.SessionManager", "/org/gnome/SessionManager", "org.gnome.SessionManager", "practice-watch 0 work 4",
			func(from dbus.Sender, app string, window uint32, why string, flags uint32) (uint32, *dbus.Error) {
				calls <- call{string(from), fmt.Sprintf("%s %d %s %d", app, window, why, flags)}
				return 1, nil
			}},
		{"org.freedesktop.PowerManagement", "/org/freedesktop/PowerManagement/Inhibit", "org.freedesktop.PowerManagement.Inhibit", "practice-watch work",
			func(from dbus.Sender, app, why string) (uint32, *dbus.Error) {
				calls <- call{string(from), app + " " + why}
				return 1, nil
			}},
	} {
		bus := privateLogind(t) // which refuses every lock
		if held, err := Try(); err == nil {
			t.Fatalf("with nobody to ask, Try held %v", held)
		}
		_, err := bus.RequestName(desktop.name, 0)
		check(t, err)
		check(t, bus.ExportMethodTable(map[string]any{"Inhibit": desktop.inhibit}, dbus.ObjectPath(desktop.path), desktop.iface))
		onBus := func(caller string) (on bool) {
			check(t, bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, caller).Store(&on))
			return on
		}

		release, err := Hold("work")
		check(t, err)
		holder := <-calls
		if held, err := Try(); err != nil || !slices.Equal(held, []Lock{Desktop}) {
			t.Fatal(held, err)
		}
		trier := <-calls
		testenv.Eventually(t, "Try to let go", func() bool { return !onBus(trier.caller) })
		if holder.words != desktop.want || !onBus(holder.caller) {
			t.Errorf("asked %q, still held: %v", holder.words, onBus(holder.caller))
		}
		release()
		testenv.Eventually(t, "the release", func() bool { return !onBus(holder.caller) })
	}
}

func TestABusThatNeverAnswersIsAnError(t *testing.T) {
	home, _ := testenv.Home(t)
	mute, err := net.Listen("unix", filepath.Join(home, "bus"))
	check(t, err)
	defer mute.Close()
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+home+"/bus")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+home+"/bus")
	t.Setenv("PATH", home) // so that macOS has no caffeinate either
	release, err := Hold("work")
	if release(); err == nil {
		t.Fatal("no error")
	}
}

func TestLogindSleeps(t *testing.T) {
	bus := privateLogind(t)
	for action, want := range map[string]bool{"ignore": false, "lock": false, "suspend": true, "poweroff": true} {
		_, err := prop.Export(bus, logindPath, prop.Map{manager: {"IdleAction": {Value: action}, "IdleActionUSec": {Value: uint64(1800e6)}}})
		check(t, err)
		if how, sleeps, err := logindSleeps(t.Context()); err != nil || sleeps != want || sleeps && how.After != 30*time.Minute {
			t.Error(action, how, sleeps, err)
		}
	}
}

// program puts a shell script first on PATH, and returns its folder.
func program(t *testing.T, name, script string) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func TestGnomeSleeps(t *testing.T) {
	for _, c := range []struct {
		desktop, action, seconds string
		want                     time.Duration
	}{
		{"ubuntu:GNOME", "suspend", "900", 15 * time.Minute}, {"GNOME", "nothing", "900", 0}, {"GNOME", "suspend", "0", 0}, {"", "suspend", "900", 0},
	} {
		t.Setenv("XDG_CURRENT_DESKTOP", c.desktop)
		program(t, "gsettings", fmt.Sprintf(`case $3 in *type) echo "'%s'";; *) echo %s;; esac`, c.action, c.seconds))
		if how, sleeps := gnomeSleeps(t.Context()); how.After != c.want || sleeps != (c.want > 0) {
			t.Error(c, how, sleeps)
		}
	}
}

func TestMacSleeps(t *testing.T) {
	for settings, want := range map[string]time.Duration{
		" disksleep 10\n sleep 1 (sleep prevented by powerd)\n displaysleep 2": time.Minute,
		" Sleep On Power Button 1\n sleep 0\n displaysleep 2":                  0,
		" SleepDisabled\t\t1\nCurrently in use:\n sleep 5":                     0,
	} {
		program(t, "pmset", "echo '"+settings+"'")
		if how, sleeps, err := macSleeps(t.Context()); err != nil || how.After != want || sleeps != (want > 0) {
			t.Error(settings, how, sleeps, err)
		}
	}
}

func TestCaffeinateEndsOnRelease(t *testing.T) {
	dir := program(t, "caffeinate", `echo $$ "$@" >"${0%/*}/started"; exec sleep 100`)
	held, err := caffeinate(t.Context(), "")
	check(t, err)
	var started []byte
	testenv.Eventually(t, "caffeinate", func() bool {
		started, _ = os.ReadFile(filepath.Join(dir, "started"))
		return len(started) > 0
	})
	held.release()
	number, args, _ := strings.Cut(string(started), " ")
	if pid, _ := strconv.Atoi(number); syscall.Kill(pid, 0) == nil || args != fmt.Sprintln("-i -w", os.Getpid()) {
		t.Fatalf("%q", started)
	}
}
