package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

func newSendCommand() *cobra.Command {
	var named agentFlag
	cmd := &cobra.Command{
		Use:   "send T TEXT",
		Short: "Send one message, by the same safe steps as a nudge",
		Args:  cobra.ExactArgs(2),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			w, pane, err := watcherAt(cmd, args[:1])
			if err != nil {
				return err
			}
			if err := w.Send(cmd.Context(), pane, named.name(), args[1]); err != nil {
				return err
			}
			fmt.Println("sent to", pane)
			return nil
		}),
	}
	named.addTo(cmd)
	return cmd
}

func newHandoverCommand() *cobra.Command {
	var named agentFlag
	var apply, wakeOnly bool
	cmd := &cobra.Command{
		Use:   "handover {FILE | --wake} [T]",
		Short: "Open a fresh agent beside the old one, with a handoff as its first message",
		Args: func(cmd *cobra.Command, args []string) error {
			if wakeOnly {
				return cobra.MaximumNArgs(1)(cmd, args)
			}
			if len(args) == 0 || args[0] == "" {
				return errors.New("name the handoff file, or use --wake")
			}
			return cobra.MaximumNArgs(2)(cmd, args)
		},
		RunE: action(func(cmd *cobra.Command, args []string) (err error) {
			file := ""
			if !wakeOnly {
				if file, err = filepath.Abs(args[0]); err != nil {
					return err
				}
				args = args[1:]
			}
			w, pane, err := watcherAt(cmd, args)
			if err != nil {
				return err
			}
			h, err := w.HandOver(cmd.Context(), pane, named.name(), file, apply)
			if err != nil {
				return err
			}
			if !apply {
				fmt.Printf("would run beside %s, in %s: %s\n", pane, screen.Inert(h.Dir), screen.Inert(shellquote.Join(h.Command...)))
				fmt.Printf("would give it a first message of %d bytes, then watch it in place of %s; --apply does it\n", h.Bytes, pane)
				return nil
			}
			fmt.Printf("%s has taken the handoff and is watched; %s is off the watch\n", h.Successor, pane)
			return ensurePasses(w.Settings(), false)
		}),
	}
	named.addTo(cmd)
	cmd.Flags().BoolVar(&apply, "apply", false, "carry out the plan")
	cmd.Flags().BoolVar(&wakeOnly, "wake", false, "use the wake summary alone, with no handoff")
	return cmd
}
