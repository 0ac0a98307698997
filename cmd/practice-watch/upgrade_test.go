package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/internal/view/report"
	"github.com/practice-watch/practice-watch/supervisor"
)

// plantFirstRelease gives the night the history and the roster that commit f3f501f wrote: shop was nudged
// once, api is blocked, docs is done, and billing's pane was closed. Their tmux has since been restarted.
func (n *fastNight) plantFirstRelease() {
	const state = ".local/state/practice-watch"
	roster := filepath.Join(state, "watched", fingerprint.Of(url.PathEscape(n.Socket)))
	folder := filepath.Join(n.Home, roster)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Symlink(n.Socket, filepath.Join(folder, "socket"))); err != nil {
		n.t.Fatal(err)
	}
	for pattern, to := range map[string]string{"events.jsonl": state, "roster/*": roster} {
		files, _ := filepath.Glob(filepath.Join("testdata/first-release", pattern))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				n.t.Fatal(err)
			}
			n.put(filepath.Join(to, filepath.Base(file)), strings.ReplaceAll(string(text), "/home/me", n.Home))
		}
	}
	n.skip(time.Until(time.Date(2027, 1, 2, 7, 5, 0, 0, time.UTC)))
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	n := newFastNight(t)
	n.plantFirstRelease()

	var result supervisor.Result
	if err := json.Unmarshal([]byte(n.Run("pass", "--apply", "--json")), &result); err != nil {
		t.Fatal(err)
	}
	var panes []string
	for _, e := range result.Panes {
		panes = append(panes, fmt.Sprint(e.Pane, " ", e.Project, " ", e.Agent, " ", e.Line, " ", e.State))
	}
	if want := []string{"%1 shop claude tas3clxxfn ended", "%2 api claude otajbtyhnu ended"}; !slices.Equal(panes, want) {
		t.Errorf("the pass found %q", panes)
	}
	overviewtest.InOrder(t, strings.Join(n.Alerts(), ""), "ended", "2 of its panes were watched: api, shop")

	var lines []string
	for _, l := range answerOf[report.Night](n, "report").Lines {
		lines = append(lines, fmt.Sprint(l.Project, " ", l.Result, " nudges:", len(l.Nudges), " events:", len(l.Timeline), " context:", l.Context))
	}
	want := []string{
		"shop lost nudges:1 events:5 context:20000", "api lost nudges:0 events:4 context:20000",
		"billing ended nudges:0 events:3 context:20000", "docs unchecked nudges:0 events:4 context:20000",
	}
	if !slices.Equal(lines, want) {
		t.Errorf("the report has %q", lines)
	}
	overviewtest.InOrder(t, n.onScreen("report", "--full"), "4 lines of work, 3 need you", "Needs you",
		"claude --resume 3f775c68-fc0b-0aed-52d8-c67bc8c69ecd", "claude --resume ce92d2b8", "claude --resume d96adca5",
		`then idle: "I have stopped for now."`, "alert: blocked on a dialog", "off the watch: done")
}
