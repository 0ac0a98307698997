package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// minWidth is the narrowest pane in which what speaks against typing is still legible.
const minWidth = 20

// Read names the state of a Claude Code screen.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := trimBlank(s.Lines)
	f, boxed := findFrame(rows)
	if redrawn, rounded := squared(s); rounded && !boxed {
		f, boxed = findFrame(trimBlank(redrawn.Lines))
		if boxed {
			s = redrawn
		}
	}
	var e ladder.Evidence
	switch {
	case s.Width > 0 && s.Width < minWidth:
		e.Unreadable = "the pane is too narrow to read"
	case boxed:
		e = readAround(s, f, now)
	default:
		e = readPanel(s, now)
	}
	e.Version = version(rows)
	return ladder.Read(e, s, now)
}

// readAround reads a screen that has a box: the box, the footer under it, and what stands above it.
func readAround(s screen.Screen, f frame, now time.Time) ladder.Evidence {
	in := f.input(s)
	below := readFooter(s.Lines[f.bottom+1:])
	above := readActivity(s, f, below)
	end := readEnding(above.conversation, f.width, s.Styled)
	e := ladder.Evidence{
		Box: &in.box, Typed: !in.empty, Mode: below.mode, Inserting: below.inserting, PermissionMode: below.permissionMode,
		Overlay:   cmp.Or(below.overlay, above.overlay, in.elsewhere()),
		Dialog:    cmp.Or(below.dialog, above.dialog),
		Ending:    end.result(below.wait, now),
		Delegated: cmp.Or(above.delegated, below.delegated),
		Driven:    (below.goal || above.goal || end.goalRetries) && !end.goalPaused,
		Progress:  progress(above.conversation),
	}
	if f.mark != '❯' && f.mark != '>' {
		// The footer of these modes is also the first row of the help panel.
		e.Mode, e.Overlay = "the box is in shell or memory mode", ""
	}
	// A status line may end as a prompt does, but a shell would have taken the cursor.
	if below.endsInPrompt && !in.box.HasCursor(s) {
		e.Unreadable, e.Dialog = "something else is printed under the box", nil
	}
	// Under an overlay, a spinner may be another conversation's.
	if e.Overlay == "" {
		e.Working = cmp.Or(above.working, below.working, in.working(), end.working)
	}
	if above.unfinished {
		e.Unfinished = "the turn has not ended"
	}
	switch login := cmp.Or(below.login, above.login); {
	case e.Ending.Limit != nil, end.failed(agent.Fatal):
	case login != "":
		e.Ending.Failure, e.Ending.Cause = login, agent.Fatal
	case in.hint == fixHint || in.hint == rewindHint:
		e.Ending.Failure, e.Ending.Cause = cmp.Or(end.message, in.hint), agent.Fatal
	case in.hint == retryHint:
		e.Ending.Failure = cmp.Or(end.message, in.hint)
	}
	// Its title may go on spinning after a turn that was cut short.
	e.TitleSpins = ladder.TitleSpins(s.Title) && e.Ending.Failure == "" && e.Ending.Limit == nil && !e.Ending.Interrupted
	return e
}

// version is the one in the last banner on screen, or in the footer.
func version(rows []screen.Line) string {
	for i := len(rows) - 1; i >= 0; i-- {
		before, rest, found := strings.Cut(rows[i].Text, "Claude Code v")
		if found && strings.ContainsAny(before, "●⏺⎿❯abcdefghijklmnopqrstuvwxyz") {
			continue
		}
		if !found {
			if i < len(rows)-2 || !strings.Contains(before, "· latest: ") {
				continue
			}
			_, rest, _ = strings.Cut(before, "current: ")
		}
		if number := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789."))]; strings.Count(number, ".") == 2 {
			return number
		}
	}
	return ""
}
