package witness

import (
	"cmp"
	"os"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// These read further back in the transcript than a look does.

// newest finds the newest event that matches, or returns a Note with nothing in it.
func (v View) newest(match func(agent.Event) bool) agent.Event {
	return v.newestSince(time.Time{}, match)
}

func (v View) newestSince(after time.Time, match func(agent.Event) bool) (found agent.Event) {
	v.Since(after, func(e agent.Event) bool {
		if !match(e) {
			return false
		}
		found = e
		return true
	})
	return found
}

// Earlier is what an earlier look at the same session found, which spares a walk
// back through all that came before it. The zero value stands for no look.
type Earlier struct {
	At           time.Time
	Mode, Folder string
}

// Mode is the agent's present permission mode, or "" if nothing names it.
func (v View) Mode(earlier Earlier) string {
	if v.PermissionMode != "" {
		return v.PermissionMode
	}
	recorded := v.newestSince(earlier.At, func(e agent.Event) bool { return e.Mode != "" })
	// A hook hears of a change in mid-turn, which a record may note only with the next prompt.
	if v.Facts.PermissionMode != "" && v.Facts.At.After(cmp.Or(recorded.At, earlier.At)) {
		return v.Facts.PermissionMode
	}
	return cmp.Or(recorded.Mode, earlier.Mode, v.Facts.PermissionMode)
}

// Folder is where the agent works. It is "" if that is a worktree which nothing names.
func (v View) Folder(earlier Earlier) string {
	if _, moves := v.Agent.(agent.Relocating); !moves || v.Remote() {
		return v.Dir
	}
	recorded := v.newestSince(earlier.At, func(e agent.Event) bool { return e.Dir != "" })
	return agent.SuccessorDir(v.Agent, v.Process, cmp.Or(recorded.Dir, earlier.Folder))
}

// LastReply is the agent's newest reply in the present turn.
func (v View) LastReply() string {
	if e := v.newest(func(e agent.Event) bool { return e.Kind == agent.Reply || e.Kind == agent.Prompt }); e.Kind == agent.Reply {
		return e.Text
	}
	return ""
}

// PendingCommand is the shell command of a tool call that has no result yet, masked, or "".
func (v View) PendingCommand() string {
	e := v.newest(func(e agent.Event) bool {
		return e.Kind == agent.ToolCall || e.Kind == agent.ToolResult || e.Kind == agent.Prompt
	})
	if e.Kind != agent.ToolCall {
		return ""
	}
	return mask.Secrets(e.Tool.Command)
}

// LastWordsSaid is the end of the agent's newest reply, in whatever turn.
func (v View) LastWordsSaid() string {
	const most = 2000
	return mask.End(v.newest(func(e agent.Event) bool { return e.Kind == agent.Reply }).Text, most)
}

// WakesAt is when the agent has arranged to start its next turn by itself, or zero.
func (v View) WakesAt() time.Time {
	if stopped := v.Facts.Stopped; !stopped.Before(v.Record.At) && !v.Facts.NextWakeUp.IsZero() {
		return v.Facts.NextWakeUp
	}
	// A wake-up ends with the process that set it.
	e := v.newestSince(v.Started, func(e agent.Event) bool { return !e.WakesAt.IsZero() || e.CancelsWake })
	at := e.WakesAt
	if e.CancelsWake || e.At.IsZero() {
		return time.Time{}
	}
	if behind := v.Record.At.Sub(at); e.WakesEvery > 0 && behind >= 0 {
		at = at.Add(behind.Truncate(e.WakesEvery) + e.WakesEvery)
	}
	if at.Before(v.Record.At) {
		return time.Time{} // it has fired
	}
	return at
}

// Blank reports whether the agent's own records show that it has never had a prompt.
func (v View) Blank() bool {
	if v.Record.Known() || v.Session.Path == "" {
		return false
	}
	// Some agents write no file before the first prompt, but a missing one may also be kept elsewhere.
	_, err := os.Stat(v.Session.Path)
	return err == nil && !v.unread || err != nil && v.Session.Live == agent.Idle
}
