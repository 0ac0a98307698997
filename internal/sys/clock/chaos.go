//go:build chaos

package clock

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Now is the real time plus the duration in the file CHAOS_CLOCK.
func Now() time.Time {
	text, _ := os.ReadFile(os.Getenv("CHAOS_CLOCK"))
	ahead, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	return time.Now().Add(ahead)
}

// Shorten divides a wait by CHAOS_SPEED.
func Shorten(d time.Duration) time.Duration {
	speed := 1
	_, _ = fmt.Sscan(os.Getenv("CHAOS_SPEED"), &speed)
	return d / time.Duration(speed)
}
