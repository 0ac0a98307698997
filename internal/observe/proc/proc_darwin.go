package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// Values of p_stat in sys/proc.h.
const stopped, zombie = 4, 5

// Get reads one live process.
func Get(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	return Info{
		PID: pid, Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), Foreground: int(k.Eproc.Tpgid), Argv: Argv(pid),
		Stopped: k.Proc.P_stat == stopped, Birth: k.Proc.P_starttime.Nano(), Started: time.Unix(k.Proc.P_starttime.Unix()),
	}, true
}

// Argv is the command line alone, which is quicker to read than the rest.
func Argv(pid int) []string {
	argv, _ := arguments(pid)
	return argv
}

func arguments(pid int) (argv, environ []string) {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // another user's process gives nothing
	return parseProcArgs(raw)
}

func list(keep func(unix.KinfoProc) bool) []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for _, k := range table {
		if keep(k) {
			pids = append(pids, int(k.Proc.P_pid))
		}
	}
	return pids
}

// Children lists the processes that pid started.
func Children(pid int, _ bool) []int {
	return list(func(k unix.KinfoProc) bool { return int(k.Eproc.Ppid) == pid })
}

// All lists every process.
func All() []int { return list(func(unix.KinfoProc) bool { return true }) }

// Dir is the working directory.
func Dir(pid int) string {
	dir, _ := (&process.Process{Pid: int32(pid)}).Cwd()
	return dir
}

// Environ is the environment that the process started with.
func Environ(pid int) []string {
	_, environ := arguments(pid)
	return environ
}

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nP", "-Fn", "-p", strconv.Itoa(pid)).Output()
	var files []string
	for line := range strings.SplitSeq(string(out), "\n") {
		if strings.HasPrefix(line, "n/") {
			files = append(files, line[1:])
		}
	}
	return files
}

// Boot identifies this run of the machine.
func Boot() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
