package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/phones"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/doctor"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
)

// diagnose wants an exit code, and a row for each "LEVEL CHECK: part of its detail".
func diagnose(t *testing.T, n *night.Night, code int, rows ...string) (stdout string) {
	t.Helper()
	stdout, stderr, got := n.Try("doctor", "--json")
	var report doctor.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || stderr != "" || got != code || report.OK != (code == 0) {
		t.Fatalf("exited %d, want %d (%v): %s%s", got, code, err, stdout, stderr)
	}
	for _, want := range rows {
		head, part, _ := strings.Cut(want, ": ")
		if !slices.ContainsFunc(report.Rows, func(r doctor.Row) bool {
			return fmt.Sprint(r.Level, " ", r.Check) == head && strings.Contains(r.Detail, part)
		}) {
			t.Errorf("no row %q in %s", want, stdout)
		}
	}
	return stdout
}

func TestDoctorFollowsANight(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	diagnose(t, n, 0, "ok socket: "+n.Socket, "warn panes: nothing is watched", "ok alerts: command")

	asks, free := n.Watched(), n.Launch("--dangerously-skip-permissions")
	asks.Play(fakeagent.Cue{Mode: "default"})
	free.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make"})
	n.Run("on", free.ID, "--agent", "claude")
	snapshot := func() (all []string) {
		_ = filepath.Walk(n.Home, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				all = append(all, fmt.Sprint(path, info.ModTime()))
			}
			return err
		})
		return append(all, n.Do("show-options", "-p", "-t", asks.ID), n.Do("show-options", "-p", "-t", free.ID))
	}
	before := snapshot()
	diagnose(t, n, 1, "fail watcher: no timer", "ok panes: 2 panes", "warn panes: "+free.ID+" blocked", "ok versions: "+asks.ID+" claude: 2.1.358",
		"warn permissions: "+asks.ID, "ok permissions: "+free.ID, "warn hooks: claude: not installed",
		"ok successors: no watched agent is confined", "ok phone: not set up", "warn reboot: no service", "warn reboot: without --revive")
	if after := snapshot(); !slices.Equal(before, after) || asks.Bytes()+free.Bytes() != "" {
		t.Errorf("doctor changed something:\n%q\n%q", before, after)
	}

	n.Run("hook", "install", "--agent", "claude")
	run := n.Command("run")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = run.Process.Kill(), run.Wait() })
	testenv.Eventually(t, "a pass", func() bool {
		_, err := os.Stat(filepath.Join(n.Home, ".local/state/practice-watch/last-pass"))
		return err == nil
	})
	diagnose(t, n, 0, "ok watcher: alive", "ok last-pass: ago", "ok hooks: claude")
}

func TestDoctorSaysWhatThePhoneAndARebootWouldLack(t *testing.T) {
	t.Parallel()
	const key = "sk-ant-api03-Zk3Qw8Lm2Xv7Tb9Rc4Yh6Nd1Js5Pg0Fa"
	n := night.New(t)
	n.Set("WATCH_PHONE=" + phones.NewTelegram(t).Setting())
	n.Do("set-environment", "-g", "ANTHROPIC_API_KEY", key)
	p := n.Watched("--revive")
	p.Play(fakeagent.Cue{Mode: "default"})
	n.Pass("--apply")
	p.Rest()
	out := diagnose(t, n, 0, "warn reboot: without ANTHROPIC_API_KEY", "warn phone: deny but not allow in "+p.ID, "warn permissions: will ask")
	if strings.Contains(out, key) || !strings.Contains(out, "on "+p.ID+" --decline-after") {
		t.Errorf("got %s", out)
	}

	n.Run("hook", "install", "--agent", "claude")
	n.Run("on", p.ID, "--decline-after", "10m")
	diagnose(t, n, 0, "ok phone: set up", "ok permissions: declined after 10 minutes")
	p.Play(fakeagent.Cue{Mode: "auto"})
	diagnose(t, n, 0, "ok permissions: does not ask")
}

func TestDoctorWarnsOfASuccessorThatWouldBeRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it confines the agent with setpriv")
	}
	t.Parallel()
	setpriv := overviewtest.Program(t, "util-linux", "setpriv")
	n := night.New(t)
	// A script that replaces itself leaves no trace of the launcher.
	script := filepath.Join(n.Home, "confined")
	if err := os.WriteFile(script, []byte("#!/bin/sh\nexec "+setpriv+" --no-new-privs "+n.Agent+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	hidden, known := n.Await(n.Open(n.Project, "env", script)), n.Await(n.Open(n.Project, setpriv, "--no-new-privs", n.Agent))
	n.Run("on", hidden.ID, known.ID, "--agent", "claude")
	diagnose(t, n, 1, "warn successors: "+hidden.ID+" claude: a handover or a revival would be refused: the agent is confined",
		"ok successors: "+known.ID+" claude: it is confined")
}

func TestDoctorNamesAFailingChannelAndNoToken(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	n.Set("WATCH_ALERT_CMD=false hunter2")
	n.Watched().Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make"})
	n.Try("pass", "--apply")
	n.Set("WATCH_ALERT_URL=https://hunter2.invalid/hunter2")
	if out := diagnose(t, n, 0, "warn alerts: 1 alert waiting: exit status 1", "ok alerts: webhook"); strings.Contains(out, "hunter2") {
		t.Errorf("a token is in %s", out)
	}
}

func TestDoctorOutlastsAStoppedTmux(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	n.Freeze()
	n.Set("WATCH_CALL_TIMEOUT=3")
	diagnose(t, n, 1, "fail socket: does not answer", "ok settings: valid")
}

func TestDoctorJudgesAServiceByItsFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it writes systemd units")
	}
	t.Parallel()
	n := night.New(t)
	n.Watched()
	units := filepath.Join(n.Home, ".config/systemd/user")
	if err := errors.Join(
		os.MkdirAll(units, 0o700),
		os.WriteFile(filepath.Join(units, "practice-watch.timer"), nil, 0o600),
		os.WriteFile(filepath.Join(units, "practice-watch.service"), []byte("[Service]\nExecStart=\"%h/old place\" pass --apply\n"), 0o600),
		os.WriteFile(filepath.Join(n.Home, ".config/practice-watch.env"), []byte("WATCH_QUIET_MIN=soon\n"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	// The shell's own settings are good, and name a channel. The service has neither.
	diagnose(t, n, 1, "fail watcher: "+n.Home+"/old place, which is gone", "fail settings: WATCH_QUIET_MIN", "warn settings: WATCH_ALERT_CMD is set in this shell")
}
