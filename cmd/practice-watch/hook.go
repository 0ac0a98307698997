package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/configsync"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/orient/hook/install"
	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/terminal"
)

func init() { commands = append(commands, newHookCommand) }

func newHookCommand() *cobra.Command {
	cmd := hookCommand("hook", "Keep an agent oriented: the hooks, and their installation")
	cmd.AddCommand(
		hookCommand(agent.PromptHook, "Add the time, the machine and the git state to a prompt"),
		hookCommand(agent.SessionStartHook, "Tell a new session the git state and the open TODOs"),
		hookCommand(agent.StopHook, "Remind an agent once of uncommitted changes"),
		hookCommand(agent.ToolHook, "Deliver the watcher's request in the middle of a turn"),
		hookCommand(agent.SessionEndHook, "Start a config sync in the background"),
		newHookEditCommand("install", "Add the hooks to each agent's settings"),
		newHookEditCommand("uninstall", "Remove the hooks from each agent's settings"),
	)
	return cmd
}

// hookCommand reads its own arguments: cobra would refuse a wrong one with exit
// code 2, which an agent takes as an order to drop the prompt.
func hookCommand(name hook.Name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(name), Short: short, DisableFlagParsing: true, Args: cobra.ArbitraryArgs}
	cmd.Flags().String("agent", "claude", "answer in the form of the agent called `NAME`")
	cmd.Run = func(cmd *cobra.Command, args []string) {
		defer func() { _ = recover() }()
		signal.Ignore(syscall.SIGPIPE)
		words := append([]string{string(name)}, args...)
		i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(hook.Names(), hook.Name(word)) })
		switch {
		case slices.Contains(args, "--help") || slices.Contains(args, "-h") || i < 0 && len(args) == 0:
			_ = cmd.Help()
		case i < 0:
			warn(fmt.Sprintf("no hook is called %q (see practice-watch hook --help)", args[0]))
		default:
			in := hook.ReadInput(os.Stdin)
			fmt.Print(hookRunner(hookedAgent(agentArgument(args))).Run(hook.Name(words[i]), in))
		}
	}
	return cmd
}

func agentArgument(args []string) (name agent.Name) {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--agent="); ok || i > 0 && args[i-1] == "--agent" {
			name = agent.Name(strings.ToLower(value))
		}
	}
	return name
}

// hookedAgent is the agent that --agent names, or else the one whose hooks need no flag.
func hookedAgent(name agent.Name) (chosen agent.Hooked) {
	for _, a := range all.Agents() {
		hooked, ok := a.(agent.Hooked)
		if ok && (a.Name() == name || chosen == nil && hooked.Hooks().Default) {
			chosen = hooked
		}
	}
	return chosen
}

func hookRunner(a agent.Hooked) hook.Runner {
	off, _ := hook.ParseOff(settings.Lookup("WATCH_HOOKS_OFF"))
	return hook.Runner{
		Agent: a.Hooks(), Off: off, Now: time.Now(),
		Battery: machine.ReadBattery, Gateway: machine.ReadGateway,
		SyncConflict: configsync.Conflict, StartSync: configsync.Detach,
		IsAgent: func(argv []string) bool { return all.Running(argv) != nil },
		Watched: func(ctx context.Context) (bool, error) {
			socket, _, pane := hook.Pane()
			if pane == "" {
				return false, nil
			}
			if socket == "" { // a pane's id means nothing on another server, so $TMUX comes first
				socket = terminal.Socket(settings.Lookup("WATCH_TMUX_SOCKET"))
			}
			label, err := terminal.New(socket, hook.Patience).Label(ctx, pane)
			return label != "", err
		},
		Held: func(ctx context.Context, in hook.Input) (bool, error) {
			w, err := newWatcher()
			if err != nil {
				return false, err
			}
			return w.Holds(ctx, a.Name(), in.SessionID, in.Dir)
		},
		Summary: func(ctx context.Context, in hook.Input) (string, error) {
			return wake.AfterCompaction(ctx, all.Agents(), os.Getenv, in.Dir, in.SessionID, in.Transcript)
		},
	}
}

func newHookEditCommand(verb, short string) *cobra.Command {
	cmd := &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs}
	show := cmd.Flags().Bool("print", false, "show the change and make none")
	only := cmd.Flags().String("agent", "", "only the agent called `NAME`")
	cmd.RunE = action(func(*cobra.Command, []string) (failed error) {
		targets, err := hookTargets(*only)
		if err != nil {
			return usage(err)
		}
		_, unknown := hook.ParseOff(settings.Lookup("WATCH_HOOKS_OFF"))
		for _, word := range unknown {
			warn(fmt.Sprintf("WATCH_HOOKS_OFF: no hook is called %q", word))
		}
		for _, target := range targets {
			if err := editHooks(target, verb == "install", *show); err != nil {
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

func editHooks(target install.Target, add, show bool) error {
	program, err := install.Program()
	if err != nil {
		return err
	}
	plan, done, already := target.Uninstall, "hooks removed from "+target.Path, "no hooks in "+target.Path
	if add {
		plan = func() (install.Change, error) { return target.Install(program) }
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
	return nil
}
