package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/orient/configsync"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/terminal"
)

func newHookCommand() *cobra.Command {
	cmd := hookCommand("hook", "Keep an agent oriented: the hooks, and their installation")
	cmd.AddCommand(
		hookCommand(agent.PromptHook, "Add the time, the machine and the git state to a prompt"),
		hookCommand(agent.SessionStartHook, "Tell a new session the git state and the open TODOs"),
		hookCommand(agent.StopHook, "Remind an agent once of uncommitted changes"),
		hookCommand(agent.ToolHook, "Deliver the watcher's request in the middle of a turn"),
		hookCommand(agent.SessionEndHook, "Start a config sync in the background"),
		hookCommand(agent.PermissionHook, "Let the owner answer a watched agent's dialog from afar"),
		hookCommand(agent.UsageHook, "Note the cost that a status line is told, and pass its input on"),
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
			runHook(hookedAgent(agentArgument(args)), hook.Name(words[i]), slices.Contains(args, detachedFlag))
		}
	}
	return cmd
}

// detachedFlag marks the process that a permission hook has left behind to wait.
const detachedFlag = "--detached"

func runHook(a agent.Hooked, name hook.Name, detached bool) {
	runner := hookRunner(a)
	switch name {
	case agent.UsageHook:
		// The owner's own status line gets every byte, whatever becomes of the rest.
		var input bytes.Buffer
		_, _ = io.Copy(os.Stdout, io.TeeReader(os.Stdin, &input))
		runner.Run(name, hook.ReadInput(&input))
	case agent.PermissionHook:
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		defer stop()
		var err error
		if in := hook.ReadInput(os.Stdin); runner.Agent.Detached && !detached {
			err = detachPermissionHook(a.Name(), in)
		} else {
			err = runner.Permission(ctx, in, os.Stdout)
		}
		if err != nil {
			warn("hook permission: " + err.Error())
		}
	default:
		fmt.Print(runner.Run(name, hook.ReadInput(os.Stdin)))
	}
}

// detachPermissionHook runs the hook again in a process that outlives this one.
// That process gets none of our streams, since an agent waits until they close.
func detachPermissionHook(name agent.Name, in hook.Input) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "hook", string(agent.PermissionHook), "--agent", string(name), detachedFlag)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = io.WriteString(stdin, in.JSON.Raw)
	return errors.Join(err, stdin.Close(), cmd.Process.Release())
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

func isAgent(argv []string) bool { return all.Running(argv) != nil }

func hookRunner(a agent.Hooked) hook.Runner {
	off, _ := hook.ParseOff(settings.Lookup("WATCH_HOOKS_OFF"))
	return hook.Runner{
		Agent: a.Hooks(), Off: off, Now: time.Now(),
		Battery: machine.ReadBattery, Gateway: machine.ReadGateway,
		SyncConflict: configsync.Conflict, SyncTrouble: configsync.Trouble, StartSync: configsync.Detach,
		IsAgent: isAgent,
		Watched: func(ctx context.Context) (bool, error) {
			socket, _, pane := hook.Pane()
			if pane == "" {
				return false, nil
			}
			if socket == "" { // a pane's id means nothing on another server, so $TMUX comes first
				socket = terminal.Socket(settings.Lookup("WATCH_TMUX_SOCKET"))
			}
			label, err := terminal.New(socket, hook.Patience).Label(ctx, pane)
			return label != "" && !strings.EqualFold(label, "off"), err
		},
		Held: func(ctx context.Context, in hook.Input) (bool, error) {
			w, err := newWatcher()
			if err != nil {
				return false, err
			}
			return w.Holds(ctx, a.Name(), in.SessionID, in.Dir)
		},
		Summary: func(ctx context.Context, in hook.Input) (string, error) {
			others := slices.DeleteFunc(slices.Clone(all.Agents()), func(other agent.Agent) bool { return other.Name() == a.Name() })
			return wake.AfterCompaction(ctx, append([]agent.Agent{a}, others...), os.Getenv, in.Dir, in.SessionID, in.Transcript)
		},
	}
}
