package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// minWidth is the narrowest pane in which what speaks against typing is still legible.
const minWidth = 20

// Read names the state of a Claude Code screen.
func (Agent) Read(s screen.Screen, now time.Time) agent.Reading {
	rows := trimBlank(s.Lines)
	var r agent.Reading
	f, boxed := findFrame(rows)
	if !boxed {
		if redrawn, rounded := squared(s); rounded {
			if f, boxed = findFrame(trimBlank(redrawn.Lines)); boxed {
				s = redrawn
			}
		}
	}
	switch {
	case s.Width > 0 && s.Width < minWidth:
		r.Reason = "the pane is too narrow to read"
	case boxed:
		r = readAround(s, f, now)
	default:
		r = readPanel(s, now)
	}
	r.Version = version(rows)
	return r
}

// readAround reads a screen that has a box, most telling evidence first.
func readAround(s screen.Screen, f frame, now time.Time) agent.Reading {
	in := f.input(s)
	below := readFooter(s.Lines[f.bottom+1:])
	above := readActivity(s, f, below)
	end := readEnding(above.conversation, f.width, s.Styled)
	r := agent.Reading{Progress: progress(above.conversation), Inserting: below.inserting}
	is := func(state agent.State, reason string) agent.Reading {
		r.State, r.Reason = state, reason
		return r
	}

	mode, overlay := below.mode, cmp.Or(below.overlay, above.overlay, in.elsewhere())
	if f.mark != '❯' && f.mark != '>' {
		// The footer of these modes is also the first row of the help panel.
		mode, overlay = "the box is in shell or memory mode", ""
	}
	switch {
	case below.foreign || promptsAtCursor(s, f):
		return is(agent.Unknown, "something else is printed under the box")
	case above.dialog != "" || below.dialog != "":
		r.Question = cmp.Or(above.dialog, below.dialog)
		return is(agent.Blocked, "a dialog is open beside the box")
	case overlay != "":
		return is(agent.Overlay, overlay)
	case mode != "" && in.empty:
		return is(agent.Overlay, mode)
	case mode != "":
		return is(agent.Draft, mode)
	}

	r.Box = &in.box
	if working := cmp.Or(above.working, below.working, in.working(), end.working); working != "" {
		return is(agent.Working, working)
	}
	r.Interrupted, r.LastWords = end.interrupted, end.lastWords
	switch {
	case above.survey != "":
		r.Question = above.survey
		return is(agent.Blocked, "a survey takes the next key")
	case !in.empty:
		return is(agent.Draft, "the box holds text")
	case end.failed(agent.Fatal):
		r.Question = end.message
		return is(agent.Blocked, "the turn ended on an error that needs a person")
	case end.failed(agent.UsageLimit) || end.wait != "" || below.wait != "":
		r.Limit = end.limit(below.wait, now)
		return is(agent.Limited, "a usage limit ended the turn")
	case below.login != "" || above.login != "":
		r.Question = cmp.Or(below.login, above.login)
		return is(agent.Blocked, "the agent is not logged in")
	case in.hint == fixHint || in.hint == rewindHint:
		r.Question = cmp.Or(end.message, in.hint)
		return is(agent.Blocked, "the turn ended on an error that needs a person")
	case above.waiting && !strings.HasPrefix(end.lastWords, agent.Prefix):
		// An agent that has answered the watcher has only left something running.
		return is(agent.Working, "it waits for its own background work")
	case end.failed(agent.Passing) || in.hint == retryHint:
		return is(agent.Error, "an api error ended the turn")
	case end.interrupted:
		return is(agent.Idle, "the turn was interrupted and the box is empty")
	case above.unfinished || spins(s.Title):
		r.LastWords = ""
		return is(agent.Working, "the turn has not ended")
	default:
		return is(agent.Idle, "the box is empty and no turn is running")
	}
}

// spins reports whether the terminal's title starts with a frame of its spinner.
func spins(title string) bool {
	mark, _ := lead(title)
	return mark > '\u2800' && mark <= '\u28ff' || mark == '◐' || mark == '◑'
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
