package opencode

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
)

func TestLocate(t *testing.T) {
	type row struct {
		id               string
		created, updated int
	}
	type run struct {
		started int
		args    string
		want    string
	}
	for name, test := range map[string]struct {
		sessions []row
		runs     []run
	}{
		"alone":                       {[]row{{"old", -90, -50}, {"a", 300, 400}}, []run{{0, "", "a"}}},
		"not yet prompted":            {[]row{{"old", -90, -50}}, []run{{0, "", ""}}},
		"after /new":                  {[]row{{"a", 5, 100}, {"b", 300, 400}}, []run{{0, "", "b"}}},
		"picked from the list":        {[]row{{"old", -90, 50}}, []run{{0, "", "old"}}},
		"named":                       {[]row{{"a", -90, -80}, {"b", -70, -60}}, []run{{0, "-s a", "a"}}},
		"continued":                   {[]row{{"a", -90, -80}, {"b", -70, -60}}, []run{{0, "-c", "b"}}},
		"forked":                      {[]row{{"a", -90, -80}, {"b", 2, 2}}, []run{{0, "-s a --fork", "b"}}},
		"a successor":                 {[]row{{"a", 200, 900}, {"b", 1004, 1100}}, []run{{0, "", "a"}, {1000, "", "b"}}},
		"a rival not yet prompted":    {[]row{{"a", 200, 1100}}, []run{{0, "", "a"}, {1000, "", ""}}},
		"a late session of either":    {[]row{{"a", 200, 900}, {"b", 1300, 1400}}, []run{{0, "", ""}, {1000, "", ""}}},
		"the first carries on":        {[]row{{"a", 200, 1500}, {"b", 1300, 1400}}, []run{{0, "", "a"}, {1000, "", ""}}},
		"started together":            {[]row{{"a", 10, 100}, {"b", 12, 90}}, []run{{0, "", ""}, {1, "", ""}}},
		"each named":                  {[]row{{"a", -90, 100}, {"b", -70, 90}}, []run{{0, "-s a", "a"}, {1, "--session=b", "b"}}},
		"both name one":               {[]row{{"a", -90, 100}}, []run{{0, "-s a", ""}, {1, "-s a", ""}}},
		"one continues the other's":   {[]row{{"a", 10, 900}}, []run{{0, "", ""}, {500, "-c", ""}}},
		"attached":                    {[]row{{"a", 10, 900}}, []run{{0, "attach http://127.0.0.1:1", ""}}},
		"attached to a named session": {[]row{{"a", -9, -5}, {"b", 10, 900}}, []run{{0, "attach http://127.0.0.1:1 -s a", "a"}}},
	} {
		t.Run(name, func(t *testing.T) {
			db := newStore(t)
			for _, s := range test.sessions {
				db.session(s.id, "/shop", s.created, s.updated)
			}
			db.session("elsewhere", "/till", 3, 5000)
			db.session("child", "/shop", 3, 5000)
			db.session("headless", "/shop", 3, 5000)
			db.exec(`UPDATE session SET parent_id = 'a' WHERE id = 'child';
				UPDATE session SET permission = '[{"permission":"plan_exit","action":"deny","pattern":"*"}]' WHERE id = 'headless'`)
			all := []agent.Process{db.process(99, "/till", 0)}
			for i, r := range test.runs {
				all = append(all, db.process(i, "/shop", r.started, strings.Fields(r.args)...))
			}
			for i, r := range test.runs {
				got, ok := Agent{}.Locate(all[i+1], func() []agent.Process { return slices.Delete(slices.Clone(all), i+1, i+2) })
				if got.ID != r.want || ok != (r.want != "") {
					t.Errorf("process %d: got %q, want %q", i, got.ID, r.want)
				}
			}
		})
	}
}

func noRivals() []agent.Process { return nil }

func TestLocateThroughTheLauncher(t *testing.T) {
	db := newStore(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir, filepath.Join(db.home, "link")); err != nil {
		t.Fatal(err)
	}
	want := db.session("ses", dir, 5, 10)
	db.message("ses", 70, user, text("Mend it"))
	want.Written = at(70)
	p := db.process(1, db.home, 0)
	p.Argv = []string{"node", "/usr/bin/opencode", "link"}
	if got, _ := (Agent{}).Locate(p, noRivals); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWhereTheDatabaseIs(t *testing.T) {
	for _, test := range []struct{ key, value, path string }{
		{"XDG_DATA_HOME", "@/data", "data/opencode/opencode.db"},
		{"OPENCODE_DB", "@/own.db", "own.db"},
		{"OPENCODE_DB", "work.db", ".local/share/opencode/work.db"},
		{"", "", ".local/share/opencode/opencode-local.db"},
	} {
		home := t.TempDir()
		storeAt(t, home, filepath.Join(home, ".local/share/opencode/opencode.db")).session("wrong", "/shop", 5, 10)
		db := storeAt(t, home, filepath.Join(home, test.path))
		db.vars[test.key] = strings.ReplaceAll(test.value, "@", home)
		want := db.session("right", "/shop", 5, 10)
		p := db.process(1, "/shop", 0)
		p.OpenFiles = func() []string { return []string{"/dev/null", db.path} }
		if got, _ := (Agent{}).Locate(p, noRivals); got != want {
			t.Errorf("%s: got %+v", test.path, got)
		}
	}
}

func inShop(dir string) bool { return strings.HasPrefix(dir, "/shop") }

func TestSessions(t *testing.T) {
	db := newStore(t)
	want := []string{"long"}
	for i := range 70 {
		want = append(want, db.session(fmt.Sprint("s", i), "/shop/till", 0, 900-i).ID)
	}
	db.session("long", "/shop", 0, 890)
	db.message("long", 2000, user)
	db.session("elsewhere", "/till", 0, 3000)
	db.session("child", "/shop", 0, 3000)
	db.exec(`UPDATE session SET parent_id = 'long' WHERE id = 'child'`)
	var got []string
	for s := range (Agent{}).Sessions(db.env, nil, inShop) {
		got = append(got, s.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	for s := range (Agent{}).Sessions(func(string) string { return "" }, nil, inShop) {
		t.Errorf("with no home: got %+v", s)
	}
}

// BenchmarkSessions finds the oldest of 5,001 sessions. The floor is reading the database's file.
func BenchmarkSessions(b *testing.B) {
	db := newStore(b)
	db.session("wanted", "/shop", 0, 0)
	for i := range 5000 {
		db.session(fmt.Sprint("ses_", i), fmt.Sprint("/other/", i%200), i, i+1)
	}
	floor := readingTime(b, db)
	for b.Loop() {
		if found := maps.Collect(Agent{}.Sessions(db.env, nil, inShop)); len(found) != 1 {
			b.Fatal(found)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(floor), "x-floor")
}

func BenchmarkLocate(b *testing.B) {
	agenttest.BenchmarkLocate(b, Agent{}, func() []agent.Process {
		db := newStore(b)
		for i := range agenttest.OldSessions {
			db.session(fmt.Sprint("old", i), "/shop0", -i-100, -i-100)
		}
		var live []agent.Process
		for i := range agenttest.Panes {
			db.session(fmt.Sprint("live", i), fmt.Sprint("/shop", i), 5, 10)
			live = append(live, db.process(i+1, fmt.Sprint("/shop", i), 0))
		}
		return live
	})
}
