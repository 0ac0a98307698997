package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
)

// shownBoard is a board in a pane of a tmux, which is its terminal.
type shownBoard struct {
	*testenv.Tmux
	pane string
	t    *testing.T
}

func showBoard(t *testing.T, n *night.Night, args ...string) shownBoard {
	b := shownBoard{Tmux: testenv.NewTmux(t), t: t}
	argv := slices.Concat([]string{"env", "-i"}, n.Env, []string{"TERM=screen-256color", n.Binary, "board"}, args)
	b.pane = b.Do(append([]string{"new-session", "-dP", "-F", "#{pane_id}", "-x", "80", "-y", "24", "--"}, argv...)...)
	return b
}

func (b shownBoard) press(keys ...string) {
	b.Do(append([]string{"send-keys", "-t", b.pane}, keys...)...)
}

// shows waits for the screen to match a pattern, in which . does not cross a row.
func (b shownBoard) shows(pattern string) {
	b.t.Helper()
	want, text := regexp.MustCompile(pattern), ""
	defer func() {
		if b.t.Failed() {
			b.t.Log("\n" + text)
		}
	}()
	testenv.Eventually(b.t, pattern, func() bool {
		time.Sleep(50 * time.Millisecond)
		text = b.Do("capture-pane", "-p", "-t", b.pane)
		return want.MatchString(text)
	})
}

func watchIn(t *testing.T, n *night.Night, project string, flags ...string) night.Pane {
	n.Project = filepath.Join(n.Home, project)
	if err := os.MkdirAll(n.Project, 0o700); err != nil {
		t.Fatal(err)
	}
	return n.Watched(flags...)
}

func labelIs(t *testing.T, n *night.Night, p night.Pane, want string) {
	t.Helper()
	if got := n.Do("show-options", "-pqv", "-t", p.ID, "@watch"); got != want {
		t.Fatalf("%s is labelled %q, want %q", p.ID, got, want)
	}
}

func TestBoardFollowsThePanes(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	n.Set("WATCH_QUIET_MIN=30")
	b := showBoard(t, n)
	b.shows(`Nothing is watched`)
	first, second := watchIn(t, n, "shop"), watchIn(t, n, "注文")
	b.press("r")
	b.shows(`OVERDUE: no pass has run.*\n.*\n▌ shop    claude ○ idle .* 0/12 ━─+ nudge in \d+m .*\n  注文    claude ○ idle(?s:.*)The first part is finished`)

	second.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	n.Pass("--apply")
	b.shows(`1 needs you.*last pass \d+s ago\n\n.*\n  注文 .*▲ blocked.*needs you.*▒\n▌ shop`)
	b.press("w")
	b.shows(`shop %\d+ waits: no nudges`)
	labelIs(t, n, first, "waits")
	labelIs(t, n, second, "on")

	n.Do("kill-pane", "-t", first.ID)
	b.shows(`No pane is chosen`)
	b.press("x")
	b.shows(`choose a pane first`)
	labelIs(t, n, second, "on")
	b.press("Home", "x")
	b.shows(`▌ shop .*■ ended(?s:.*)that pane has closed`)
	b.press("j")
	b.shows(`▌ 注文(?s:.*)blocked on a dialog(?s:.*)make deploy`)
	b.press("?")
	b.shows(`go to the pane; detach`)
	b.press("x")
	b.shows(`PROJECT`)
	labelIs(t, n, second, "on")
	if got := second.Bytes(); got != "" {
		t.Errorf("the pane received %q", got)
	}
}

func TestBoardResizes(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	watchIn(t, n, "shop")
	b := showBoard(t, n)
	for _, size := range [][2]int{{80, 24}, {30, 8}, {200, 60}, {12, 1}, {80, 24}} {
		b.Do("resize-window", "-t", b.pane, "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
		if b.shows(`▌`); size[1] >= 24 {
			b.shows(fmt.Sprintf(`\n╰─{%d}╯\n.*q quit.*$`, size[0]-2))
		}
	}
}

func TestBoardOnKeepsUntilAndRevive(t *testing.T) {
	t.Parallel()
	n := night.New(t, "chaos")
	clock := filepath.Join(n.Home, "clock")
	n.Set("CHAOS_CLOCK="+clock, "WATCH_MAX_NUDGES=1")
	p := watchIn(t, n, "shop", "--until", "1h", "--revive")
	n.Pass("--apply")
	p.Rest()
	b := showBoard(t, n)
	b.shows(`1/1 .*needs you`)
	b.press("o")
	b.shows(`0/1 .*nudge due(?s:.*)is on the watch with --revive until `)
	if err := os.WriteFile(clock, []byte("2h"), 0o600); err != nil {
		t.Fatal(err)
	}
	if e := n.Pass("--apply")[p.ID]; e.Step != "alert" || len(p.Messages()) != 1 {
		t.Errorf("past its --until, the pass did %s: %s", e.Step, e.Reason)
	}
	b.press("o")
	b.shows(`is on the watch with --revive *(\n|$)`)
	if e := n.Pass()[p.ID]; !e.Revive || !e.Until.IsZero() {
		t.Errorf("got %+v", e)
	}
}

func TestBoardWatchesAnUnwatchedAgent(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := watchIn(t, n, "shop")
	n.Do("set-option", "-pu", "-t", p.ID, "@watch") // it is still known as an agent, which its name does not say
	b := showBoard(t, n)
	b.shows(`▌ shop .*not watched: o watches it`)
	b.press("o")
	b.shows(`▌ shop .*0/12`)
	labelIs(t, n, p, "on")
	b.press("w", "x", "q")
	testenv.Eventually(t, "the board to end", func() bool { return b.Command("has-session", "-t", b.pane).Run() != nil })
	labelIs(t, n, p, "")
}

func TestBoardGoesToAPaneAndComesBack(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := watchIn(t, n, "shop")
	b := showBoard(t, n)
	b.shows(`▌ shop`)
	b.press("Enter")
	b.shows(`Rehearsal agent(?s:.*)\[main\]`)
	if at := n.Do("list-clients", "-F", "#{pane_id}"); at != p.ID {
		t.Errorf("the client is on %q", at)
	}
	n.Do("detach-client", "-s", "main")
	b.shows(`▌ shop(?s:.*)q quit`)
	b.press("w")
	b.shows(`waits: no nudges`)
}

// linkBySSH gives n an ssh on which box is far, mute hangs, and any other host refuses. The hosts package tests the real one.
func linkBySSH(t *testing.T, n, far *night.Night) {
	far.Set("PATH=" + filepath.Dir(far.Binary) + ":" + os.Getenv("PATH"))
	ssh := `#!/bin/sh
until [ "$1" = -- ]; do shift; done
case $2 in
box) exec env -i ` + shellquote.Join(far.Env...) + ` sh -c "$3" ;;
mute) exec sleep 60 ;;
*) echo "Connection refused" >&2; exit 255 ;;
esac
`
	if err := os.WriteFile(filepath.Join(n.Stages, "ssh"), []byte(ssh), 0o700); err != nil {
		t.Fatal(err)
	}
	n.Set("PATH=" + n.Stages + ":" + os.Getenv("PATH"))
}

func TestBoardShowsOtherMachines(t *testing.T) {
	t.Parallel()
	n, far := night.New(t), night.New(t)
	near, there := watchIn(t, n, "shop"), watchIn(t, far, "api")
	linkBySSH(t, n, far)
	b := showBoard(t, n, "--host", "mute", "--host", "off", "--host", "box", "--host", "box")
	b.shows(`off +× down: Connection refused\n. shop .*\n. api @box .*\n`)
	b.shows(`mute +× .*no answer`)
	b.press("End")
	b.shows(`▌ api @box`)
	b.press("w")
	b.shows(`api %\d+ waits`)
	labelIs(t, far, there, "waits")
	labelIs(t, n, near, "on")
	b.press("o")
	b.shows(`is on the watch`)
	labelIs(t, far, there, "on")
	b.press("Enter")
	b.shows(`Rehearsal agent(?s:.*)\[main\]`)
	if at := far.Do("list-clients", "-F", "#{pane_id}"); at != there.ID {
		t.Errorf("the client is on %q", at)
	}
}

// asAgent is a command line on which an agent runs practice-watch with the night's settings.
func asAgent(n *night.Night, args ...string) string {
	return shellquote.Join(slices.Concat([]string{"env"}, n.Env, []string{n.Binary}, args)...)
}

// withHook is a watched agent that offers its dialogs through the permission hook.
func withHook(t *testing.T, n *night.Night, project string, flags ...string) night.Pane {
	p := watchIn(t, n, project, flags...)
	p.Play(fakeagent.Cue{Hook: asAgent(n, "hook", "permission")})
	return p
}

func awaitLogged(t *testing.T, p night.Pane, what fakeagent.Happening, want ...string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(what, want), func() bool { return slices.Equal(p.Texts(what), want) })
	p.Rest()
}

func TestBoardAnswersDialogsHereAndOnAHost(t *testing.T) {
	t.Parallel()
	n, far := night.New(t), night.New(t)
	linkBySSH(t, n, far)
	here, there := withHook(t, n, "shop"), withHook(t, far, "api")
	b := showBoard(t, n, "--host", "box")
	b.shows(`shop .*\n.*api @box`)
	b.press("Up") // the mark starts on whichever machine answers first
	b.shows(`▌ shop`)
	b.press("a")
	b.shows(`nothing there waits for an answer`)

	here.Play(fakeagent.Cue{Scene: fakeagent.Question, Text: "Which database?"})
	b.shows(`question \w+: a answers it +1\. ` + fakeagent.Choices[0])
	b.press("a")
	b.shows(`Which database\?(?s:.*)2\. ` + fakeagent.Choices[1] + `(?s:.*)choose`)
	b.press("y")
	b.shows(`a question takes the number`)
	b.press("2")
	awaitLogged(t, here, fakeagent.Allowed, "Which database?")

	here.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	b.shows(`permission \w+: a answers it`)
	b.press("a")
	b.shows(`y allow this once`)
	b.press("t", "Use staging, quickly.", "Enter")
	awaitLogged(t, here, fakeagent.Denied, "make deploy")

	const twoLines = "echo ready\nrm -r build"
	there.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: twoLines})
	b.shows(`api @box.*blocked`)
	b.press("Home")
	b.shows(`▌ api @box(?s:.*)permission \w+: a answers it`)
	b.press("a")
	b.shows(`│   echo ready +│\n│   rm -r build +│(?s:.*)y allow this once`)
	b.press("y")
	awaitLogged(t, there, fakeagent.Allowed, twoLines)
	b.shows(`api %\d+ has its answer`)

	if typed := here.Bytes() + there.Bytes(); typed != "" {
		t.Errorf("the panes received %q", typed)
	}
	overviewtest.InOrder(t, n.Run("report", "--host", "box"), "Answers", fakeagent.Choices[1]+", from the board: Which database?",
		`no, "Use staging, quickly.", from the board, so this did not run:`+"\n make deploy\n", "box: api "+there.ID+": yes, from the board")
}

func TestBoardAnswersAWaitInWords(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := watchIn(t, n, "shop")
	p.Play(fakeagent.Cue{Say: "[practice-watch] waits: which currency?"})
	n.Pass("--apply")
	b := showBoard(t, n)
	b.shows(`a answer`)
	b.press("a")
	b.shows(`which currency\?(?s:.*)answer: _`)
	b.press("Euros, with no waits or exceptionz", "BSpace", "s", "Enter")
	b.shows(`has its answer`)
	if got := p.Messages(); len(got) != 1 || !strings.Contains(got[0], "Euros, with no waits or exceptions") {
		t.Errorf("the agent got %q", got)
	}
	labelIs(t, n, p, "on")
}

func TestBoardNeedsATerminal(t *testing.T) {
	t.Parallel()
	stdout, stderr, code := night.New(t).Try("board")
	if code != 1 || stdout != "" || !strings.Contains(stderr, "the board needs a terminal; `practice-watch status`") {
		t.Errorf("exit %d: %q %q", code, stdout, stderr)
	}
}
