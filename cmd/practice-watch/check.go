package main

import (
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/work/check"
)

func newCheckRunnerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    check.RunnerCommand,
		Short:  "Run one check for the watcher",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   action(func(*cobra.Command, []string) error { return check.Serve() }),
	}
}
