package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

// home is a throw-away config folder. Times in it are minutes after evening.
type home struct {
	testing.TB
	config string
}

const (
	shop     = "/srv/my shop.v2"
	uuid1    = "11111111-1111-4111-8111-111111111111"
	clearing = "<command-name>/clear</command-name>"
	exit     = "<command-name>/exit</command-name>"
)

func minute(n int) time.Time { return time.Date(2026, time.April, 15, 20, n, 0, 0, time.UTC) }

func newHome(t testing.TB) home { return home{t, t.TempDir()} }

func (h home) env(key string) string {
	return map[string]string{"CLAUDE_CONFIG_DIR": h.config, "HOME": "/nowhere"}[key]
}

func (h home) process(pid, started int, options ...string) agent.Process {
	return agent.Process{PID: pid, Argv: append([]string{"claude"}, options...), Dir: shop, Started: minute(started), Env: h.env}
}

func (h home) sessionIn(folder, dir, id string, began, written int, messages ...string) string {
	lines := []string{`{"type":"file-history-snapshot"}`}
	for _, text := range messages {
		lines = append(lines, strings.NewReplacer("/srv/shop", dir, "2026-04-15T09:43:00.000Z", minute(began).Format(time.RFC3339)).Replace(user(text, "")))
		began = written // for the messages after the first
	}
	path := write(h, filepath.Join(h.config, "projects", folder, id+".jsonl"), lines...)
	if err := os.Chtimes(path, minute(written), minute(written)); err != nil {
		h.Fatal(err)
	}
	return path
}

func (h home) session(id string, began, written int, messages ...string) string {
	return h.sessionIn("-srv-my-shop-v2", shop, id, began, written, messages...)
}

func (h home) status(pid, started int, id, state string) {
	write(h, filepath.Join(h.config, "sessions", fmt.Sprint(pid, ".json")), fmt.Sprintf(
		`{"pid":%d,"sessionId":%q,"cwd":%q,"startedAt":%d,"procStart":"20095994","version":"2.1.314","kind":"interactive","status":%q}`,
		pid, id, shop, minute(started).UnixMilli()+800, state))
}

// expect checks which session each of some processes is given, "" for none.
func (h home) expect(processes []agent.Process, want ...string) {
	h.Helper()
	for i, p := range processes {
		s, ok := Agent{}.Locate(p, func() []agent.Process { return slices.Delete(slices.Clone(processes), i, i+1) })
		if s.ID != want[i] || ok != (want[i] != "") {
			h.Errorf("process %d has session %q (%t), want %q", p.PID, s.ID, ok, want[i])
		}
	}
}

func TestLocateByStatusFile(t *testing.T) {
	h := newHome(t)
	path := h.sessionIn("-elsewhere", "/elsewhere", "a", -90, 5, "go")
	h.session("b", 1, 9, "go")
	p := h.process(7, 0)
	p.Workers = []int{8}
	for state, want := range map[string]agent.State{"busy": agent.Working, "waiting": agent.Blocked, "idle": agent.Idle, "shell": agent.Idle} {
		h.status(8, 0, "a", state)
		s, ok := Agent{}.Locate(p, nil)
		if !ok || s.Path != path || s.Live != want || s.Version != "2.1.314" || !s.Written.Equal(minute(5)) {
			t.Errorf("%s: got %+v", state, s)
		}
	}
	h.status(8, 0, "unwritten", "idle")
	if s, ok := (Agent{}).Locate(p, nil); !ok || s.ID != "unwritten" || !s.Written.IsZero() {
		t.Errorf("before the first message: got %+v", s)
	}
	h.status(8, -90, "a", "busy")
	h.expect([]agent.Process{p}, "b")
}

func TestLocateByOpenFile(t *testing.T) {
	h := newHome(t)
	path := h.session("a", -90, -80, "go")
	p := h.process(7, 0)
	p.OpenFiles = func() []string { return []string{"/dev/pts/3", filepath.Join(h.config, "history.jsonl"), path} }
	h.expect([]agent.Process{p}, "a")
}

func TestLocateAlone(t *testing.T) {
	h := newHome(t)
	alone := []agent.Process{h.process(7, 0)}
	h.session("old", -90, -80, "go")
	h.session("overlapping", -90, 3, "go", "go on")
	h.sessionIn("-srv-my-shop-v2", "/srv/my-shop/v2", "namesake", 1, 30, "go")
	h.session("agent-1", 1, 30, "go")
	h.expect(alone, "")
	h.session("a", 1, 5, "go")
	h.expect(alone, "a")
	h.session("visitor", 2, 4, "go", exit)
	h.expect(alone, "a")
	h.session("b", 6, 9, clearing, "go")
	h.expect(alone, "b")
	h.session("whose", 10, 11, "go")
	h.expect(alone, "")
}

func TestLocateResumed(t *testing.T) {
	h := newHome(t)
	h.session(uuid1, -90, -80, "go")
	h.expect([]agent.Process{h.process(7, 0, "--resume", uuid1)}, uuid1)
	h.expect([]agent.Process{h.process(7, 0, "--resume", uuid1, "--fork-session")}, "")
	h.session("continued", -70, 2, "go")
	h.expect([]agent.Process{h.process(7, 0, "-c")}, "continued")
	h.session("cleared", 3, 4, clearing)
	h.expect([]agent.Process{h.process(7, 0, "--resume="+uuid1)}, "cleared")
}

func TestLocateTwoInOneFolder(t *testing.T) {
	h := newHome(t)
	both := []agent.Process{h.process(7, 0), h.process(8, 5)}
	h.session("a", 1, 2, "go")
	h.expect(both, "a", "")
	h.session("b", 6, 7, "go")
	h.expect(both, "a", "b")
	h.session("c", 8, 9, clearing)
	h.expect(both, "", "")
	h.session("a", 1, 10, "go")
	h.expect(both, "a", "c")

	h = newHome(t)
	both = []agent.Process{h.process(7, 0), h.process(8, 1)}
	h.session("a", 2, 3, "go")
	h.expect(both, "", "")
	h.session("b", 4, 5, "go")
	h.expect(both, "", "")
	h.status(8, 1, "a", "idle")
	h.expect(both, "b", "a")
}

func TestSessions(t *testing.T) {
	h := newHome(t)
	h.session("older", 1, 2, "go")
	h.sessionIn("-srv-my-shop-v2-cart", shop+"/cart", "newest", 1, 9, "go")
	h.sessionIn("-home-link", shop, "misfiled", 1, 5, "go")
	h.sessionIn("-srv-my-shop-v2", "/srv/my-shop/v2", "namesake", 1, 30, "go")
	h.sessionIn("-srv-my-shop-v2/older/subagents", shop, "agent-1", 1, 30, "go")
	h.session("empty", 1, 30)
	ids := func() (ids []string) {
		for s, ours := range (Agent{}).Sessions(h.env, []string{shop}, func(dir string) bool { return strings.HasPrefix(dir, shop) }) {
			if ours {
				ids = append(ids, s.ID)
			}
		}
		return ids
	}
	if got, want := ids(), []string{"newest", "misfiled", "older"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i := range fewFolders {
		h.sessionIn(fmt.Sprint("-other-", i), "/other", "other", 1, 30, "go")
	}
	if got, want := ids(), []string{"newest", "older", "misfiled"}; !slices.Equal(got, want) {
		t.Errorf("among many projects: got %v, want %v", got, want)
	}
}

// BenchmarkSessions finds the newest session among 5,000 other projects. The
// floor is listing those projects.
func BenchmarkSessions(b *testing.B) {
	h := newHome(b)
	h.session("mine", 1, 2, "go")
	for i := range 5000 {
		h.sessionIn(fmt.Sprint("-other-", i), "/other", "other", 1, 30, "go")
	}
	start := time.Now()
	locate.Walk(filepath.Join(h.config, "projects"), 0)
	floor := time.Since(start)
	for b.Loop() {
		for range (Agent{}).Sessions(h.env, []string{shop}, func(dir string) bool { return dir == shop }) {
			break
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}

func TestLocateTakenUpInTheSession(t *testing.T) {
	h := newHome(t)
	if err := os.Chtimes(h.session("old", -90, -80, "go"), minute(2), minute(2)); err != nil {
		t.Fatal(err)
	}
	h.expect([]agent.Process{h.process(7, 0)}, "old")
	h.expect([]agent.Process{h.process(7, 0), h.process(8, 1)}, "", "")
}

// Every other pane has no transcript yet, which makes it look in all the projects.
func BenchmarkLocate(b *testing.B) {
	agenttest.BenchmarkLocate(b, Agent{}, func() []agent.Process {
		h := newHome(b)
		for i := range agenttest.OldSessions {
			h.sessionIn(fmt.Sprint("-other-", i%500), "/other", fmt.Sprint("old", i), -90, -80, "go")
		}
		var live []agent.Process
		for i := range agenttest.Panes {
			if i%2 == 0 {
				h.session(fmt.Sprint("live", i), 1, 2, "go")
			}
			h.status(i+1, 0, fmt.Sprint("live", i), "idle")
			live = append(live, h.process(i+1, 0))
		}
		return live
	})
}
