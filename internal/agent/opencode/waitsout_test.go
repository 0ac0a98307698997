package opencode

import (
	"os"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

func TestALimitThatItWaitsOutHasItsTime(t *testing.T) {
	text, err := os.ReadFile("testdata/screens/working-real-1.19.5-limit.ansi")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	if limit := (Agent{}).Read(screen.Parse(string(text)), now).WaitsOut; limit == nil || limit.ResetsAt.Sub(now) != 39*time.Minute+40*time.Second {
		t.Errorf("got %+v", limit)
	}
}
