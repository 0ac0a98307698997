package supervisor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/terminal"
)

func TestTheAlertsOfALostServerNameEveryProject(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s := &survey{server: terminal.Server{Socket: "/night"}, roster: rosterOf("/night"), err: terminal.ErrDown}
	for i := range 50 {
		name := fmt.Sprint("1-1%", i)
		if err := s.roster.add("/night", name, member{Version: 1, Dir: fmt.Sprintf("/none/a-long-project-%02d", i)}); err != nil {
			t.Fatal(err)
		}
		s.gone = append(s.gone, name)
	}
	alerts := s.lossAlerts(time.Now())
	var told string
	for _, a := range alerts {
		_, names, _ := strings.Cut(a.String(), "were watched:")
		told += names
	}
	for i := range s.gone {
		if n := strings.Count(told, fmt.Sprintf("a-long-project-%02d", i)); n != 1 || len(alerts) > 3 {
			t.Fatalf("project %d is named %d times in %d alerts: %s", i, n, len(alerts), told)
		}
	}
}

func TestTheHistorySaysOfALossWhatItsAlertSays(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for serverID, want := range map[string]string{"1-1": "its pane is gone", "2-2": "tmux was restarted"} {
		s := &survey{server: terminal.Server{Socket: "/night"}, roster: rosterOf("/night"), serverID: serverID, gone: []string{"1-1%0", "1-1%1"}}
		if told := s.lossAlerts(time.Now())[0].What; told != s.loss() || !strings.Contains(told, want) {
			t.Errorf("the alert has %q and the history %q, want %q", told, s.loss(), want)
		}
	}
}
