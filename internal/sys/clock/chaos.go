//go:build chaos

package clock

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"
)

// Now is the real time plus the duration in the file CHAOS_CLOCK.
func Now() time.Time { return time.Now().Add(durationIn(os.Getenv("CHAOS_CLOCK"))) }

// Started adds how far ahead the clock was when a process began. A stand-in agent notes that in CHAOS_CLOCK.PID.
func Started(pid int, kernels time.Time) time.Time {
	return kernels.Add(durationIn(fmt.Sprint(os.Getenv("CHAOS_CLOCK"), ".", pid)))
}

func durationIn(path string) time.Duration {
	text, _ := os.ReadFile(path)
	d, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	return d
}

// Shorten divides a wait by CHAOS_SPEED.
func Shorten(d time.Duration) time.Duration {
	speed := 1
	_, _ = fmt.Sscan(os.Getenv("CHAOS_SPEED"), &speed)
	return d / time.Duration(speed)
}

// Sleep writes the time at which it will end to the socket CHAOS_SLEEPS, if there
// is one. A test that has moved the clock there ends it by closing the connection.
func Sleep(ctx context.Context, d time.Duration) bool {
	conn, err := net.Dial("unix", os.Getenv("CHAOS_SLEEPS"))
	if err != nil {
		return wait(ctx, Shorten(d), nil)
	}
	defer conn.Close()
	_, _ = fmt.Fprintln(conn, Now().Add(d).UnixNano()) // if this fails, so does the read
	skipped := make(chan struct{})
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		close(skipped)
	}()
	return wait(ctx, d, skipped)
}
