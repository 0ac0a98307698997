// Package proc reads the process table.
package proc

import "time"

// Info is one process.
type Info struct {
	PID, Parent, Group int
	// Foreground is the group that has the process's terminal.
	Foreground int
	Started    time.Time
	// Birth tells this process from any other that has had its id.
	Birth   int64
	Stopped bool
	Argv    []string
}

// Lineage lists a process and its ancestors below top, nearest first, and reports
// whether it came to top.
func Lineage(pid, top int) (chain []Info, reached bool) {
	const deepest = 1024
	for pid > 1 && pid != top && len(chain) < deepest {
		process, _ := Get(pid)
		chain, pid = append(chain, process), process.Parent
	}
	return chain, pid == top
}

// Runs reports whether the process runs a program, whatever its arguments. It
// shows isProgram ever more of the first words of the command line.
func (i Info) Runs(isProgram func(argv []string) bool) bool {
	const programWords = 6 // an interpreter, its options and the script
	for n := range min(len(i.Argv), programWords) {
		if isProgram(i.Argv[:n+1]) {
			return true
		}
	}
	return false
}
