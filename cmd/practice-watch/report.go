package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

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
	var since, task string
	var asJSON, full bool
	var names hostList
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Tell what came of each task while you slept, and what needs you",
		Example: `  practice-watch report --since 22:30 --full
  practice-watch report --diff 3`,
		Args: cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			ctx, now := cmd.Context(), clock.Now().Truncate(time.Second)
			span, err := report.ParseSince(since, now)
			if err != nil {
				return usage(err)
			}
			if cmd.Flags().Changed("diff") && task == "" {
				return usage(errors.New("--diff needs a task's number, or words of its title"))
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
			if task != "" {
				return printDiff(ctx, nights[0], task)
			}
			if !asJSON {
				width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 if it is no terminal
				return printLines(report.Text(nights, now.Add(-span), now, report.Layout{Full: full, Width: width}))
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
	cmd.Flags().BoolVar(&full, "full", false, "add each line of work's nudges, commits, proof and timeline")
	cmd.Flags().StringVar(&task, "diff", "", "print the change that a `TASK` made: its number, PROJECT:NUMBER, or words of its title")
	for _, other := range []string{"json", "full", "host"} {
		cmd.MarkFlagsMutuallyExclusive("diff", other)
	}
	return cmd
}

func printDiff(ctx context.Context, night report.Night, task string) error {
	patch, err := report.Diff(ctx, night, task)
	if err != nil {
		return err
	}
	if patch == "" {
		warn("it changed no file")
	}
	_, err = fmt.Print(overview.Spelled(patch))
	return err
}
