package hook

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

// noteFacts tells the watcher what the input says about the session. Most hooks
// bring no news, and then nothing is written.
func (r Runner) noteFacts(name Name, in Input) error {
	if r.Agent.Facts == nil || in.SessionID == "" {
		return nil
	}
	said := r.Agent.Facts(in.JSON)
	old, _ := panenote.ReadFacts(in.SessionID)
	facts := old
	if name == agent.SessionStartHook && !in.Compacted {
		facts = panenote.Facts{At: old.At} // a resumed session is in a new process, with settings of its own
	}
	facts.PermissionMode = cmp.Or(said.PermissionMode, facts.PermissionMode)
	facts.Model = cmp.Or(said.Model, facts.Model)
	facts.Window = cmp.Or(said.Window, facts.Window)
	if name == agent.StopHook {
		facts.Stopped, facts.Delegating = r.Now, said.Delegating
		facts.WakeUps, facts.NextWakeUp = len(said.WakeUps), earliest(said.WakeUps)
	}
	if facts == old {
		return nil
	}
	facts.At = r.Now
	return panenote.WriteFacts(in.SessionID, facts)
}

// earliest passes over the times that are not known.
func earliest(times []time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// noteUsage keeps what a status line is told about cost and the plan's limits.
func (r Runner) noteUsage(in Input) error {
	if in.SessionID == "" {
		return nil
	}
	usage := panenote.Usage{
		FiveHour: planUse(in.JSON.Get("rate_limits.five_hour")),
		Week:     planUse(in.JSON.Get("rate_limits.seven_day")),
		At:       r.Now,
	}
	if cost := in.JSON.Get("cost.total_cost_usd"); cost.Type == gjson.Number {
		usage.CostUSD = &cost.Num
	}
	return panenote.WriteUsage(in.SessionID, usage)
}

func planUse(limit gjson.Result) *panenote.PlanUse {
	percent := limit.Get("used_percentage")
	if percent.Type != gjson.Number {
		return nil
	}
	return &panenote.PlanUse{Percent: percent.Num, Resets: agent.HookTime(limit.Get("resets_at"))}
}
