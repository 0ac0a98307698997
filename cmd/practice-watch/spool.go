package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/inbox/spool"
)

type spoolFlags struct {
	spool.Options
	match, line, healthy          string
	json, once, status, keepAlive bool
}

func newSpoolCommand() *cobra.Command {
	f := spoolFlags{Options: spool.Options{Every: time.Minute, Timeout: 90 * time.Second, HealthEvery: 30 * time.Minute, Warn: warn}}
	cmd := &cobra.Command{
		Use:   "spool --spool FILE (--match REGEX | --json) [--line TEMPLATE] -- COMMAND…",
		Short: "Copy new items from a remote inbox into a file that a doorbell can watch",
		Long: `Run COMMAND, which must only peek at a remote inbox, again and again, and append
one line to FILE for each item that has not been seen before.`,
		Example: `  practice-watch spool --spool comms/prs.log --json --line '#{number} {title}' \
    --keep-alive -- gh pr list --json id,number,title
  practice-watch spool --spool comms/prs.log --status`,
		DisableFlagsInUseLine: true,
		RunE:                  action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Path, "spool", "", "the `FILE` to append to")
	flags.StringVar(&f.match, "match", "", "each match of this multi-line `REGEX` is an item; it needs a group named id")
	flags.BoolVar(&f.json, "json", false, "the output's first JSON value is a list of objects with an id")
	flags.StringVar(&f.line, "line", "", "the line to write, as a `TEMPLATE` such as 'from={from} id={id}' (default the whole item)")
	flags.StringVar(&f.healthy, "healthy", "", "a run whose output lacks this `REGEX` has failed")
	flags.IntVar(&f.Keep, "keep", 500, "remember the last `N` ids, and all that are still in the inbox")
	flags.IntVar(&f.Tolerate, "tolerate", 3, "write a health line after `N` failed runs in a row")
	flags.Var(spoolDuration{&f.Every, time.Second}, "every", "wait `SECONDS` between runs")
	flags.Var(spoolDuration{&f.Timeout, time.Second}, "timeout", "end a run after `SECONDS`")
	flags.Var(spoolDuration{&f.HealthEvery, time.Minute}, "health-every", "repeat a health line at most once in `MINUTES`")
	flags.Var(spoolDuration{&f.Remind, time.Minute}, "remind", "write one waiting line for an item still there after `MINUTES`")
	flags.BoolVar(&f.once, "once", false, "poll once and exit")
	flags.BoolVar(&f.status, "status", false, "exit 0 if the spool's poller runs and is fresh")
	flags.BoolVar(&f.keepAlive, "keep-alive", false, "start a poller in the background unless one runs, and return")
	return cmd
}

func (f *spoolFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return usage(err)
	}
	switch {
	case f.status:
		return printSpoolStatus(f.Path)
	case f.keepAlive:
		self, err := os.Executable()
		if err != nil {
			return err
		}
		dash := len(os.Args) - len(args) - 1
		if err := spool.KeepAlive(f.Options, slices.Concat([]string{self}, os.Args[1:dash], []string{"--keep-alive=false"}, os.Args[dash:])); err != nil {
			return err
		}
		return printSpoolStatus(f.Path)
	}
	err := f.poll(cmd)
	if running := (*spool.RunningError)(nil); errors.As(err, &running) {
		fmt.Println(running)
		return nil
	}
	return err
}

func (f *spoolFlags) check(cmd *cobra.Command, args []string) (err error) {
	switch {
	case f.Path == "" || strings.HasSuffix(f.Path, "/"):
		return errors.New("name the file to append to with --spool FILE")
	case strings.HasPrefix(f.Path, "~/"):
		return errors.New("the shell did not expand the ~ in --spool; write the path in full")
	case f.once && f.keepAlive, f.status && (f.once || f.keepAlive):
		return errors.New("use only one of --once, --status and --keep-alive")
	case f.status:
		return nil
	case len(args) == 0 || cmd.ArgsLenAtDash() != 0:
		return errors.New("put the peek command last, after --")
	case f.json == (f.match != ""):
		return errors.New("use either --match REGEX or --json")
	case f.Keep < 0:
		return errors.New("--keep: want 0 or more")
	case f.Tolerate < 1:
		return errors.New("--tolerate: want 1 or more")
	case f.Every == 0 || f.Timeout == 0:
		return errors.New("--every and --timeout: want more than 0 seconds")
	}
	f.Command = args
	if f.json {
		f.Format = spool.JSON(f.line)
	} else if f.Format, err = spool.Matching(f.match, f.line); err != nil {
		return fmt.Errorf("--match: %w", err)
	}
	if f.healthy != "" {
		if f.Healthy, err = spool.Pattern(f.healthy); err != nil {
			return fmt.Errorf("--healthy: %w", err)
		}
	}
	return nil
}

func (f *spoolFlags) poll(cmd *cobra.Command) error {
	// The peek command has a session of its own, so a signal reaches it only through us.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	defer stop()
	poller, err := spool.Open(f.Options)
	if err != nil {
		return err
	}
	defer poller.Close()
	if f.once {
		return poller.Poll(ctx)
	}
	return poller.Run(ctx)
}

func printSpoolStatus(path string) error {
	description, ok, err := spool.Status(path)
	if err != nil {
		return err
	}
	fmt.Println(description)
	if !ok {
		return errSaid
	}
	return nil
}

// spoolDuration is a flag that takes a bare number of its unit, or a duration such as 90s.
type spoolDuration struct {
	value *time.Duration
	unit  time.Duration
}

func (d spoolDuration) Type() string { return "duration" }

func (d spoolDuration) String() string {
	return strconv.FormatFloat(float64(*d.value)/float64(d.unit), 'f', -1, 64)
}

func (d spoolDuration) Set(text string) error {
	const year = 365 * 24 * time.Hour
	n, err := strconv.ParseFloat(text, 64)
	length := n * float64(d.unit)
	if err != nil {
		var written time.Duration
		written, err = time.ParseDuration(text)
		length = float64(written)
	}
	if inRange := length >= 0 && length <= float64(year); err != nil || !inRange {
		return errors.New("want a number, or a duration such as 90s or 5m, of at most a year")
	}
	*d.value = time.Duration(length)
	return nil
}
