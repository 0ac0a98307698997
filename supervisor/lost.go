package supervisor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// Once the owner has heard of a lost pane, its file moves from the roster into one of these folders.
const (
	lostFolder   = "lost"   // with its server
	closedFolder = "closed" // while its server lived
	// lostFor is how long it stays there.
	lostFor = 3 * 24 * time.Hour
)

// Lost is a watched pane that is no longer there. docs/reference/commands.md describes the fields.
type Lost struct {
	Project  string     `json:"project"`
	Dir      string     `json:"dir"`
	Agent    agent.Name `json:"agent"`
	Line     string     `json:"line"`
	Socket   string     `json:"socket"`
	Pane     string     `json:"pane"`
	Loss     rules.Loss `json:"loss"`
	LastSeen time.Time  `json:"last_seen"`
	// Resume is the shell command that continues its session, if that is known.
	Resume string `json:"resume,omitempty"`
	// WhyNot is why the watcher does not bring it back by itself.
	WhyNot string `json:"why_not,omitempty"`

	path   string
	member member
	ledger rules.Ledger
	// endAwaited means that its server may yet turn out to have crashed.
	endAwaited bool
}

// LostPanes lists the panes that were lost in the last days, and have not been brought back.
func (w *Watcher) LostPanes(ctx context.Context) []Lost {
	panes := []Lost{}
	surveys := w.surveys(ctx, clock.Now())
	for _, s := range surveys {
		panes = append(panes, s.roster.lost(s.server.Socket)...)
		for _, name := range s.gone {
			panes = append(panes, s.roster.readLost(s.server.Socket, name, s.folderFor(name)))
		}
	}
	return slices.DeleteFunc(panes, func(l Lost) bool { return l.isBack(jobsOf(surveys)) })
}

// isBack reports whether the line of work, or its session, is on the watch again.
func (l Lost) isBack(jobs []*job) bool {
	return slices.ContainsFunc(jobs, func(j *job) bool {
		session := j.ledger.Agent.Process.SessionID
		return j.ledger.Orders.WorkID == l.Line || session != "" && session == l.member.Process.SessionID
	})
}

func (s *survey) folderFor(gone string) string {
	if gone == s.serverID+paneOf(gone) {
		return closedFolder
	}
	return lostFolder
}

func (r roster) lost(socket string) (panes []Lost) {
	for _, folder := range []string{lostFolder, closedFolder} {
		entries, _ := os.ReadDir(r.path(folder))
		for _, entry := range entries {
			if isMember(entry.Name()) {
				panes = append(panes, r.readLost(socket, filepath.Join(folder, entry.Name()), folder))
			}
		}
	}
	return panes
}

// endNote is the file that tells how a server ended.
func (r roster) endNote(serverID string) string { return r.path("end-" + serverID) }

// readLost reads a file of the roster that is in a folder, or is about to go there.
func (r roster) readLost(socket, file, folder string) Lost {
	m, name := r.read(file), filepath.Base(file)
	l := Lost{
		Project: ProjectOf(m.Dir), Dir: m.Dir, Agent: m.Agent, Line: m.Line, Socket: socket, Pane: paneOf(name),
		LastSeen: stamp(modified(r.path(file))), Resume: m.resumeLine(), path: r.path(file), member: m,
	}
	switch end := terminal.ReadEnd(r.endNote(strings.TrimSuffix(name, l.Pane))); {
	case folder == closedFolder:
		l.Loss = rules.PaneClosed
	case end == terminal.Crashed:
		l.Loss = rules.ServerCrashed
	case end == terminal.NoEnd && m.Boot != "" && m.Boot != thisBoot():
		l.Loss = rules.Rebooted
	default:
		const longest = 10 * time.Minute // a server whose socket was taken from it may live on
		l.Loss, l.endAwaited = rules.ServerStopped, end == terminal.Awaited && clock.Now().Sub(l.LastSeen) < longest
	}
	l.ledger = m.ledger()
	l.WhyNot = m.LeftAlone
	if !m.Restoring {
		l.WhyNot = cmp.Or(l.WhyNot, l.whyNotLaunched())
	}
	return l
}

// whyNotLaunched is why no agent may be started for it unasked. One that a killed pass has started is still put on the watch.
func (l Lost) whyNotLaunched() string {
	return rules.WhyNotRestored(l.ledger, l.Loss, l.LastSeen, clock.Now())
}

// ledger is the stored one. With none, the orders went with the pane, so work that had any is held.
func (m member) ledger() rules.Ledger {
	ledger, err := rules.Decode(m.Ledger)
	if err == nil && m.Ledger != "" {
		return ledger
	}
	ledger = rules.Ledger{Orders: rules.Orders{WorkID: m.Line, Named: m.Named}, Agent: rules.Agent{Process: m.Process}, Watch: rules.Watch{Label: rules.On}}
	if m.HadOrders {
		ledger.Watch = rules.Watch{Label: rules.Waits, Why: "its orders ended with its pane, so give them again"}
	}
	return ledger
}

func (m member) resumeLine() string {
	a, err := all.Named(m.Agent)
	if err != nil || m.Process.SessionID == "" {
		return ""
	}
	return agent.ResumeLine(a, m.Process.Launcher, m.Process.Command, m.Dir, m.Process.SessionID)
}

// recordLosses moves the files of the panes that have gone.
func (s *survey) recordLosses(now time.Time) (events []history.Event) {
	loss := s.loss()
	for _, name := range s.gone {
		m, folder := s.roster.read(name), s.roster.path(s.folderFor(name))
		events = append(events, history.Event{
			At: now, Kind: history.Changed, Line: m.Line, Socket: s.server.Socket, Pane: paneOf(name), Dir: m.Dir, Agent: m.Agent,
			State: agent.Ended, Text: loss, SessionID: m.Process.SessionID, Transcript: m.Process.Transcript, Resume: m.resumeLine(),
		})
		panenote.Forget(s.server.Socket, paneOf(name))
		if m.Ledger == "" {
			_ = touch(s.roster.path(name), now) // only under --revive does each look leave its time
		}
		_ = os.Mkdir(folder, 0o700)
		if os.Rename(s.roster.path(name), filepath.Join(folder, name)) != nil {
			s.roster.remove(name) // on a full disk, so that the alert does not come again
		}
	}
	return events
}

// forgetOldLosses drops what nobody has come back for, and the notes of how those servers ended.
func (s *survey) forgetOldLosses(now time.Time) {
	dirs.RemoveOld(s.roster.path(lostFolder), now.Add(-lostFor))
	dirs.RemoveOld(s.roster.path(closedFolder), now.Add(-lostFor))
	for name := range s.names {
		id, isNote := strings.CutPrefix(name, "end-")
		if lost, _ := filepath.Glob(s.roster.path(filepath.Join(lostFolder, id+"%*"))); isNote && id != s.serverID && len(lost)+len(s.gone) == 0 {
			s.roster.remove(name)
		}
	}
}
