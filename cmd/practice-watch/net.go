package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
)

func newNetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "net [LABEL]",
		Short: "Name the present network for the clock line, or show its name",
		RunE: action(func(cmd *cobra.Command, args []string) error {
			gateway := machine.ReadGateway(cmd.Context())
			if label := strings.Join(args, " "); len(args) > 0 {
				if err := machine.CheckLabel(label); err != nil {
					return usage(err)
				}
				if err := machine.SetLabel(gateway, label); err != nil {
					return err
				}
			}
			labels, err := machine.Labels()
			if err != nil {
				warn(err.Error())
			}
			fmt.Println("net", cmp.Or(gateway.Name(labels), "unknown"))
			return nil
		}),
	}
}
