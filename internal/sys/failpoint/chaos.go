//go:build chaos

package failpoint

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
)

// Off reports whether CHAOS_OFF, a comma list, names the guard.
func Off(g Guard) bool { return slices.Contains(strings.Split(os.Getenv("CHAOS_OFF"), ","), string(g)) }

// Reach tells the listener on CHAOS_SOCKET "PID POINT PANE", and waits until it hangs up.
func Reach(p Point, pane string) {
	conn, err := net.Dial("unix", os.Getenv("CHAOS_SOCKET"))
	if err != nil {
		return
	}
	defer conn.Close()
	fmt.Fprintln(conn, os.Getpid(), p, pane)
	_, _ = io.Copy(io.Discard, conn)
}
