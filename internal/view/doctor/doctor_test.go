package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/launchd"
	"github.com/practice-watch/practice-watch/internal/sys/nosleep"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/systemd"
)

func always[T any](value T) func() T { return func() T { return value } }

func emptyHome(t testing.TB) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TMUX_TMPDIR", home)
	for _, key := range append(settings.Keys(), "TMUX", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME") {
		t.Setenv(key, "")
		_ = os.Unsetenv(key)
	}
	return home
}

// healthy has a timer that passed a minute ago over one watched pane.
func healthy(t *testing.T) *machine {
	emptyHome(t)
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.Local)
	return &machine{
		now:           now,
		config:        sync.OnceValue(func() config { return readConfig(false) }),
		tmuxVersion:   func() (string, error) { return "tmux 3.4", nil },
		reach:         func() (string, error) { return "/socket", nil },
		plan:          always(supervisor.Result{Panes: []supervisor.Entry{{Pane: "%1", State: agent.Idle}}}),
		sightings:     always[[]supervisor.Sighting](nil),
		service:       always(&service{name: "the timer", form: systemd.Timer, binary: "/bin/sh"}),
		active:        func() (bool, error) { return true, nil },
		running:       always(false),
		lastPass:      always(now.Add(-time.Minute)),
		boot:          always(systemd.BootState{Enabled: true, Lingering: true}),
		bootVariables: bootVariables,
		trySleepLocks: func() ([]nosleep.Lock, error) { return []nosleep.Lock{nosleep.LogindSleep, nosleep.Desktop}, nil },
		cannotSucceed: func(supervisor.Sighting) error { return nil },
		sleeps:        func() (nosleep.Sleep, bool, error) { return nosleep.Sleep{}, false, nil },
	}
}

func want(t *testing.T, report Report, name Name, level Level, detail string) {
	t.Helper()
	if !slices.ContainsFunc(report.Rows, func(r Row) bool { return r.Check == name && r.Level == level && strings.Contains(r.Detail, detail) }) {
		t.Errorf("want %s %s %q, got %+v", level, name, detail, report.Rows)
	}
	if report.OK != (level != Fail) {
		t.Errorf("OK is %v with %+v", report.OK, report.Rows)
	}
	for _, row := range report.Rows {
		if (row.Fix == "") != (row.Level == OK) {
			t.Errorf("a fix belongs on each row that is not ok, and on no other: %+v", row)
		}
	}
}

func TestWhatWouldFailTheNight(t *testing.T) {
	type changes []func(*machine)
	passed := func(ago time.Duration) func(*machine) {
		return func(m *machine) { m.lastPass = always(m.now.Add(-ago)) }
	}
	tmux := func(said string, err error) changes {
		return changes{func(m *machine) { m.tmuxVersion = func() (string, error) { return said, err } }}
	}
	boots := func(enabled, lingering bool) func(*machine) {
		return func(m *machine) { m.boot = always(systemd.BootState{Enabled: enabled, Lingering: lingering}) }
	}
	locks := func(err error, held ...nosleep.Lock) func(*machine) {
		return func(m *machine) { m.trySleepLocks = func() ([]nosleep.Lock, error) { return held, err } }
	}
	var (
		unwatched = func(m *machine) { m.plan = always(supervisor.Result{}) }
		ended     = func(m *machine) { m.plan().Panes[0].State = agent.Ended }
		noService = func(m *machine) { m.service = always[*service](nil) }
		running   = func(m *machine) { m.running = always(true) }
		never     = func(m *machine) { m.lastPass = always(time.Time{}) }
		moved     = func(m *machine) { m.service().binary = "/no/such/binary" }
		resident  = func(m *machine) { m.service().resident = true }
		fresh     = func(m *machine) { m.service().written = m.now.Add(-time.Second) }
		old       = func(m *machine) { m.service().written = m.now.Add(-time.Hour) }
		stopped   = func(m *machine) { m.active = func() (bool, error) { return false, nil } }
		noManager = func(m *machine) { m.active = func() (bool, error) { return false, systemd.ErrNoManager } }
		nightly   = func(*machine) { _ = os.Setenv("WATCH_SCHEDULE", "* 22-23,0-6 * * *") } // emptyHome restores it
		sleepy    = func(m *machine) {
			m.sleeps = func() (nosleep.Sleep, bool, error) {
				return nosleep.Sleep{By: "GNOME", After: 20 * time.Minute, Fix: "switch it off"}, true, nil
			}
		}
	)
	for i, c := range []struct {
		changes
		name   Name
		level  Level
		detail string
	}{
		{tmux("tmux 3.2", nil), "tmux", OK, "3.2"},
		{tmux("tmux 3.10a", nil), "tmux", OK, "3.10a"},
		{tmux("tmux next-3.6", nil), "tmux", OK, "next"},
		{tmux("tmux 3.1c", nil), "tmux", Fail, "too old"},
		{tmux("tmux 2.9a", nil), "tmux", Fail, "too old"},
		{tmux("tmux openbsd-7.4", nil), "tmux", Warn, "cannot tell"},
		{tmux("", exec.ErrNotFound), "tmux", Fail, "not on PATH"},

		{nil, "watcher", OK, "the timer is running"},
		{changes{moved}, "watcher", Fail, "/no/such/binary, which is gone"},
		{changes{moved, unwatched}, "watcher", Warn, "gone"},
		{changes{moved, running}, "watcher", Warn, "gone"},
		{changes{func(m *machine) { m.service().path = "/no/such/folder" }}, "watcher", Fail, "tmux is not on the PATH"},
		{changes{stopped}, "watcher", Fail, "not running"},
		{changes{noManager}, "watcher", Warn, "no systemd user manager"},
		{changes{noManager, never}, "watcher", Fail, "no systemd user manager"},
		{changes{noService, running}, "watcher", OK, "alive"},
		{changes{noService}, "watcher", Warn, "a pass ran 60 seconds ago"},
		{changes{noService, never}, "watcher", Fail, "panes are watched"},
		{changes{noService, passed(time.Hour)}, "watcher", Fail, "panes are watched"},
		{changes{noService, never, ended}, "watcher", OK, "`on` will start"},

		{changes{passed(7 * time.Minute)}, "last-pass", OK, "7 minutes ago"},
		{changes{passed(9 * time.Minute)}, "last-pass", Fail, "due 4 minutes ago"},
		{changes{passed(time.Hour), unwatched}, "last-pass", Warn, "due"},
		{changes{passed(48 * time.Hour), fresh}, "last-pass", OK, "48 hours ago"},
		{changes{never, old}, "last-pass", Fail, "none yet"},
		{changes{noService, running, never}, "last-pass", Warn, "none yet"},
		{changes{noService, running, passed(time.Hour)}, "last-pass", Fail, "due 59 minutes ago"},
		{changes{resident, nightly, passed(5 * time.Hour)}, "last-pass", OK, "5 hours ago"},
		{changes{nightly, passed(5 * time.Hour)}, "last-pass", Fail, "due"},

		{changes{boots(true, false)}, "lingering", Warn, "log out"},
		{nil, "reboot", OK, "enabled and lingers"},
		{changes{boots(true, false)}, "reboot", Warn, "lingering is off"},
		{changes{boots(false, true)}, "reboot", Warn, "does not say that the timer is enabled"},
		{changes{noService, running}, "reboot", Warn, "no service is installed"},
		{changes{func(m *machine) { m.service().form = systemd.None }}, "reboot", Warn, "only once you have logged in"},

		{changes{sleepy}, "sleep", Fail, "20 minutes, and the timer does not"},
		{changes{sleepy, resident}, "sleep", OK, "could take logind's lock on sleep and the desktop's inhibitor"},
		{changes{sleepy, noService, running}, "sleep", OK, "could take"},
		{changes{sleepy, resident, locks(nil, nosleep.LogindIdle)}, "sleep", Warn, "got only logind's lock on idle"},
		{changes{sleepy, resident, locks(errors.New("access denied"))}, "sleep", Fail, "access denied"},
	} {
		t.Run(fmt.Sprint(i, " ", c.name), func(t *testing.T) {
			m := healthy(t)
			for _, change := range c.changes {
				change(m)
			}
			want(t, examine(m, checks(), time.Minute), c.name, c.level, c.detail)
		})
	}
}

func TestVersionsAreComparedAsNumbers(t *testing.T) {
	known := codex.Agent{}.Known()
	for version, c := range map[string]Row{
		known[0]:        {Level: OK, Detail: "is a known version"},
		"0.126.0-alpha": {Level: OK, Detail: "between"},
		"0.13.0":        {Level: Warn, Detail: "older"},
		"0.1000.0":      {Level: Warn, Detail: "newer"},
		"":              {Level: Warn, Detail: "give a version"},
		"local":         {Level: Warn, Detail: "give a version"},
	} {
		var s supervisor.Sighting
		s.Agent, s.Version = codex.Agent{}, version
		m := healthy(t)
		m.sightings = always([]supervisor.Sighting{s})
		want(t, examine(m, checks(), time.Minute), "versions", c.Level, c.Detail)
	}
}

func TestAnAgentBehindSSHIsNotJudgedByLocalSettings(t *testing.T) {
	s := supervisor.Sighting{Label: rules.On}
	s.Agent, s.Argv = codex.Agent{}, []string{"ssh", "build"}
	m := healthy(t)
	m.sightings = always([]supervisor.Sighting{s})
	want(t, examine(m, checks(), time.Minute), "permissions", Warn, "hidden behind ssh")
}

func TestCodexsOfferOfACheaperModelIsAWarningUntilItIsHidden(t *testing.T) {
	home := t.TempDir()
	s := supervisor.Sighting{Label: rules.On}
	s.Agent, s.Argv, s.Env = codex.Agent{}, []string{"codex"}, func(string) string { return home }
	m := healthy(t)
	m.sightings = always([]supervisor.Sighting{s})
	if rows := m.checkPermissions(); len(rows) != 2 || rows[1].Level != Warn || !strings.Contains(rows[1].Fix, "hide_rate_limit_model_nudge") {
		t.Errorf("got %+v", rows)
	}
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("[notice]\r\nhide_rate_limit_model_nudge = true\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if rows := m.checkPermissions(); len(rows) != 1 || rows[0].Level != OK {
		t.Errorf("got %+v", rows)
	}
}

// sighted is a watched pane whose agent was started with a command line, and shows a mode.
func sighted(t *testing.T, line, mode string) supervisor.Sighting {
	s := supervisor.Sighting{Label: rules.On}
	s.Argv, s.Env, s.Dir, s.PermissionMode, s.Pane.ID = strings.Fields(line), os.Getenv, t.TempDir(), mode, "%1"
	s.Agent = all.Running(s.Argv)
	return s
}

func TestPermissionsGoByThePresentMode(t *testing.T) {
	const free, asks, mayAsk = "does not ask before", "will ask before", "may still stop"
	for _, c := range []struct{ line, mode, detail string }{
		{"claude", "auto", free},
		{"claude --permission-mode auto", "", free},
		{"claude --permission-mode auto", "default", asks},
		{"claude --permission-mode plan", "auto", free},
		{"claude --dangerously-skip-permissions", "bypassPermissions", free},
		{"gemini", "", asks},
		{"gemini --yolo", "", mayAsk},
		{"gemini", "yolo", mayAsk},
		{"pi", "", free},
		{"copilot", "", asks},
	} {
		t.Run(c.line+" in "+c.mode, func(t *testing.T) {
			emptyHome(t)
			s := sighted(t, c.line, c.mode)
			row := permissionsOf(s)
			if willAsk := c.detail != free; !strings.Contains(row.Detail, c.detail) || (row.Level == Warn) != willAsk || strings.Contains(row.Fix, "--decline-after") != willAsk {
				t.Errorf("got %+v", row)
			}
			s.Ledger.Orders.DeclineAfter = new(10 * time.Minute)
			if row := permissionsOf(s); row.Level != OK || strings.Contains(row.Detail, "declined after 10 minutes") == (c.detail == free) {
				t.Errorf("with the order, got %+v", row)
			}
		})
	}
}

func TestARebootLosesAKeyThatOnlyAShellHas(t *testing.T) {
	m := healthy(t)
	s := sighted(t, "codex", "")
	report := func() Report {
		m.sightings = always([]supervisor.Sighting{s})
		return examine(m, checks(), time.Minute)
	}
	want(t, report(), "reboot", Warn, "without --revive, %1")
	s.Ledger.Orders.Revive = true
	want(t, report(), "reboot", Warn, "its session is not known")
	s.Ledger.Agent.Process = rules.AgentProcess{SessionID: "s", Keys: []string{"SHOP_API_KEY"}}
	want(t, report(), "reboot", Warn, "without SHOP_API_KEY")
	file := filepath.Join(userEnvironment(), "keys.conf")
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("# keys\r\nSHOP_API_KEY=x\r\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	want(t, report(), "reboot", OK, "would restore %1")
}

func TestChecksRunSideBySide(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := func(*machine) []Row {
		both.Done()
		both.Wait()
		return fine("met")
	}
	report := examine(nil, []check{{"a", nil, Fail, meet}, {"b", nil, Fail, meet}}, time.Minute)
	want(t, report, "a", OK, "met")
}

func TestAHungCheckIsARowAndHidesWhatNeedsIt(t *testing.T) {
	hang := func(*machine) []Row {
		<-t.Context().Done()
		return nil
	}
	report := examine(nil, []check{{"a", nil, Fail, hang}, {"b", []Name{"a"}, Warn, hang}}, time.Millisecond)
	if want(t, report, "a", Fail, "no answer"); len(report.Rows) != 1 {
		t.Errorf("got %+v", report.Rows)
	}
}

func TestRunnableRunsNothing(t *testing.T) {
	home := emptyHome(t)
	spaced, plain, marker := filepath.Join(home, "my alert"), filepath.Join(home, "plain"), filepath.Join(home, "ran")
	if err := errors.Join(os.WriteFile(spaced, []byte("#!/bin/sh\ntouch ~/ran\n"), 0o700), os.WriteFile(plain, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]bool{
		spaced: true, "touch " + marker: true, "if true; then :; fi": true, "A=b echo": true, "~/alert": true, "$(touch ~/ran)": true,
		plain: false, "/no/such/program now": false, "no-such-program now": false,
	} {
		if got := runnable(t.Context(), command); got != want {
			t.Errorf("runnable(%q) = %v", command, got)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a command ran")
	}
}

// FuzzService wants back what install wrote, and no panic from any other text.
func FuzzService(f *testing.F) {
	emptyHome(f)
	for _, seed := range []string{"bin/pw", "my bin/100%h", `a"b'c\d/$HOME $$`, "a;b`c`#", "<&>=é", "ExecStart=/bin/sh -c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		systemd.Read(text)
		launchd.Read(text)
		want := service{binary: "/" + text, path: "/bin:/" + text}
		env := []string{"PATH=" + want.path}
		files, err := systemd.Files(systemd.Timer, want.binary, env)
		if err != nil || strings.ContainsAny(text, "\uFFFE\uFFFF") { // XML has no such characters
			return
		}
		var unit, agent service
		unit.binary, unit.path = systemd.Read(files[0].Text)
		plist, _ := launchd.Plist(false, want.binary, env)
		if agent.binary, agent.path, agent.resident = launchd.Read(plist); unit != want || agent != want {
			t.Errorf("got %+v and %+v, want %+v", unit, agent, want)
		}
	})
}
