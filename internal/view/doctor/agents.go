package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook/install"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func (*machine) checkHooks() (rows []Row) {
	for _, target := range install.Targets() {
		if target.Present() {
			rows = append(rows, hooksRow(target))
		}
	}
	if rows == nil {
		return fine("no agent is on PATH or has a settings folder")
	}
	return rows
}

func hooksRow(target install.Target) Row {
	command := "practice-watch hook install --agent " + string(target.Agent)
	row := Row{Level: Warn, Fix: "run `" + command + "`"}
	off := target.SwitchedOff()
	switch missing, err := target.Missing(); {
	case err != nil: // which may quote the file, keys and all
		row.Detail, row.Fix = "cannot make sense of "+target.Path, "`"+command+" --print` says why"
	case len(missing) == len(target.Hooks):
		row.Detail = "not installed in " + target.Path
	case len(missing) > 0:
		row.Detail = fmt.Sprintf("%s lacks %v", target.Path, missing)
	case off != "":
		row.Detail, row.Fix = off+" in "+target.Path+" switches them off", "take that setting out"
	case stale(target):
		row.Detail = "those in " + target.Path + " are for another copy of practice-watch"
	default:
		row = Row{Level: OK, Detail: "installed in " + target.Path}
	}
	row.Detail = string(target.Agent) + ": " + row.Detail
	return row
}

func stale(target install.Target) bool {
	program, err := install.Program()
	if err != nil {
		return false
	}
	change, err := target.Install(program)
	return err == nil && !change.None()
}

func (m *machine) checkPanes() (rows []Row) {
	panes := m.plan().Panes
	if len(panes) == 0 {
		return one(Warn, "nothing is watched", "run `practice-watch on PANE`, or `practice-watch start AGENT`")
	}
	rows = fine(count(len(panes), "pane") + " watched")
	for _, e := range panes {
		if e.NeedsPerson || e.State == agent.Unknown || e.State == agent.Ended {
			rows = append(rows, one(Warn, fmt.Sprintf("%s %s: %s", e.Pane, e.State, e.Reason), "see to it before you leave; "+explain(e.Pane)+" says more")...)
		}
		for _, problem := range e.Problems {
			rows = append(rows, one(Warn, e.Pane+": "+mask.Secrets(problem), "mend it: the rest of the pane's watch goes on")...)
		}
	}
	return rows
}

func explain(pane string) string { return "`practice-watch explain " + pane + "`" }

func (m *machine) checkVersions() (rows []Row) {
	for _, s := range m.sightings() {
		known, version := s.Agent.Known(), numbers(s.Version)
		oldest, newest := known[0], known[len(known)-1]
		row := Row{Level: Warn, Fix: "make sure that " + explain(s.Pane.ID) + " names its state rightly"}
		switch {
		case version == nil:
			row.Detail = "neither its screen nor its records give a version"
		case slices.Contains(known, s.Version):
			row = Row{Level: OK, Detail: s.Version + " is a known version"}
		case slices.Compare(version, numbers(oldest)) < 0:
			row.Detail, row.Fix = s.Version+" is older than the oldest known, "+oldest, "update it, or "+row.Fix
		case slices.Compare(version, numbers(newest)) > 0:
			row.Detail, row.Fix = s.Version+" is newer than the newest known, "+newest, "update practice-watch, or "+row.Fix
		default:
			row = Row{Level: OK, Detail: fmt.Sprintf("%s is between the known %s and %s", s.Version, oldest, newest)}
		}
		row.Detail = who(s) + row.Detail
		rows = append(rows, row)
	}
	if rows == nil {
		return fine("no agent runs in tmux")
	}
	return rows
}

// checkPermissions only warns: a mode chosen since the agent started, or a list
// of allowed commands that is enough for the night, cannot be seen from outside.
func (m *machine) checkPermissions() (rows []Row) {
	for _, s := range m.sightings() {
		if s.Label == rules.Off {
			continue
		}
		row := Row{Level: OK, Detail: "it runs commands without asking"}
		hidden := !s.Agent.Runs(s.Argv) && s.Session.ID == "" // as behind ssh, where this machine's settings are not its own
		if hidden {
			row = Row{Level: Warn, Detail: "its permission mode is hidden behind " + s.Program(), Fix: "make sure that it runs commands without asking"}
		} else if asks, fix := s.Agent.Asks(s.Process); asks {
			row = Row{Level: Warn, Detail: "its permission mode will stop it at the first command that is not allowed", Fix: fix}
		}
		row.Detail = who(s) + row.Detail
		rows = append(rows, row)
		if offering, ok := s.Agent.(agent.Offering); ok && !hidden {
			if menu, fix := offering.Offer(s.Process); menu != "" {
				rows = append(rows, Row{Level: Warn, Detail: who(s) + menu, Fix: fix})
			}
		}
	}
	if rows == nil {
		return fine("no agent is watched")
	}
	return rows
}

func who(s supervisor.Sighting) string {
	if s.Label == rules.Off {
		return fmt.Sprintf("%s %s, not watched: ", s.Pane.ID, s.Agent.Name())
	}
	return fmt.Sprintf("%s %s: ", s.Pane.ID, s.Agent.Name())
}

// numbers reads the dotted numbers that a version starts with: 3.3a is 3 and 3.
// It is nil if there are none.
func numbers(version string) (parts []int) {
	version = strings.TrimPrefix(version, "v")
	version = strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789."))
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		parts = append(parts, n)
	}
	return parts
}
