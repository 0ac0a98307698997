package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
)

// fastNight is a night with the default quiet time, and a clock that skip moves.
type fastNight struct {
	*night.Night
	t     *testing.T
	ahead time.Duration
}

func newFastNight(t *testing.T) *fastNight {
	t.Parallel()
	n := &fastNight{Night: night.New(t, "chaos"), t: t}
	n.Share("CHAOS_CLOCK", filepath.Join(n.Home, "clock"))
	n.Set("WATCH_QUIET_MIN=30")
	return n
}

func (n *fastNight) skip(d time.Duration) {
	n.ahead += d
	n.put("clock", n.ahead.String())
}

func (n *fastNight) put(name, text string) {
	if err := os.WriteFile(filepath.Join(n.Home, name), []byte(text), 0o600); err != nil {
		n.t.Fatal(err)
	}
}

// traces is all that a command could have left: the state folder and the panes' options.
func (n *fastNight) traces() string {
	traces := n.Do("list-panes", "-a", "-F", "#{pane_id}")
	for _, pane := range strings.Fields(traces) {
		traces += n.Do("show-options", "-p", "-t", pane)
	}
	_ = filepath.Walk(filepath.Join(n.Home, ".local"), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			traces += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return err
	})
	return traces
}

func answerOf[T any](n *fastNight, args ...string) (answer T) {
	n.t.Helper()
	if err := json.Unmarshal([]byte(n.Run(append(args, "--json")...)), &answer); err != nil {
		n.t.Fatal(err)
	}
	return answer
}

func TestStatusShowsThePlanAndChangesNothing(t *testing.T) {
	n := newFastNight(t)
	n.Set("WATCH_ALERT_CMD=false s3cr3t-t0ken")
	idle, limited, blocked := n.Watched(), n.Watched(), n.Watched()
	limited.Play(fakeagent.Cue{Scene: fakeagent.Limited, Text: "You've hit your limit · resets " + time.Now().UTC().Add(3*time.Hour).Format("3pm") + " (UTC)"})
	blocked.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	n.Pass("--apply")
	before := n.traces()

	out := n.Run("status")
	overviewtest.InOrder(t, out, "PANE PROJECT AGENT STATE SINCE NUDGES CONTEXT NEXT",
		blocked.ID+" shop claude blocked", "needs you: blocked on a dialog",
		idle.ID+" shop claude idle", "0/12 20k nudge at", "(in ",
		limited.ID+" shop claude limited", "resume at", "the limit resets at",
		"1 alert not yet delivered", "last pass: ", "s ago)")
	if got := n.Run("status", "--short"); got != "1 needs you, 1 limited, 1 idle\n" {
		t.Errorf("got %q", got)
	}
	plan := n.Pass()
	for _, p := range answerOf[overview.Machine](n, "status").Panes {
		want := plan[p.Pane]
		if want.IdleSeconds = p.IdleSeconds; !reflect.DeepEqual(p.Entry, want) {
			t.Errorf("status has %+v\npass has %+v", p.Entry, want)
		}
	}
	for _, args := range []string{"status --json --detail", "status --prometheus", "status " + idle.ID, "report", "report --json"} {
		out += n.Run(strings.Fields(args)...)
	}
	if strings.Contains(out, "s3cr3t") {
		t.Errorf("a setting shows in:\n%s", out)
	}
	if after := n.traces(); after != before || idle.Bytes() != "" {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}

	n.skip(7 * time.Minute)
	if m := answerOf[overview.Machine](n, "status"); m.Overdue || m.Runner != overview.None {
		t.Errorf("got %+v", m)
	}
	n.skip(30 * time.Minute)
	overviewtest.InOrder(t, n.Run("status"), "nudge at the next pass", "OVERDUE: last pass:", "(37m ago)", "practice-watch install")
}

func TestStatusOfOnePaneShowsItsDoorbells(t *testing.T) {
	n := newFastNight(t)
	n.put("shop/memory-kit.conf", "kit_home: ..\n")
	n.put("memory-kit.conf", `watch_files:
  - label: "hub mail"
    path: inbox.json
    instruction: "read it"
  - label: nowhere
watch_idle_minutes: 50
watch_retire_step: write the handoff
watch_context_percent: 50, 80
`)
	p := n.Watched()
	overviewtest.InOrder(t, n.Run("status", p.ID), "watch on", "state idle",
		"home "+n.Home+"\n", "pointer "+n.Project+"/memory-kit.conf", "bell hub mail: "+n.Home+`/inbox.json, "read it"`, "not there yet",
		"idle mark after 50 min", "write the handoff", "context marks 50%, 80%", "problem ", "path")
	overviewtest.InOrder(t, n.Run("status"), p.ID, "\n problem: ", "path")
	overviewtest.InOrder(t, n.Run("status", "main:0"), "no agent", "watch off")
}

func TestStatusSaysThatTmuxIsHung(t *testing.T) {
	n := newFastNight(t)
	n.Watched()
	n.Pass("--apply")
	n.Set("WATCH_CALL_TIMEOUT=0.5")
	n.Freeze()
	if out, _, code := n.Try("status"); code != 1 || !strings.HasPrefix(out, "problem: ") || strings.Contains(out, nothingWatched) {
		t.Errorf("exit %d with %q", code, out)
	}
	if got := n.Run("status", "--short"); got != "1 down\n" {
		t.Errorf("got %q", got)
	}
	overviewtest.InOrder(t, n.Run("report"), "1 line of work", "Needs you", "problem: ")
}
