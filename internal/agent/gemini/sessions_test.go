package gemini

import (
	"crypto/sha256"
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

var evening = time.Date(2026, time.April, 15, 20, 0, 0, 0, time.UTC)

func second(n int) time.Time { return evening.Add(time.Duration(n) * time.Second) }

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// home is a GEMINI_CLI_HOME that knows the projects /shop, /shop/web and /blog.
type home struct {
	t      testing.TB
	config string
	env    agent.Env
}

func newHome(t testing.TB) home {
	dir := t.TempDir()
	h := home{t, filepath.Join(dir, ".gemini"), func(key string) string {
		return map[string]string{"GEMINI_CLI_HOME": dir, "HOME": "/nowhere"}[key]
	}}
	write(t, filepath.Join(h.config, "projects.json"), `{"projects": {"/shop": "shop", "/shop/web": "web", "/blog": "blog"}}`)
	for name, root := range map[string]string{"shop": "/shop", "web": "/shop/web", "blog": "/blog"} {
		write(t, filepath.Join(h.config, "tmp", name, ".project_root"), root)
	}
	return h
}

func (h home) file(project, name, text string, written int) {
	path := filepath.Join(h.config, "tmp", project, "chats", name)
	write(h.t, path, text)
	if err := os.Chtimes(path, second(written), second(written)); err != nil {
		h.t.Fatal(err)
	}
}

func (h home) session(project, id string, began, written int) {
	header := fmt.Sprintf(`{"sessionId":%q,"projectHash":"0","startTime":%q,"kind":"main"}`+"\n", id, second(began).Format(time.RFC3339))
	h.file(project, "session-"+id+".jsonl", header, written)
}

func TestSessions(t *testing.T) {
	h := newHome(t)
	hashed := fmt.Sprintf("%x", sha256.Sum256([]byte("/shop")))
	h.session("shop", "main", 0, 50)
	h.session("web", "subfolder", 0, 60)
	h.session("blog", "elsewhere", 0, 70)
	h.file("shop", "main/helper.jsonl", `{"sessionId":"helper","kind":"subagent"}`, 80)
	h.file("shop", "session-broken.jsonl", `{"sess`, 90)
	h.file(hashed, "session-main.json", `{"sessionId": "main", "messages": []}`, 40)
	h.file(hashed, "session-old.json", `{"sessionId": "old", "messages": []}`, 30)
	h.file(hashed, "session-sub.json", `{"sessionId": "sub", "messages": [`+strings.Repeat(" ", 9000)+"],\n  \"kind\": \"subagent\"\n}", 35)
	for _, registry := range []string{"there", "lost"} {
		var got []string
		for s := range (Agent{}).Sessions(h.env, []string{"/shop"}, func(dir string) bool { return strings.HasPrefix(dir, "/shop") }) {
			got = append(got, s.ID)
		}
		if want := []string{"subfolder", "main", "old"}; !slices.Equal(got, want) {
			t.Errorf("registry %s: %q, want %q", registry, got, want)
		}
		write(t, filepath.Join(h.config, "projects.json"), "")
	}
}

func TestLocate(t *testing.T) {
	type session struct {
		id             string
		began, written int
	}
	type process struct {
		started    int
		args, want string
	}
	for name, c := range map[string]struct {
		sessions  []session
		processes []process
		typed     string // into session a
	}{
		"alone":                  {[]session{{"old", -900, -800}, {"a", 2, 50}}, []process{{0, "", "a"}}, ""},
		"nothing written yet":    {[]session{{"old", -900, -800}}, []process{{0, "", ""}}, ""},
		"alone after /clear":     {[]session{{"a", 2, 50}, {"b", 300, 400}}, []process{{0, "", "b"}}, "/clear"},
		"beside a headless run":  {[]session{{"a", 2, 50}, {"b", 300, 400}}, []process{{0, "", "a"}}, "mend it"},
		"alone, resumed":         {[]session{{"a", -900, 50}}, []process{{0, "-r", "a"}}, ""},
		"a handover":             {[]session{{"a", 2, 990}, {"b", 902, 950}}, []process{{0, "", "a"}, {900, "", "b"}}, ""},
		"successor starting":     {[]session{{"a", 2, 990}}, []process{{0, "", "a"}, {900, "", ""}}, ""},
		"ten seconds apart":      {[]session{{"a", 2, 50}, {"b", 12, 60}}, []process{{0, "", "a"}, {10, "", "b"}}, ""},
		"started together":       {[]session{{"a", 3, 50}, {"b", 4, 60}}, []process{{0, "", ""}, {1, "", ""}}, ""},
		"together, one recorded": {[]session{{"a", 3, 50}}, []process{{0, "", ""}, {0, "", ""}}, ""},
		"together, one named":    {[]session{{"a", 3, 50}, {"b", 4, 60}}, []process{{0, "", "a"}, {0, "--session-id b", "b"}}, ""},
		"both resumed the same":  {[]session{{"a", -900, 50}}, []process{{0, "-r a", ""}, {20, "-r a", ""}}, ""},
		"one of two cleared":     {[]session{{"a", 2, 50}, {"c", 1000, 1100}, {"b", 902, 1200}}, []process{{0, "", ""}, {900, "", "b"}}, "/clear"},
	} {
		h := newHome(t)
		for _, s := range c.sessions {
			h.session("shop", s.id, s.began, s.written)
		}
		if c.typed != "" {
			write(t, filepath.Join(h.config, "tmp/shop/logs.json"), fmt.Sprintf(`[{"sessionId":"a","message":%q,"timestamp":"2026-04-15T20:00:40.000Z"}]`, c.typed))
		}
		all := []agent.Process{{PID: 99, Dir: "/blog", Started: evening, Env: h.env}}
		for i, p := range c.processes {
			all = append(all, agent.Process{PID: i + 1, Argv: words(t, "gemini "+p.args), Dir: "/shop", Started: second(p.started), Env: h.env})
		}
		for i, p := range c.processes {
			got, ok := Agent{}.Locate(all[i+1], func() []agent.Process { return slices.Delete(slices.Clone(all), i+1, i+2) })
			if got.ID != p.want || ok != (p.want != "") {
				t.Errorf("%s: process %d has %q, want %q", name, i+1, got.ID, p.want)
			}
		}
	}
}

// BenchmarkSessions finds the newest of 5,000 sessions. The floor is listing them with their times.
func BenchmarkSessions(b *testing.B) {
	h := newHome(b)
	for i := range 5000 {
		h.session("shop", fmt.Sprint(i), i, i)
	}
	start := time.Now()
	entries, _ := os.ReadDir(filepath.Join(h.config, "tmp/shop/chats"))
	for _, entry := range entries {
		_, _ = entry.Info()
	}
	floor := time.Since(start)
	for b.Loop() {
		for range (Agent{}).Sessions(h.env, []string{"/shop"}, func(dir string) bool { return dir == "/shop" }) {
			break
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}

func BenchmarkLocate(b *testing.B) {
	agenttest.BenchmarkLocate(b, Agent{}, func() []agent.Process {
		h := newHome(b)
		for i := range agenttest.OldSessions {
			h.session("shop", fmt.Sprint("old", i), -i-100, -i-100)
		}
		var live []agent.Process
		for i := range agenttest.Panes {
			h.session("shop", fmt.Sprint("live", i), 100*i+2, 100*i+50)
			live = append(live, agent.Process{PID: i + 1, Argv: []string{"gemini"}, Dir: "/shop", Started: second(100 * i), Env: h.env})
		}
		return live
	})
}

func TestLocateInAWorktree(t *testing.T) {
	h := newHome(t)
	h.session("shop", "checkout", 1, 9)
	h.session("web", "worktree", 2, 8)
	p := agent.Process{PID: 1, Argv: []string{"gemini", "-w", "web"}, Dir: "/shop", WorkerDir: "/shop/web", Started: second(0), Env: h.env}
	if got, _ := (Agent{}).Locate(p, func() []agent.Process { return nil }); got.ID != "worktree" {
		t.Errorf("got %+v", got)
	}
}
