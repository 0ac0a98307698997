//go:build picture

// Package picture draws the board for the README. It is a test only so that it
// can use the tests' private tmux and throw-away HOME.
package picture

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

var out = flag.String("out", ".", "the folder for the pictures")

func TestMain(m *testing.M) { testenv.Main(m) }

type cue = fakeagent.Cue

// stint is some minutes of work, and how they end. The next begins when the watcher speaks.
type stint struct {
	minutes int
	end     cue
}

// part is one agent's night. It starts at a minute, and ends with so much context.
type part struct {
	project        string
	start, context int
	stints         []stint
	// tasks is its list, if it has one.
	tasks []string
	// hooked means that it offers its dialogs through the permission hook.
	hooked bool
	pane   night.Pane
	// began is the minute at which the present stint began, or -1 between stints.
	began int
}

const (
	step     = 10 // minutes between passes
	lastStep = 520
)

func cast() []*part {
	stop := cue{Scene: fakeagent.Idle}
	done := cue{Say: "[practice-watch] done"}
	limit := func(at string) cue {
		return cue{Scene: fakeagent.Limited, Text: "You've hit your session limit · resets " + at + " (UTC)"}
	}
	return []*part{
		{project: "checkout", hooked: true, context: 112_000, stints: []stint{{130, stop}, {170, stop}, {120, cue{Scene: fakeagent.Dialog, Text: "git push origin refunds"}}}},
		{
			project: "search-api", context: 71_000, stints: []stint{{10, stop}, {160, limit("2:30am")}, {60, done}, {80, done}, {70, done}, {999, stop}},
			tasks: []string{"Index the titles", "Rank by recency", "Page the results", "Allow for typos", "Cache hot queries"},
		},
		{
			project: "compiler", start: 20, context: 134_000, stints: []stint{{10, stop}, {200, done}, {90, cue{Scene: fakeagent.Failed, Text: "API Error: 529 Overloaded"}}, {999, stop}},
			tasks: []string{"Fold constants", "Inline small calls", "Drop dead stores"},
		},
		{project: "mobile-app", start: 40, context: 98_000, stints: []stint{{80, stop}, {110, stop}, {170, limit("8am")}}},
		{project: "docs-site", start: 90, context: 46_000, stints: []stint{{60, stop}, {90, stop}, {70, stop}, {100, stop}}},
		{project: "migrations", start: 10, context: 88_000, stints: []stint{{260, limit("4am")}, {999, stop}}},
		{project: "billing", start: 30, context: 90_000, stints: []stint{{190, stop}, {250, cue{Say: "[practice-watch] waits: should a refund keep its invoice number?"}}}},
	}
}

func (p *part) orders(t *testing.T, dir string) []string {
	if p.tasks == nil {
		return nil
	}
	list := filepath.Join(dir, "TONIGHT.md")
	if err := os.WriteFile(list, []byte("- [ ] "+strings.Join(p.tasks, "\n- [ ] ")), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--tasks", list, "--check", "true", "--budget", "20M"}
}

func (p *part) act(n *night.Night, t *testing.T, minute int) {
	context := 20_000 + (p.context-20_000)*minute/lastStep
	switch {
	case minute == p.start:
		dir := filepath.Join(n.Home, p.project)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		p.pane, p.began = n.Await(n.Open(dir, "env", n.Agent)), minute
		n.Do("resize-window", "-t", p.pane.ID, "-x", "120", "-y", "40")
		p.pane.Play(cue{Scene: fakeagent.Working, Reply: "Partial refunds now go through the ledger, and the tests pass. The branch is ready for review."})
		if p.hooked {
			p.pane.Play(cue{Hook: shellquote.Join(slices.Concat([]string{"env"}, n.Env, []string{n.Binary, "hook", "permission"})...)})
		}
		n.Run(append([]string{"on", p.pane.ID, "--agent", "claude"}, p.orders(t, dir)...)...)
	case minute < p.start || p.began < 0:
	default:
		// A turn ends and the next begins, so that the agent does not look stalled.
		p.pane.Play(cue{Scene: fakeagent.Idle, Context: context})
		if now := p.stints[0]; minute-p.began >= now.minutes {
			p.pane.Play(now.end)
			p.stints, p.began = p.stints[1:], -1
		} else {
			p.pane.Play(cue{Scene: fakeagent.Working})
		}
	}
}

func TestPicture(t *testing.T) {
	n := night.New(t, "chaos")
	clock := filepath.Join(n.Home, "clock")
	n.Share("CHAOS_CLOCK", clock)
	n.Set("WATCH_QUIET_MIN=30", "WATCH_SCHEDULE=@every 30m")
	dusk := time.Now().UTC().Truncate(24 * time.Hour).Add(46 * time.Hour)
	setClock := func(since time.Duration) {
		if err := os.WriteFile(clock, []byte(time.Until(dusk.Add(since)).String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	parts := cast()
	for minute := 0; minute <= lastStep; minute += step {
		setClock(time.Duration(minute) * time.Minute)
		for _, p := range parts {
			p.act(n, t, minute)
		}
		setClock(time.Duration(minute)*time.Minute + 30*time.Second)
		entries := n.Pass("--apply")
		for _, p := range parts {
			if e := entries[p.pane.ID]; e.Action == rules.ActionNudge {
				p.pane.Rest()
				p.pane.Play(cue{Scene: fakeagent.Working})
				p.began = minute
			}
		}
	}

	// No process here has an agent's name, so an unwatched agent is one whose label was taken off.
	stray := &part{project: "playground", start: lastStep}
	stray.act(n, t, lastStep)
	stray.pane.Play(cue{Scene: fakeagent.Idle, Context: 31_000})
	n.Do("set-option", "-pu", "-t", stray.pane.ID, "@watch")

	viewer := testenv.NewTmux(t)
	for _, shot := range []struct {
		name          string
		theme         theme
		width, height int
		env           []string
	}{
		{"board", dark, 138, 31, nil},
		{"board-light", light, 138, 31, nil},
		{"board-no-color", dark, 138, 31, []string{"NO_COLOR=1"}},
		{"board-80x24", dark, 80, 24, nil},
		{"board-large", dark, 200, 50, nil},
		{"board-tiny", light, 40, 10, nil},
	} {
		setClock(lastStep*time.Minute + 42*time.Second)
		argv := append(append(append([]string{"env", "-i"}, n.Env...), shot.env...), "TERM=tmux-256color", n.Binary, "board")
		pane := viewer.Do(append([]string{"new-session", "-dP", "-x", fmt.Sprint(shot.width), "-y", fmt.Sprint(shot.height), "--"}, argv...)...)
		testenv.Eventually(t, "the board", func() bool {
			text := viewer.Do("capture-pane", "-p", "-t", pane)
			return strings.Contains(text, "checkout") && strings.Contains(text, "quit")
		})
		capture := viewer.Do("capture-pane", "-peN", "-t", pane)
		viewer.Do("kill-session", "-t", pane)
		if strings.Contains(capture, os.TempDir()) {
			t.Errorf("%s shows a path:\n%s", shot.name, capture)
		}
		if err := os.WriteFile(filepath.Join(*out, shot.name+".svg"), shot.theme.svg(capture, shot.width, shot.height), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
