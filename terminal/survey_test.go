package terminal_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/terminal"
	"github.com/practice-watch/practice-watch/terminal/client"
)

func TestAListThatWasSentAheadIsNeverUsedStale(t *testing.T) {
	for name, c := range map[string]struct {
		change []string
		want   []string
		looks  int
	}{
		"nothing":    {[]string{"list-sessions"}, []string{"%0 old"}, 1},
		"a ledger":   {[]string{"set", "-p", "-t", "%0", "@watch_ledger", "new"}, []string{"%0 new"}, 2},
		"a release":  {[]string{"set", "-pu", "-t", "%0", "@watch_ledger"}, nil, 2},
		"a new pane": {[]string{"new-window", "sleep", "600", ";", "set", "-p", "@watch_ledger", "new"}, []string{"%0 old", "%1 new"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			tmux, server := setup(t)
			tmux.Do("set", "-p", "-t", "%0", "@watch_ledger", "old", ";", "set-hook", "-g", "after-list-panes", "set -g @listed 1")
			client.SendAhead(tmux.Socket)
			testenv.Eventually(t, "the list", func() bool { return tmux.Do("show", "-gqv", "@listed") == "1" })
			tmux.Do(c.change...)
			looks := 0
			snap, err := server.Survey(t.Context(), terminal.Own, func([]terminal.Pane) { looks++ })
			var got []string
			for _, p := range snap.Panes {
				got = append(got, p.ID+" "+p.Ledger)
			}
			if err != nil || !slices.Equal(got, c.want) || looks != c.looks {
				t.Errorf("got %q in %d looks, %v; want %q in %d", got, looks, err, c.want, c.looks)
			}
		})
	}
}

func TestAClientSentAheadToAServerThatEndsDoesNotSpeakForItsSuccessor(t *testing.T) {
	tmux, server := setup(t)
	client.SendAhead(tmux.Socket)
	tmux.Do("kill-server")
	testenv.Eventually(t, "a new server", func() bool {
		return tmux.Command("-f", "/dev/null", "new-session", "-d", "-s", "next", "sleep", "600").Run() == nil
	})
	snap, err := server.Look(t.Context(), terminal.Pane.Marked)
	if want := tmux.Do("display", "-p", "#{pid}-#{start_time}"); err != nil || snap.ServerID != want {
		t.Errorf("got server %q, %v; want %s", snap.ServerID, err, want)
	}
}

func TestSlowWorkMeanwhileIsNotHeldAgainstTmux(t *testing.T) {
	tmux, _ := setup(t)
	const timeout = 3 * time.Second
	_, err := terminal.New(tmux.Socket, timeout).Survey(t.Context(), terminal.Own, func([]terminal.Pane) { time.Sleep(timeout + time.Second) })
	if err != nil {
		t.Error(err)
	}
}

func TestAPresumedLabelIsConfirmedOnlyIfThePaneOwnsIt(t *testing.T) {
	tmux, server := setup(t)
	for range 60 {
		tmux.Do("new-window", "sleep", "600", ";", "set", "-p", "@watch", "on", ";", "set", "-p", "@watch_ledger", "x")
	}
	tmux.Do("set", "-w", "-t", "%1", "@watch", "on", ";", "set", "-pu", "-t", "%1", "@watch")
	tmux.Do("set", "-p", "-t", "%2", "@watch", "info", ";", "set", "-pu", "-t", "%2", "@watch_ledger")
	tmux.Do("set", "-w", "-t", "%3", "@watch", "on", ";", "set", "-p", "-t", "%3", "@watch", " Waits")
	tmux.Do("set", "-p", "-t", "%4", "@watch", "a\tb\n@watch on")
	tmux.Do("select-pane", "-t", "%5", "-T", "a\tb")
	for labels, want := range map[terminal.Labels][]string{
		terminal.Own:      {` true`, `info true`, `Waits true`, "a\tb\n@watch on true", `on true`},
		terminal.Presumed: {`on false`, `info true`, `Waits true`, "a\tb\n@watch on true", `on true`},
	} {
		snap, err := server.Survey(t.Context(), labels, nil)
		if err != nil || len(snap.Panes) != 60 {
			t.Fatalf("%d panes, %v", len(snap.Panes), err)
		}
		var got []string
		for i, p := range snap.Panes[:5] {
			got = append(got, fmt.Sprint(p.Label, " ", server.Confirm(t.Context(), snap.Panes[i:i+1])))
		}
		if !slices.Equal(got, want) || !server.Confirm(t.Context(), snap.Panes[5:]) {
			t.Errorf("presumed %v: got %q, want %q, and the rest confirmed", labels, got, want)
		}
	}
}

func TestWhatAUsersHookPrintsIsNoLabel(t *testing.T) {
	tmux, server := setup(t)
	tmux.Do("set", "-p", "-t", "%0", "@watch", "waits")
	tmux.Do("set-hook", "-g", "after-show-options", "display -p on")
	second := tmux.Open(tmux.Home, "sleep", "600")
	tmux.Do("set", "-p", "-t", second, "@watch", "info")
	snap, err := server.Look(t.Context(), terminal.Pane.Marked)
	if err != nil || len(snap.Panes) != 2 || snap.Panes[0].Label != "waits" || snap.Panes[1].Label != "info" {
		t.Errorf("got %+v, %v", snap.Panes, err)
	}
}

func TestALookAtAMissingPaneNamesIt(t *testing.T) {
	_, server := setup(t)
	if _, err := server.LookAt(t.Context(), "%99"); !errors.Is(err, terminal.ErrNoPane) {
		t.Error(err)
	}
}
