package supervisor

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
)

// Facts is everything that Decide may know about a pane.
type Facts struct {
	witness.View
	// Ledger has been brought up to date with the View.
	Ledger *Ledger
	Bells  doorbell.Config
	Poll   doorbell.Poll
	// Typist is how much longer a person who typed in the pane is left alone.
	Typist time.Duration
	// Unfinished means that the box holds a message of ours, and nothing else.
	Unfinished bool
	// Circling means that the last nudges led to no tool call and no file change.
	Circling bool
	// CutOff means that the agent's process vanished in mid-turn, with nobody at the keys.
	CutOff bool
}

// gather adds the facts that take more than one look at the pane.
func (j *job) gather() {
	l := j.Ledger
	j.Typist = j.TypistLeft()
	if j.State == agent.Ended {
		j.CutOff = l.Revive && !j.Pane.Dead && j.cutOff()
	}
	if l.Tenant.Dir == "" {
		return
	}
	j.poll()
	j.forgetMendedProblems()
	if j.Bells.IdleAfter > 0 && !l.Armed {
		l.Armed = j.personSpoke()
	}
	if j.State == agent.Idle && len(l.Recent) == fruitless {
		worked, sure := j.workedSince(l.Recent[0])
		if j.Circling = sure && !worked && !changedSince(l.Tenant.Dir, l.Recent[0]); !j.Circling {
			delete(l.Told, aboutCircling)
		}
	}
}

func (j *job) forgetMendedProblems() {
	present := map[Topic]bool{}
	for _, problem := range j.problems() {
		present[confTopic(problem)] = true
	}
	for topic := range j.Ledger.Told {
		if strings.HasPrefix(string(topic), string(aboutConf)) && !present[topic] {
			delete(j.Ledger.Told, topic)
		}
	}
}

func (j *job) workedSince(t time.Time) (worked, sure bool) {
	_, worked, sure = j.Newest(t, func(e agent.Event) bool { return e.Kind == agent.ToolCall })
	return worked, sure
}

// personSpoke looks no further back than our last message, since the look that
// came before that would have found anything older. With no transcript, a turn
// that we did not begin is a person's.
func (j *job) personSpoke() bool {
	if !j.Record.Known() {
		return j.State == agent.Working && !j.Ledger.Ours && j.Ledger.Sending == nil
	}
	if !j.State.Typable() {
		return false
	}
	_, spoke, _ := j.Newest(j.Ledger.Sent, func(e agent.Event) bool {
		return e.Kind == agent.Prompt && !strings.HasPrefix(e.Text, agent.Prefix)
	})
	return spoke
}

func (j *job) cutOff() bool {
	t := j.Ledger.Tenant
	a, session, found := t.session()
	return found && !t.ID.Alive() && !j.Pane.TypedAt.After(t.Seen.Add(-time.Second)) && witness.MidTurn(a, session)
}

func (t Tenant) session() (agent.Agent, agent.Session, bool) {
	a, err := all.Named(t.Agent)
	return a, agent.Session{Agent: t.Agent, ID: t.SessionID, Path: t.Transcript}, err == nil && t.Transcript != ""
}

// changedSince reports whether a file under dir was written after t. It passes
// over hidden folders, where agents and tools keep their own state.
func changedSince(dir string, t time.Time) (changed bool) {
	const most = 50_000
	seen := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if seen++; changed || seen > most || entry == nil {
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
