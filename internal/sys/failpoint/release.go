//go:build !chaos

package failpoint

// Off reports whether a guard is switched off.
func Off(Guard) bool { return false }

// Reach marks a step in the work on a pane.
func Reach(Point, string) {}
