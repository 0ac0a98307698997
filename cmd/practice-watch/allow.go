package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
)

type allowFlags struct{ list, revoke bool }

func newAllowCommand() *cobra.Command {
	var f allowFlags
	cmd := &cobra.Command{
		Use:   "allow [--list | --revoke] [FOLDER]",
		Short: "Let a project's doorbells inject files from outside it",
		Long: `Allow the entries in memory-kit.conf that inject a file from outside its folder.
FOLDER is where the agent starts, by default the present folder. An entry must be
allowed again when it changes, or when a symlink leads it somewhere else.`,
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE:                  action(f.run),
	}
	cmd.Flags().BoolVar(&f.list, "list", false, "show what each such entry would do, and change nothing")
	cmd.Flags().BoolVar(&f.revoke, "revoke", false, "withdraw all that was allowed for the project")
	cmd.MarkFlagsMutuallyExclusive("list", "revoke")
	return cmd
}

func (f *allowFlags) run(_ *cobra.Command, args []string) error {
	s, err := loadSettings()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Join(args...))
	if err != nil {
		return err
	}
	// The watcher knows a start folder by its real path.
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return usage(err)
	}
	conf := doorbell.Load(dir, s.Home, os.Getenv("HOME"))
	switch {
	case f.revoke:
		revoked, err := doorbell.Revoke(conf.Project)
		printGrants("revoked", revoked)
		return err
	case len(conf.Allowed)+len(conf.Waiting) == 0:
		for _, problem := range conf.Problems {
			warn(problem)
		}
		fmt.Println("no entry injects a file from outside the home")
		return nil
	case f.list:
		printGrants("allowed", conf.Allowed)
		printGrants("waiting", conf.Waiting)
		return nil
	case startedByAgent():
		return errors.New("an agent cannot allow this; the owner must run it in a terminal of their own")
	}
	for _, grant := range conf.Waiting {
		if err := grant.Allow(); err != nil {
			return err
		}
	}
	printGrants("allowed", append(conf.Allowed, conf.Waiting...))
	return nil
}

func printGrants(state string, grants []doorbell.Grant) {
	for _, grant := range grants {
		fmt.Printf("%s: %v\n", state, grant)
	}
}

// startedByAgent reports whether a coding agent in a tmux pane runs this process.
func startedByAgent() bool {
	_, server, _ := hook.Pane()
	ancestors, inPane := proc.Lineage(os.Getppid(), server)
	return inPane && slices.ContainsFunc(ancestors, func(p proc.Info) bool { return p.Runs(isAgent) })
}
