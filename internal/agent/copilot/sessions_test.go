package copilot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestLocate(t *testing.T) {
	home, started := t.TempDir(), time.Now().Add(-time.Hour)
	env := func(key string) string { return map[string]string{"HOME": home}[key] }
	add := func(id string, pid int, locked time.Duration, logged bool) {
		folder := filepath.Join(home, ".copilot", sessionsFolder, id)
		lock, at := filepath.Join(folder, fmt.Sprintf("inuse.%d.lock", pid)), started.Add(locked)
		err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(lock, nil, 0o644), os.Chtimes(lock, at, at))
		if logged {
			header := fmt.Sprintf(`{"type":"session.start","data":{"sessionId":%q,"context":{"cwd":"/shop"}}}`, id)
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, logName), []byte(header+"\n"), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	check := func(when, want string, options ...string) {
		p := agent.Process{PID: 10, Workers: []int{11}, Argv: append([]string{"copilot"}, options...), Started: started, Env: env}
		if s, found := (Agent{}).Locate(p, nil); s.ID != want || found != (want != "") {
			t.Errorf("%s: got %+v, want %q", when, s, want)
		}
	}
	add("dead", 11, -time.Hour, true)
	add("rival", 12, time.Minute, true)
	check("with only others' locks", "")
	check("resumed", "dead", "--resume=dead")
	add("first", 11, time.Second, true)
	check("locked by its worker", "first", "--resume=dead")
	add("second", 11, time.Minute, false)
	check("after /new", "")
	add("second", 11, time.Minute, true)
	check("after the new session's first prompt", "second")

	for _, dir := range []string{"/shop", "/elsewhere"} {
		for s, inRepo := range (Agent{}).Sessions(env, nil, func(recorded string) bool { return recorded == dir }) {
			if inRepo != (dir == "/shop") {
				t.Errorf("%s is in %s: got %t", s.ID, dir, inRepo)
			}
		}
	}
}
