// Package clock is the watcher's clock. A build with the tag "chaos" lets a test move it and speed it up.
package clock

import (
	"context"
	"time"
)

// wait lasts for d, or until skipped is closed. It returns false if ctx ends first.
func wait(ctx context.Context, d time.Duration, skipped <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-skipped:
	case <-ctx.Done():
		return false
	}
	return true
}
