//go:build !chaos

// Package clock is the watcher's clock. A build with the tag "chaos" lets a test move it and speed it up.
package clock

import "time"

// Now is the present time.
func Now() time.Time { return time.Now() }

// Shorten scales a wait that is measured on the real clock.
func Shorten(d time.Duration) time.Duration { return d }
