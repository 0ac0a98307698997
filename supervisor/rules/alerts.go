package rules

import "fmt"

// Topic groups alerts that replace each other. The ledger remembers the last alert on each.
type Topic string

// The topics.
const (
	aboutDamage   Topic = "damage"
	aboutState    Topic = "state"
	aboutDialog   Topic = "dialog"
	aboutWaits    Topic = "waits"
	aboutDone     Topic = "done"
	aboutCap      Topic = "cap"
	aboutUntil    Topic = "until"
	aboutChain    Topic = "chain"
	aboutCircling Topic = "circling"
	aboutLimit    Topic = "limit"
	aboutTrouble  Topic = "trouble"
	// aboutConf is followed by a fingerprint of the problem.
	aboutConf Topic = "conf:"
)

// kind declares one alert.
type kind struct {
	code  string
	topic Topic
	// quiet is news that needs nobody.
	quiet bool
	delay delay
	again again
	// text is a format for fmt. In advice, PANE stands for the pane's id.
	text, advice string
}

// delay is how long a condition must last before its alert is due.
type delay uint8

const (
	atOnce        delay = iota
	afterQuiet          // the quiet time
	afterStall          // the stall time, with no progress
	withNextNudge       // until a nudge would have been due
)

// again is what lets an alert come a second time.
type again uint8

const (
	afterOn     again = iota // the owner runs `on`
	newState                 // the pane enters the state anew
	newProgress              // that, or the agent gets a step further
	newTurn                  // another turn or dialog is on the screen
	newSubject               // it is about another thing, which whoever raises it names
)

const runOn = "run `practice-watch on` for this pane"

// Every alert about a pane.
var (
	damaged = kind{code: "damaged", topic: aboutDamage,
		text: "its ledger cannot be read, so nothing will be typed", advice: runOn}
	ended = kind{code: "ended", topic: aboutState, again: newState,
		text: "ended: %s", advice: "start it again, or run `practice-watch off` for this pane"}
	stalled = kind{code: "stalled", topic: aboutState, delay: afterStall, again: newProgress,
		text: "stalled: working, but nothing has changed for %s", advice: "look at it; it has not been interrupted"}
	dialog = kind{code: "dialog", topic: aboutDialog, again: newTurn,
		text: `blocked on a dialog: "%s"`, advice: "answer it in the pane"}
	blocked = kind{code: "blocked", topic: aboutDialog, again: newTurn,
		text: `blocked: "%s"`, advice: "see to it in the pane"}
	draft = kind{code: "draft", topic: aboutState, delay: afterQuiet, again: newState,
		text: "%s", advice: "send the draft or clear it; nothing is typed until then"}
	overlay = kind{code: "overlay", topic: aboutState, delay: afterQuiet, again: newState,
		text: "%s", advice: "close it; nothing is typed until then"}
	noAgent = kind{code: "no-agent", topic: aboutState, delay: afterQuiet, again: newState,
		text: "%s", advice: "look at the pane"}
	unreadable = kind{code: "unknown", topic: aboutState, delay: afterQuiet, again: newState,
		text: "%s (%s, version %s)", advice: "if the agent looks normal, report it as a bug with `practice-watch explain PANE --save screen.ansi`"}
	interrupted = kind{code: "interrupted", topic: aboutState, delay: afterQuiet, again: newState,
		text: "a person interrupted it, so it is not nudged", advice: "give it a prompt, or " + runOn}

	waits = kind{code: "waits", topic: aboutWaits,
		text: "waits for you: %s", advice: "answer it, then " + runOn}
	done = kind{code: "done", topic: aboutDone, quiet: true,
		text: "done: the agent says that the work is finished, and is off the watch"}
	tooLate = kind{code: "until", topic: aboutUntil,
		text: "nudges have stopped: it is past --until %s", advice: "to go on, " + runOn}
	outOfNudges = kind{code: "out-of-nudges", topic: aboutCap, delay: withNextNudge,
		text: "out of nudges: it has stopped again after %d of %d", advice: "to go on, " + runOn}
	circling = kind{code: "circling", topic: aboutCircling,
		text:   fmt.Sprintf("%d nudges in a row led to no tool call and no file change", fruitless),
		advice: "give it something to do, or run `practice-watch off` for this pane"}
	fullAgain = kind{code: "handovers", topic: aboutChain,
		text:   fmt.Sprintf("its context is full again after %d handovers, so there will be no more", maxHandovers),
		advice: "check that the work is getting somewhere, then " + runOn}

	longLimit = kind{code: "limit", topic: aboutLimit, again: newSubject,
		text: `limited: "%s"; it will be resumed at %s`, advice: "that is more than six hours away, so move the work if it cannot wait"}
	limitMenu = kind{code: "limit-menu", topic: aboutLimit, quiet: true, again: newSubject,
		text: `blocked on the usage-limit menu: "%s"; it will be closed with Escape at %s`}
	badConf = kind{code: "doorbells", topic: aboutConf, again: newSubject, text: "%s"}

	// These come of acting, and wait in the ledger until they have gone out.
	textStuck = kind{code: "stuck", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "clear the box, or submit it yourself; nothing more is typed until then"}
	notSubmitted = kind{code: "not-submitted", topic: aboutTrouble, again: newSubject,
		text: "%d messages in a row were not submitted: %s", advice: "look at the pane, then " + runOn}
	menuStays = kind{code: "limit-menu-stays", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "close it in the pane"}
	handoverFailed = kind{code: "handover-failed", topic: aboutTrouble, again: newSubject,
		text: "the handover failed: %s", advice: "this pane stays on the watch"}
	successorWaits = kind{code: "successor-waits", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "see to that pane, and the next pass or `handover` goes on; or close it to call the handover off"}
	bug = kind{code: "bug", topic: aboutTrouble, again: newSubject,
		text: "it cannot be watched: %s", advice: "report it as a bug, with the screen from `practice-watch explain --save`"}
)

// forgottenByOn are the topics on which `on` lets an alert come again.
var forgottenByOn = []Topic{aboutDamage, aboutWaits, aboutCap, aboutUntil, aboutChain, aboutCircling, aboutTrouble}
