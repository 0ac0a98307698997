// Package hook answers an agent's hooks: a clock line on a prompt, the state of
// the repository at the start, a reminder at a stop, the watcher's request after
// a tool, and the owner's answer to a dialog. No hook fails; whatever goes
// wrong shortens its answer.
package hook

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

// Patience is how long a hook waits for its input, and for each probe.
const Patience = 1500 * time.Millisecond

// Name is a hook, or a part of one that can be switched off.
type Name = agent.Hook

// The parts of the session-start hook.
const (
	GitState Name = "git-state"
	TechDebt Name = "tech-debt"
	Wake     Name = "wake"
)

// Names lists the hooks.
func Names() []Name {
	return []Name{
		agent.PromptHook, agent.SessionStartHook, agent.StopHook, agent.ToolHook, agent.SessionEndHook,
		agent.PermissionHook, agent.UsageHook,
	}
}

// ParseOff reads WATCH_HOOKS_OFF. unknown are its words that name nothing.
func ParseOff(setting string) (off []Name, unknown []string) {
	all := append(Names(), GitState, TechDebt, Wake)
	for _, word := range strings.Fields(strings.NewReplacer(",", " ", ";", " ", "_", "-").Replace(strings.ToLower(setting))) {
		switch {
		case word == "all":
			off = append(off, all...)
		case slices.Contains(all, Name(word)):
			off = append(off, Name(word))
		default:
			unknown = append(unknown, word)
		}
	}
	return off, unknown
}

// Runner is what the hooks need from outside.
type Runner struct {
	// Agent describes the agent that runs the hook.
	Agent agent.Hooks
	Off   []Name
	Now   time.Time

	Battery func(context.Context) machine.Battery
	Gateway func(context.Context) machine.Gateway
	// IsAgent reports whether a command line runs a coding agent.
	IsAgent func(argv []string) bool
	// Watched reports whether this process's pane is watched.
	Watched func(context.Context) (bool, error)
	// Held reports whether any watched pane may hold a session.
	Held func(context.Context, Input) (bool, error)
	// Summary is what a session is told after a compaction.
	Summary      func(context.Context, Input) (string, error)
	SyncConflict func() (path string, stuck bool)
	// SyncTrouble says what else the last config sync left undone.
	SyncTrouble func() []string
	StartSync   func() error
}

type answer struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Context  string `json:"additionalContext,omitempty"`
	Specific struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// Run runs any hook but Permission, and returns what to print, which is often nothing.
func (r Runner) Run(name Name, in Input) string {
	if !r.on(name) {
		return ""
	}
	if name == agent.UsageHook {
		_ = r.noteUsage(in) // the watcher notices usage that is missing or old
		return ""
	}
	reported := in.SessionID
	if r.Agent.SessionID != nil {
		in.SessionID = r.Agent.SessionID(reported, in.Transcript)
	}
	ended := probe(func(context.Context) error { r.endRequests(name, in); return nil })
	defer func() { _ = ended() }()
	if in.Subagent {
		return ""
	}
	noted := probe(func(context.Context) error { return r.notePane(name, in) })
	defer func() { _ = noted() }()
	_ = r.noteFacts(name, in) // the watcher does without them
	var a answer
	switch name {
	case agent.PromptHook:
		panenote.ClearDone(in.SessionID)
		a.Specific.Context = r.stamp(in)
	case agent.SessionStartHook:
		a.Specific.Context = r.briefing(in)
	case agent.StopHook:
		a.Reason = r.stop(in)
	case agent.ToolHook:
		if r.Agent.SubagentRuns == nil || !r.Agent.SubagentRuns(reported, in.Transcript) {
			a.Specific.Context = panenote.Take(in.SessionID)
		}
	case agent.SessionEndHook:
		panenote.WithdrawAll(in.SessionID)
		_ = probe(func(context.Context) error { return r.StartSync() })()
	default:
	}
	switch {
	case a.Specific.Context != "" && r.Agent.BareContext:
		a = answer{Context: a.Specific.Context}
	case a.Specific.Context != "":
		a.Specific.Event = r.Agent.Event(name)
	case a.Reason != "":
		a.Decision = r.Agent.Block
	default:
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(a) // strings always encode
	return out.String()
}

func (r Runner) on(name Name) bool { return !slices.Contains(r.Off, name) }

// probe starts read, and returns a function that waits for its result, once.
// The result is the zero value if read panics or outlasts its context.
func probe[T any](read func(context.Context) T) (wait func() T) {
	// A probe that heeds its context gets this long to return what it has.
	const grace = 100 * time.Millisecond
	deadline := time.Now().Add(Patience)
	done := make(chan T, 1)
	go func() {
		var result T
		defer func() { _ = recover(); done <- result }()
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		result = read(ctx)
	}()
	return func() (result T) {
		select {
		case result = <-done:
		case <-time.After(max(time.Until(deadline.Add(grace)), time.Millisecond)):
		}
		return result
	}
}
