package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/observe/confine"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Ledger is all that the watcher remembers of a pane. It is stored on the pane.
type Ledger struct {
	Orders   Orders
	Watch    Watch
	Agent    Agent
	Turn     Turn
	Nudges   Nudges
	Delivery Delivery
	Limit    Limit
	Handover Handover
	Bells    Bells
	Alerts   Alerts
	Work     Work
	Answers  Answers
	Fallback Fallback
}

// Label is the pane option @watch.
type Label string

// The labels.
const (
	Off   Label = ""
	On    Label = "on"
	Waits Label = "waits"
	Info  Label = "info"
)

// ReadLabel takes a label as a person may have typed it. One that is not valid holds nudges.
func ReadLabel(text string) (label Label, valid bool) {
	switch label := Label(strings.ToLower(text)); label {
	case On, Waits, Info, Off:
		return label, true
	case "off":
		return Off, true
	}
	return Waits, false
}

// Watch is how the pane is watched.
type Watch struct {
	// Label is the label that the last pass saw.
	Label Label `json:"label,omitempty"`
	// Why is the reason for Waits.
	Why string `json:"why,omitempty"`
	// ByAgent means that the agent asked for the wait, so a person's reply ends it.
	ByAgent bool `json:"by_agent,omitempty"`
	// Since is when the wait began, or when the agent last ran `off` or `waits`.
	Since time.Time `json:"label_since,omitzero"`
	// Damaged means that the counts were lost, so nothing is typed until the next `on`.
	Damaged bool `json:"damaged,omitempty"`
}

// Agent is the program in the pane, and its crashes.
type Agent struct {
	// Slept is how long its machine had been asleep in all, at the last look.
	Slept   time.Duration `json:"slept,omitempty"`
	Process AgentProcess  `json:"tenant,omitzero"`
	// Vim is a process that has shown vim's insert mode since the last `on`.
	Vim      agent.Identity `json:"vim,omitzero"`
	Revivals []time.Time    `json:"revivals,omitempty"`
	// Respawning is the dead process whose place the last revival was to take.
	Respawning int `json:"respawning,omitempty"`
	// CutOffBy is what ended a revived agent, until it has been told.
	CutOffBy string `json:"cut_off_by,omitempty"`
}

// AgentProcess is the agent as it was last seen alive.
type AgentProcess struct {
	Name agent.Name     `json:"agent,omitempty"`
	ID   agent.Identity `json:"id,omitzero"`
	// Dir is the folder that it works in. Astray means that it has gone on into a worktree that nothing names.
	Dir    string `json:"dir,omitempty"`
	Astray bool   `json:"astray,omitempty"`
	// Launcher, then Command, start another like it. Any key in them is masked.
	Launcher []string `json:"launcher,omitempty"`
	Command  []string `json:"command,omitempty"`
	// Launched means that we started it, so those two are exactly what was run.
	Launched bool `json:"launched,omitempty"`
	// Limits is how it is confined, or nil if that has not been measured.
	Limits *confine.Limits `json:"limits,omitempty"`
	// Mode is its permission mode, in its own words.
	Mode string `json:"mode,omitempty"`
	// Remote means that it runs on another machine, or in a container.
	Remote bool `json:"remote,omitempty"`
	// Wrapper is the program that drew its screen, where --agent named it.
	Wrapper string `json:"wrapper,omitempty"`
	// Wraps means that this is a script, which has had the agent running under it.
	Wraps bool `json:"wraps,omitempty"`
	// Env has the variables that say where its files and its provider are. It never holds a key.
	Env []string `json:"env,omitempty"`
	// Keys has the names of the variables that held keys.
	Keys       []string `json:"keys,omitempty"`
	SessionID  string   `json:"session_id,omitempty"`
	Transcript string   `json:"transcript,omitempty"`
	// Seen is on tmux's clock, and is set only where a crash is to be revived. It may lag by a minute in which nobody typed.
	Seen time.Time `json:"seen,omitzero"`
}

// Turn is the state that the pane was last seen in.
type Turn struct {
	State agent.State `json:"state,omitempty"`
	Since time.Time   `json:"since,omitzero"`
	// ID names the turn or dialog that the state is about. While the agent works it
	// is a fingerprint of its progress, which last changed at Moved.
	ID    string    `json:"turn,omitempty"`
	Moved time.Time `json:"moved,omitzero"`
	// Overruled is a turn whose interruption or answer no longer counts.
	Overruled string `json:"settled,omitempty"`
	// IsOurs means that a message of ours began the present turn.
	IsOurs bool `json:"ours,omitempty"`
}

// Nudges counts the nudges since the last `on`, or since the task was given.
type Nudges struct {
	Count int `json:"nudges,omitempty"`
	// Recent holds the times of the last three nudges for idleness.
	Recent []time.Time `json:"recent,omitempty"`
	// Retries counts errors in a row with no work between.
	Retries int `json:"retries,omitempty"`
	// Fruitless counts the nudges in a row that followed a turn with no work.
	Fruitless int `json:"fruitless,omitempty"`
	// Reply is a fingerprint of the agent's reply to the nudge before the last.
	Reply string `json:"reply,omitempty"`
}

// Delivery is our last message.
type Delivery struct {
	Sending *Sending `json:"sending,omitempty"`
	// LatePaste is a paste that was given up for lost. A busy agent may yet show it, or record it if it had its Enter.
	LatePaste *Sending `json:"undrawn,omitempty"`
	// Sent is when a look found that the agent had taken our last message. That can be
	// long after Pasted, and after the whole turn that the message began.
	Sent   time.Time `json:"sent,omitzero"`
	Pasted time.Time `json:"pasted,omitzero"`
	// Record is the transcript's fingerprint just before that message.
	Record string `json:"sent_after,omitempty"`
	// Failures counts the messages in a row that were not submitted.
	Failures int       `json:"failures,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

// TurnBegan is the earliest that the agent can have acted on our last message.
func (d Delivery) TurnBegan() time.Time { return cmp.Or(d.Pasted, d.Sent) }

// Sending is a message on its way, with what to record once it is taken.
type Sending struct {
	message.Intent
	Step           Step               `json:"step"`
	Bookmarks      doorbell.Bookmarks `json:"bookmarks,omitzero"`
	ReportedTokens int                `json:"marked,omitempty"`
	Fruitless      int                `json:"fruitless,omitempty"`
	Reply          string             `json:"reply,omitempty"`
	// MixedAt is the receipt of our last key before the message was seen in the box with other text.
	// While no other receipt follows, no Enter of ours can have submitted it.
	MixedAt string `json:"mixed_at,omitempty"`
	// Note is for the history.
	Note string `json:"note,omitempty"`
	// IsCommand means that the text is one of the agent's own slash commands.
	IsCommand bool `json:"is_command,omitempty"`
}

// Limit is the usage limit that the agent is under.
type Limit struct {
	Deadline *Deadline `json:"limit,omitempty"`
	// Resumes counts limits in a row with no work between.
	Resumes int `json:"resumes,omitempty"`
}

// Deadline is a usage limit's reset time, fixed when its banner first appeared.
type Deadline struct {
	Banner   string    `json:"banner"`
	Seen     time.Time `json:"seen"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// Escaped means that its menu has had its one Escape.
	Escaped bool `json:"escaped,omitempty"`
	// Cancelled means that the agent's own wait for the reset has had its one Escape.
	Cancelled bool `json:"cancelled,omitempty"`
}

// Receipt is left on the pane with the one Escape that a limit's menu gets.
func (d *Deadline) Receipt() string { return "escape " + timeKey(d.Seen) }

// CancelReceipt is the same for the Escape that cancels the agent's own wait.
func (d *Deadline) CancelReceipt() string { return "cancel " + timeKey(d.Seen) }

// Handover is the move of the work to a fresh session.
type Handover struct {
	// Count is how many handovers there have been since the last `on`.
	Count int `json:"chain,omitempty"`
	// File is the handoff that was asked for: at the box if Asked, and through a hook if Hinted.
	File string `json:"handoff,omitempty"`
	// InReply means that the agent may write no file, and was asked for its handoff in words.
	InReply  bool       `json:"in_reply,omitempty"`
	Asked    bool       `json:"asked,omitempty"`
	Hinted   bool       `json:"hinted,omitempty"`
	UnderWay *Successor `json:"handover,omitempty"`
}

// Successor is the agent that is to take over.
type Successor struct {
	// File is its handoff, or empty if the wake summary goes alone.
	File string `json:"file,omitempty"`
	// InReply means that the handoff is the old agent's last reply.
	InReply bool `json:"in_reply,omitempty"`
	// Shift is set if it is another agent.
	Shift *Shift `json:"shift,omitempty"`
	// Tag finds its pane, even if the watcher died as it launched it.
	Tag      string `json:"tag"`
	Launched bool   `json:"launched,omitempty"`
	// PastBudget means that the owner asked for it when the budget was already used up.
	PastBudget bool `json:"past_budget,omitempty"`
	// Since is when it was first waited for.
	Since time.Time `json:"since,omitzero"`
}

// Bells is what the doorbells and marks have reported.
type Bells struct {
	Bookmarks doorbell.Bookmarks `json:"bookmarks,omitzero"`
	Rings     []time.Time        `json:"rings,omitempty"`
	// IdleArmed means that a person has spoken since the idle mark last fired.
	IdleArmed bool `json:"armed,omitempty"`
	// ReportedTokens is the highest context mark that the agent has been told of.
	ReportedTokens int `json:"marked,omitempty"`
}

// Alerts is what the owner has heard, or is owed.
type Alerts struct {
	// Trouble is something that went wrong while acting.
	Trouble *Alert `json:"trouble,omitempty"`
	// News are notices of things that are over, which have yet to go out.
	News []Alert `json:"news,omitempty"`
	// Alerted has the key of the last alert on each topic.
	Alerted map[Topic]string `json:"told,omitempty"`
}

// clone is a copy that can be changed without changing l.
func (l Ledger) clone() Ledger {
	l.Agent.Revivals = slices.Clone(l.Agent.Revivals)
	l.Nudges.Recent = slices.Clone(l.Nudges.Recent)
	l.Bells.Rings = slices.Clone(l.Bells.Rings)
	l.Alerts.News, l.Answers.Declines = slices.Clone(l.Alerts.News), slices.Clone(l.Answers.Declines)
	l.Answers.Words = copyOf(l.Answers.Words)
	l.Fallback.LimitedUntil, l.Fallback.OutUntil = maps.Clone(l.Fallback.LimitedUntil), maps.Clone(l.Fallback.OutUntil)
	l.Limit.Deadline, l.Delivery.Sending = copyOf(l.Limit.Deadline), copyOf(l.Delivery.Sending)
	l.Handover.UnderWay = copyOf(l.Handover.UnderWay)
	alerted := map[Topic]string{}
	maps.Copy(alerted, l.Alerts.Alerted)
	l.Alerts.Alerted = alerted
	return l
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// stuck reports whether a message of ours stands in the box for a person to deal with.
func (l Ledger) stuck() bool {
	sending, trouble := l.Delivery.Sending, l.Alerts.Trouble
	return sending != nil && trouble != nil && trouble.Key == sending.Token
}
