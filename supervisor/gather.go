package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func (j *job) known() witness.Known {
	a := j.ledger.Agent
	_, session, _ := sessionOf(a.Process)
	return witness.Known{Named: j.ledger.Orders.Named, Process: a.Process.ID, Session: session, Wrapper: a.Process.Wrapper, Wraps: a.Process.Wraps, Vim: a.Vim}
}

// observe turns what the witnesses saw into the plain facts that the rules read.
func (j *job) observe(v witness.View) { j.observeAmong(v, requests.All()) }

// observeAmong is given the open requests of every pane, which a pass asks for once.
func (j *job) observeAmong(v witness.View, open []requests.Request) {
	j.view = v
	j.seen = rules.Observation{
		Reading: v.Reading, Turn: v.Turn, Hooked: v.Hooked, Agent: j.agentProcess(), Traces: j.traces(), Record: transcriptOf(v),
		Pane: rules.Pane{
			ID: v.Pane.ID, Label: v.Pane.Label, PID: v.Pane.PID, Receipt: v.Pane.Receipt, Barred: v.Barred, Typist: v.AnyTypistMinuteLeft(),
			Dead: v.Pane.Dead, ExitStatus: v.Pane.ExitStatus, Signal: v.Pane.Signal,
		},
		NewID: strings.ToLower(rand.Text()[:10]), LastPass: LastPass(), Slept: clock.Slept(),
	}
	j.hearHooks(open)
}

func transcriptOf(v witness.View) rules.Transcript {
	r := v.Record
	t := rules.Transcript{
		Known: r.Known(), At: r.At, Fingerprint: r.Fingerprint, Context: r.Context, Window: cmp.Or(v.Facts.Window, r.Window), Blank: v.Blank(),
	}
	if r.Last.Kind == agent.Reply {
		t.Reply = r.Last.Text
	}
	if t.Window == 0 && t.Known {
		t.ModelWindow = v.Agent.Window(v.Process, cmp.Or(v.Facts.Model, r.Model))
	}
	return t
}

// hearHooks adds what the agent's hooks have left for the watcher.
func (j *job) hearHooks(open []requests.Request) {
	v, l, seen := j.view, j.ledger, &j.seen
	if facts := v.Facts; !facts.Stopped.Before(v.Record.At) {
		seen.Driven = seen.Driven || facts.Delegating || facts.WakeUps > 0 && facts.NextWakeUp.IsZero()
	}
	if v.Session.ID != "" && (l.Handover.File != "" || l.Handover.InReply) {
		seen.HandoverHint = panenote.Handover.Progress(v.Session.ID)
	}
	if v.Session.ID != "" && !l.Orders.CountedFrom.IsZero() {
		seen.WindDownHint = panenote.WindDown.Progress(v.Session.ID)
	}
	// An older request may be one that a person has answered at the keyboard, which its hook is not told.
	for _, request := range open {
		if request.In(j.server.Socket, v.Pane.ID, v.Session.ID) {
			seen.Request = &request
		}
	}
}

// lookBack reads what is too slow to read at every look.
func (j *job) lookBack() {
	v := j.view
	if v.Agent == nil {
		return
	}
	j.describe(j.seen.Agent)
	j.advance()
	past := rules.Past{Permits: j.permits(), LastReply: v.LastReply(), WakesAt: v.WakesAt(), PendingCommand: v.PendingCommand()}
	if unchecked := j.plan.Step == rules.Release || j.plan.Step == rules.Accept; unchecked && j.ledger.Orders.Check == "" {
		past.Unmended = j.unmended()
	}
	j.seen.Past, j.seen.Program = past, ownName(v.Env("PATH"))
}

func (j *job) permits() agent.Permits {
	v, process := j.view, j.ledger.Agent.Process
	permits := v.Agent.Permits(v.Process, process.Mode)
	// A command from inside a sandbox, or from another machine, may not reach this tmux.
	permits.Commands = permits.Commands && !process.Remote && process.Limits.None()
	return permits
}

// unmended is the test or build that failed in the present task, and has not passed since.
func (j *job) unmended() string {
	if !j.view.Record.Known() {
		return ""
	}
	activity, err := wake.Since(context.Background(), j.view.Agent, j.view.Session, j.dir(), j.ledger.Work.Task.Began)
	if err != nil || activity.Unmended == nil {
		return ""
	}
	return activity.Unmended.Text
}

func (j *job) traces() map[string]rules.Trace {
	traces := map[string]rules.Trace{}
	for _, sending := range []*rules.Sending{j.ledger.Delivery.Sending, j.ledger.Delivery.LatePaste} {
		if sending == nil {
			continue
		}
		evidence := nudge.Evidence(sending.Intent, j.view)
		pasted, presses := sending.Progress(evidence.Receipt)
		trace := rules.Trace{Fate: sending.Fate(evidence), Entered: presses > 0, Recorded: evidence.Recorded, Drained: !evidence.Unread}
		trace.Unread = pasted && presses == 0 && trace.Fate != message.InBox && evidence.Unread
		trace.Replaced = trace.Fate == message.Submitted && !trace.Recorded && j.view.After(sending.Record, isPersonsPrompt)
		// An agent that has died still has its transcript.
		if a, session, found := sessionOf(j.ledger.Agent.Process); found && trace.Fate == message.Lost {
			trace.Recorded = nudge.RecordedIn(sending.Intent, a, session)
		}
		traces[sending.Token] = trace
	}
	return traces
}

// ownName is this program's name, or its path where the agent's PATH would not find it.
func ownName(path string) string {
	const name = "practice-watch"
	onPath := slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool { return exists(filepath.Join(dir, name)) })
	if self, err := os.Executable(); !onPath && err == nil && filepath.Base(self) == name {
		return self
	}
	return name
}

func sessionOf(p rules.AgentProcess) (agent.Agent, agent.Session, bool) {
	a, err := all.Named(p.Name)
	return a, agent.Session{Agent: p.Name, ID: p.SessionID, Path: p.Transcript}, err == nil && p.Transcript != ""
}

// readProject reads the pane's files, and as much of its transcript's past as the ledger has a use for.
func (j *job) readProject() *rules.Project {
	l, v := j.ledger, j.view
	p := &rules.Project{Poll: doorbell.Poll{Held: l.Bells.Bookmarks}}
	if v.State == agent.Ended && l.Orders.Revive && !v.Pane.Dead {
		p.CutOff = j.cutOff()
	}
	if l.Agent.Process.Dir != "" {
		p.Bells, p.Poll = j.pollBells()
	}
	j.readWork(p)
	if l.Watch.ByAgent || l.Work.Said != message.NoAnswer {
		p.Replied = j.repliedSince(l.Watch.Since)
	}
	if !v.State.Typable() {
		return p
	}
	if words := l.Answers.Words; words != nil {
		p.PromptedSinceWords = v.After(words.Record, isPrompt)
	}
	if p.Bells.IdleAfter > 0 && !l.Bells.IdleArmed {
		// The look before our last message would have found any prompt older than that. The text of `send` is older too.
		p.PersonSpoke, _ = v.Since(l.Delivery.Sent, isPersonsPrompt)
	}
	if l.Nudges.Count+l.Limit.Resumes > 0 || l.Orders.Paced() {
		worked, sure := v.Since(l.Delivery.TurnBegan(), isToolCall)
		inDoubt := !sure && l.Orders.Paced() || l.MayRepeat(j.seen.Record.Reply)
		p.Worked = worked || v.After(l.Delivery.Record, isToolCall) || inDoubt && changedSince(j.dir(), l.Delivery.TurnBegan())
	}
	if v.State == agent.Idle && len(l.Nudges.Recent) == 3 {
		worked, sure := v.Since(l.Nudges.Recent[0], isToolCall)
		p.Circling = sure && !worked && (l.ToldCircling() || !changedSince(j.dir(), l.Nudges.Recent[0]))
	}
	return p
}

// repliedSince goes by the transcript. With none, a turn that follows a person's keys is their reply.
func (j *job) repliedSince(t time.Time) bool {
	if v := j.view; !v.Record.Known() {
		return v.State == agent.Working && j.ledger.Turn.Since.After(t) && v.AnyTypistMinuteLeft() > 0
	}
	replied, _ := j.view.Since(t, isPersonsPrompt)
	return replied
}

func isToolCall(e agent.Event) bool { return e.Kind == agent.ToolCall }

func isPrompt(e agent.Event) bool { return e.Kind == agent.Prompt }

func isPersonsPrompt(e agent.Event) bool {
	return isPrompt(e) && !strings.HasPrefix(e.Text, agent.Prefix)
}

// cutOff reports whether the agent's process vanished in mid-turn, with nobody at the keys.
func (j *job) cutOff() bool {
	process := j.ledger.Agent.Process
	a, session, found := sessionOf(process)
	return found && !witness.Alive(process.ID) && !j.typedSinceSeen() && witness.MidTurn(a, session)
}

// changedSince reports whether a file under dir was written after t. It passes
// over hidden folders, where agents and tools keep their own state.
func changedSince(dir string, t time.Time) (changed bool) {
	const most = 50_000
	seen := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		seen++
		if changed || seen > most || entry == nil {
			return filepath.SkipAll
		}
		if name := entry.Name(); entry.IsDir() && path != dir && (name[0] == '.' || name == "node_modules") {
			return filepath.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			changed = info.Mode().IsRegular() && info.ModTime().After(t)
		}
		return nil
	})
	return changed
}
