package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/view/doctor"
)

func newDoctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check what the night depends on, and exit 1 if it would fail",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			report := doctor.Examine(cmd.Context())
			if !asJSON {
				printChecks(report)
			} else if err := printJSON(report); err != nil {
				return err
			}
			if !report.OK {
				return errSaid
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printChecks(report doctor.Report) {
	const layout = "%-4s  %-11s  %s\n"
	for _, row := range report.Rows {
		fmt.Printf(layout, row.Level, row.Check, screen.Inert(row.Detail))
		if row.Fix != "" {
			fmt.Printf(layout, "", "", "fix: "+screen.Inert(row.Fix))
		}
	}
	if report.OK {
		fmt.Println("\nno check failed")
	} else {
		fmt.Println("\nthe night would fail")
	}
}
