package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/view/hosts"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/report"
)

// reportJSON is this machine's night, with the lines of every host. Hosts has each one's own.
type reportJSON struct {
	report.Night
	Hosts []report.Night `json:"hosts,omitempty"`
}

func newReportCommand() *cobra.Command {
	var since string
	var asJSON bool
	var names hostList
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Tell what happened while you slept, what needs you first",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			ctx, now := cmd.Context(), clock.Now().Truncate(time.Second)
			span, err := report.ParseSince(since, now)
			if err != nil {
				return usage(err)
			}
			w, options, err := newOverview()
			if err != nil {
				return err
			}
			nights := hosts.Gather(names, func(host string) report.Night {
				if host == "" {
					return report.Local(ctx, w, overview.Local(ctx, w, options), span)
				}
				return hosts.Report(ctx, host, span)
			})
			if !asJSON {
				return printLines(report.Text(nights, now.Add(-span), now))
			}
			all := reportJSON{nights[0], nights[1:]}
			for _, n := range all.Hosts {
				all.Lines = append(all.Lines, n.Lines...)
			}
			report.Sort(all.Lines)
			return printJSON(all)
		}),
	}
	names.addTo(cmd)
	cmd.Flags().StringVar(&since, "since", "12h", "go back this far, or to this `TIME`, such as 8h, 2d or 22:30")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
