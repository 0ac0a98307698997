package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

func (m *machine) checkAlerts() (rows []Row) {
	const test = "`practice-watch alert --test`"
	s := m.config().Settings
	sender, err := alert.New(s)
	if err != nil {
		return one(Fail, err.Error(), "mend it in "+settings.Path())
	}
	for _, c := range sender.Channels() {
		row := Row{Level: Warn, Fix: "mend it, then try it with " + test}
		switch {
		case c.Kind == alert.Journal:
			continue
		case c.Kind == alert.Command && !m.runnable(s.AlertCommand):
			row.Detail = "the program in WATCH_ALERT_CMD is not found, or not executable"
		case c.Failure != "":
			row.Detail = fmt.Sprintf("failed %s ago, with %s waiting: %s", span(m.now.Sub(c.FailedAt)), count(c.Pending, "alert"), c.Failure)
		default:
			row = Row{Level: OK, Detail: "set up, with no failure on record; " + test + " tries it"}
		}
		row.Detail = c.Name + ": " + row.Detail
		rows = append(rows, row)
	}
	if rows == nil {
		return one(Warn, "only the journal: no alert will reach a phone", "set WATCH_ALERT_URL or WATCH_ALERT_CMD in "+settings.Path()+", or run `practice-watch phone`")
	}
	return rows
}

// runnable asks the shell whether it knows a command's first word, and runs none
// of it. A word that the shell would first expand gets the benefit of the doubt.
func runnable(ctx context.Context, command string) bool {
	program, _, _ := strings.Cut(command, " ")
	switch {
	case executable(command), strings.ContainsAny(program, "\t\"'\\$`~=*?[(){}<>|&;#"):
		return true
	case strings.Contains(program, "/"):
		return executable(program)
	}
	return exec.CommandContext(ctx, "/bin/sh", "-c", `command -v -- "$1"`, "sh", program).Run() == nil
}
