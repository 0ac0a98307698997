package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/supervisor"
)

func newRestoreCommand() *cobra.Command {
	var apply, asJSON bool
	cmd := &cobra.Command{
		Use:   "restore [PROJECT...]",
		Short: "List the watched panes that were lost; with --apply, bring them back",
		RunE: action(func(cmd *cobra.Command, projects []string) error {
			w, err := newWatcher()
			if err != nil {
				return err
			}
			lost := slices.DeleteFunc(w.LostPanes(cmd.Context()), func(l supervisor.Lost) bool {
				return len(projects) > 0 && !slices.Contains(projects, l.Project)
			})
			switch {
			case asJSON:
				return printJSON(map[string][]supervisor.Lost{"lost": lost})
			case len(lost) == 0 && len(projects) > 0:
				return errors.New("no lost pane is in such a project")
			case len(lost) == 0:
				fmt.Println("no watched pane has been lost")
			case apply:
				return restoreEach(cmd, w, lost)
			default:
				printLost(lost)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&apply, "apply", false, "resume each on its session, and watch it")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list them as JSON")
	cmd.MarkFlagsMutuallyExclusive("apply", "json")
	return cmd
}

func printLost(lost []supervisor.Lost) {
	for _, l := range lost {
		fmt.Println(screen.Inert(fmt.Sprintf("%s (%s, %s): %s, %s", l.Project, l.Agent, l.Pane, l.Loss, l.LastSeen.Local().Format("Mon 15:04"))))
		fmt.Println("   ", screen.Inert(cmp.Or(l.Resume, "its session is not known")))
	}
	fmt.Println("--apply brings them back")
}

func restoreEach(cmd *cobra.Command, w *supervisor.Watcher, lost []supervisor.Lost) (failed error) {
	for _, l := range lost {
		pane, err := w.Restore(cmd.Context(), l)
		if err != nil {
			warn(err.Error())
			failed = errSaid
			continue
		}
		fmt.Println(screen.Inert(l.Project), "is back in", pane)
	}
	return cmp.Or(ensurePasses(w.Settings(), true), failed)
}
