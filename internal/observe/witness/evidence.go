package witness

import (
	"cmp"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Evidence is what each witness said, a line each.
func (v View) Evidence() []string {
	tmux := cmp.Or(v.Barred, "nothing against typing")
	switch {
	case v.Pane.Dead:
		return []string{"tmux: the pane is dead"}
	case v.AnyTypistMinuteLeft() > 0:
		tmux = "someone typed here at " + v.Pane.LastKey().Format(time.TimeOnly)
	}
	lines := []string{"tmux: " + tmux, fmt.Sprintf("process: %s, pid %d, in %s", v.Program(), v.PID, v.Dir)}
	if v.Agent == nil {
		return lines
	}
	records := "none found"
	switch r := v.Record; {
	case r.Running:
		records = fmt.Sprintf("%s is in mid-turn since %s, with %d tokens of context", v.Session.Path, r.At.Format(time.RFC3339), r.Context)
	case r.Known():
		records = fmt.Sprintf("%s ends a turn at %s, with %d tokens of context", v.Session.Path, r.At.Format(time.RFC3339), r.Context)
	case v.Session.Path != "":
		records = v.Session.Path + " holds no turn"
	}
	if v.Session.Live != agent.Unknown {
		records += "; the status file says " + v.Session.Live.String()
	}
	return append(lines, "records: "+records, fmt.Sprintf("screen: %s, because %s", v.Screen.State, v.Screen.Reason))
}
