// Package failpoint is where the chaos night gets its grip on the watcher. In a
// release every function here is empty; the build tag "chaos" brings them alive.
package failpoint

// Point is a step at which a chaos build can be killed or made to wait for an event.
type Point string

// The points of an Escape, of a send, of a task, of an answer, of a launch, of a restore, and of an alert.
const (
	BeforeEscape  Point = "before-escape"
	AfterEscape   Point = "after-escape"
	BeforePaste   Point = "before-paste"
	AfterPaste    Point = "after-paste"
	BeforeEnter   Point = "before-enter"
	AfterEnter    Point = "after-enter"
	AfterTake     Point = "after-take"
	BeforeCheck   Point = "before-check"
	BeforeTick    Point = "before-tick"
	BeforeBox     Point = "before-box"
	AfterTick     Point = "after-tick"
	BeforeAnswer  Point = "before-answer"
	BeforeLaunch  Point = "before-launch"
	AfterLaunch   Point = "after-launch"
	BeforeSwap    Point = "before-swap"
	AfterRestores Point = "after-restores"
	BeforeAlerts  Point = "before-alerts"
	BeforeRecords Point = "before-records"
)
