// Package failpoint is where the chaos night gets its grip on the watcher. In a
// release every function here is empty; the build tag "chaos" brings them alive.
package failpoint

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
