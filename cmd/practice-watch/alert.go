package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

func newAlertCommand() *cobra.Command {
	var test bool
	cmd := &cobra.Command{
		Use:   "alert --test",
		Short: "Send a test alert on every channel, and ping the heartbeat",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if !test {
				return usage(errors.New("alert needs --test, which sends a test alert on every channel"))
			}
			s, err := loadSettings()
			if err != nil {
				return err
			}
			sender, err := alert.New(s)
			if err != nil {
				return usage(err)
			}
			// The alert command has its own process group, which Ctrl-C would miss.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return printAlertTest(sender.Test(ctx))
		}),
	}
	cmd.Flags().BoolVar(&test, "test", false, "send a test alert, and say how each channel fared")
	return cmd
}

func printAlertTest(channels []alert.Channel) (err error) {
	for _, c := range channels {
		if c.Failure == "" {
			fmt.Printf("%s: sent\n", c.Name)
			continue
		}
		fmt.Printf("%s: failed: %s\n", c.Name, c.Failure)
		err = errSaid
	}
	reachesOwner := func(c alert.Channel) bool { return c.Kind != alert.Journal && c.Kind != alert.Heartbeat }
	if !slices.ContainsFunc(channels, reachesOwner) {
		warn("no alert will reach a phone: set WATCH_ALERT_URL or WATCH_ALERT_CMD in " + settings.Path() + ", or run `practice-watch phone`")
	}
	return err
}
