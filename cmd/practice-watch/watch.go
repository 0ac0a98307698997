package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func init() {
	commands = append(commands, newOnCommand, newStartCommand, newWaitsCommand, newOffCommand)
}

// watchFlags are the flags that `on` and `start` share.
type watchFlags struct {
	agent              agentFlag
	until              string
	info, revive, keep bool
}

func (f *watchFlags) addTo(cmd *cobra.Command) {
	f.agent.addTo(cmd)
	cmd.Flags().StringVar(&f.until, "until", "", "stop nudging at this `TIME`, such as 07:00 or 8h")
	cmd.Flags().BoolVar(&f.info, "info", false, "give doorbells and marks, but no nudges")
	cmd.Flags().BoolVar(&f.revive, "revive", false, "start the agent again if it crashes")
	cmd.MarkFlagsMutuallyExclusive("info", "revive")
	cmd.MarkFlagsMutuallyExclusive("info", "until")
}

func (f *watchFlags) read(cmd *cobra.Command) (want rules.Request, err error) {
	want = rules.Request{Label: rules.On, Agent: f.agent.name(), Revive: f.revive, Keep: f.keep}
	if f.info {
		want.Label = rules.Info
	}
	if cmd.Flags().Changed("until") {
		if want.Until, err = rules.ParseUntil(f.until, clock.Now()); err != nil {
			return want, usage(err)
		}
	}
	return want, nil
}

func newOnCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "on [T]",
		Short: "Watch a pane that already runs an agent, and reset its nudge count",
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			want, err := flags.read(cmd)
			if err != nil {
				return err
			}
			w, pane, err := watcherAt(cmd, args)
			if err != nil {
				return err
			}
			e, err := w.Watch(cmd.Context(), pane, want)
			if err != nil {
				return err
			}
			if e.Agent == "" || e.State == agent.Ended {
				warn(fmt.Sprintf("no agent runs in %s yet: %s", pane, e.Reason))
			}
			return announce(w, e)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&flags.keep, "keep", false, "keep the pane's --revive, and an --until that is still to come")
	cmd.MarkFlagsMutuallyExclusive("keep", "until")
	cmd.MarkFlagsMutuallyExclusive("keep", "revive")
	return cmd
}

func announce(w *supervisor.Watcher, e supervisor.Entry) error {
	line := "watching " + e.Pane
	if e.Agent != "" {
		line += fmt.Sprintf(" (%s in %s)", e.Agent, screen.Inert(e.Dir))
	}
	if !e.Until.IsZero() {
		line += " until " + e.Until.Local().Format("Mon 15:04")
	}
	fmt.Println(line)
	return ensurePasses(w.Settings())
}

func newStartCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "start [--] AGENT [ARGS...]",
		Short: "Open an agent in a new tmux window or session, watched",
		Args:  cobra.MinimumNArgs(1),
		RunE: action(func(cmd *cobra.Command, argv []string) error {
			want, err := flags.read(cmd)
			if err != nil {
				return err
			}
			w, err := newWatcher()
			if err != nil {
				return err
			}
			if _, err := exec.LookPath(argv[0]); err != nil {
				return fmt.Errorf("cannot start %q: it is not a program on the PATH", argv[0])
			}
			var fresh []string
			if a := flags.agent.or(all.Running(argv)); a != nil {
				fresh, _ = witness.Fresh(a, argv, ".") // with none, the process table is asked later
			}
			e, err := w.Start(cmd.Context(), argv, fresh, ownPane(w), want)
			if err != nil {
				return err
			}
			if err := announce(w, e); err != nil {
				return err
			}
			if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
				time.Sleep(time.Second) // long enough to read the lines above
				return w.Server.Show(cmd.Context(), e.Pane)
			}
			fmt.Println("to see it:", shellquote.Join("tmux", "-S", w.Server.Socket, "attach", "-t", e.Pane))
			return nil
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (f *agentFlag) or(other agent.Agent) agent.Agent {
	if f.Agent != nil {
		return f.Agent
	}
	return other
}

func newWaitsCommand() *cobra.Command {
	return labelCommand("waits", "Hold a pane's nudges until the next `on`, with one alert", (*supervisor.Watcher).Hold, "waits: no nudges until the next `on`")
}

func newOffCommand() *cobra.Command {
	return labelCommand("off", "Take a pane off the watch", (*supervisor.Watcher).Release, "is off the watch")
}

func labelCommand(name, short string, label func(*supervisor.Watcher, context.Context, string) error, done string) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [T]",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			w, pane, err := watcherAt(cmd, args)
			if err != nil {
				return err
			}
			if err := label(w, cmd.Context(), pane); err != nil {
				return err
			}
			fmt.Println(pane, done)
			return nil
		}),
	}
}
