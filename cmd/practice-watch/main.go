// Command practice-watch keeps AI coding agents working in tmux overnight.
package main

import (
	"os"

	"github.com/spf13/cobra"
)

// commands is filled by the file that defines each command.
var commands []func() *cobra.Command

func main() { os.Exit(execute()) }

func execute() int {
	root := &cobra.Command{
		Use:           "practice-watch",
		Short:         "Keep AI coding agents working in tmux while you sleep",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return exitCode(root.ExecuteC())
}
