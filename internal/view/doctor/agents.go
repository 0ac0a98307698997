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
		row.Detail = target.Path + " lacks " + lacking(missing)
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

// lacking names hooks, with the cost of the one that matters most at night.
func lacking(hooks []agent.Hook) string {
	names := make([]string, len(hooks))
	for i, name := range hooks {
		names[i] = string(name)
	}
	if slices.Contains(hooks, agent.PermissionHook) {
		return strings.Join(names, ", ") + ", so a dialog can be allowed only in its pane"
	}
	return strings.Join(names, ", ")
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

// checkSuccessors finds a handover or a revival that would be refused.
func (m *machine) checkSuccessors() (rows []Row) {
	for _, s := range m.watched() {
		limits := s.Ledger.Agent.Process.Limits
		if err := m.cannotSucceed(s); err != nil {
			detail := who(s) + "a handover or a revival would be refused: " + mask.Secrets(err.Error())
			rows = append(rows, one(Warn, detail, "start it with `practice-watch start`, or it stays in this session all night")...)
		} else if limits != nil && !limits.None() {
			rows = append(rows, fine(fmt.Sprintf("%sit is confined (%s), and a successor would be started the same way", who(s), limits))...)
		}
	}
	switch {
	case rows != nil:
		return rows
	case len(m.watched()) == 0:
		return fine("no agent is watched")
	}
	return fine("no watched agent is confined, and the command that starts each is known")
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
