// Package early does what should not wait for the rest of the program to start,
// which takes about as long as a call to tmux. It ends a hook that has nothing to
// do, which is most prompts and nearly every tool call. For a pass, it has tmux
// list the panes in the meantime.
//
// Go starts packages in order of import path, each once its own imports have
// started, so os comes before unicode, on which almost all else waits. This
// package comes between the two, as long as nothing that it imports needs
// unicode: even strings or fmt would. Nothing but speed depends on that order.
package early

import (
	"os"

	"github.com/practice-watch/practice-watch/internal/dirs"
	"github.com/practice-watch/practice-watch/internal/hook/gate"
	"github.com/practice-watch/practice-watch/terminal/client"
)

func init() {
	switch {
	case len(os.Args) < 2:
	case gate.Idle(os.Args[1:]):
		os.Exit(0)
	case os.Args[1] == "pass":
		for _, socket := range dirs.Sockets() {
			client.SendAhead(socket)
		}
	}
	growStack(len(os.Args))
}

// growStack has the stack copied once, while it is shallow. Each later copy
// would page in the tables of every function on it. Its body never runs.
//
//go:noinline
func growStack(n int) byte {
	if n < 0 {
		var frame [60 << 10]byte
		frame[-n] = 1
		return frame[-n/2]
	}
	return 0
}

// Undo ends whatever was started for a command that did not get as far as using it.
func Undo() { client.Recall() }
