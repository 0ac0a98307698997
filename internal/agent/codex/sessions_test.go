package codex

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
)

func envWith(codexHome string) agent.Env {
	return func(key string) string { return map[string]string{"CODEX_HOME": codexHome}[key] }
}

func minute(n int) time.Time { return time.Date(2026, time.April, 15, 1, n, 0, 0, time.UTC) }

const (
	fromTerminal = `"cli"`
	fromSubagent = `{"subagent":{"thread_spawn":{"parent_thread_id":"a"}}}`
)

// writeRollout writes a session that began and was last written at the given minutes.
func writeRollout(t testing.TB, home, id, dir, source string, began, written int) string {
	t.Helper()
	path := filepath.Join(home, "sessions/2026/04", fmt.Sprintf("%02d", began%28+1), "rollout-2026-04-15T01-00-00-"+id+".jsonl")
	header := fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"timestamp":%q,"cwd":%q,"cli_version":"0.169.0","instructions":%q,"source":%s}}`,
		id, minute(began).Add(time.Second).Format(time.RFC3339), dir, strings.Repeat("x", 3000), source)
	for _, err := range []error{
		os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(header+"\n"), 0o600), os.Chtimes(path, minute(written), minute(written)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func inShop(dir string) bool { return strings.HasPrefix(dir, "/shop") }

func TestSessions(t *testing.T) {
	home := t.TempDir()
	writeRollout(t, home, "resumed", "/shop/web", fromTerminal, 0, 50)
	writeRollout(t, home, "batch", "/shop", `"exec"`, 10, 20)
	writeRollout(t, home, "child", "/shop", fromSubagent, 20, 60)
	writeRollout(t, home, "elsewhere", "/blog", fromTerminal, 30, 70)
	var ids []string
	for s, ours := range (Agent{}).Sessions(envWith(home), nil, inShop) {
		if ours {
			ids = append(ids, s.ID+" "+s.Version)
		}
	}
	if want := []string{"resumed 0.169.0", "batch 0.169.0"}; !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", ids, want)
	}
}

func TestLocate(t *testing.T) {
	type session struct {
		id, source     string
		began, written int
	}
	type process struct {
		line    string
		started int
		open    []string
		want    string
	}
	a, b := session{"a", fromTerminal, 0, 20}, session{"b", fromTerminal, 10, 30}
	child := session{"child", fromSubagent, 5, 40}
	for name, c := range map[string]struct {
		sessions  []session
		processes []process
	}{
		"open files":           {[]session{a, b, child}, []process{{"codex", 0, []string{"child", "a"}, "a"}, {"codex", 0, []string{"b"}, "b"}}},
		"after a handover":     {[]session{a, b, child}, []process{{"codex", 0, nil, "a"}, {"codex", 10, nil, "b"}}},
		"started together":     {[]session{a}, []process{{"codex", 0, nil, ""}, {"codex", 0, nil, ""}}},
		"new session, alone":   {[]session{{"a", fromTerminal, 0, 9}, b}, []process{{"codex", 0, nil, "b"}}},
		"new session, a rival": {[]session{{"a", fromTerminal, 0, 9}, b}, []process{{"codex", 0, nil, ""}, {"codex", 3, nil, ""}}},
		"a rival has exited":   {[]session{a, b}, []process{{"codex", 0, nil, "a"}}},
		"a rival holds it":     {[]session{a}, []process{{"codex", 0, nil, ""}, {"codex", 0, []string{"a"}, "a"}}},
		"resumed by id":        {[]session{a, b}, []process{{"codex resume a", 50, nil, "a"}}},
		"nothing written yet":  {[]session{a, child}, []process{{"codex", 25, nil, ""}}},
		"a batch run":          {[]session{{"a", `"exec"`, 0, 20}}, []process{{"codex", 0, nil, ""}}},
		"in a worktree":        {[]session{a}, []process{{"codex --worktree", 0, nil, ""}}},
		"another folder":       {[]session{a}, []process{{"codex -C ../blog", 0, nil, ""}, {"codex -C ../shop", 0, nil, "a"}}},
	} {
		home, paths := t.TempDir(), map[string]string{}
		for _, s := range c.sessions {
			paths[s.id] = writeRollout(t, home, s.id, "/shop", s.source, s.began, s.written)
		}
		var live []agent.Process
		for i, p := range c.processes {
			open := []string{"/dev/null"}
			for _, id := range p.open {
				open = append(open, paths[id])
			}
			live = append(live, agent.Process{
				PID: i + 1, Argv: argv(t, p.line), Dir: "/shop", Started: minute(p.started), Env: envWith(home),
				OpenFiles: func() []string { return open },
			})
		}
		for i, p := range live {
			got, ok := Agent{}.Locate(p, func() []agent.Process { return slices.Delete(slices.Clone(live), i, i+1) })
			if want := c.processes[i].want; got.ID != want || ok != (want != "") {
				t.Errorf("%s: process %d has %q, want %q", name, i, got.ID, want)
			}
		}
	}
}

// The floor is reading the same folders' names.
func BenchmarkSessions(b *testing.B) {
	home := b.TempDir()
	for i := range 5000 {
		writeRollout(b, home, fmt.Sprint(i), "/blog", fromTerminal, i, i)
	}
	writeRollout(b, home, "ours", "/shop", fromTerminal, 0, 4900)
	start := time.Now()
	if _, err := filepath.Glob(home + "/sessions/*/*/*/*"); err != nil {
		b.Fatal(err)
	}
	floor := time.Since(start)
	for b.Loop() {
		for _, ours := range (Agent{}).Sessions(envWith(home), nil, inShop) {
			if ours {
				break
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}

func BenchmarkLocate(b *testing.B) {
	agenttest.BenchmarkLocate(b, Agent{}, func() []agent.Process {
		home := b.TempDir()
		for i := range agenttest.OldSessions {
			writeRollout(b, home, fmt.Sprint("old", i), "/shop0", fromTerminal, i, i)
		}
		var live []agent.Process
		for i := range agenttest.Panes {
			dir := fmt.Sprint("/shop", i)
			writeRollout(b, home, fmt.Sprint("live", i), dir, fromTerminal, 6000, 6001)
			live = append(live, agent.Process{PID: i + 1, Argv: []string{"codex"}, Dir: dir, Started: minute(6000), Env: envWith(home)})
		}
		return live
	})
}

// Among many rollouts the listing is shared, but each session's time is not.
func TestLocateAmongManyGivesTheLastWrite(t *testing.T) {
	home := t.TempDir()
	for i := range 40 {
		writeRollout(t, home, fmt.Sprint("old", i), "/shop", fromTerminal, i, i)
	}
	p := agent.Process{PID: 1, Argv: []string{"codex"}, Dir: "/shop", Started: minute(50), Env: envWith(home)}
	for _, written := range []int{51, 52} {
		writeRollout(t, home, "live", "/shop", fromTerminal, 50, written)
		if got, _ := (Agent{}).Locate(p, func() []agent.Process { return nil }); got.ID != "live" || !got.Written.Equal(minute(written)) {
			t.Errorf("written at minute %d: got %+v", written, got)
		}
	}
}
