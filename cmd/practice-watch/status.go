package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/view/hosts"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor"
)

// statusJSON is this machine, with the panes of every host. Hosts has the rest of what each said.
type statusJSON struct {
	overview.Machine
	Hosts []overview.Machine `json:"hosts,omitempty"`
}

func newStatusCommand() *cobra.Command {
	var asJSON, short, prometheus, detail bool
	var names hostList
	cmd := &cobra.Command{
		Use:   "status [T]",
		Short: "Show each watched pane and what comes next, or one pane with its doorbells",
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && (len(names) > 0 || short || prometheus):
				return usage(errors.New("a pane does not go with --host, --short or --prometheus"))
			case detail && !asJSON:
				return usage(errors.New("--detail goes with --json"))
			}
			w, options, err := newOverview()
			if err != nil {
				return err
			}
			options.Detail, options.Unwatched = detail, len(args) == 0 && !short && !prometheus
			machines := hosts.Gather(names, func(host string) overview.Machine {
				if host == "" {
					return overview.Local(cmd.Context(), w, options)
				}
				return hosts.Status(cmd.Context(), host, options)
			})
			if len(args) > 0 {
				return printPaneStatus(cmd, w, args, machines[0], asJSON)
			}
			shown := machines
			if len(names) > 0 && machines[0].Empty() {
				shown = machines[1:]
			}
			switch {
			case short:
				return printLines([]string{overview.Short(shown)})
			case prometheus:
				return printLines(overview.Prometheus(shown))
			case asJSON:
				err = printJSON(mergeStatus(machines))
			default:
				err = printLines(overview.Table(shown))
			}
			if err == nil && machines[0].Partial {
				return errSaid
			}
			return err
		}),
	}
	names.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&detail, "detail", false, "with --json, add each pane's screen and its states over the night")
	cmd.Flags().BoolVar(&short, "short", false, "print one line of counts, for a tmux status line")
	cmd.Flags().BoolVar(&prometheus, "prometheus", false, "print metrics for the node exporter's text-file collector")
	cmd.MarkFlagsMutuallyExclusive("json", "short", "prometheus")
	return cmd
}

// newOverview is newWatcher, with what overview.Local needs to be told.
func newOverview() (*supervisor.Watcher, overview.Options, error) {
	w, err := newWatcher()
	if err != nil {
		return nil, overview.Options{}, err
	}
	return w, overviewOptions(w), nil
}

func overviewOptions(w *supervisor.Watcher) overview.Options {
	return overview.Options{Service: serviceInstalled(), PendingAlerts: w.PendingAlerts()}
}

func mergeStatus(machines []overview.Machine) statusJSON {
	all := statusJSON{machines[0], machines[1:]}
	for _, m := range all.Hosts {
		all.Panes, all.Unwatched = append(all.Panes, m.Panes...), append(all.Unwatched, m.Unwatched...)
	}
	overview.Sort(all.Panes)
	return all
}

func printPaneStatus(cmd *cobra.Command, w *supervisor.Watcher, args []string, m overview.Machine, asJSON bool) error {
	pane, err := targetPane(cmd, w, args)
	if err != nil {
		return err
	}
	// A lost pane, which has no place, may have had the same id on an earlier server.
	m.Panes = slices.DeleteFunc(m.Panes, func(p overview.Pane) bool { return p.Socket != w.Server.Socket || p.Pane != pane || p.Place == "" })
	if len(m.Panes) == 0 {
		e, _, err := w.Explain(cmd.Context(), pane, "")
		if err != nil {
			return err
		}
		e.NeedsPerson = false
		m.Panes = append(m.Panes, overview.Pane{Entry: e})
	}
	if asJSON {
		return printJSON(m)
	}
	return printLines(overview.Sheet(m))
}

func printLines(lines []string) error {
	for i := range lines {
		lines[i] = screen.Inert(lines[i])
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// hostList is --host.
type hostList []string

func (h *hostList) Set(host string) error {
	*h = append(*h, host)
	return hosts.Check(host)
}

func (h *hostList) String() string { return strings.Join(*h, " ") }

func (*hostList) Type() string { return "HOST" }

func (h *hostList) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(h, "host", "also ask another machine, over ssh; may be repeated")
}
