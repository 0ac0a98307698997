package budget

import (
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Used is what a line of work has used since its order was given. Tokens and USD never fall.
type Used struct {
	Tokens int64
	USD    float64
	// WeekPercent is the plan's weekly use, by everything on that plan.
	WeekPercent float64

	TokensGauge, CostGauge, WeekGauge Gauge
}

// Gauge says whether a figure can be trusted.
type Gauge struct {
	State GaugeState
	// Why and Fix are set unless it is Measured.
	Why, Fix string
}

// GaugeState is whether a figure is being measured.
type GaugeState string

// The states of a gauge.
const (
	Measured GaugeState = "measured"
	// Pending means that the agent has recorded nothing yet, as before its first
	// answer. If that outlasts a turn, the figure cannot be measured.
	Pending      GaugeState = "pending"
	Unmeasurable GaugeState = "unmeasurable"
)

// Of returns the share of a limit that is used, where 1 is all of it, and the gauge behind that.
func (u Used) Of(limit Limit) (float64, Gauge) {
	switch {
	case limit.USD > 0:
		return u.USD / limit.USD, u.CostGauge
	case limit.Tokens > 0:
		return float64(u.Tokens) / float64(limit.Tokens), u.TokensGauge
	}
	return 0, Gauge{State: Measured}
}

const (
	// tolerated is how many responses in a row may lack a figure. One that failed or was interrupted has none.
	tolerated = 3
	// maxLag is how far a status line's figure may be behind the last response.
	maxLag = 15 * time.Minute
)

// used sums up. current is nil if the pane's session is not known, and readErr is why it could not be read.
func (m *Meter) used(source Source, current *session, readErr error, now time.Time) Used {
	u := Used{Tokens: m.state.Tokens, USD: m.state.USD}
	week := m.state.Weeks[source.name()]
	if week.ResetsAt.IsZero() || now.Before(week.ResetsAt) {
		u.WeekPercent = week.Percent
	}
	u.TokensGauge = tokensGauge(source, current, readErr)
	u.CostGauge, u.WeekGauge = u.TokensGauge, u.TokensGauge
	metered, ok := source.Agent.(agent.Metered)
	if !ok {
		return u
	}
	reports, answered := metered.Reports(), u.TokensGauge.State == Measured
	switch {
	case !reports.Cost:
		u.CostGauge = Gauge{Unmeasurable, fmt.Sprintf("%s reports no cost", source.name()), "give the budget in tokens, as in --budget 20M"}
	case answered && !current.reportsCost():
		u.CostGauge = current.lacks("cost", reports.CostFix, now)
	case u.CostGauge.State == Pending:
		u.CostGauge.Fix = reports.CostFix
	}
	switch {
	case !reports.Week:
		u.WeekGauge = Gauge{Unmeasurable, fmt.Sprintf("%s reports no weekly use", source.name()), "use --budget instead"}
	case answered && (week.At.IsZero() || current.LastResponse.Sub(week.At) > maxLag):
		u.WeekGauge = current.lacks("weekly use", reports.WeekFix, now)
	case u.WeekGauge.State == Pending:
		u.WeekGauge.Fix = reports.WeekFix
	}
	return u
}

func tokensGauge(source Source, current *session, readErr error) Gauge {
	const findIt = "run `practice-watch hook install`, so that the agent names its session"
	_, metered := source.Agent.(agent.Metered)
	switch {
	case source.Agent == nil:
		return Gauge{Pending, "no agent runs in the pane", "start one"}
	case !metered:
		return Gauge{Unmeasurable, fmt.Sprintf("%s's records have no token counts", source.name()), "use --until instead"}
	case current == nil:
		return Gauge{Pending, "the agent's session has not been found", findIt}
	case readErr != nil:
		return Gauge{Unmeasurable, "the agent's record cannot be read: " + readErr.Error(), "run `practice-watch doctor`"}
	case current.Uncounted >= tolerated:
		return Gauge{Unmeasurable, "the agent's last answers have no token counts", "use a provider that reports usage, or --until instead"}
	case current.LastResponse.IsZero():
		return Gauge{Pending, "the agent's record has no answer yet", findIt}
	}
	return Gauge{State: Measured}
}

func (s *session) reportsCost() bool {
	if s.TotalAt.IsZero() {
		return s.Priced && s.Unpriced < tolerated
	}
	return s.LastResponse.Sub(s.TotalAt) <= maxLag
}

// lacks describes a missing figure. It may come a moment after a session's first response.
func (s *session) lacks(figure, fix string, now time.Time) Gauge {
	gauge := Gauge{Unmeasurable, fmt.Sprintf("%s is not reporting its %s", s.Agent, figure), fix}
	if s.FirstResponse.After(now.Add(-30 * time.Second)) {
		gauge.State = Pending
	}
	return gauge
}
