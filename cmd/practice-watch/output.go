package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

// Results go to stdout. Errors and warnings go to stderr: one line, lower case,
// prefixed. Exit codes are 0 done, 1 failed or refused, 2 wrong usage or settings.

type exitError struct {
	error
	code int
}

// usage marks an error as the user's wrong usage or settings.
func usage(err error) error { return exitError{err, 2} }

// errSaid fails a command that has already printed why.
var errSaid = errors.New("failed")

// action adapts a command's body. Its errors exit 1 unless marked with usage;
// any error from outside a body is cobra refusing the arguments, and exits 2.
func action(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := body(cmd, args)
		if err == nil || errors.As(err, &exitError{}) {
			return err
		}
		return exitError{err, 1}
	}
}

func exitCode(cmd *cobra.Command, err error) int {
	var exit exitError
	switch {
	case err == nil:
		return 0
	case !errors.As(err, &exit):
		warn(fmt.Sprintf("%v (see %s --help)", err, cmd.CommandPath()))
		return 2
	case !errors.Is(exit.error, errSaid):
		warn(err.Error())
	}
	return exit.code
}

func warn(message string) { fmt.Fprintln(os.Stderr, "practice-watch:", screen.Inert(message)) }

func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

func loadSettings() (settings.Settings, error) {
	s, warnings, err := settings.Load()
	for _, warning := range warnings {
		warn(warning)
	}
	if err != nil {
		return s, usage(err)
	}
	return s, nil
}

func warnOfError(err error) { warn(err.Error()) }
