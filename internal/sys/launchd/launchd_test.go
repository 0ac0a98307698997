package launchd

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPathsStayText(t *testing.T) {
	const dir = `/Users/a b/<&>"'%s$HOME`
	for resident, want := range map[bool][]string{
		false: {dir + "/pw", "pass", "--apply", "5", dir},
		true:  {dir + "/pw", "run", "--resident", dir},
	} {
		text, err := Plist(resident, dir+"/pw", []string{"PATH=" + dir})
		if err != nil {
			t.Fatal(err)
		}
		var read struct {
			Args []string `xml:"dict>array>string"`
			Env  []string `xml:"dict>dict>string"`
		}
		if err := xml.Unmarshal([]byte(text), &read); err != nil || !slices.Equal(append(read.Args, read.Env...), want) {
			t.Errorf("%v, %q", err, read)
		}
	}
}

func TestTheTimerGoesByTheCalendarAndReadsBack(t *testing.T) {
	text, err := Plist(false, "/bin/pw", []string{"PATH=/bin"})
	var read struct {
		Keys    []string `xml:"dict>key"`
		Minutes []int    `xml:"dict>array>dict>integer"`
	}
	if err := errors.Join(err, xml.Unmarshal([]byte(text), &read)); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(read.Keys, "StartCalendarInterval") || !slices.Equal(read.Minutes, []int{0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55}) {
		t.Error(read)
	}
	if binary, path, resident := Read(text); binary != "/bin/pw" || path != "/bin" || resident {
		t.Error(binary, path, resident)
	}
}

// The stand-in refuses to load an agent twice, as launchd does.
const launchctlScript = `#!/bin/sh
case "$1 $2" in
$FAIL) exit 5 ;;
print*/*/*) [ -s "$HOME/loaded" ] ;;
bootstrap*) [ ! -s "$HOME/loaded" ] && [ -f "$3" ] && echo yes >"$HOME/loaded" ;;
bootout*) : >"$HOME/loaded"; exit 36 ;;
esac
`

func TestInstall(t *testing.T) {
	home, ctx := t.TempDir(), t.Context()
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("PATH", home)
	if err := os.WriteFile(filepath.Join(home, "launchctl"), []byte(launchctlScript), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, fail := range []string{"print*", "bootstrap*"} {
		t.Setenv("FAIL", fail)
		if err := Install(ctx, false, "/bin/pw", nil); err == nil || Installed() {
			t.Fatal(fail, err)
		}
	}
	t.Setenv("FAIL", "nothing")
	for _, resident := range []bool{false, true} {
		if err := Install(ctx, resident, "/bin/pw", nil); err != nil || !Installed() || !Active(ctx) {
			t.Fatal(err)
		}
	}
	for _, want := range []bool{true, false} {
		if removed, err := Uninstall(ctx); removed != want || err != nil || Installed() || Active(ctx) {
			t.Fatal(removed, err)
		}
	}
}
