package settings

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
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

func TestSetKeepsTheOtherLinesAndALinkAndMakesTheFilePrivate(t *testing.T) {
	_, _, _ = load(t, "")
	target := filepath.Join(t.TempDir(), "dotfile")
	before := "\uFEFF# mine\r\nexport watch_phone = \"old\"\r\nWATCH_ALERT_CMD='say \"$1\"'\r\nbroken line"
	if err := errors.Join(os.WriteFile(target, []byte(before), 0o644), os.Remove(Path()), os.Symlink(target, Path())); err != nil {
		t.Fatal(err)
	}
	const kept, value = "# mine\nWATCH_ALERT_CMD='say \"$1\"'\nbroken line\n", "x://:a$b@h/t?c=1&d=2#e"
	for _, step := range [][2]string{{value, kept + "WATCH_PHONE='" + value + "'\n"}, {"", kept}} {
		err := Set("WATCH_PHONE", step[0])
		if got, _ := os.ReadFile(target); err != nil || string(got) != step[1] || Lookup("WATCH_PHONE") != step[0] {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info.Mode(), err)
	}
	if Set("WATCH_PHONE", "a'\nWATCH_ALERT_CMD='evil") == nil {
		t.Error("a value added a line")
	}
}

func TestATypoCostsOnlyItsOwnSetting(t *testing.T) {
	s, _, err := load(t, "WATCH_QUIET_MIN=soon\nWATCH_SILENT_HOURS=night\nWATCH_CHECK=make test\n")
	if err == nil || s.Quiet.Duration != 30*time.Minute || s.SilentHours != (Hours{}) || s.Check != "make test" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestHours(t *testing.T) {
	for text, want := range map[string]string{
		"23-7": "23:00 00:00 06:59", "11pm – 7AM": "23:00 00:00 06:59", "22:30-06:45": "22:59 23:00 00:00", "0-7": "00:00 06:59", "13-24": "22:59 23:00",
	} {
		var hours Hours
		err := hours.UnmarshalText([]byte(text))
		inside := slices.DeleteFunc([]string{"22:59", "23:00", "00:00", "06:59", "07:00"}, func(clock string) bool {
			at, _ := time.Parse("15:04", clock)
			return !hours.Contains(at)
		})
		if got := strings.Join(inside, " "); err != nil || got != want {
			t.Errorf("%s: holds %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"23", "7-7", "25-7", "23-7-9", "-"} {
		if new(Hours).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%s was taken", text)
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
