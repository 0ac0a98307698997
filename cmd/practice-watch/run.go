package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/nosleep"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/systemd"
)

func newRunCommand() *cobra.Command {
	var resident bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Pass on a schedule until nothing is watched, for machines with no timer",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			w, err := newWatcher()
			if err != nil && !resident { // a service has nobody to read the error, so its passes tell the owner
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			var log runLog
			defer log.stayAwake(false)
			systemd.Ready()
			err = w.Run(ctx, supervisor.Host{Forever: resident, Report: log.report, Alive: systemd.Alive, Warn: warnOfError})
			switch {
			case errors.Is(err, supervisor.ErrRunning):
				warn(err.Error())
				return nil
			case err == nil && ctx.Err() == nil:
				fmt.Println(nothingWatched)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&resident, "resident", false, "stay when nothing is watched")
	return cmd
}

// runLog prints what each pass did, and a problem only when it is new.
type runLog struct {
	problems []string
	letSleep func()
}

func (l *runLog) report(r supervisor.Result, err error) {
	if err != nil {
		r.Problems = append(r.Problems, err)
	} else {
		l.stayAwake(slices.ContainsFunc(r.Panes, supervisor.Entry.AtWork))
	}
	var problems []string
	for _, problem := range r.Problems {
		if problems = append(problems, problem.Error()); !slices.Contains(l.problems, problem.Error()) {
			warn(problem.Error())
		}
	}
	l.problems = problems
	debug.FreeOSMemory() // it is resident all night, and mostly asleep
	for _, e := range r.Panes {
		if e.Step != rules.Nothing {
			fmt.Println(time.Now().Format(time.DateTime), passLine(e, true))
		}
	}
}

func (l *runLog) stayAwake(wanted bool) {
	switch {
	case wanted && l.letSleep == nil:
		var err error
		if l.letSleep, err = nosleep.Hold("an agent is being watched"); err != nil {
			warn(err.Error())
		}
	case !wanted && l.letSleep != nil:
		l.letSleep()
		l.letSleep = nil
	}
}

// serviceKeepsUp is false for a service that is installed, but whose passes have stopped or never began.
func serviceKeepsUp() bool {
	written, installed := serviceWritten()
	return installed && min(time.Since(written), time.Since(supervisor.LastPass())) < supervisor.TimerPeriod+supervisor.Grace
}

// namesCaller finds the variables that would make `run` pass for the pane's agent, whose answers are refused.
func namesCaller(entry string) bool {
	key, _, _ := strings.Cut(entry, "=")
	return key == "TMUX_PANE" || slices.ContainsFunc(all.Agents(), func(a agent.Agent) bool {
		announcing, announces := a.(agent.Announcing)
		return announces && key == announcing.SessionVariable()
	})
}

// ensurePasses starts `run` in the background if nothing else would pass. soon is
// for orders that cannot wait for a timer's next tick.
func ensurePasses(s settings.Settings, soon bool) error {
	if !bool(s.Autostart) || !soon && serviceKeepsUp() || supervisor.Running() {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path, mode := filepath.Join(dirs.State(), "run.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > 1<<20 {
		mode |= os.O_TRUNC
	}
	log, err := os.OpenFile(path, mode, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	run := exec.Command(self, "run")
	run.Stdout, run.Stderr, run.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	run.Env = slices.DeleteFunc(os.Environ(), namesCaller)
	if err := run.Start(); err != nil {
		return fmt.Errorf("the pane is watched, but `run` did not start: %w", err)
	}
	why := "no timer is running"
	if serviceKeepsUp() {
		why = "the timer's next pass may be minutes away"
	}
	fmt.Printf("%s, so started `practice-watch run` in the background (pid %d, log %s)\n", why, run.Process.Pid, path)
	return run.Process.Release()
}
