package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/terminal"
)

func newWatcher() (*supervisor.Watcher, error) {
	s, err := loadSettings()
	if err != nil {
		return nil, err
	}
	w, err := supervisor.New(s)
	if err != nil {
		return nil, usage(err)
	}
	return w, nil
}

// ownPane is $TMUX_PANE, unless that belongs to another server than the watcher's.
func ownPane(w *supervisor.Watcher) string {
	if inside := terminal.Enclosing(); inside != "" && terminal.Socket(inside) != w.Server.Socket {
		return ""
	}
	return os.Getenv("TMUX_PANE")
}

// targetPane resolves a command's optional T.
func targetPane(cmd *cobra.Command, w *supervisor.Watcher, args []string) (string, error) {
	target := ownPane(w)
	if len(args) > 0 {
		target = args[0]
	}
	if target == "" {
		return "", usage(errors.New("name a tmux pane, such as %3 or work:1 (`tmux list-panes -a` lists them)"))
	}
	pane, err := w.Server.Resolve(cmd.Context(), target)
	if errors.Is(err, terminal.ErrNoPane) {
		err = fmt.Errorf("tmux has no pane %q on %s", target, w.Server.Socket)
	}
	return pane, err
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
