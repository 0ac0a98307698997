package confine

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Of measures a process against a baseline, which is usually the tmux server.
// macOS shows only the user. A sandbox is known only where sandbox-exec still
// stands in an ancestor's command line, so see also Limits.StartedBy.
func Of(pid, baselinePID int) Limits {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	baseline, baseErr := unix.SysctlKinfoProc("kern.proc.pid", baselinePID)
	if err != nil || baseErr != nil {
		return Limits{Unknown: true}
	}
	var l Limits
	if user := process.Eproc.Ucred.Uid; user != baseline.Eproc.Ucred.Uid {
		l.User = strconv.FormatUint(uint64(user), 10)
	}
	for _, ancestor := range ancestors(pid, baselinePID) {
		if ancestor.PID != baselinePID {
			l = l.StartedBy(strings.Fields(strings.Join(ancestor.Argv, " ")))
		}
	}
	return l
}
