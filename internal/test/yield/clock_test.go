//go:build linux

package yield

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// fastClock is the clock of a night's programs. It runs at real speed, and can jump forward.
type fastClock struct {
	t     testing.TB
	file  string
	ahead time.Duration
	// naps has each sleep that the watcher begins.
	naps chan nap
}

// nap is a sleep of the watcher's. Closing the connection ends it.
type nap struct {
	until time.Time
	// length is set once the watcher is known to be asleep.
	length time.Duration
	conn   net.Conn
}

func newFastClock(t testing.TB, n *night.Night) *fastClock {
	c := &fastClock{t: t, file: filepath.Join(n.Home, "clock"), naps: make(chan nap, 1)}
	listener, err := net.Listen("unix", filepath.Join(n.Home, "sleeps"))
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	n.Share("CHAOS_CLOCK", c.file)
	n.Set("CHAOS_SLEEPS=" + listener.Addr().String())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			var nanoseconds int64
			_, _ = fmt.Fscanln(conn, &nanoseconds) // a nap with no time is over at once
			c.naps <- nap{until: time.Unix(0, nanoseconds), conn: conn}
		}
	}()
	return c
}

func (c *fastClock) now() time.Time { return time.Now().Add(c.ahead).Round(0) }

func (c *fastClock) jumpTo(t time.Time) {
	c.ahead += max(0, t.Sub(c.now()))
	must(c.t, os.WriteFile(c.file+".new", []byte(c.ahead.String()), 0o600))
	must(c.t, os.Rename(c.file+".new", c.file))
}

// processes finds a night's own among the machine's, by the HOME that they all have.
type processes struct {
	home string
	ours map[int]bool
}

func newProcesses(home string) *processes {
	p := &processes{home: home, ours: map[int]bool{}}
	for _, pid := range proc.All() {
		p.ours[pid] = p.hasHome(proc.Environ(pid))
	}
	return p
}

func (p *processes) hasHome(environ []string) bool { return slices.Contains(environ, "HOME="+p.home) }

// busy reports whether one of them is running, or waits for a processor or a disk: a check, a hook, an agent that starts.
func (p *processes) busy() bool {
	for _, pid := range proc.All() {
		ours, known := p.ours[pid]
		if !known {
			environ := proc.Environ(pid)
			ours = p.hasHome(environ) || len(environ) == 0 && p.ours[parent(pid)] // exec empties it for a moment
			if len(environ) > 0 {
				p.ours[pid] = ours
			}
		}
		if ours && running(pid) {
			return true
		}
	}
	return false
}

func parent(pid int) int {
	info, _ := proc.Get(pid)
	return info.Parent
}

func running(pid int) bool {
	folder := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(folder)
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		stat, _ := os.ReadFile(folder + thread.Name() + "/stat")
		return strings.Contains(string(stat), ") R ") || strings.Contains(string(stat), ") D ")
	})
}
