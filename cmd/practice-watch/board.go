package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/view/board"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

func newBoardCommand() *cobra.Command {
	var names hostList
	cmd := &cobra.Command{
		Use:   "board",
		Short: "Show every pane live: its state, its night, what comes next and its screen",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			w, err := newWatcher()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
			defer stop()
			err = board.Run(ctx, board.Watchers{
				Local:        w,
				Options:      func() overview.Options { return overviewOptions(w) },
				EnsurePasses: func() error { return ensurePasses(w.Settings(), false) },
			}, names)
			if errors.Is(err, board.ErrNoTerminal) {
				return fmt.Errorf("%w; `practice-watch status` prints the same as text", err)
			}
			return err
		}),
	}
	names.addTo(cmd)
	return cmd
}
