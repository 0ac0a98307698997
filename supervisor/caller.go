package supervisor

import (
	"context"
	"os"
	"slices"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// caller is the watched agent that has run the present command. It is the zero value if a person or a script has.
type caller struct {
	pane string
	// attended means that somebody has just typed in that pane.
	attended bool
	hasList  bool
}

func (c caller) is(pane string) bool { return c.pane == pane }

func (c caller) unattended() bool { return c.pane != "" && !c.attended }

// OwnPane is $TMUX_PANE, unless that belongs to another server than the watcher's.
func (w *Watcher) OwnPane() string {
	if inside := terminal.Enclosing(); inside != "" && terminal.Socket(inside) != w.Server.Socket {
		return ""
	}
	return os.Getenv("TMUX_PANE")
}

// caller looks for that agent in the command's target, and in the pane that the command was run in.
func (w *Watcher) caller(ctx context.Context, target string) caller {
	for _, pane := range slices.Compact([]string{target, w.OwnPane()}) {
		if pane == "" {
			continue
		}
		if j, err := w.open(ctx, w.Server, pane, ""); err == nil && j.ranThisCommand() {
			return caller{pane: pane, attended: j.view.AnyTypistMinuteLeft() > 0, hasList: j.ledger.Orders.Tasks != ""}
		}
	}
	return caller{}
}

func (j *job) ranThisCommand() bool {
	v := j.view
	note, retired := j.retiredNote()
	label, _ := rules.ReadLabel(v.Pane.Label)
	// With --agent, whatever has the foreground passes for the agent, and that may be this very command.
	vouched := v.Agent != nil && (v.ID == j.ledger.Agent.Process.ID || v.Agent.Runs(v.Argv))
	if retired {
		v.PID = note.Process.PID
	} else if label == rules.Off || !vouched {
		return false
	}
	ancestors, _ := proc.Lineage(os.Getppid(), 0)
	// An agent whose commands a shared server runs is not their ancestor.
	announcing, announces := v.Agent.(agent.Announcing)
	return j.watcher.OwnPane() == v.Pane.ID || slices.ContainsFunc(ancestors, func(p proc.Info) bool { return p.PID == v.PID }) ||
		announces && v.Session.ID != "" && os.Getenv(announcing.SessionVariable()) == v.Session.ID
}

// startedByAgent reports whether any agent, watched or not, is among this process's ancestors.
func startedByAgent() bool {
	ancestors, _ := proc.Lineage(os.Getppid(), 0)
	isAgent := func(argv []string) bool { return all.Running(argv) != nil }
	return slices.ContainsFunc(ancestors, func(p proc.Info) bool { return p.Runs(isAgent) })
}
