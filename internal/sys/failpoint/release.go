//go:build !chaos

package failpoint

// Reach marks a step in the work on a pane.
func Reach(Point, string) {}
