//go:build !chaos

package clock

import (
	"context"
	"time"
)

// Now is the present time.
func Now() time.Time { return time.Now() }

// Started is the time on this clock at which a process began, given the time that the kernel has.
func Started(_ int, kernels time.Time) time.Time { return kernels }

// Shorten scales a wait that is measured on the real clock.
func Shorten(d time.Duration) time.Duration { return d }

// Sleep is the watcher's wait between passes. It returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool { return wait(ctx, d, nil) }
