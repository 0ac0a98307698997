package witness

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A box names its agent. A dialog is often drawn alike by several, so it need only be untypable.
func TestGuessesTheAgentOfEachDrawnScreen(t *testing.T) {
	paths, _ := filepath.Glob("../../agent/*/testdata/screens/*")
	if len(paths) == 0 {
		t.Fatal("no screens")
	}
	for _, path := range paths {
		if path == sidecarOf(path) {
			continue
		}
		stored, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		stored.about.Agent = ""
		drawnBy := strings.Split(path, "/")[3]
		state, _, _ := strings.Cut(filepath.Base(path), "-")
		name, got := stored.Read(nil, time.Time{})
		if typable := state == "idle" || state == "limited" || state == "error"; typable != got.State.Typable() || typable && string(name) != drawnBy {
			t.Errorf("%s reads as %s's %s (%s)", path, name, got.State, got.Reason)
		}
	}
}
