package settings

import (
	"os"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, file string) (Settings, []string, error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, key := range Keys() {
		t.Setenv(key, "")
		_ = os.Unsetenv(key)
	}
	if err := os.WriteFile(Path(), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load()
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want, _, err := load(t, "WATCH_QUIET_MIN=0.5\nWATCH_ALERT_CMD=say \"$1\"\n")
	if err != nil || want.Quiet.Duration != 30*time.Second || want.AlertCommand != `say "$1"` || want.MaxNudges != 12 {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, file := range []string{
		"\uFEFFWATCH_QUIET_MIN=0.5\r\n\r\nWATCH_ALERT_CMD=say \"$1\"",
		"# it's mine\nexport WATCH_QUIET_MIN = \"0.5\" # minutes\n  export WATCH_ALERT_CMD='say \"$1\"'\nOTHER=1\n",
		"watch_quiet_min=.5\nWATCH_ALERT_CMD=\"say \\\"$1\\\"\"\nWATCH_MAX_NUDGES=\nWATCH_HOME= # none\n",
		"WATCH_QUIET_MIN=0.5\nWATCH_ALERT_CMD=\"say \\\"\\$1\\\"\"\n",
	} {
		if got, warnings, err := load(t, file); got != want || warnings != nil || err != nil {
			t.Errorf("%q: got %+v, %q, %v", file, got, warnings, err)
		}
	}
}

func TestTheEnvironmentWinsAndAnUnknownKeyIsNamed(t *testing.T) {
	_, warnings, _ := load(t, "WATCH_MAX_NUDGES=3\nWATCH_QUIET=5\n")
	t.Setenv("WATCH_MAX_NUDGES", "4")
	if s, _, err := Load(); err != nil || s.MaxNudges != 4 || len(warnings) != 1 || !strings.Contains(warnings[0], "WATCH_QUIET is not") {
		t.Errorf("got %+v, %q, %v", s, warnings, err)
	}
}

func TestABadValueIsNamed(t *testing.T) {
	for _, line := range []string{
		"WATCH_QUIET_MIN=soon", "WATCH_QUIET_MIN=-1", "WATCH_QUIET_MIN=NaN", "WATCH_QUIET_MIN=1e99", "WATCH_QUIET_MIN=0,5", "WATCH_MAX_NUDGES=1.5",
		"WATCH_CTX_K=0", "WATCH_CALL_TIMEOUT=0", "WATCH_POLL_SECONDS=4", "WATCH_AUTOSTART=maybe",
	} {
		key, _, _ := strings.Cut(line, "=")
		if _, _, err := load(t, line); err == nil || !strings.HasPrefix(err.Error(), key+"=") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestABadLineIsNamedButNotQuoted(t *testing.T) {
	for _, line := range []string{`WATCH_ALERT_URL="ntfy://s3cret`, "s3cret", `WATCH_ALERT_CMD="/my tools/s3cret" --loud "$1"`} {
		if s, _, err := load(t, "\n"+line); err == nil || !strings.Contains(err.Error(), ".env:2:") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %+v, %v", line, s, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add("export A=\"b\\\"\" # c\nB= #\n")
	f.Fuzz(func(t *testing.T, text string) {
		if values, _ := parseFile("file", text+"\nWATCH_HOME=kept"); values["WATCH_HOME"] != "kept" {
			t.Errorf("a good line was lost: %q", values)
		}
	})
}
