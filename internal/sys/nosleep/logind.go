package nosleep

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	logind     = "org.freedesktop.login1"
	logindPath = "/org/freedesktop/login1"
	manager    = logind + ".Manager"
)

// askLogind uses the bus directly: go-systemd's login1 takes no context to
// connect or inhibit, so it would wait for ever on a hung bus.
func askLogind(ctx context.Context, ask func(dbus.BusObject) error) error {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err == nil {
		defer bus.Close()
		err = ask(bus.Object(logind, logindPath))
	}
	if err != nil {
		return fmt.Errorf("logind: %w", err)
	}
	return nil
}

// inhibit asks first for a lock on sleep, since desktops suspend by their own
// idle timers, which a lock on idle does not stop. A remote login is allowed
// only the lock on idle.
func inhibit(ctx context.Context, why string) (hold, error) {
	var fd dbus.UnixFD
	var lock Lock
	err := askLogind(ctx, func(logind dbus.BusObject) (err error) {
		take := func(what string) error {
			return logind.CallWithContext(ctx, manager+".Inhibit", 0, what, "practice-watch", why, "block").Store(&fd)
		}
		lock, err = LogindSleep, take("sleep")
		if err != nil {
			lock, err = LogindIdle, take("idle")
		}
		return err
	})
	if err != nil {
		return hold{}, err
	}
	syscall.CloseOnExec(int(fd)) // a child that held it would keep the machine awake after us
	return hold{lock, func() { _ = syscall.Close(int(fd)) }}, nil
}

func logindSleeps(ctx context.Context) (how Sleep, sleeps bool, err error) {
	var action string
	var microseconds uint64
	err = askLogind(ctx, func(logind dbus.BusObject) error {
		const get = "org.freedesktop.DBus.Properties.Get"
		if err := logind.CallWithContext(ctx, get, 0, manager, "IdleAction").Store(&action); err != nil {
			return err
		}
		return logind.CallWithContext(ctx, get, 0, manager, "IdleActionUSec").Store(&microseconds)
	})
	if err != nil || action == "ignore" || action == "lock" {
		return Sleep{}, false, err
	}
	return Sleep{"logind", time.Duration(microseconds) * time.Microsecond, "set IdleAction=ignore in /etc/systemd/logind.conf"}, true, nil
}

// gnomeSleeps reads the setting for mains power. It counts only in a GNOME
// session: the schema is also on machines where nothing acts on it.
func gnomeSleeps(ctx context.Context) (how Sleep, sleeps bool) {
	if !strings.Contains(os.Getenv("XDG_CURRENT_DESKTOP"), "GNOME") {
		return Sleep{}, false
	}
	const schema = "org.gnome.settings-daemon.plugins.power"
	action, _ := output(ctx, "gsettings", "get", schema, "sleep-inactive-ac-type")
	after, _ := output(ctx, "gsettings", "get", schema, "sleep-inactive-ac-timeout")
	seconds, _ := strconv.Atoi(after)
	if seconds <= 0 || action != "'suspend'" && action != "'hibernate'" && action != "'shutdown'" {
		return Sleep{}, false
	}
	return Sleep{gnome, time.Duration(seconds) * time.Second, "gsettings set " + schema + " sleep-inactive-ac-type nothing"}, true
}
