package budget

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

const records = "../../test/realagents/testdata/"

// ordered is before every real record, and before the files that the tests write.
var ordered = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newState(t testing.TB) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	return t.TempDir()
}

func source(name agent.Name, id, path string) Source {
	a, _ := all.Named(name)
	return Source{Agent: a, Session: agent.Session{Agent: name, ID: id, Path: path}}
}

// pass looks twice, as a dry run and a real one, and saves.
func pass(t testing.TB, src Source) Used {
	t.Helper()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	dry, err := Look("work", ordered, src, now)
	must(t, err)
	m, err := Look("work", ordered, src, now)
	must(t, err)
	must(t, m.Save())
	if dry.Used != m.Used {
		t.Fatalf("a look changed the count: %+v, then %+v", dry.Used, m.Used)
	}
	return m.Used
}

func add(t testing.TB, path string, text ...string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	defer f.Close()
	_, err = f.WriteString(strings.Join(text, ""))
	must(t, err)
}

func wantTokens(t *testing.T, src Source, want int64) Used {
	t.Helper()
	used := pass(t, src)
	if used.Tokens != want {
		t.Fatalf("want %d tokens: %+v", want, used)
	}
	return used
}

func stamp(minutes int) string {
	return ordered.Add(time.Duration(minutes) * time.Minute).Format(time.RFC3339)
}

// The records of real agents, in three sessions each, grow by pieces that end anywhere in a line.
func TestRealRecords(t *testing.T) {
	for name, want := range map[agent.Name]int64{"claude": 1146300, "codex": 1146300, "gemini": 996280} {
		dir := newState(t)
		var used Used
		for _, id := range []string{"1", "2", "3"} {
			data, err := os.ReadFile(records + string(name) + "/records/" + id + ".jsonl")
			must(t, err)
			path := filepath.Join(dir, id+".jsonl")
			for piece := range slices.Chunk(data, 3001) {
				add(t, path, string(piece))
				used = pass(t, source(name, id, path))
			}
		}
		if used.Tokens != want || used.TokensGauge.State != Measured || used.CostGauge.State != Unmeasurable || used.WeekGauge.Fix == "" {
			t.Errorf("%s: want %d tokens: %+v", name, want, used)
		}
	}
}

func TestOpencode(t *testing.T) {
	path := filepath.Join(newState(t), "opencode.db")
	data, err := os.ReadFile(records + "opencode/records/sessions.db")
	must(t, err)
	add(t, path, string(data))
	const id = "ses_d3100b34effeZ85SvkTGRLrWQL"
	// These are the totals that opencode keeps in the session's own row.
	if used := wantTokens(t, source("opencode", id, path), 522_180); math.Abs(used.USD-0.1836) > 1e-9 || used.CostGauge.State != Measured {
		t.Fatalf("%+v", used)
	}
	db, err := sqlite3.Open(path)
	must(t, err)
	must(t, db.Exec(`UPDATE session SET parent_id = '`+id+`' WHERE slug = 'sunny-canyon';
		UPDATE session SET parent_id = (SELECT id FROM session WHERE slug = 'sunny-canyon') WHERE slug = 'jolly-star';
		INSERT INTO session(id, time_created) VALUES ('fork', 1800000000000);
		INSERT INTO message SELECT id || 'copy', 'fork', time_created, 1800000000001, data FROM message`))
	must(t, db.Close())
	wantTokens(t, source("opencode", id, path), 522_180+600_080+24_040)
	wantTokens(t, source("opencode", "fork", path), 522_180+600_080+24_040)
}

func TestOpencodeCountsAResponseThatEndsAfterLaterOnes(t *testing.T) {
	path := filepath.Join(newState(t), "opencode.db")
	db, err := sqlite3.Open(path)
	must(t, err)
	defer db.Close()
	must(t, db.Exec(`CREATE TABLE session (id, parent_id, time_created INT); INSERT INTO session VALUES ('s', NULL, 0);
		CREATE TABLE message (id PRIMARY KEY, session_id, time_created INT, time_updated INT, data)`))
	respond := func(hour int, rest string) {
		must(t, db.Exec(fmt.Sprintf(`REPLACE INTO message VALUES (%d, 's', %[1]d, %[1]d, '{"role":"assistant"%s}')`,
			ordered.Add(time.Duration(hour)*time.Hour).UnixMilli(), rest)))
	}
	const ended = `,"tokens":{"total":100},"time":{"completed":1700000000000}`
	respond(1, "")
	respond(2, ended)
	wantTokens(t, source("opencode", "s", path), 100)
	respond(1, ended)
	wantTokens(t, source("opencode", "s", path), 200)
}

func claudeLine(id string, minutes, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":%q,"usage":{"input_tokens":100,"cache_read_input_tokens":200,"cache_creation_input_tokens":700,"output_tokens":%d}}}`+"\n", stamp(minutes), id, output)
}

func TestClaudeSubagentsAndForks(t *testing.T) {
	dir := newState(t)
	first, fork := source("claude", "a", dir+"/a.jsonl"), source("claude", "b", dir+"/b.jsonl")
	if used := pass(t, first); used.TokensGauge.State != Pending {
		t.Fatalf("%+v", used)
	}
	history := claudeLine("old", -5, 1) + claudeLine("m1", 1, 1)
	add(t, first.Session.Path, history)
	wantTokens(t, first, 1001)
	add(t, first.Session.Path, claudeLine("m1", 1, 50))
	for i := range 300 {
		add(t, fmt.Sprintf("%s/a/subagents/workflow/agent-%d.jsonl", dir, i), claudeLine(fmt.Sprint("sub", i), 2, 0))
	}
	add(t, fork.Session.Path, history, claudeLine("m2", 3, 0))
	wantTokens(t, fork, 302_050)

	for i := range tolerated {
		add(t, fork.Session.Path, fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"blank%d"}}`+"\n", stamp(4), i))
	}
	if used := wantTokens(t, fork, 302_050); used.TokensGauge.State != Unmeasurable {
		t.Fatalf("%+v", used)
	}
	must(t, os.Remove(first.Session.Path))
	if used := wantTokens(t, first, 302_050); used.TokensGauge.State != Unmeasurable {
		t.Fatalf("%+v", used)
	}
}

func TestALongCountIsStoredOnceAMinute(t *testing.T) {
	dir := newState(t)
	first, second := source("claude", "a", dir+"/a.jsonl"), source("claude", "b", dir+"/b.jsonl")
	for i := range 300 {
		add(t, first.Session.Path, claudeLine(fmt.Sprint("m", i), 1, 0))
	}
	wantTokens(t, first, 300_000)
	wantStored := func(want int64) (path string) {
		t.Helper()
		m, err := load("work", ordered)
		if err != nil || m.state.Tokens != want {
			t.Fatalf("stored %d tokens, want %d: %v", m.state.Tokens, want, err)
		}
		return m.path
	}
	add(t, first.Session.Path, claudeLine("soon", 2, 0))
	wantTokens(t, first, 301_000)
	must(t, os.Chtimes(wantStored(300_000), time.Time{}, time.Now().Add(-time.Minute)))
	wantTokens(t, first, 301_000)
	wantStored(301_000)

	// No later look could tell which sessions the pane has had.
	add(t, second.Session.Path, claudeLine("next", 3, 0))
	wantTokens(t, second, 302_000)
	wantStored(302_000)
}

func TestClaudeCostAndWeek(t *testing.T) {
	dir := newState(t)
	add(t, dir+"/first.jsonl", claudeLine("old", -5, 0))
	if used := pass(t, source("claude", "first", dir+"/first.jsonl")); used.CostGauge.State != Unmeasurable || !strings.Contains(used.WeekGauge.Fix, "--usage") {
		t.Fatalf("without the status line: %+v", used)
	}
	var src Source
	for minutes, step := range []struct {
		session     string
		pid         int
		total, want float64
	}{
		{"first", 1, 10, 0}, // spent before the order
		{"first", 1, 12, 2},
		{"cleared", 1, 13, 3}, // the total went on through /clear
		{"cleared again", 1, 1, 4},
		{"successor", 2, 2, 6},
	} {
		src = source("claude", step.session, dir+"/"+step.session+".jsonl")
		src.PID = step.pid
		add(t, src.Session.Path, claudeLine(fmt.Sprint(minutes), minutes, 0))
		at := ordered.Add(time.Duration(minutes) * time.Minute)
		must(t, panenote.WriteUsage(step.session, panenote.Usage{CostUSD: &step.total, Week: &panenote.PlanUse{Percent: 50 + step.want}, At: at}))
		used := pass(t, src)
		if share, gauge := used.Of(Limit{USD: 8}); share != step.want/8 || gauge.State != Measured || used.WeekPercent != 50+step.want {
			t.Fatalf("%+v: %+v", step, used)
		}
	}
	add(t, src.Session.Path, claudeLine("later", 60, 0))
	if used := pass(t, src); used.CostGauge.State != Unmeasurable || used.WeekGauge.State != Unmeasurable || used.USD != 6 {
		t.Fatalf("after the status line stopped: %+v", used)
	}
}

func TestCodexSubagentsAndWeek(t *testing.T) {
	dir := newState(t)
	header := func(id, more string, minutes int) string {
		return fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"timestamp":%q%s}}`+"\n", id, stamp(minutes), more)
	}
	turn := func(minutes int) string {
		ms := ordered.Add(time.Duration(minutes) * time.Minute).UnixMilli()
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"task_started","turn_id":"%08x-%04x-7000-8000-000000000000"}}`+"\n", ms>>16, ms&0xffff)
	}
	count := func(total, minutes int) string {
		return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":%d},`+
			`"last_token_usage":{"input_tokens":900,"cached_input_tokens":800,"output_tokens":100,"reasoning_output_tokens":50}},`+
			`"rate_limits":{"primary":{"used_percent":99,"window_minutes":300},"secondary":{"used_percent":%d,"window_minutes":10080}}}}`+"\n", stamp(minutes), total, 40+minutes)
	}
	main := source("codex", "main", dir+"/2020/01/01/rollout-main.jsonl")
	add(t, main.Session.Path, header("main", "", 0), turn(1), count(1000, 1), count(1000, 2))
	add(t, dir+"/2020/01/01/rollout-other.jsonl", header("other", "", 0), turn(1), count(1000, 1))
	for _, id := range []string{"left", "right"} {
		add(t, dir+"/2020/01/02/rollout-"+id+".jsonl", header(id, `,"parent_thread_id":"main","forked_from_id":"main"`, 3), turn(1), count(1000, 3), turn(4), count(2000, 4))
	}
	add(t, dir+"/2020/01/02/rollout-deep.jsonl", header("deep", `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"left"}}}`, 5), turn(5), count(1000, 5))
	if used := wantTokens(t, main, 4000); used.WeekPercent != 45 || used.WeekGauge.State != Measured {
		t.Fatalf("%+v", used)
	}
}

func TestGeminiSubagents(t *testing.T) {
	dir := newState(t)
	line := `{"id":%q,"timestamp":%q,"type":"gemini","model":"m","tokens":{"input":900,"cached":800,"output":60,"thoughts":40}}` + "\n"
	for _, name := range []string{"session-1", "main/child", "child/grandchild", "other/stranger"} {
		add(t, dir+"/"+name+".jsonl", fmt.Sprintf(line, name, stamp(1)))
	}
	wantTokens(t, source("gemini", "main", dir+"/session-1.jsonl"), 3000)
}

func FuzzRecords(f *testing.F) {
	f.Add(claudeLine("m", 1, 1))
	f.Add(`{"type":"event_msg","payload":{"type":"task_started","turn_id":"01a2cea7-77a6-7923-8ab6-8cb69610951c"}}` + "\n")
	f.Add(`{"id":"1","type":"gemini","tokens":{"total":-5}}` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := newState(t) + "/s.jsonl"
		add(t, path, text)
		for _, name := range []agent.Name{"claude", "codex", "gemini"} {
			if m, err := Look("work", ordered, source(name, "s", path), ordered); err != nil || m.Used.Tokens < 0 {
				t.Fatalf("%+v, %v", m, err)
			}
		}
	})
}
