// Command practice-watch keeps AI coding agents working in tmux overnight.
package main

import (
	"os"

	"github.com/spf13/cobra"
)

type command = func() *cobra.Command

// groups has every command, as --help lists them.
var groups = []struct {
	title    string
	commands []command
}{
	{"Every night:", []command{newOnCommand, newStartCommand, newAnswerCommand, newSendCommand, newReportCommand, newRestoreCommand}},
	{"Set-up:", []command{
		newDoctorCommand, newInstallCommand, newUninstallCommand, newPhoneCommand, newAlertCommand, newHookCommand,
		newAllowCommand, newSyncCommand, newNetCommand, newSpoolCommand, newRunCommand,
	}},
	{"Looking:", []command{newStatusCommand, newBoardCommand, newExplainCommand, newPassCommand}},
	{"For agents, and for you:", []command{newWaitsCommand, newOffCommand, newHandoverCommand, newWakeCommand, newMCPCommand}},
}

var hidden = []command{newCheckRunnerCommand}

const about = `Keep AI coding agents working in tmux while you sleep.

A target, T, is a tmux pane such as %3 or work:1, or the name of a project in which
one agent runs. Without one, a command means the pane that you type it in.`

const examples = `  practice-watch on shop --until 7am
  practice-watch on shop --tasks TONIGHT.md --check 'go test ./...' --budget 20M
  practice-watch start --revive claude
  practice-watch doctor
  practice-watch report`

func main() { os.Exit(execute()) }

func execute() int {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "practice-watch",
		Short:         "Keep AI coding agents working in tmux while you sleep",
		Long:          about,
		Example:       examples,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, newCommand := range group.commands {
			cmd := newCommand()
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	for _, newCommand := range hidden {
		root.AddCommand(newCommand())
	}
	return exitCode(root.ExecuteC())
}
