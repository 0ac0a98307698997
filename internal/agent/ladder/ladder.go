// Package ladder names the state of a screen. An agent's reader only reports
// what it found there, as Evidence. The order in which evidence counts is the
// same for every agent, and stands here.
package ladder

import (
	"cmp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Evidence is what a reader found on one screen. Each string that is called a
// reason is a few lower-case words, and is empty if the thing was not found.
type Evidence struct {
	// Unreadable is the reason why this is not the agent's live screen.
	Unreadable string
	Dialog     *Dialog
	// Working is the reason to think that a turn is running.
	Working string
	// Overlay is the reason to think that something other than the box has the keyboard.
	Overlay string

	// Box is the input box. Its Text is empty if it shows only a hint.
	Box *agent.Box
	// Typed means that the box is not empty, even if its Text is.
	Typed bool
	// Mode is the reason why the box would not send an ordinary message, such as shell mode.
	Mode string
	// Doubt is the reason not to trust a box that looks empty.
	Doubt string

	Ending Ending
	// Delegated is the reason to think that subagents or workflows are still at work.
	// A shell or a server that was left running is not work.
	Delegated string
	// Unfinished is a weak reason to think that a turn is running. Any Ending but a reply outranks it.
	Unfinished string
	// TitleSpins means that the pane's title shows a running turn.
	TitleSpins bool

	// These go into the agent.Reading as they are.
	Inserting, Driven                 bool
	PermissionMode, Progress, Version string
	WaitsOut                          *agent.Limit
}

// Ending is how the conversation on screen ends.
type Ending struct {
	// Failure is the error that ended the turn, on one line, and Cause is why.
	Failure string
	Cause   agent.Cause
	// Limit describes a usage limit of which the reader knows more than Failure says.
	Limit       *agent.Limit
	Interrupted bool
	LastWords   string
}

// Failed is the Ending for an error whose words tell its cause.
func Failed(message string) Ending { return Ending{Failure: message, Cause: failure.Cause(message)} }

// Read names the state that the evidence shows.
func Read(e Evidence, s screen.Screen, now time.Time) agent.Reading {
	r := agent.Reading{Inserting: e.Inserting, Driven: e.Driven, PermissionMode: e.PermissionMode, Progress: e.Progress, Version: e.Version}
	r.CursorInBox, r.WaitsOut = e.Box != nil && e.Box.HasCursor(s), e.WaitsOut
	// A live agent keeps the cursor in its box, or hides it. One that shows
	// anywhere else belongs to whatever took the terminal after the agent.
	abandoned := e.Box != nil && !r.CursorInBox && s.Cursor != nil && s.Cursor.Visible
	if abandoned {
		e.Doubt = "the cursor is not in the box"
	}
	typed := e.Typed || e.Box != nil && e.Box.Text != ""

	switch {
	case e.Dialog != nil && !e.Dialog.Beside:
		e.Dialog.describe(&r)
		r.Limit = e.Ending.limit(now)
		return r
	case e.Unreadable != "":
		r.State, r.Reason = agent.Unknown, e.Unreadable
		return r
	case e.Working != "":
		r.State, r.Reason = agent.Working, e.Working
	case e.Overlay != "":
		r.State, r.Reason = agent.Overlay, e.Overlay
	case e.Mode != "" && typed:
		r.State, r.Reason = agent.Draft, e.Mode
	case e.Mode != "":
		r.State, r.Reason = agent.Overlay, e.Mode
	case e.Dialog != nil:
		e.Dialog.describe(&r)
	case typed:
		r.State, r.Reason = agent.Draft, "the box holds text"
	case e.Box == nil || e.Doubt != "":
		r.State, r.Reason = agent.Unknown, cmp.Or(e.Doubt, "no input box or dialog is at the foot of the screen")
		return r
	default:
		e.readEmptyBox(&r, now)
	}

	if e.Mode == "" && e.Overlay == "" && !abandoned {
		r.Box = e.Box
	}
	if r.State != agent.Working && r.Box != nil {
		r.Interrupted, r.LastWords = e.Ending.Interrupted, e.Ending.lastWords()
		if e.TitleSpins {
			r.TitleOnly, r.Beneath = true, r.State
			r.State, r.Reason = agent.Working, "the pane's title has a spinner"
		}
	}
	return r
}

// readEmptyBox names the state of an empty box that has the keyboard, by how the last turn ended.
func (e Evidence) readEmptyBox(r *agent.Reading, now time.Time) {
	end := e.Ending
	switch limit := end.limit(now); {
	case end.Failure != "" && end.Cause == agent.Fatal:
		r.State, r.Reason = agent.Blocked, "an error that needs a person ended the turn"
		r.Question, r.Exhausted = shorten(maskLine(end.Failure)), failure.Exhausted(end.Failure)
	case limit != nil:
		r.State, r.Reason, r.Limit = agent.Limited, "a usage limit ended the turn", limit
	case e.Delegated != "" && !strings.HasPrefix(end.LastWords, agent.Prefix):
		// An agent that has answered the watcher has only left something running.
		r.State, r.Reason = agent.Working, e.Delegated
	case end.Failure != "":
		r.State, r.Reason = agent.Error, "an error ended the turn"
	case end.Interrupted:
		r.State, r.Reason = agent.Idle, "the turn was interrupted and the box is empty"
	case e.Unfinished != "":
		r.State, r.Reason = agent.Working, e.Unfinished
	default:
		r.State, r.Reason = agent.Idle, "the box is empty and no turn is running"
	}
}

// limit is the usage limit that ended the turn, or nil.
func (end Ending) limit(now time.Time) *agent.Limit {
	var limit agent.Limit
	switch {
	case end.Limit != nil:
		limit = *end.Limit
	case end.Failure != "" && end.Cause == agent.UsageLimit:
		limit.Banner = end.Failure
	default:
		return nil
	}
	if limit.ResetsAt.IsZero() {
		limit.ResetsAt, _ = failure.ResetTime(limit.Banner, now)
	}
	limit.Banner = maskLine(limit.Banner)
	return &limit
}

// lastWords masks an answer to the watcher, which may be quoted in an alert. Other last words are only compared.
func (end Ending) lastWords() string {
	if strings.HasPrefix(end.LastWords, agent.Prefix) {
		return maskLine(end.LastWords)
	}
	return end.LastWords
}
