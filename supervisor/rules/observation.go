package rules

import (
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Observation is everything that the rules may know of a pane, besides its ledger.
type Observation struct {
	// Reading is what all the witnesses say together.
	agent.Reading
	Pane Pane
	// Agent is nil if none runs there. Its Command, Dir and Env are filled in only when it is new to the ledger.
	Agent  *AgentProcess
	Record Transcript
	// Turn identifies the turn or dialog that the state is about.
	Turn string
	// Hooked means that the agent's hooks run in its session.
	Hooked bool
	// Traces has what became of each message that the ledger holds, by its token.
	Traces map[string]Trace
	// Project is nil until the ledger has been advanced once, since that says where to look and how far back.
	Project *Project

	// Program is how the agent's shell reaches practice-watch.
	Program string
	// NewID is random, for a rule that has something to name.
	NewID string
	// LastPass is when the last applied pass ended.
	LastPass time.Time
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
	Context, Window int
}

// Trace is what became of a message.
type Trace struct {
	Fate message.Fate
	// Entered means that Enter was pressed on it.
	Entered bool
	// Recorded means that the transcript holds it, even if its agent has since died.
	Recorded bool
}

// Project is what the pane's files and its transcript's past show.
type Project struct {
	Bells doorbell.Config
	Poll  doorbell.Poll
	// PersonSpoke and Worked say whether the transcript has a person's prompt, or a tool call, since our last message.
	PersonSpoke, Worked bool
	// Circling means that the last three nudges led to no tool call and no file change.
	Circling bool
	// CutOff means that the agent's process vanished in mid-turn, with nobody at the keys.
	CutOff bool
}

// Problems is what is wrong with the project's doorbells.
func (p *Project) Problems() []string { return slices.Concat(p.Bells.Problems, p.Poll.Problems) }
