// Package nosleep keeps the machine from going to sleep by itself, and finds out
// whether it would.
package nosleep

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// timeout bounds each call, so that a hung bus never holds up the watcher.
const timeout = 3 * time.Second

// Lock is one way to keep the machine awake.
type Lock string

// The locks. LogindIdle alone does not stop a desktop's own timer.
const (
	LogindSleep Lock = "logind's lock on sleep"
	LogindIdle  Lock = "logind's lock on idle"
	Desktop     Lock = "the desktop's inhibitor"
	Caffeinate  Lock = "caffeinate"
)

type hold struct {
	lock    Lock
	release func()
}

// takeAll takes every lock that it can, and fails only if it gets none.
func takeAll(why string) (holds []hold, err error) {
	ways := []func(context.Context, string) (hold, error){inhibit, inhibitDesktop}
	if runtime.GOOS == "darwin" {
		ways = []func(context.Context, string) (hold, error){caffeinate}
	}
	var failures []string
	for _, take := range ways {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		h, err := take(ctx, why)
		cancel()
		if err != nil {
			failures = append(failures, err.Error())
			continue
		}
		holds = append(holds, h)
	}
	if len(holds) == 0 {
		return nil, fmt.Errorf("cannot hold off sleep: %s", strings.Join(failures, "; "))
	}
	return holds, nil
}

// Hold keeps the machine awake until release is called or this process ends.
// release is never nil, and may be called more than once.
func Hold(why string) (release func(), err error) {
	holds, err := takeAll(why)
	return sync.OnceFunc(func() {
		for _, h := range holds {
			h.release()
		}
	}), err
}

// Try takes the locks that Hold would, drops them at once, and lists those that it got.
func Try() (held []Lock, err error) {
	holds, err := takeAll("trying the lock")
	for _, h := range holds {
		h.release()
		held = append(held, h.lock)
	}
	return held, err
}

// Sleep is a setting that puts an idle machine to sleep.
type Sleep struct {
	// By names what holds the setting.
	By    string
	After time.Duration
	// Fix says how to turn it off.
	Fix string
}

// gnome is Sleep.By for GNOME's own timer.
const gnome = "GNOME"

// HeldOffBy reports whether some locks are known to stop the sleep. A desktop may suspend past those of logind.
func (s Sleep) HeldOffBy(held []Lock) bool {
	return slices.Contains(held, Desktop) || len(held) > 0 && s.By != gnome
}

// Sleeps asks logind and GNOME, or pmset on macOS. An error means that none of
// them answered, as in a container.
func Sleeps(ctx context.Context) (how Sleep, sleeps bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if runtime.GOOS == "darwin" {
		return macSleeps(ctx)
	}
	if how, sleeps = gnomeSleeps(ctx); sleeps {
		return how, true, nil
	}
	return logindSleeps(ctx)
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
