package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/orient/configsync"
)

func newSyncCommand() *cobra.Command {
	var keep string
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Commit, pull and push the agents' config",
		Args:  cobra.NoArgs,
		RunE: syncAction(func(ctx context.Context, _ []string) (configsync.Report, error) {
			switch side := configsync.Side(keep); side {
			case configsync.Neither, configsync.Local, configsync.Remote:
				return configsync.Sync(ctx, side)
			}
			return configsync.Report{}, usage(fmt.Errorf("--keep %q: want local or remote", keep))
		}),
	}
	cmd.Flags().StringVar(&keep, "keep", "", "settle each conflicting file for one `side`: local or remote")
	cmd.AddCommand(&cobra.Command{
		Use:   "init REPO [PATH...]",
		Short: "Link the agents' config, or just each PATH, into a git repository",
		Args:  cobra.MinimumNArgs(1),
		RunE: syncAction(func(ctx context.Context, args []string) (configsync.Report, error) {
			return configsync.Init(ctx, args[0], args[1:])
		}),
	}, &cobra.Command{
		Use:   "allow FILE",
		Short: "Sync a file that was held back for something that is not a key",
		Args:  cobra.ExactArgs(1),
		RunE: syncAction(func(ctx context.Context, args []string) (configsync.Report, error) {
			return configsync.Allow(ctx, args[0])
		}),
	}, &cobra.Command{
		Use:   "off",
		Short: "Turn the links back into ordinary files, and stop syncing",
		Args:  cobra.NoArgs,
		RunE: syncAction(func(ctx context.Context, _ []string) (configsync.Report, error) {
			return configsync.Off(ctx)
		}),
	})
	return cmd
}

func syncAction(body func(context.Context, []string) (configsync.Report, error)) func(*cobra.Command, []string) error {
	return action(func(cmd *cobra.Command, args []string) error {
		// git runs in a session of its own, which Ctrl-C would miss.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		report, err := body(ctx, args)
		for _, line := range report.Done {
			fmt.Println(line)
		}
		for _, notice := range report.Notices {
			warn(notice)
		}
		return err
	})
}
