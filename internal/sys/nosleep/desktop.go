package nosleep

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"
)

// sessionBus is the bus's address, or empty. The library would start a bus where there is none.
func sessionBus() string {
	if address := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); address != "" {
		return address
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		return "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	return ""
}

// inhibitDesktop asks the desktop itself, since older releases of logind let a
// user's own desktop suspend past that user's lock. The desktop drops the
// inhibitor when the connection closes. The screen may still blank and lock.
func inhibitDesktop(ctx context.Context, why string) (hold, error) {
	address := sessionBus()
	if address == "" {
		return hold{}, errors.New("no desktop session")
	}
	// ctx bounds the calls, but the connection outlives it.
	connection, release := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, release)()
	bus, err := dbus.Connect(address, dbus.WithContext(connection))
	if err != nil {
		release()
		return hold{}, errors.New("no desktop session")
	}
	const gnome, noWindow, suspend = "org.gnome.SessionManager", uint32(0), uint32(4)
	err = bus.Object(gnome, "/org/gnome/SessionManager").
		CallWithContext(ctx, gnome+".Inhibit", dbus.FlagNoAutoStart, "practice-watch", noWindow, why, suspend).Err
	if err != nil {
		const kdeAndXfce = "org.freedesktop.PowerManagement"
		err = bus.Object(kdeAndXfce, "/org/freedesktop/PowerManagement/Inhibit").
			CallWithContext(ctx, kdeAndXfce+".Inhibit.Inhibit", dbus.FlagNoAutoStart, "practice-watch", why).Err
	}
	if err != nil {
		release()
		return hold{}, errors.New("no desktop takes an inhibitor")
	}
	return hold{Desktop, release}, nil
}
