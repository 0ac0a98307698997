// Package failpoint is where the chaos night gets its grip on the watcher. In a
// release every function here is empty; the build tag "chaos" brings them alive.
package failpoint

// Guard is a safety check that a chaos build can switch off, to show that the
// judge notices.
type Guard string

// The guards.
const (
	Screen Guard = "screen" // only an empty box is typed into
	Shell  Guard = "shell"  // a shell in the foreground means that the agent has ended
	Modes  Guard = "modes"  // copy mode and synchronised panes are left alone
	Typist Guard = "typist" // nobody typed in the last minute
	Atomic Guard = "atomic" // tmux checks the screen in the same step as it sends
	Verify Guard = "verify" // the box holds only our text before Enter
	Unread Guard = "unread" // nothing is sent on top of input that the agent has not read
	Intent Guard = "intent" // a send is noted before it starts
	Cap    Guard = "cap"    // nudges are capped
	Once   Guard = "once"   // an alert is recorded
	Lock   Guard = "lock"   // one pass at a time
	Tag    Guard = "tag"    // a successor is found again, not launched again
)

// Point is a step at which a chaos build can be killed or made to wait for an event.
type Point string

// The points of closing a limit menu, then of a send, then of a handover, then of an alert.
const (
	BeforeEscape  Point = "before-escape"
	AfterEscape   Point = "after-escape"
	BeforePaste   Point = "before-paste"
	AfterPaste    Point = "after-paste"
	BeforeEnter   Point = "before-enter"
	AfterEnter    Point = "after-enter"
	BeforeLaunch  Point = "before-launch"
	AfterLaunch   Point = "after-launch"
	BeforeSwap    Point = "before-swap"
	BeforeAlerts  Point = "before-alerts"
	BeforeRecords Point = "before-records"
)
