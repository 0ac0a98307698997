package rules

import "fmt"

// Topic groups alerts that replace each other. The ledger remembers the last alert on each.
type Topic string

// The topics.
const (
	aboutDamage    Topic = "damage"
	aboutState     Topic = "state"
	aboutDialog    Topic = "dialog"
	aboutWaits     Topic = "waits"
	aboutDone      Topic = "done"
	aboutCap       Topic = "cap"
	aboutUntil     Topic = "until"
	aboutChain     Topic = "chain"
	aboutCircling  Topic = "circling"
	aboutLimit     Topic = "limit"
	aboutTrouble   Topic = "trouble"
	aboutRequest   Topic = "request"
	aboutRepeating Topic = "repeating"
	aboutEndless   Topic = "endless-limit"
	aboutBudget    Topic = "budget"
	aboutGauge     Topic = "gauge"
	aboutList      Topic = "list"
	aboutFallback  Topic = "fallback"
	// aboutNews is never remembered: see Alerts.News.
	aboutNews Topic = "news"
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
	afterMinute         // a minute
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
	request = kind{code: "dialog", topic: aboutRequest, again: newSubject,
		text: `blocked on a dialog: "%s"`, advice: "answer it in the pane, or with `practice-watch answer PANE ID`"}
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
	neverAsked = kind{code: "no-task", topic: aboutState, delay: afterQuiet, again: newState,
		text: "it has never been given a task, so it is not nudged", advice: "give it a prompt"}
	driverStalled = kind{code: "stalled", topic: aboutState, delay: afterStall, again: newProgress,
		text: "stalled: its own goal, loop or subagents should go on, but it has been idle for %s", advice: "look at it; it is not nudged"}

	agentWaits = kind{code: "waits", topic: aboutWaits,
		text: "waits for you: %s", advice: "answer it, and the nudges go on"}
	onHold = kind{code: "held", topic: aboutWaits,
		text: "on hold: %s", advice: "look at `practice-watch report`, then " + runOn}
	waits = kind{code: "waits", topic: aboutWaits,
		text: "waits for you: %s", advice: "answer it, then " + runOn}
	done = kind{code: "done", topic: aboutDone, quiet: true,
		text: "done: the agent says that the work is finished, and is off the watch"}
	doneChecked = kind{code: "done", topic: aboutDone, quiet: true,
		text: "done: its check has passed, and it is off the watch"}
	doneUnmended = kind{code: "done-over-failure", topic: aboutDone,
		text:   "done, but not proved: the agent says that the work is finished, yet the test or build `%s` failed and has not passed since",
		advice: "check its work; it is off the watch"}
	repeating = kind{code: "repeating", topic: aboutRepeating,
		text: `it gave the same reply to two nudges, and did no work: "%s"`, advice: "it is not nudged until you give it a prompt, or " + runOn}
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
	endlessLimit = kind{code: "limit", topic: aboutEndless,
		text: `still limited after a resume: "%s"; the next try is at %s`, advice: "the tries go on, so move the work if it cannot wait"}
	noFallback = kind{code: "no-fallback", topic: aboutFallback, again: newSubject,
		text:   `limited (%s); there is no fallback, because it may continue by itself and cannot be stopped from doing so`,
		advice: "it goes on after the reset; to move the work now, stop it in the pane"}
	limitMenu = kind{code: "limit-menu", topic: aboutLimit, quiet: true, again: newSubject,
		text: `blocked on the usage-limit menu: "%s"; it will be closed with Escape at %s`}
	badConf = kind{code: "doorbells", topic: aboutConf, again: newSubject, text: "%s"}

	listUnreadable = kind{code: "task-file", topic: aboutList, delay: afterMinute,
		text: "its tasks cannot be read: %s", advice: "mend the file, and the work goes on"}
	listEnded = kind{code: "list-ended", topic: aboutDone, quiet: true,
		text: "the list has ended: %s", advice: "see `practice-watch report`"}
	spent = kind{code: "budget", topic: aboutBudget,
		text: "nothing more is sent: it has used %s", advice: "to go on, " + runOn + " with a new limit"}
	woundDown = kind{code: "budget", topic: aboutBudget, delay: afterQuiet,
		text: "it has wound down: it has used %s", advice: "to go on, " + runOn + " with a new limit"}
	unmeasured = kind{code: "budget-unmeasured", topic: aboutGauge,
		text: "nothing is sent, since its budget cannot be measured: %s; %s"}

	// These are news.
	taskAside    = kind{code: "set-aside", topic: aboutNews, quiet: true, text: `set aside task %d, "%s": %s`}
	taskUnmended = kind{code: "done-over-failure", topic: aboutNews,
		text: "task %d, \"%s\", is done but not proved: the test or build `%s` failed and has not passed since", advice: "check its work"}
	shifted   = kind{code: "fallback", topic: aboutNews, quiet: true, text: "%s has taken over from %s, because %s"}
	calledOff = kind{code: "fallback", topic: aboutNews, quiet: true, text: "%s, so the agent in pane %s is not needed, and has no task"}
	restored  = kind{code: "restored", topic: aboutNews, quiet: true, text: "restored on its session, after %s"}
	takenOff  = kind{code: "taken-off", topic: aboutNews,
		text: "the agent in pane %s has taken it off the watch", advice: "if its work is not finished, " + runOn + " with its orders"}
	retiredWorks = kind{code: "retired-works", topic: aboutNews,
		text: "this session was handed over, but is at work again with nobody at its keys", advice: "stop it: two agents share the folder"}

	// These come of acting, and wait in the ledger until they have gone out.
	textStuck = kind{code: "stuck", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "clear the box, or submit it yourself; nothing more is typed until then"}
	notSubmitted = kind{code: "not-submitted", topic: aboutTrouble, again: newSubject,
		text: "%d messages in a row were not submitted: %s", advice: "look at the pane, then " + runOn}
	escapeFailed = kind{code: "escape-failed", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "see to it in the pane"}
	handoverFailed = kind{code: "handover-failed", topic: aboutTrouble, again: newSubject,
		text: "the handover failed: %s", advice: "this pane stays on the watch"}
	successorWaits = kind{code: "successor-waits", topic: aboutTrouble, again: newSubject,
		text: "%s", advice: "see to that pane, and the next pass or `handover` goes on; or close it to call the handover off"}
	workFailed = kind{code: "work-failed", topic: aboutTrouble, again: newSubject,
		text: "its task cannot go on: %s", advice: "it is tried again at each pass"}
	reviveFailed = kind{code: "revive-failed", topic: aboutTrouble, again: newSubject,
		text: "it was not revived: %s", advice: "start it again, or run `practice-watch off` for this pane"}
	bug = kind{code: "bug", topic: aboutTrouble, again: newSubject,
		text: "it cannot be watched: %s", advice: "report it as a bug, with the screen from `practice-watch explain --save`"}
)

// forgottenByOn are the topics on which `on` lets an alert come again.
var forgottenByOn = []Topic{aboutDamage, aboutWaits, aboutCap, aboutUntil, aboutChain, aboutCircling, aboutTrouble, aboutBudget, aboutGauge, aboutList}
