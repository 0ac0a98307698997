package rules

import (
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/check"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Observation is everything that the rules may know of a pane, besides its ledger.
type Observation struct {
	// Reading is what all the witnesses say together.
	agent.Reading
	Pane Pane
	// Agent is nil if none runs there. How it was started is filled in only where its Limits are.
	Agent  *AgentProcess
	Record Transcript
	// Turn identifies the turn or dialog that the state is about.
	Turn string
	// Hooked means that the agent's hooks run in its session.
	Hooked bool
	// HandoverHint and WindDownHint say how far each request through the hooks has come.
	HandoverHint, WindDownHint panenote.Progress
	// Request is the open dialog, as the agent's own channel offers it.
	Request *requests.Request
	// Traces has what became of each message that the ledger holds, by its token.
	Traces map[string]Trace
	// Project is nil until the ledger has been advanced once, since that says where to look and how far back.
	Project *Project
	// Past is slow to read, so it is filled in only once a plan would act. That plan is then made again.
	Past Past

	// Program is how the agent's shell reaches practice-watch.
	Program string
	// NewID is random, for a rule that has something to name.
	NewID string
	// LastPass is when the last applied pass ended.
	LastPass time.Time
	// Slept is how long the machine has been asleep since it started.
	Slept time.Duration
}

// Pane is what tmux says.
type Pane struct {
	ID, Label string
	PID       int
	// Receipt came with the last input that we sent.
	Receipt string
	// Barred is why no key may go there, whatever the screen shows.
	Barred string
	// Typist is how much longer a person who typed there is left alone.
	Typist time.Duration
	// ExitStatus and Signal say how a dead pane's process ended.
	Dead               bool
	ExitStatus, Signal int
}

// Transcript is what the end of the agent's records says.
type Transcript struct {
	Known bool
	// At is when the turn last moved or ended, and Fingerprint changes whenever it does.
	At          time.Time
	Fingerprint string
	// Context and Window are in tokens, or 0 where they are not known.
	// ModelWindow is what the model's name suggests, where the agent has not said.
	Context, Window, ModelWindow int
	// Reply is the reply that ended the last turn, if one did.
	Reply string
	// Blank means that the session has never had a prompt.
	Blank bool
}

// Trace is what became of a message.
type Trace struct {
	Fate message.Fate
	// Entered means that Enter was pressed on it.
	Entered bool
	// Recorded means that the transcript holds it, even if its agent has since died.
	Recorded bool
	// Replaced means that the transcript has a person's prompt since the paste, and not the message.
	Replaced bool
	// Unread means that it has been pasted, and waits in the terminal.
	Unread bool
	// Drained means that the agent has read all its input, our Enter included.
	Drained bool
}

// Project is what the pane's files and its transcript's past show.
type Project struct {
	Bells doorbell.Config
	Poll  doorbell.Poll
	// PromptedSinceWords means that a turn has begun since the answer whose words have yet to go.
	PromptedSinceWords bool
	// PersonSpoke and Worked say whether the transcript has a person's prompt, or a tool call, since our last message.
	PersonSpoke, Worked bool
	// Replied means that a person has given a prompt since Watch.Since.
	Replied bool
	// Circling means that the last three nudges led to no tool call and no file change.
	Circling bool
	// CutOff means that the agent's process vanished in mid-turn, with nobody at the keys.
	CutOff bool

	// List is the owner's tasks, unless ListProblem says why it cannot be read.
	List        tasks.Status
	ListProblem string
	// Jobs has the results of the present task's jobs.
	Jobs map[Job]check.Result
	Used budget.Used
}

// Past is what lies further back in the transcript.
type Past struct {
	Permits agent.Permits
	// LastReply is the agent's newest reply in this turn, which may not be over.
	LastReply string
	// PendingCommand is the command of a tool call that has no result yet.
	PendingCommand string
	// WakesAt is when the agent will start a turn by itself.
	WakesAt time.Time
	// Unmended is a test or a build that failed, and has not passed since.
	Unmended string
}

// Problems is what is wrong with the project's doorbells.
func (p *Project) Problems() []string { return slices.Concat(p.Bells.Problems, p.Poll.Problems) }
