package supervisor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// A retired pane has no ledger, so the roster keeps a note of it while its agent lives.

const retiredFolder = "retired"

type retiredPane struct {
	name, path, dir string
	note            rules.Retired
	alert           *rules.Alert
	keep            bool
}

type retiredPanes []*retiredPane

// retire leaves the note. ledger is set where an agent takes the pane off the watch. The pane
// comes off with or without its note.
func (j *job) retire(ledger string) {
	note := rules.Retired{
		At: clock.Now(), Process: j.view.ID, SessionID: j.view.Session.ID, Record: j.view.Record.Fingerprint, Named: j.ledger.Orders.Named, Ledger: ledger,
	}
	path := rosterOf(j.server.Socket).path(filepath.Join(retiredFolder, memberName(j.pane())))
	if data, err := json.Marshal(note); err == nil && j.view.Agent != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, data, 0o600)
	}
}

// retiredNote finds the pane's note, if the pane is off the watch and that agent still lives.
func (j *job) retiredNote() (rules.Retired, bool) {
	for _, r := range rosterOf(j.server.Socket).retired() {
		if r.name == memberName(j.pane()) && j.pane().Label == "" && witness.Alive(r.note.Process) {
			return r.note, true
		}
	}
	return rules.Retired{}, false
}

func (r roster) retired() (panes retiredPanes) {
	entries, _ := os.ReadDir(r.path(retiredFolder))
	for _, entry := range entries {
		p := &retiredPane{name: entry.Name(), path: r.path(filepath.Join(retiredFolder, entry.Name()))}
		data, _ := os.ReadFile(p.path)
		_ = json.Unmarshal(data, &p.note) // a damaged note names no process, and is dropped
		panes = append(panes, p)
	}
	return panes
}

func (panes retiredPanes) hasPane(id string) bool {
	return slices.ContainsFunc(panes, func(r *retiredPane) bool { return strings.HasSuffix(r.name, id) })
}

// judge asks the rules about each pane.
func (panes retiredPanes) judge(observer witness.Observer, snap terminal.Snapshot, now time.Time) retiredPanes {
	for _, r := range panes {
		i := slices.IndexFunc(snap.Panes, func(p terminal.Pane) bool { return memberName(p) == r.name })
		if i < 0 {
			continue
		}
		// The note comes just before the pane is released, and a kill can fall between the two.
		if pane := snap.Panes[i]; pane.Label == "" {
			r.judge(observer, pane, now)
		}
	}
	return panes
}

func (r *retiredPane) judge(observer witness.Observer, pane terminal.Pane, now time.Time) {
	defer func() { _ = recover() }() // no pane's data may stop a pass; its note is then dropped
	v := observer.Observe(pane, witness.Known{Named: r.note.Named, Process: r.note.Process})
	r.alert, r.keep = r.note.Judge(sinceRetirement(v, r.note, modified(r.path)), now)
	r.dir = v.Dir
}

// sinceRetirement is also given the time of retirement on tmux's clock.
func sinceRetirement(v witness.View, note rules.Retired, atForTmux time.Time) rules.SinceRetirement {
	// Once a successor has ended, its record can pass for this pane's, if both were written by one shared server.
	if note.SessionID != "" && v.Session.ID != note.SessionID {
		v.Record, v.State = witness.Record{}, v.Screen.State
	}
	worked, recorded := v.Since(note.At.Add(rules.RetiredGrace), isToolCall)
	// A turn that begins later is new work, even before its first tool call.
	begun, _ := v.Since(note.At, isPrompt)
	// If the clock went back before it retired, its old turns have later times than that.
	grew := note.Record == "" || v.Record.Fingerprint != note.Record
	return rules.SinceRetirement{
		Same: v.Agent != nil && v.ID == note.Process, Attended: !v.Pane.LastKey().Before(atForTmux.Truncate(time.Second)),
		Worked: grew && (worked || begun) || !recorded && v.State == agent.Working, Recorded: recorded,
	}
}

func (s *survey) recordRetired(told bool) {
	for _, r := range s.retired {
		// A note that was written since the look belongs to a handover of this very pass.
		if !r.keep && (told || r.alert == nil) && !s.releasedNow(r.name) {
			_ = os.Remove(r.path)
		}
	}
}

func (s *survey) releasedNow(name string) bool {
	return slices.ContainsFunc(s.jobs, func(j *job) bool { return j.released && memberName(j.pane()) == name })
}
