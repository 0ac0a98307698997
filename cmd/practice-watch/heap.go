package main

import "runtime/debug"

// collectLate is for a command that ends within moments. At Go's usual pace it would
// spend a sixth of its time on garbage that its exit frees anyway.
func collectLate() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(44 << 20) // with the program's own pages, under wake's 64 MB
}
