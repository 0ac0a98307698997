package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/supervisor"
)

func newOnCommand() *cobra.Command {
	var flags orderFlags
	var panes targets
	keep := true
	cmd := &cobra.Command{
		Use:   "on [T...]",
		Short: "Watch a pane that already runs an agent, give it orders, and reset its counts",
		Example: `  practice-watch on %3 --until 7am
  practice-watch on shop --tasks TONIGHT.md --check 'go test ./...' --budget 20M
  practice-watch on --all --revive --decline-after 10m --fallback codex`,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			want, err := flags.read(cmd)
			if err != nil {
				return usage(err)
			}
			want.Drop = !keep
			return panes.each(cmd, args, func(w *supervisor.Watcher, pane string) error {
				if err := addDefaultCheck(&want, w.Settings()); err != nil {
					return err
				}
				e, restrained, err := w.Watch(cmd.Context(), pane, want)
				if err != nil {
					return err
				}
				if restrained {
					warn("a watched agent ran this with nobody at its keys, so no count was reset and no order was loosened")
				}
				if e.Agent == "" || e.State == agent.Ended {
					warn(fmt.Sprintf("no agent runs in %s yet: %s", pane, e.Reason))
				}
				return announce(w, e)
			})
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&panes.all, "all", false, "every pane that runs an agent")
	cmd.Flags().BoolVar(&keep, "keep", keep, "keep the orders that are not named; --keep=false drops them")
	return cmd
}

func announce(w *supervisor.Watcher, e supervisor.Entry) error {
	line, orders := "watching "+e.Pane, e.Orders
	if e.Agent != "" {
		line += fmt.Sprintf(" (%s in %s)", e.Agent, screen.Inert(e.Dir))
	}
	if !e.Until.IsZero() {
		line += " until " + e.Until.Local().Format("Mon 15:04")
	}
	fmt.Println(line)
	if words := orders.Flags(); len(words) > 0 {
		fmt.Println("with", screen.Inert(shellquote.Join(words...)))
	}
	if orders.Check != "" {
		fmt.Println("the check runs code that the agent wrote, with your rights, and asks nobody")
	}
	return ensurePasses(w.Settings(), orders.Attentive())
}

func newStartCommand() *cobra.Command {
	var flags orderFlags
	cmd := &cobra.Command{
		Use:   "start [--] AGENT [ARGS...]",
		Short: "Open an agent in a new tmux window or session, watched",
		Example: `  practice-watch start --until 7am claude
  practice-watch start --tasks TONIGHT.md --check 'make test' codex -m gpt-5.5`,
		Args: cobra.MinimumNArgs(1),
		RunE: action(func(cmd *cobra.Command, argv []string) error {
			want, err := flags.read(cmd)
			if err := cmp.Or(err, misplacedOrder(cmd, argv)); err != nil {
				return usage(err)
			}
			w, err := newWatcher()
			if err != nil {
				return err
			}
			if _, err := exec.LookPath(argv[0]); err != nil {
				return fmt.Errorf("cannot start %q: it is not a program on the PATH", argv[0])
			}
			if strings.Contains(argv[0], "/") { // a successor may start in another folder
				argv[0] = absolute(argv[0])
			}
			if err := addDefaultCheck(&want, w.Settings()); err != nil {
				return err
			}
			e, err := w.Start(cmd.Context(), argv, w.OwnPane(), want)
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

// misplacedOrder finds a flag of ours that stands after the agent, where the agent would get it.
func misplacedOrder(cmd *cobra.Command, argv []string) error {
	if cmd.ArgsLenAtDash() == 0 {
		return nil
	}
	for _, word := range argv {
		if word == "--" {
			break
		}
		option, _, _ := strings.Cut(word, "=")
		name, isFlag := strings.CutPrefix(option, "--")
		agentsHaveIt := name == "agent" || name == "help"
		if isFlag && !agentsHaveIt && cmd.Flags().Lookup(name) != nil {
			return fmt.Errorf("%s would go to %s: put it before the agent, or write `start -- %[2]s …` if it is the agent's own", option, argv[0])
		}
	}
	return nil
}

func newWaitsCommand() *cobra.Command {
	return labelCommand("waits", "Hold a pane's nudges, with one alert", (*supervisor.Watcher).Hold,
		"waits: no nudges until the next `on`", "waits: put your question to the owner, and end your turn")
}

func newOffCommand() *cobra.Command {
	return labelCommand("off", "Take a pane off the watch; from its own agent, say that the work is done", (*supervisor.Watcher).Release,
		"is off the watch", "stays on the watch until its work is accepted: end your turn (the owner can run `off` from another pane)")
}

// labelCommand prints toAgent where label reports that it has only heard the pane's own agent.
func labelCommand(name, short string, label func(*supervisor.Watcher, context.Context, string) (bool, error), done, toAgent string) *cobra.Command {
	panes := targets{watchedOnly: true}
	cmd := &cobra.Command{
		Use:   name + " [T...]",
		Short: short,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			return panes.each(cmd, args, func(w *supervisor.Watcher, pane string) error {
				heard, err := label(w, cmd.Context(), pane)
				switch {
				case err != nil:
				case heard:
					fmt.Println(pane, toAgent)
				default:
					fmt.Println(pane, done)
				}
				return err
			})
		}),
	}
	cmd.Flags().BoolVar(&panes.all, "all", false, "every watched pane")
	return cmd
}
