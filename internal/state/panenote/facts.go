package panenote

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
)

// Facts are what an agent has told its hooks about a session. A field that the
// agent never gave is empty.
type Facts struct {
	// PermissionMode is in the agent's own spelling. Claude Code calls its manual mode "default".
	PermissionMode string `json:"permission_mode,omitempty"`
	Model          string `json:"model,omitempty"`
	// Window is the size of the context window, in tokens.
	Window int `json:"window,omitempty"`
	// At is when any of these facts last changed.
	At time.Time `json:"at"`

	// Stopped is when the last turn ended. The fields below describe that moment.
	Stopped time.Time `json:"stopped,omitzero"`
	// Delegating is set if subagents or workflows were still running. A shell
	// command or a monitor in the background does not count.
	Delegating bool `json:"delegating,omitempty"`
	// WakeUps counts the agent's own pending wake-ups and loops.
	WakeUps int `json:"wake_ups,omitempty"`
	// NextWakeUp is the earliest of their times, if the agent gave any.
	NextWakeUp time.Time `json:"next_wake_up,omitzero"`
}

// ReadFacts returns what the hooks last said of a session.
func ReadFacts(sessionID string) (Facts, bool) {
	facts := store.Load[Facts](store.Facts.Path(sessionID))
	return facts, !facts.At.IsZero()
}

// WriteFacts replaces what is known of a session.
func WriteFacts(sessionID string, facts Facts) error {
	return store.Save(store.Facts.Path(sessionID), facts)
}

// Usage is what an agent's status line last said about a session's cost and the
// owner's plan. A field that the agent did not give is nil.
type Usage struct {
	// CostUSD is the session's total so far, by the agent's own prices.
	CostUSD  *float64  `json:"cost_usd,omitempty"`
	FiveHour *PlanUse  `json:"five_hour,omitempty"`
	Week     *PlanUse  `json:"week,omitempty"`
	At       time.Time `json:"at"`
}

// PlanUse is how much of one of the plan's limits is used.
type PlanUse struct {
	// Percent runs from 0 to 100.
	Percent float64   `json:"percent"`
	Resets  time.Time `json:"resets,omitzero"`
}

// ReadUsage returns what the status line last said in a session.
func ReadUsage(sessionID string) (Usage, bool) {
	usage := store.Load[Usage](store.Usage.Path(sessionID))
	return usage, !usage.At.IsZero()
}

// WriteUsage replaces a session's usage.
func WriteUsage(sessionID string, usage Usage) error {
	return store.Save(store.Usage.Path(sessionID), usage)
}
