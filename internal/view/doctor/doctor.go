// Package doctor finds out, before the owner leaves, whether the night would
// fail. It sends no alert, writes no file and runs no agent.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Level is how a check came out.
type Level string

// The levels. Fail is kept for what is known to stop the watcher.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Name is a check's name.
type Name string

// Row is one finding. Each that is not OK has a fix.
type Row struct {
	Check  Name   `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is every finding, in the order of the checks.
type Report struct {
	// OK is false if the night would fail.
	OK   bool  `json:"ok"`
	Rows []Row `json:"checks"`
}

type check struct {
	name Name
	// needs are earlier checks. If one fails, this one's rows would only repeat
	// it, and are left out.
	needs []Name
	// silent is what it means when the check does not finish in time.
	silent Level
	judge  func(*machine) []Row
}

func checks() []check {
	return []check{
		{"tmux", nil, Fail, (*machine).checkTmux},
		{"socket", []Name{"tmux"}, Fail, (*machine).checkSocket},
		{"settings", nil, Fail, (*machine).checkSettings},
		{"state", nil, Fail, (*machine).checkState},
		{"watcher", nil, Warn, (*machine).checkWatcher},
		{"last-pass", []Name{"watcher"}, Warn, (*machine).checkLastPass},
		{"lingering", nil, Warn, (*machine).checkLingering},
		{"sleep", nil, Warn, (*machine).checkSleep},
		{"alerts", []Name{"settings"}, Warn, (*machine).checkAlerts},
		{"hooks", nil, Warn, (*machine).checkHooks},
		{"sync", nil, Warn, (*machine).checkSync},
		{"panes", []Name{"tmux", "socket"}, Warn, (*machine).checkPanes},
		{"versions", []Name{"tmux", "socket"}, Warn, (*machine).checkVersions},
		{"permissions", []Name{"tmux", "socket"}, Warn, (*machine).checkPermissions},
		{"phone", []Name{"tmux", "socket", "settings", "alerts"}, Warn, (*machine).checkPhone},
		{"successors", []Name{"tmux", "socket"}, Warn, (*machine).checkSuccessors},
		{"reboot", []Name{"tmux", "socket"}, Warn, (*machine).checkReboot},
	}
}

const (
	// callTimeout is the longest wait for tmux. A person is waiting, and a server
	// that takes longer is not well.
	callTimeout = 10 * time.Second
	// patience lets a call that timed out say so in its own words.
	patience = callTimeout + 5*time.Second
)

// Examine runs every check. Where a service is installed it first takes the
// WATCH_ settings out of this process's environment, to see what the service sees.
func Examine(ctx context.Context) Report {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return examine(thisMachine(ctx), checks(), patience)
}

func examine(m *machine, table []check, patience time.Duration) Report {
	found := make([][]Row, len(table))
	var all sync.WaitGroup
	for i, c := range table {
		all.Go(func() { found[i] = c.run(m, patience) })
	}
	all.Wait()

	var report Report
	failed := map[Name]bool{}
	for i, c := range table {
		if slices.ContainsFunc(c.needs, func(need Name) bool { return failed[need] }) {
			continue
		}
		for _, row := range found[i] {
			if row.Check = c.name; row.Level == Fail {
				failed[c.name] = true
			}
			report.Rows = append(report.Rows, row)
		}
	}
	report.OK = len(failed) == 0
	return report
}

// run does not rely on a context: a read from a dead network mount heeds none.
func (c check) run(m *machine, patience time.Duration) []Row {
	done := make(chan []Row, 1)
	go func() { done <- c.judge(m) }()
	select {
	case rows := <-done:
		return rows
	case <-time.After(patience):
		return one(c.silent, fmt.Sprintf("no answer in %v", patience), "look for a stopped process or a hung disk, and run doctor again")
	}
}

func one(level Level, detail, fix string) []Row {
	return []Row{{Level: level, Detail: detail, Fix: fix}}
}

func fine(detail string) []Row { return one(OK, detail, "") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return count(int(max(d, 0).Seconds()), "second")
	case d < 2*time.Hour:
		return count(int(d.Minutes()), "minute")
	}
	return count(int(d.Hours()), "hour")
}
