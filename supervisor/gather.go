package supervisor

import (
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
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/nudge"
	"github.com/practice-watch/practice-watch/nudge/message"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func (j *job) known() witness.Known {
	a := j.ledger.Agent
	return witness.Known{Named: j.ledger.Orders.Named, Process: a.Process.ID, Wrapper: a.Process.Wrapper, Vim: a.Vim}
}

// observe turns what the witnesses saw into the plain facts that the rules read.
func (j *job) observe(v witness.View) {
	j.view = v
	j.seen = rules.Observation{
		Reading: v.Reading, Turn: v.Turn, Hooked: v.Hooked, Agent: j.agentProcess(), Traces: j.traces(),
		Pane: rules.Pane{
			ID: v.Pane.ID, Label: v.Pane.Label, PID: v.Pane.PID, Receipt: v.Pane.Receipt, Barred: v.Barred, Typist: v.TypistLeft(),
			Dead: v.Pane.Dead, ExitStatus: v.Pane.ExitStatus, Signal: v.Pane.Signal,
		},
		Record: rules.Transcript{
			Known: v.Record.Known(), At: v.Record.At, Fingerprint: v.Record.Fingerprint, Context: v.Record.Context, Window: v.Record.Window,
		},
		Program: ownName(v.Env("PATH")), NewID: strings.ToLower(rand.Text()[:10]), LastPass: LastPass(),
	}
}

func (j *job) agentProcess() *rules.AgentProcess {
	v, known := j.view, j.ledger.Agent.Process
	if v.Agent == nil {
		return nil
	}
	p := &rules.AgentProcess{Name: v.Agent.Name(), ID: v.ID, Dir: v.Dir, SessionID: v.Session.ID, Transcript: v.Session.Path, Seen: time.Now()}
	if j.ledger.Orders.Named != "" && v.Screen.State != agent.Unknown {
		p.Wrapper = v.Wrapper()
	}
	if v.ID != known.ID {
		p.Command, _ = witness.Fresh(v.Agent, v.Argv, v.Dir) // with none, a handover is refused, and says why
		p.Env = slices.DeleteFunc(slices.Clone(v.Environ()), func(entry string) bool { return !storable(entry) })
	}
	return p
}

func (j *job) traces() map[string]rules.Trace {
	traces := map[string]rules.Trace{}
	for _, sending := range []*rules.Sending{j.ledger.Delivery.Sending, j.ledger.Delivery.LatePaste} {
		if sending == nil {
			continue
		}
		evidence := nudge.Evidence(sending.Intent, j.view)
		_, presses := sending.Progress(evidence.Receipt)
		trace := rules.Trace{Fate: sending.Fate(evidence), Entered: presses > 0, Recorded: evidence.Recorded}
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
	if !v.State.Typable() {
		return p
	}
	if p.Bells.IdleAfter > 0 && !l.Bells.IdleArmed {
		// The look before our last message would have found any prompt older than that.
		p.PersonSpoke, _ = v.Since(l.Delivery.Sent, isPersonsPrompt)
	}
	if l.Nudges.Retries+l.Limit.Resumes > 0 {
		p.Worked, _ = v.Since(l.Delivery.Sent, isToolCall)
	}
	if v.State == agent.Idle && len(l.Nudges.Recent) == 3 {
		worked, sure := v.Since(l.Nudges.Recent[0], isToolCall)
		p.Circling = sure && !worked && !changedSince(j.dir(), l.Nudges.Recent[0])
	}
	return p
}

func isToolCall(e agent.Event) bool { return e.Kind == agent.ToolCall }

func isPersonsPrompt(e agent.Event) bool {
	return e.Kind == agent.Prompt && !strings.HasPrefix(e.Text, agent.Prefix)
}

// cutOff reports whether the agent's process vanished in mid-turn, with nobody at the keys.
func (j *job) cutOff() bool {
	process := j.ledger.Agent.Process
	a, session, found := sessionOf(process)
	typed := j.pane().TypedAt.After(process.Seen.Add(-time.Second))
	return found && !witness.Alive(process.ID) && !typed && witness.MidTurn(a, session)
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
