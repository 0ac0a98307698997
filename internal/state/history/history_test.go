package history

import (
	"os"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

func TestTheLogIsBoundedMaskedAndSurvivesACutLine(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if err := os.MkdirAll(dirs.State(), 0o700); err != nil {
		t.Fatal(err)
	}
	batch := make([]Event, 2000)
	for i := range batch {
		batch[i] = Event{Kind: Changed, Dir: strings.Repeat("x", 1000)}
	}
	for range 7 {
		if err := Append(batch); err != nil {
			t.Fatal(err)
		}
	}
	info, _ := os.Stat(path())
	if err := os.Truncate(path(), info.Size()-20); err != nil || info.Mode() != 0o600 {
		t.Fatal(err, info.Mode())
	}
	if err := Append([]Event{{Kind: Alerted, Text: "run it with --password hunter2hunter2"}}); err != nil {
		t.Fatal(err)
	}
	events, err := Read()
	if last := events[len(events)-1]; err != nil || len(events) != 3*len(batch) || last.Kind != Alerted || strings.Contains(last.Text, "hunter2") {
		t.Errorf("%d events ending in %+v, %v", len(events), last, err)
	}
}
