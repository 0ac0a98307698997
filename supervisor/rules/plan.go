package rules

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/state/history"
)

// Step is the one thing that a pass does to a pane.
type Step string

// The steps that press a key.
const (
	Nudge       Step = "nudge"
	Retry       Step = "retry"
	Resume      Step = "resume"
	CarryOn     Step = "carry-on"
	GiveTask    Step = "task"
	Reword      Step = "reword"
	SendBack    Step = "send-back"
	WindDown    Step = "wind-down"
	Ring        Step = "ring"
	IdleMark    Step = "idle-mark"
	ContextMark Step = "context-mark"
	Ask         Step = "ask-handover"
	Send        Step = "send"
	Relay       Step = "relay"
	Finish      Step = "finish"
	// These three press Escape.
	CloseMenu  Step = "close-menu"
	CancelWait Step = "cancel-wait"
	Decline    Step = "decline"
)

// The steps that press none.
const (
	Nothing      Step = "none"
	Tell         Step = "alert"
	TakeBack     Step = "take-back"
	Hint         Step = "hint-handover"
	HintWindDown Step = "hint-wind-down"
	// Answer goes through the agent's own channel.
	Answer     Step = "answer"
	StartCheck Step = "check"
	Accept     Step = "accept"
	SetAside   Step = "set-aside"
	HandOver   Step = "handover"
	Revive     Step = "revive"
	Hold       Step = "waits"
	EndWait    Step = "end-wait"
	Release    Step = "off"
)

// Action is a step's kind, as scripts see it.
type Action string

// The actions.
const (
	ActionNone     Action = "none"
	ActionAlert    Action = "alert"
	ActionNudge    Action = "nudge"
	ActionAsk      Action = "ask-handover"
	ActionRing     Action = "ring"
	ActionHandover Action = "handover"
	ActionRevive   Action = "revive"
	ActionCheck    Action = "check"
	ActionDecline  Action = "decline"
)

// Action sorts a step into its kind.
func (s Step) Action() Action {
	switch s {
	case Tell, Hold, Release, SetAside:
		return ActionAlert
	case Nudge, Retry, Resume, CloseMenu, Send, Finish, CarryOn, GiveTask, Reword, SendBack, WindDown, HintWindDown, Relay:
		return ActionNudge
	case Ask, Hint:
		return ActionAsk
	case Ring, IdleMark, ContextMark:
		return ActionRing
	case StartCheck, Accept:
		return ActionCheck
	case Answer, Decline:
		return ActionDecline
	case HandOver, CancelWait:
		return ActionHandover
	case Revive:
		return ActionRevive
	default:
		return ActionNone
	}
}

func (s Step) types() bool {
	pasted := s.Action() == ActionNudge && s != HintWindDown || s.Action() == ActionRing || s == Ask
	return pasted || s == CancelWait || s == Decline
}

// ClearsTheWay reports whether a step only prepares another, so that the pass goes straight on to that.
func (s Step) ClearsTheWay() bool {
	return s == StartCheck || s == Accept || s == SetAside || s == CancelWait || s == Decline
}

// Plan is what a pass will do to one pane. A dry run prints the same value that
// an applied one carries out.
type Plan struct {
	Row    Row
	Step   Step
	Reason string
	// Message is what the step types, or has a hook carry, and what to record once it is taken.
	Message Sending
	// LatePaste is an earlier paste of the same step. If the agent draws it now, it is submitted in place of Message.
	LatePaste *Sending
	// Handoff is the file that the message asks for, if any, and Successor the agent to start.
	Handoff   string
	Successor Successor
	// CallOff is why the handover is to be called off, unless the successor has had its first message.
	CallOff string
	// MovedOn means that the agent has said `waits` or `done`, or been stopped, since its handover began. That is heeded if the handover fails.
	MovedOn bool
	// LastTry closes a successor that does not take its first message now, so that the work can go elsewhere.
	LastTry bool
	Revival Revival
	// Task is the task that the step is about. It is new to the ledger if the step begins it.
	Task Task
	// Report is what became of a line of work that had a check and no list.
	Report *history.Task
	Answer Answering
	// Turn is the turn that the plan answers, and Why is the reason for a wait, or for setting a task aside.
	Turn, Why string
	// ByAgent means that the agent asked for the wait.
	ByAgent bool
	// Alerts go to the owner, whatever the step.
	Alerts []Alert
	// NeedsPerson means that nothing more will happen until someone comes.
	NeedsPerson bool
	// Standing is the alert that still holds, whether or not it has been given.
	Standing *Alert
	// Soon means that the pane is worth a look every few seconds.
	Soon bool
	// Next is the step that will be due At, if nothing changes.
	Next Step
	At   time.Time
}

// Revival is how a crashed agent is started again.
type Revival struct {
	// InPlace means in its own dead pane, whose process was PanePID. A shell is
	// never typed into, so where one has the pane the agent gets a new window.
	InPlace bool
	PanePID int
	// Tag finds that window, even if the watcher died as it opened it.
	Tag string
	// Allowed is false if all that may be done is to find an agent that an earlier pass started.
	Allowed bool
}

// Policy is the settings that the rules depend on.
type Policy struct {
	Quiet, Stall time.Duration
	MaxNudges    int
	// HandoverTokens is the context at which a session is handed over.
	HandoverTokens int
	// Window is the context window of sessions whose records give none.
	Window       int
	RingsPerHour int
}

// The limits that are not settings.
const (
	maxHandovers = 8
	maxFailures  = 3
	maxRevivals  = 3
	// maxTries is how often a task is sent back, and how often a check that gave no result is run.
	maxTries       = 3
	maxAsideInARow = 3
	maxDeclines    = 3
	// night is the span over which revivals are counted.
	night = 12 * time.Hour
	// fruitless is how many nudges in a row may lead to nothing before an alert.
	fruitless = 3
	// longWait is the wait for a reset that the owner would rather hear about.
	longWait = 6 * time.Hour
	// overdue is how long an agent gets to continue by itself after a reset.
	overdue = 10 * time.Minute
	// shiftPatience is how long another agent may stand at a dialog before it has its first message.
	shiftPatience = 15 * time.Minute
	// rest is the pause after maxFailures, so that a pane that recovers is not lost for the night.
	rest = 30 * time.Minute
	// firstBackOff is the wait under --tasks or --check after a turn that did no work. It doubles.
	firstBackOff = 30 * time.Second
	// firstRetry is the same after an API error. The agent has already retried by itself.
	firstRetry = 10 * time.Second
	// latePasteFor is two ticks of the timer. Much later, the same placeholder is more likely a person's.
	latePasteFor = 13 * time.Minute
	// A limit that outlasts its resume is tried again no sooner than the first
	// of these, whatever the quiet time, and no later than the second.
	leastBackOff, mostBackOff = 5 * time.Minute, 4 * time.Hour
)
