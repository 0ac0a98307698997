package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func newAnswerCommand() *cobra.Command {
	var text string
	var fromBoard bool
	cmd := &cobra.Command{
		Use:   "answer T ID yes|no|N",
		Short: "Answer a pane's open dialog, through the agent's own channel",
		Long: `Answer the dialog with that id, which the alert and status give.

yes allows it this once, N picks a question's option, and no declines it. Where the
agent has no channel for answers, only no works: it is one Escape, then a message.`,
		Example: `  practice-watch answer shop k3m9x2p7q4ab yes
  practice-watch answer %3 k3m9x2p7q4ab no --text 'Use the staging database.'`,
		Args: cobra.ExactArgs(3),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			verdict, err := supervisor.ParseVerdict(args[2], text)
			if err != nil {
				return usage(err)
			}
			w, pane, err := watcherAt(cmd, args[:1])
			if err != nil {
				return err
			}
			reply := rules.Reply{ID: args[1], Verdict: verdict, From: history.FromCommand}
			if fromBoard {
				reply.From = history.FromBoard
			}
			if err := w.Answer(cmd.Context(), pane, reply); err != nil {
				return fmt.Errorf("not answered: %w", err)
			}
			fmt.Println("answered in", pane)
			return nil
		}),
	}
	cmd.Flags().StringVar(&text, "text", "", "`WORDS` for the agent: with no, or as the answer to a question")
	cmd.Flags().BoolVar(&fromBoard, "from-board", false, "note that the answer came from a board on another machine")
	_ = cmd.Flags().MarkHidden("from-board") // the flag exists
	return cmd
}
