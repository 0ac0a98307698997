package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/orient/hook/install"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

func newHookEditCommand(verb, short string) *cobra.Command {
	cmd := &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs}
	show := cmd.Flags().Bool("print", false, "show the change and make none")
	only := cmd.Flags().String("agent", "", "only the agent called `NAME`")
	var withUsage bool
	if verb == "install" {
		cmd.Flags().BoolVar(&withUsage, "usage", false, "also note cost and weekly use from the status line, which looks as before")
	}
	cmd.RunE = action(func(*cobra.Command, []string) (failed error) {
		targets, err := hookTargets(*only)
		if err != nil {
			return usage(err)
		}
		if withUsage && !slices.ContainsFunc(targets, install.Target.HasStatusLine) {
			return usage(errors.New("--usage: none of these agents has a status line to read"))
		}
		_, unknown := hook.ParseOff(settings.Lookup("WATCH_HOOKS_OFF"))
		for _, word := range unknown {
			warn(fmt.Sprintf("WATCH_HOOKS_OFF: no hook is called %q", word))
		}
		for _, target := range targets {
			if err := editHooks(target, verb == "install", withUsage, *show); err != nil {
				warn(err.Error() + "; the file was left as it is")
				failed = errSaid
			}
		}
		return failed
	})
	return cmd
}

// hookTargets is the agent named, else those on this machine, else all.
func hookTargets(only string) ([]install.Target, error) {
	if only != "" {
		target, err := install.Named(only)
		return []install.Target{target}, err
	}
	if present := slices.DeleteFunc(install.Targets(), func(t install.Target) bool { return !t.Present() }); len(present) > 0 {
		return present, nil
	}
	return install.Targets(), nil
}

func editHooks(target install.Target, add, withUsage, show bool) error {
	program, err := install.Program()
	if err != nil {
		return err
	}
	plan, done, already := target.Uninstall, "hooks removed from "+target.Path, "no hooks in "+target.Path
	if add {
		plan = func() (install.Change, error) {
			if withUsage {
				return target.InstallWithUsage(program)
			}
			return target.Install(program)
		}
		done, already = "hooks installed in "+target.Path+"; "+target.Next, "hooks already in "+target.Path
	}
	change, err := plan()
	switch {
	case err != nil:
		return err
	case change.None():
		done = already
	case show:
		_, err = os.Stdout.Write(diff.Diff(change.Path, change.Before, change.Path, change.After))
		return err
	}
	if err := change.Apply(); err != nil {
		return err
	}
	fmt.Printf("%s: %s\n", target.Agent, done)
	if setting, path := target.OffSwitch(); add && setting != "" {
		warn(fmt.Sprintf("%s in %s switches them off", setting, path))
	}
	return nil
}
