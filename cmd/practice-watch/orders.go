package main

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// orderFlags are the flags that `on` and `start` share. An empty value drops an order.
type orderFlags struct {
	agent        agentFlag
	info, revive bool
	fallbacks    []string
}

func (f *orderFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.String("until", "", "stop at this `TIME`, such as 7am or 8h")
	flags.String("tasks", "", "give the agent the tasks in this Markdown `FILE`, one at a time")
	flags.String("check", "", "accept \"done\" only if this `COMMAND` passes; it runs the agent's code with your rights")
	flags.String("check-timeout", "", "fail a check after this `SPAN` (default 30m)")
	flags.String("budget", "", "stop after this `AMOUNT`: tokens such as 20M, or a cost such as 15usd")
	flags.String("week-cap", "", "stop once this `SHARE` of the plan's week is used, such as 60%")
	flags.String("decline-after", "", "decline a permission or a question that nobody has answered in this `SPAN`")
	flags.StringArrayVar(&f.fallbacks, "fallback", nil, "at a long limit, hand the work to this `COMMAND`; may be given several times")
	flags.String("fallback-after", "", "fall back if the reset is more than this `SPAN` away (default 30m)")
	flags.BoolVar(&f.revive, "revive", false, "start the agent again after a crash or a reboot")
	flags.String("quiet", "", "this pane's own quiet time, a `SPAN` such as 5m")
	flags.String("say", "", "add this `TEXT` to each nudge")
	flags.BoolVar(&f.info, "info", false, "give doorbells and marks, but no nudges")
	f.agent.addTo(cmd)
	for _, order := range []string{"revive", "until", "tasks", "check", "decline-after", "fallback", "say"} {
		cmd.MarkFlagsMutuallyExclusive("info", order)
	}
}

func (f *orderFlags) read(cmd *cobra.Command) (rules.Request, error) {
	r := orderReader{cmd: cmd}
	want := rules.Request{
		Label: rules.On, Agent: f.agent.name(),
		Until:         order(&r, "until", time.Time{}, func(text string) (time.Time, error) { return rules.ParseUntil(text, clock.Now()) }),
		Tasks:         order(&r, "tasks", "", func(path string) (string, error) { return tasks.Resolve(path), tasks.Validate(path) }),
		Check:         order(&r, "check", "", parseCheck),
		Say:           order(&r, "say", "", storableText),
		CheckTimeout:  order(&r, "check-timeout", 0, parseTimeout),
		Budget:        order(&r, "budget", budget.Limit{}, budget.Parse),
		WeekCap:       order(&r, "week-cap", 0, budget.ParseShare),
		Quiet:         order(&r, "quiet", rules.Unset, parseSpan),
		DeclineAfter:  order(&r, "decline-after", rules.Unset, parseSpan),
		FallbackAfter: order(&r, "fallback-after", rules.Unset, parseSpan),
	}
	if f.info {
		want.Label = rules.Info
	}
	if cmd.Flags().Changed("revive") {
		want.Revive = &f.revive
	}
	if cmd.Flags().Changed("fallback") {
		fallbacks, err := parseFallbacks(f.fallbacks)
		want.Fallbacks, r.err = &fallbacks, errors.Join(r.err, err)
	}
	return want, r.err
}

// orderReader keeps the first error.
type orderReader struct {
	cmd *cobra.Command
	err error
}

// order is nil if its flag was not given, and none if that was empty.
func order[T any](r *orderReader, name string, none T, parse func(string) (T, error)) *T {
	flag := r.cmd.Flags().Lookup(name)
	switch {
	case !flag.Changed || r.err != nil:
		return nil
	case strings.TrimSpace(flag.Value.String()) == "":
		return &none
	}
	value, err := parse(flag.Value.String())
	if err != nil && !strings.HasPrefix(err.Error(), "--") {
		err = fmt.Errorf("--%s: %w", name, err)
	}
	r.err = err
	return &value
}

func parseSpan(text string) (time.Duration, error) {
	const longest = 30 * 24 * time.Hour
	span, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || span < 0 || span > longest {
		return 0, fmt.Errorf("%q is no span: want one such as 90s, 10m or 2h, of at most 30 days", text)
	}
	return span, nil
}

func parseTimeout(text string) (time.Duration, error) {
	span, err := parseSpan(text)
	if err == nil && span == 0 {
		return 0, errors.New("want more than 0")
	}
	return span, err
}

// maxOrder bounds each text that an order puts in the ledger.
const maxOrder = 4000

var errKeyInOrder = errors.New("it holds a key, which is never stored; put the key in the environment or in a script")

func storableText(text string) (string, error) {
	switch {
	case len(text) > maxOrder:
		return "", fmt.Errorf("it is longer than %d bytes", maxOrder)
	case mask.Holds(text):
		return "", errKeyInOrder
	}
	return text, nil
}

// parseCheck has the shell read the command without running it, since a typo would fail every task.
func parseCheck(text string) (string, error) {
	if _, err := storableText(text); err != nil {
		return "", err
	}
	if said, err := exec.Command("/bin/sh", "-n", "-c", text).CombinedOutput(); err != nil {
		return "", fmt.Errorf("sh cannot read it: %s", cmp.Or(strings.TrimSpace(string(said)), err.Error()))
	}
	return text, nil
}

// addDefaultCheck gives WATCH_CHECK to a request for a list that names no check.
func addDefaultCheck(want *rules.Request, s settings.Settings) (err error) {
	if want.Tasks == nil || want.Check != nil || s.Check == "" {
		return nil
	}
	want.DefaultCheck, err = parseCheck(s.Check)
	if err != nil {
		return usage(fmt.Errorf("WATCH_CHECK: %w", err))
	}
	return nil
}

func parseFallbacks(texts []string) (fallbacks []rules.FallbackAgent, err error) {
	const most = 8
	if len(texts) > most {
		return nil, fmt.Errorf("--fallback: want %d at most", most)
	}
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		fallback, err := parseFallback(text)
		if err != nil {
			return nil, fmt.Errorf("--fallback %q: %w", mask.Secrets(text), err)
		}
		fallbacks = append(fallbacks, fallback)
	}
	return fallbacks, nil
}

// parseFallback reads COMMAND or AGENT:COMMAND. No shell runs it, so only quotes have a meaning.
func parseFallback(text string) (f rules.FallbackAgent, err error) {
	name, rest, _ := strings.Cut(text, ":")
	named, _ := all.Named(agent.Name(name))
	if named != nil && rest != "" {
		text, f.Named = rest, true
	} else {
		named = nil
	}
	if _, err := storableText(text); err != nil {
		return f, err
	}
	argv, err := shellquote.Split(text)
	if err != nil || len(argv) == 0 {
		return f, errors.Join(errors.New("it is no command"), err)
	}
	if mask.ArgvHolds(argv) {
		return f, errKeyInOrder
	}
	// A timer's pass, and the agent that is left, may each have another PATH.
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return f, fmt.Errorf("%s is not a program on the PATH", argv[0])
	}
	a, launcher, command := witness.Given(append([]string{absolute(path)}, argv[1:]...), named)
	if a == nil || len(command) == 0 {
		return f, errors.New("it does not start an agent that is known; if a wrapper hides one, write AGENT:COMMAND")
	}
	f.Name, f.Launcher, f.Command = a.Name(), launcher, command
	return f, nil
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
