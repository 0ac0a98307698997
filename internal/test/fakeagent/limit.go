package fakeagent

import (
	"cmp"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// resetPoll is how often it looks for the reset, on a clock that a test may move.
const resetPoll = 100 * time.Millisecond

// fail ends the turn on an error, and returns its text.
func (a *actor) fail(c Cue) string {
	text := c.Text
	if c.Scene != Failed {
		text = cmp.Or(text, a.look.banner(c))
		a.wall = Cue{Scene: c.Scene, Text: c.Text, ResetsAt: c.ResetsAt}
	}
	a.talk = append(a.talk, a.look.failure(text)...)
	a.records.failure(text, c.ResetsAt)
	if c.Scene == Continuing {
		a.notice("Usage limit reached · set to continue automatically at " + clockTime(c.ResetsAt))
	}
	return text
}

// walled reports whether a turn that begins now will fail at once.
func (a *actor) walled() bool { return a.wall.Scene == NoCredit || clock.Now().Before(a.wall.ResetsAt) }

func (a *actor) notice(text string) {
	a.talk = append(a.talk, "", grey("∷")+" "+grey(text))
	a.records.notice(text)
}

func (a *actor) continueIfReset() bool {
	if a.scene != Continuing || a.walled() {
		return false
	}
	const prompt = "Continue from where you left off."
	a.note(Continued, "")
	a.takeMessage(prompt, prompt)
	return true
}

func (a *actor) cancelContinuing() {
	a.note(Cancelled, a.about)
	a.notice("Automatic continue cancelled · /rate-limit-options to wait again")
	a.scene = Limited
}
