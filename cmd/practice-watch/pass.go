package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func newPassCommand() *cobra.Command {
	var apply, asJSON bool
	cmd := &cobra.Command{
		Use:   "pass",
		Short: "Look at each watched pane once; without --apply, change nothing",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			// A real pass goes on past a bad setting, and tells the owner.
			w, badSettings := newWatcher()
			if badSettings != nil && !apply {
				return badSettings
			}
			var outcome error
			report := func(r supervisor.Result) {
				outcome = warnOf(r)
				if asJSON {
					outcome = errors.Join(outcome, printJSON(r))
					return
				}
				var lines strings.Builder
				for _, e := range r.Panes {
					lines.WriteString(passLine(e, apply) + "\n")
					if !apply && e.Text != "" {
						lines.WriteString("    " + screen.Inert(e.Text) + "\n")
					}
				}
				fmt.Print(lines.String())
				if len(r.Panes)+len(r.Problems) == 0 && !r.Failed {
					fmt.Println(nothingWatched)
				}
			}
			if !apply {
				report(w.Preview(cmd.Context()))
				return outcome
			}
			err := w.Stay(cmd.Context(), report, warnOfError)
			if errors.Is(err, supervisor.ErrBusy) {
				report(supervisor.Result{Panes: []supervisor.Entry{}, Problems: []error{err}})
			} else if err != nil {
				return err
			}
			return cmp.Or(badSettings, outcome)
		}),
	}
	cmd.Flags().BoolVar(&apply, "apply", false, "carry out the plan")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

const nothingWatched = "nothing is watched"

// warnOf prints a result's problems, and fails if some panes could not be seen.
func warnOf(r supervisor.Result) error {
	for _, problem := range r.Problems {
		warn(problem.Error())
	}
	if r.Failed {
		return errSaid
	}
	return nil
}

func passLine(e supervisor.Entry, applied bool) string {
	step := string(e.Step)
	switch {
	case e.Error != "":
		return screen.Inert(fmt.Sprintf("%s %s: %s not done: %s", e.Pane, e.State, step, e.Error))
	case !applied && e.Step != rules.Nothing:
		step = "would " + step
	}
	return screen.Inert(fmt.Sprintf("%s %s: %s: %s", e.Pane, e.State, step, e.Reason))
}
