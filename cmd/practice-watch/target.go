package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/terminal"
)

// newWatcher's watcher is usable even with an error, which names a bad setting.
func newWatcher() (*supervisor.Watcher, error) {
	w, warnings, err := supervisor.Load()
	for _, warning := range warnings {
		warn(warning)
	}
	if err != nil {
		return w, usage(err)
	}
	return w, nil
}

// targetPane resolves a command's optional T. A name may be both tmux's and a project's.
func targetPane(cmd *cobra.Command, w *supervisor.Watcher, args []string) (string, error) {
	target := w.OwnPane()
	if len(args) > 0 {
		target = args[0]
	}
	if target == "" {
		return "", usage(errors.New("name a tmux pane, such as %3 or work:1, or a project (`tmux list-panes -a` lists them)"))
	}
	pane, err := w.Server.Resolve(cmd.Context(), target)
	if strings.HasPrefix(target, "%") && err == nil || err != nil && !errors.Is(err, terminal.ErrNoPane) {
		return pane, err
	}
	panes := w.PanesOfProject(cmd.Context(), target)
	// A session is often named after its project, and its active pane is the shell in which this was typed.
	if err == nil {
		if len(panes) == 0 || slices.Contains(panes, pane) {
			return pane, nil
		}
		if slices.Contains(w.AllPanes(cmd.Context(), false), supervisor.Address{Socket: w.Server.Socket, Pane: pane}) {
			panes = append(panes, pane)
		}
	}
	switch len(panes) {
	case 0:
		return "", fmt.Errorf("tmux has no pane %q on %s, and no agent runs in a project of that name", target, w.Server.Socket)
	case 1:
		return panes[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: name the pane", target, strings.Join(panes, " or "))
	}
}

// targets are the panes of a command that takes several, or --all.
type targets struct {
	all bool
	// watchedOnly leaves out of --all the agents that are not on the watch.
	watchedOnly bool
}

// each resolves all the targets before it acts on any, and goes on past a pane that fails.
func (t targets) each(cmd *cobra.Command, args []string, act func(w *supervisor.Watcher, pane string) error) error {
	if t.all && len(args) > 0 {
		return usage(errors.New("--all does not go with a target"))
	}
	w, err := newWatcher()
	if err != nil {
		return err
	}
	panes, err := t.resolve(cmd, w, args)
	if len(panes) == 1 {
		return act(w.On(panes[0].Socket), panes[0].Pane)
	}
	for _, at := range panes {
		if failure := act(w.On(at.Socket), at.Pane); failure != nil {
			warn(at.Pane + ": " + failure.Error())
			err = errSaid
		}
	}
	return err
}

func (t targets) resolve(cmd *cobra.Command, w *supervisor.Watcher, args []string) (panes []supervisor.Address, err error) {
	if t.all {
		panes = w.AllPanes(cmd.Context(), t.watchedOnly)
		if len(panes) == 0 {
			fmt.Println(nothingWatched)
		}
		return panes, nil
	}
	for i := range max(1, len(args)) {
		pane, err := targetPane(cmd, w, args[i:])
		if err != nil {
			return nil, err
		}
		if at := (supervisor.Address{Socket: w.Server.Socket, Pane: pane}); !slices.Contains(panes, at) {
			panes = append(panes, at)
		}
	}
	return panes, nil
}

// watcherAt is newWatcher and targetPane.
func watcherAt(cmd *cobra.Command, args []string) (*supervisor.Watcher, string, error) {
	w, err := newWatcher()
	if err != nil {
		return nil, "", err
	}
	pane, err := targetPane(cmd, w, args)
	return w, pane, err
}

// agentFlag is --agent.
type agentFlag struct{ agent.Agent }

func (f *agentFlag) Set(text string) (err error) {
	f.Agent, err = all.Named(agent.Name(text))
	return err
}

func (f *agentFlag) name() agent.Name {
	if f.Agent == nil {
		return ""
	}
	return f.Name()
}

func (f *agentFlag) String() string { return string(f.name()) }

func (*agentFlag) Type() string { return "NAME" }

func (f *agentFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "agent", "the agent, where the process tree hides it")
	var names []string
	for _, a := range all.Agents() {
		names = append(names, string(a.Name()))
	}
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}
