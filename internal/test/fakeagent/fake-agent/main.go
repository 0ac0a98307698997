// Command fake-agent is the stand-in agent that tests and the demo watch.
// "fake-agent cue PANE JSON" gives a cue to the one in a pane, and
// "fake-agent story PANE" prints what it was told and what it replied.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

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
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "cue":
		var cue fakeagent.Cue
		if err := json.Unmarshal([]byte(args[2]), &cue); err != nil {
			return 2, err
		}
		return 0, stage(args[1]).Cue(cue)
	case len(args) == 2 && args[0] == "story":
		marks := map[fakeagent.Happening]string{fakeagent.Submitted: "❯", fakeagent.Replied: "●"}
		for _, e := range stage(args[1]).Log() {
			if mark := marks[e.What]; mark != "" {
				fmt.Println(mark, strings.ReplaceAll(e.Text, "\n", "\n  "))
			}
		}
		return 0, nil
	default:
		return fakeagent.Play()
	}
}

func stage(pane string) fakeagent.Stage {
	return fakeagent.Stage{Dir: os.Getenv(fakeagent.DirVariable), Pane: pane}
}
