package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook/install"
	"github.com/practice-watch/practice-watch/supervisor"
)

// checkPermissions only warns: whether a list of allowed commands is enough for the night cannot be seen from outside.
func (m *machine) checkPermissions() (rows []Row) {
	for _, s := range m.watched() {
		row := permissionsOf(s)
		row.Detail = who(s) + row.Detail
		rows = append(rows, row)
		if offering, ok := s.Agent.(agent.Offering); ok && !hidden(s) {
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

// hidden is true behind ssh, where this machine's settings are not the agent's own.
func hidden(s supervisor.Sighting) bool { return !s.Agent.Runs(s.Argv) && s.Session.ID == "" }

func permissionsOf(s supervisor.Sighting) Row {
	detail, fix := whyItAsks(s)
	switch after := s.Ledger.Orders.DeclineAfter; {
	case detail == "":
		return Row{Level: OK, Detail: "by its mode and settings, it does not ask before ordinary commands"}
	case after != nil:
		return Row{Level: OK, Detail: fmt.Sprintf("%s; that is declined after %s", detail, span(*after))}
	}
	decline := "`practice-watch on " + s.Pane.ID + " --decline-after 10m` declines what nobody answers, and it carries on"
	return Row{Level: Warn, Detail: detail, Fix: fix + ". Otherwise " + decline}
}

// whyItAsks is empty for an agent that does not. It goes by the present mode, which may not be the one that the agent was started in.
func whyItAsks(s supervisor.Sighting) (detail, fix string) {
	if hidden(s) {
		return "its permission mode is hidden behind " + s.Program() + ", so it may ask", "make sure that it runs commands without asking"
	}
	mode, process := cmp.Or(s.PermissionMode, s.Ledger.Agent.Process.Mode), s.Process
	process.Argv = s.Agent.WithMode(process.Argv, mode)
	asks, fix := s.Agent.Asks(process)
	switch {
	case !asks:
		return "", ""
	case s.Agent.Permits(process, mode).Commands:
		return "it runs commands without asking, but may still stop for permission", fix
	}
	return "it will ask before a command that is not allowed", fix
}

// checkPhone says whether the agents that will ask could be answered from it. The alerts check has its last failure.
func (m *machine) checkPhone() []Row {
	if m.config().Phone == "" {
		return fine("not set up, so no dialog can be answered from one; `practice-watch phone` sets it up")
	}
	var onlyDeny []string
	for _, s := range m.watched() {
		if detail, _ := whyItAsks(s); detail != "" && !offersDialogs(s) {
			onlyDeny = append(onlyDeny, s.Pane.ID)
		}
	}
	if onlyDeny != nil {
		return one(Warn, "it can deny but not allow in "+strings.Join(onlyDeny, " ")+", where no permission hook is at work",
			"run `practice-watch hook install` and start the agent again, if it has such a hook and runs on this machine")
	}
	return fine("set up; `practice-watch alert --test` tries it")
}

func offersDialogs(s supervisor.Sighting) bool {
	target, err := install.Named(string(s.Agent.Name()))
	if err != nil || hidden(s) || !slices.Contains(target.Hooks, agent.PermissionHook) || target.SwitchedOff() != "" {
		return false
	}
	missing, err := target.Missing()
	return err == nil && !slices.Contains(missing, agent.PermissionHook)
}
