// Command practice-watch keeps AI coding agents working in tmux overnight.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/early"
)

// commands is filled by the file that defines each command.
var commands []func() *cobra.Command

// frequent commands are built without the others.
var frequent = map[string]func() *cobra.Command{"pass": newPassCommand, "hook": newHookCommand, "wake": newWakeCommand}

func main() { os.Exit(execute()) }

func execute() int {
	defer early.Undo()
	root := &cobra.Command{
		Use:           "practice-watch",
		Short:         "Keep AI coding agents working in tmux while you sleep",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	needed := commands
	if len(os.Args) > 1 && frequent[os.Args[1]] != nil {
		needed = []func() *cobra.Command{frequent[os.Args[1]]}
	}
	for _, command := range needed {
		root.AddCommand(command())
	}
	return exitCode(root.ExecuteC())
}
