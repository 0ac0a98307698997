package pi

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestLocate(t *testing.T) {
	home, now := t.TempDir(), time.Now()
	process := func(pid int, age time.Duration) agent.Process {
		return agent.Process{PID: pid, Argv: []string{"pi"}, Dir: "/my/shop", Started: now.Add(-age), Env: homeEnv(home)}
	}
	begin := func(id string, p agent.Process) {
		header := fmt.Sprintf(`{"type":"session","id":%q,"timestamp":%q,"cwd":"/my/shop"}`, id, p.Started.Add(time.Second).Format(time.RFC3339))
		write(t, filepath.Join(home, ".pi/agent/sessions/--my-shop--", id+".jsonl"), header+"\n")
	}
	older, newer, twin := process(1, time.Hour), process(2, 10*time.Minute), process(3, 10*time.Minute)
	begin("older", older)
	begin("newer", newer)
	for _, c := range []struct {
		p      agent.Process
		rivals []agent.Process
		want   string
	}{
		{older, []agent.Process{newer}, "older"},
		{newer, []agent.Process{older}, "newer"},
		{newer, []agent.Process{older, twin}, ""},
	} {
		if s, _ := (Agent{}).Locate(c.p, func() []agent.Process { return c.rivals }); s.ID != c.want {
			t.Errorf("process %d among %d: got %q, want %q", c.p.PID, len(c.rivals), s.ID, c.want)
		}
	}
}
