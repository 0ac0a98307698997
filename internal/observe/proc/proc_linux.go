package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// read skips the stat and the poller of os.ReadFile, which would double the
// cost of a pass over many panes.
func read(pid int, name string) string {
	fd, err := unix.Open(path(pid, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var buf [4096]byte
	var all strings.Builder
	for {
		n, _ := unix.Read(fd, buf[:])
		all.Write(buf[:max(n, 0)])
		if n < len(buf)/2 { // the kernel may stop a little short of a full page
			return all.String()
		}
	}
}

func path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func words(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

// Get reads one live process.
func Get(pid int) (Info, bool) {
	stat := read(pid, "stat")
	f := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]) // from the third field of proc(5)
	if len(f) < 20 || f[0] == "Z" {
		return Info{}, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(f[i]); return n }
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every Linux that Go supports
	return Info{
		PID: pid, Parent: number(1), Group: number(2), Foreground: number(5), Stopped: f[0] == "T", Argv: Argv(pid),
		Birth: int64(number(19)), Started: time.Now().Add(time.Duration(number(19))*tick - time.Duration(uptime.Nano())),
	}, true
}

// Argv is the command line alone, which is quicker to read than the rest.
func Argv(pid int) []string { return withoutBlanked(words(read(pid, "cmdline"))) }

var listsChildren = sync.OnceValue(func() bool {
	return unix.Access("/proc/thread-self/children", unix.R_OK) == nil
})

// Children lists the processes that pid started: from any of its threads if
// thorough, and otherwise at least those from its main thread.
func Children(pid int, thorough bool) []int {
	if !listsChildren() {
		var children []int
		for _, other := range All() {
			if info, _ := Get(other); info.Parent == pid {
				children = append(children, other)
			}
		}
		return children
	}
	threads := []int{pid}
	if thorough {
		threads = numbered(path(pid, "task"))
	}
	var children []int
	for _, thread := range threads {
		children = append(children, numbers(strings.Fields(read(pid, "task/"+strconv.Itoa(thread)+"/children")))...)
	}
	return children
}

// All lists every process.
func All() []int { return numbered("/proc") }

func numbered(dir string) []int {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return numbers(names)
}

func numbers(texts []string) []int {
	var ns []int
	for _, text := range texts {
		if n, err := strconv.Atoi(text); err == nil {
			ns = append(ns, n)
		}
	}
	return ns
}

// Dir is the working directory.
func Dir(pid int) string {
	dir, _ := os.Readlink(path(pid, "cwd"))
	return dir
}

// Environ is the environment that the process started with.
func Environ(pid int) []string { return words(read(pid, "environ")) }

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	var files []string
	for _, fd := range numbered(path(pid, "fd")) {
		if target, _ := os.Readlink(path(pid, "fd/"+strconv.Itoa(fd))); strings.HasPrefix(target, "/") {
			files = append(files, target)
		}
	}
	return files
}

// Boot identifies this run of the machine.
func Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
