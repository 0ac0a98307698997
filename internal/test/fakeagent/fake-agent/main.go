// Command fake-agent is the stand-in agent that tests and the demo watch.
// "fake-agent cue PANE JSON" gives a cue to the one in a pane.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

func main() {
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fake-agent:", err)
		status = max(status, 1)
	}
	os.Exit(status)
}

func run() (int, error) {
	if len(os.Args) != 4 || os.Args[1] != "cue" {
		return fakeagent.Play()
	}
	var cue fakeagent.Cue
	if err := json.Unmarshal([]byte(os.Args[3]), &cue); err != nil {
		return 2, err
	}
	return 0, fakeagent.Stage{Dir: os.Getenv(fakeagent.DirVariable), Pane: os.Args[2]}.Cue(cue)
}
