package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
)

func newWakeCommand() *cobra.Command {
	var (
		session           string
		show              int
		forgotten, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "wake [DIR]",
		Short: "Say what the last session in a repository was doing",
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			query := wakeQuery(args)
			query.ID = session
			if cmd.Flags().Changed("show") {
				if show < 1 {
					return usage(errors.New("--show takes the N of a [seq N], which starts at 1"))
				}
				event, err := query.Show(cmd.Context(), show)
				if err != nil {
					return err
				}
				return printWake(event, asJSON, wake.Event.String)
			}
			summary, err := query.Summarise(cmd.Context())
			switch {
			case err != nil:
				return err
			case forgotten:
				return printWake(summary, asJSON, wake.Summary.ForgottenList)
			}
			return printWake(summary, asJSON, wake.Summary.String)
		}),
	}
	cmd.Flags().StringVar(&session, "session", "", "read the session whose `ID` starts so, not the last one")
	cmd.Flags().IntVar(&show, "show", 0, "print event `N`, as marked by [seq N]")
	cmd.Flags().BoolVar(&forgotten, "forgotten", false, "list the decisions that compaction dropped")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("show", "forgotten")
	return cmd
}

func wakeQuery(args []string) wake.Query {
	query := wake.Query{Agents: all.Agents(), Env: os.Getenv, Dir: "."}
	if len(args) > 0 {
		query.Dir = args[0]
	}
	return query
}

func printWake[T any](answer T, asJSON bool, render func(T) string) error {
	if asJSON {
		return printJSON(answer)
	}
	_, err := fmt.Print(render(answer))
	return err
}
