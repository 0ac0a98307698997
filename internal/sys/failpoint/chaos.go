//go:build chaos

package failpoint

import (
	"fmt"
	"io"
	"net"
	"os"
)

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
