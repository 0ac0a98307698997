package main

import (
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/orient/wake/server"
)

func newMCPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp [DIR]",
		Short: "Serve wake to an agent as MCP tools, over stdio",
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			return server.Serve(cmd.Context(), wakeQuery(args), version())
		}),
	}
}
