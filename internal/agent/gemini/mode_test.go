package gemini

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

func TestAModeWithNoLabelIsTheManualOne(t *testing.T) {
	for _, name := range []string{"idle-rounded.txt", "idle-minimal.txt"} {
		drawn, err := os.ReadFile("testdata/screens/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for mark, want := range map[string]string{">": manualMode, "*": yoloMode} {
			text := strings.Replace(string(drawn), ">   Type", mark+"   Type", 1)
			if got := (Agent{}).Read(screen.Parse(text), time.Time{}).PermissionMode; got != want {
				t.Errorf("%s with %s: got %q, want %q", name, mark, got, want)
			}
		}
	}
}
