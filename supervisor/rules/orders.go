package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/work/budget"
)

// Orders is what the owner said with `on`. A successor inherits it.
type Orders struct {
	// WorkID names the line of work, which goes on from one session to the next.
	WorkID string     `json:"line"`
	Named  agent.Name `json:"named,omitempty"`
	Until  time.Time  `json:"until,omitzero"`
	Revive bool       `json:"revive,omitempty"`
	// Quiet is the pane's own quiet time, and Say is added to its nudges.
	Quiet *time.Duration `json:"quiet,omitempty"`
	Say   string         `json:"say,omitempty"`

	// Tasks is the list's file.
	Tasks        string        `json:"tasks,omitempty"`
	Check        string        `json:"check,omitempty"`
	CheckTimeout time.Duration `json:"check_timeout,omitempty"`
	Budget       budget.Limit  `json:"budget,omitzero"`
	// WeekCap is a percentage.
	WeekCap float64 `json:"week_cap,omitempty"`
	// CountedFrom is when the count of tokens began. It is zero if nothing needs one.
	CountedFrom time.Time `json:"counted_from,omitzero"`
	// CountedIn has the latest sessions since then. The count itself is in a file, which may be behind.
	CountedIn []budget.Record `json:"counted_in,omitempty"`

	DeclineAfter  *time.Duration  `json:"decline_after,omitempty"`
	Fallbacks     []FallbackAgent `json:"fallbacks,omitempty"`
	FallbackAfter *time.Duration  `json:"fallback_after,omitempty"`
}

// Paced reports whether the next message follows a turn at once, and "done" is only a claim.
func (o Orders) Paced() bool { return o.Tasks != "" || o.Check != "" }

// Capped reports whether there is a limit on what the work may use.
func (o Orders) Capped() bool { return o.Budget != budget.Limit{} || o.WeekCap > 0 }

// Attentive reports whether the orders need a look every few seconds.
func (o Orders) Attentive() bool {
	return o.Paced() || o.Capped() || o.DeclineAfter != nil || len(o.Fallbacks) > 0
}

// Flags writes the orders as `on` takes them, but for --agent and --until.
func (o Orders) Flags() (words []string) {
	add := func(given bool, flag ...string) {
		if given {
			words = append(words, flag...)
		}
	}
	span := func(name string, d *time.Duration) {
		if d != nil {
			add(true, name, shortSpan(*d))
		}
	}
	add(o.Tasks != "", "--tasks", o.Tasks)
	add(o.Check != "", "--check", o.Check)
	add(o.CheckTimeout > 0, "--check-timeout", shortSpan(o.CheckTimeout))
	add(o.Budget != budget.Limit{}, "--budget", o.Budget.String())
	add(o.WeekCap > 0, "--week-cap", fmt.Sprintf("%g%%", o.WeekCap))
	span("--decline-after", o.DeclineAfter)
	for _, fallback := range o.Fallbacks {
		command := shellquote.Join(slices.Concat(fallback.Launcher, fallback.Command)...)
		if fallback.Named {
			command = string(fallback.Name) + ":" + command
		}
		add(true, "--fallback", command)
	}
	span("--fallback-after", o.FallbackAfter)
	span("--quiet", o.Quiet)
	add(o.Say != "", "--say", o.Say)
	add(o.Revive, "--revive")
	return words
}

// shortSpan writes 10m, and not 10m0s.
func shortSpan(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// Request is what `on` and `start` ask for. An order that is nil was not named, and an empty one is dropped.
type Request struct {
	Label Label
	Agent agent.Name
	// Drop drops the orders that are not named.
	Drop bool

	Until             *time.Time
	Revive            *bool
	Say, Tasks, Check *string
	CheckTimeout      *time.Duration
	Budget            *budget.Limit
	WeekCap           *float64
	Fallbacks         *[]FallbackAgent
	// For these three 0 means at once, so it takes Unset to drop them.
	Quiet, DeclineAfter, FallbackAfter *time.Duration
	// DefaultCheck is for a list that is given with no check.
	DefaultCheck string
}

// Unset stands for no span at all.
const Unset time.Duration = -1

// over lays the request over a pane's orders.
func (want Request) over(o Orders, now time.Time) Orders {
	if want.Drop {
		o = Orders{WorkID: o.WorkID, Named: o.Named}
	}
	setIfNamed(&o.Until, want.Until)
	setIfNamed(&o.Revive, want.Revive)
	setIfNamed(&o.Say, want.Say)
	setIfNamed(&o.Tasks, want.Tasks)
	if want.Tasks != nil && o.Tasks != "" && o.Check == "" {
		o.Check = want.DefaultCheck
	}
	setIfNamed(&o.Check, want.Check)
	setIfNamed(&o.CheckTimeout, want.CheckTimeout)
	setIfNamed(&o.Budget, want.Budget)
	setIfNamed(&o.WeekCap, want.WeekCap)
	setIfNamed(&o.Fallbacks, want.Fallbacks)
	o.Quiet, o.DeclineAfter = spanOver(o.Quiet, want.Quiet), spanOver(o.DeclineAfter, want.DeclineAfter)
	o.FallbackAfter = spanOver(o.FallbackAfter, want.FallbackAfter)
	switch {
	case !o.Paced() && !o.Capped():
		o.CountedFrom, o.CountedIn = time.Time{}, nil
	case o.CountedFrom.IsZero() || want.Budget != nil:
		o.CountedFrom, o.CountedIn = now, nil
	}
	return o
}

func setIfNamed[T any](order, named *T) {
	if named != nil {
		*order = *named
	}
}

func spanOver(order, named *time.Duration) *time.Duration {
	switch {
	case named == nil:
		return order
	case *named == Unset:
		return nil
	}
	return named
}

// ParseUntil reads --until: a span such as 8h, the next time that the clock
// shows 07:00 or 7am, or a time in RFC 3339.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if span, err := time.ParseDuration(text); err == nil && span > 0 {
		return now.Add(span), nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(now) {
		return at, nil
	}
	for _, layout := range []string{"15:04", "15:04:05", "3:04pm", "3pm"} {
		clock, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil {
			continue
		}
		for day := now.Day(); ; day++ {
			if at := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location()); at.After(now) {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("--until %q: want a time to come, such as 07:00 or 8h", text)
}
