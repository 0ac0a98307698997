package overview

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Prometheus is the lines of the text exposition format. It has no timestamps,
// which the node exporter's text-file collector would refuse.
func Prometheus(machines []Machine) []string {
	var g gauges
	for _, m := range machines {
		host := label("host", m.Caption())
		g.set("up", "Whether the machine and each of its tmux servers answered.", host, bit(m.Error == "" && !m.Partial))
		if m.Error != "" {
			continue
		}
		g.setTime("status_timestamp_seconds", "When these figures were taken.", host, m.At)
		g.setTime("last_pass_timestamp_seconds", "When the last applied pass ended.", host, m.LastPass)
		g.set("pass_overdue", "Whether panes are watched and the passes have stopped.", host, bit(m.Overdue))
		g.set("watched_panes", "Panes on the watch.", host, int64(len(m.Panes)))
		g.set("pending_alerts", "Alerts that some channel has yet to take.", host, int64(m.PendingAlerts))
		seen := map[string]bool{}
		for _, p := range m.Panes {
			pane := strings.Join([]string{host, label("socket", p.Socket), label("pane", p.Pane), label("project", p.Project), label("agent", string(p.Agent))}, ",")
			if seen[pane] { // a restarted tmux has used a lost pane's id again
				continue
			}
			seen[pane] = true
			g.set("pane_state", "Always 1, with the pane's state as a label.", pane+","+label("state", p.State.String()), 1)
			g.setTime("pane_state_since_timestamp_seconds", "When the pane's state began.", pane, p.Since)
			g.set("pane_needs_person", "Whether nothing more will happen until someone comes.", pane, bit(p.NeedsPerson))
			g.set("pane_nudges", "Nudges since the pane was last put on the watch.", pane, int64(p.Nudges))
			g.set("pane_max_nudges", "The most nudges that the pane will get.", pane, int64(p.MaxNudges))
			g.set("pane_context_tokens", "The size of the context, or 0 if it is not known.", pane, int64(p.ContextTokens))
			g.setTime("pane_limit_reset_timestamp_seconds", "When the usage limit resets.", pane, p.ResetsAt)
			g.set("pane_problems", "Problems with the pane's doorbells and marks.", pane, int64(len(p.Problems)))
		}
	}
	var lines []string
	for _, name := range g.names {
		lines = append(lines, g.lines[name]...)
	}
	return lines
}

// gauges keeps the samples of each metric together, as the format wants.
type gauges struct {
	names  []string
	lines  map[string][]string
	series map[string]bool
}

func (g *gauges) set(name, help, labels string, value int64) {
	if g.lines == nil {
		g.lines, g.series = map[string][]string{}, map[string]bool{}
	}
	name = "practice_watch_" + name
	if g.lines[name] == nil {
		g.names = append(g.names, name)
		g.lines[name] = []string{"# HELP " + name + " " + help, "# TYPE " + name + " gauge"}
	}
	// The collector drops a repeated series with an error, and --host may name this very machine.
	if series := name + "{" + labels + "}"; !g.series[series] {
		g.series[series], g.lines[name] = true, append(g.lines[name], fmt.Sprint(series, " ", value))
	}
}

func (g *gauges) setTime(name, help, labels string, t time.Time) {
	if !t.IsZero() {
		g.set(name, help, labels, t.Unix())
	}
}

func label(name, value string) string {
	var quoted strings.Builder
	for _, r := range value { // which also mends bad UTF-8
		switch {
		case r == '\\' || r == '"':
			quoted.WriteByte('\\')
		case unicode.IsControl(r):
			r = ' '
		}
		quoted.WriteRune(r)
	}
	return name + `="` + quoted.String() + `"`
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
