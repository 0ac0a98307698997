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
