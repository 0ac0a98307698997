// Package nosleep keeps the machine from going to sleep by itself, and finds out
// whether it would.
package nosleep

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

// timeout bounds each call, so that a hung bus never holds up the watcher.
const timeout = 3 * time.Second

// Hold keeps the machine awake until release is called or this process ends.
// release is never nil, and may be called more than once.
func Hold(why string) (release func(), err error) {
	if runtime.GOOS == "darwin" {
		release, err = caffeinate()
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		release, err = inhibit(ctx, why)
	}
	if err != nil {
		return func() {}, fmt.Errorf("cannot hold off sleep: %w", err)
	}
	return sync.OnceFunc(release), nil
}

// Sleep is a setting that puts an idle machine to sleep.
type Sleep struct {
	// By names what holds the setting.
	By    string
	After time.Duration
	// Fix says how to turn it off.
	Fix string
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
