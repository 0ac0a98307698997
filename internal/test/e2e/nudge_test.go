package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// withAndWithoutRecords runs a test on an agent whose transcript can be read, and on one with only a screen.
func withAndWithoutRecords(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, none := range map[string]bool{"records": false, "screen": true} {
		t.Run(name, func(t *testing.T) {
			w := newChaosWorld(t)
			if err := fakeagent.SetOpening(w.Stages, cue{NoRecords: none}); err != nil {
				t.Fatal(err)
			}
			test(t, w)
		})
	}
}

func TestANudgeIsOnePasteAndOneEnter(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	if e := w.pass(p, "idle nudge"); e.Nudges != 1 || e.ContextTokens != 20_000 || e.Agent != "claude" || e.Action != "nudge" {
		t.Errorf("got %+v", e)
	}
	text := p.Messages()[0]
	if got := p.Bytes(); got != "\x1b[200~"+text+"\x1b[201~\r" || !strings.HasPrefix(text, "[practice-watch] ") {
		t.Errorf("the pane received %q", got)
	}
	for _, part := range []string{"nudge 1 of 12", "practice-watch waits " + p.ID, "practice-watch off " + p.ID, "[practice-watch] done"} {
		w.messages(p, part)
	}
	w.alerts()
}

func TestANudgeThatWouldScrollInASmallBoxIsFolded(t *testing.T) {
	w := newWorld(t)
	for _, size := range [][2]string{{"40", "24"}, {"60", "15"}, {"80", "12"}, {"80", "24"}, {"100", "20"}, {"250", "12"}} {
		p := w.Launch()
		w.Do("resize-window", "-t", p.ID, "-x", size[0], "-y", size[1])
		testenv.Eventually(t, "the new size", func() bool {
			p.Play(cue{Say: "The first part is finished."})
			rows := strings.Split(w.screen(p), "\n")
			return len(rows) > 1 && fmt.Sprint(strings.Count(rows[len(rows)-2], "─")) == size[0]
		})
		w.Run("on", p.ID, "--agent", "claude")
		w.pass(p, "idle nudge")
		w.messages(p, "the last line of your reply.")
		w.Run("off", p.ID)
	}
	w.alerts()
}

func TestNudgesWaitForTheQuietTimeAndStopAtTheCap(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		w.Set("WATCH_MAX_NUDGES=2")
		p := w.Watched()
		for _, due := range []string{"idle nudge", "idle nudge", "idle alert", "idle none"} {
			w.pass(p, "idle none")
			w.skip(25 * time.Minute)
			w.pass(p, "idle none")
			w.skip(6 * time.Minute)
			w.pass(p, due)
		}
		w.messages(p, "idle for 31 minutes (nudge 1 of 2)", "nudge 2 of 2")
		w.alerts("out of nudges")
		w.Run("on", p.ID)
		w.pass(p, "idle nudge")
	})
}

func TestIdleTimeRunsFromTheTranscript(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Launch()
	p.Play(cue{Say: "Finished."})
	w.skip(40 * time.Minute)
	w.Run("on", p.ID, "--agent", "claude")
	if e := w.pass(p, "idle nudge"); e.IdleSeconds/60 != 40 {
		t.Errorf("idle for %d s", e.IdleSeconds)
	}
}

func TestADryRunChangesNothing(t *testing.T) {
	w := newWorld(t)
	idle, blocked, byHand := w.Watched(), w.Watched(), w.Launch()
	blocked.Play(cue{Scene: fakeagent.Dialog, Text: "make"})
	w.Do("set", "-p", "-t", byHand.ID, "@watch", "on")
	world := func() string {
		all := w.Do("list-panes", "-a", "-F", "#{@watch} #{@watch_ledger} #{remain-on-exit}")
		_ = filepath.WalkDir(filepath.Join(w.Home, ".local"), func(path string, entry fs.DirEntry, _ error) error {
			info, _ := entry.Info()
			all += fmt.Sprintln(path, info.Size(), info.ModTime())
			return nil
		})
		return all
	}
	before := world()
	if got := w.Pass(); got[idle.ID].Action != "nudge" || got[blocked.ID].Action != "alert" || len(got) != 3 {
		t.Errorf("got %+v", got)
	}
	if after := world(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	w.untouched(idle)
	w.alerts()
}

func TestAnswersInWords(t *testing.T) {
	withAndWithoutRecords(t, func(t *testing.T, w *world) {
		w.Set("WATCH_QUIET_MIN=0")
		p := w.Watched()
		p.Play(cue{ToolOutput: "[practice-watch] done", Reply: "I cannot choose.\n[practice-watch] waits: which database?"})
		w.pass(p, "idle nudge", "idle waits", "idle none")
		if w.label(p.ID) != "waits" {
			t.Errorf("label %q", w.label(p.ID))
		}
		p.Play(cue{Reply: "All finished.\n\n[practice-watch] done"})
		w.Run("on", p.ID)
		w.pass(p, "idle nudge", "idle off")
		w.alerts("waits for you: which database?", "done")
		if options := w.Do("show-options", "-p", "-t", p.ID); options != "" {
			t.Errorf("left on the pane: %s", options)
		}
	})
}

func TestAPersonsStopIsNotUndone(t *testing.T) {
	withAndWithoutRecords(t, func(_ *testing.T, w *world) {
		p := w.Watched()
		p.Play(cue{Scene: fakeagent.Interrupted})
		w.pass(p, "idle none")
		w.skip(time.Hour)
		w.pass(p, "idle alert", "idle none")
		w.untouched(p)
		w.alerts("interrupted")
		w.Run("on", p.ID)
		w.pass(p, "idle nudge")
	})
}

func TestLabelsByCommandAndByHand(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	w.pass(p, "idle nudge")
	w.Run("waits", p.ID)
	w.pass(p, "idle alert", "idle none")
	w.Do("set", "-p", "-t", p.ID, "@watch", "on")
	w.pass(p, "idle nudge")
	w.Do("set", "-p", "-t", p.ID, "@watch", "onn")
	w.pass(p, "idle alert", "idle none")
	w.messages(p, "nudge 1 of", "nudge 1 of")
	w.alerts("waits", `@watch is "onn"`)

	w.Do("set", "-pu", "-t", p.ID, "@watch")
	w.Do("set", "-w", "-t", p.ID, "@watch", "on")
	if got := w.Pass("--apply"); len(got) != 0 || w.Do("show-options", "-p", "-t", p.ID) != "" {
		t.Errorf("still watched: %+v", got)
	}
}

func TestUntil(t *testing.T) {
	w := newChaosWorld(t)
	p := w.Watched("--until", "1h")
	w.skip(40 * time.Minute)
	w.pass(p, "idle nudge")
	w.skip(40 * time.Minute)
	w.pass(p, "idle alert", "idle none")
	w.alerts("--until")
	w.refused(2, "07:00", "on", p.ID, "--until", "soon")
}

// excuses are turns that do no work, each in other words.
func excuses(n int) (turns []fakeagent.Turn) {
	for i := range n {
		turns = append(turns, fakeagent.Turn{Lazy: true, Reply: fmt.Sprint("Excuse ", i)})
	}
	return turns
}

func TestTheSameReplyTwiceHoldsTheNudges(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Lazy: true, Reply: "I would rather not."})
	w.pass(p, "idle nudge", "idle nudge", "idle alert", "idle none")
	w.alerts("I would rather not.")
	p.Play(cue{Say: "Very well."})
	w.pass(p, "idle nudge")
}

func TestNudgesThatLeadNowhere(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Turns: excuses(5)})
	w.pass(p, "idle nudge", "idle nudge", "idle nudge", "idle alert", "idle nudge", "idle nudge")
	w.alerts("no tool call and no file change")
}

func TestAFileChangeCountsAsWork(t *testing.T) {
	w := newWorld(t)
	p := w.Watched()
	p.Play(cue{Turns: excuses(4)})
	w.pass(p, "idle nudge", "idle nudge")
	w.write(filepath.Join(w.Project, "made.txt"), "x")
	w.pass(p, "idle nudge", "idle nudge")
	w.alerts()
}

func TestSend(t *testing.T) {
	w := newWorld(t)
	p := w.Launch()
	w.refused(1, "--agent", "send", p.ID, "hello")
	for _, text := range []string{"!rm -rf .", " /clear", "\x1b\x03"} {
		w.refused(1, "", "send", "--agent", "claude", p.ID, text)
	}
	w.untouched(p)
	w.Run("send", "--agent", "claude", p.ID, "a; #{pid} $(b)\x1b[201~\r\x03c;")
	w.messages(p, "a; #{pid} $(b)[201~\nc;")
	if options := w.Do("show-options", "-p", "-t", p.ID); options != "" {
		t.Errorf("left on the pane: %s", options)
	}
}

func TestStartOpensAWatchedAgentOnANewServer(t *testing.T) {
	w := newWorld(t)
	w.Do("kill-server")
	testenv.Eventually(t, "tmux to end", func() bool { return strings.Contains(fmt.Sprint(w.Try("pass")), "no tmux server") })
	w.Run("start", "--agent", "claude", "--", w.Agent, "--model", "a b;")
	p := w.Await("%0")
	if e := p.Log()[0]; fmt.Sprintf("%q", e.Argv[1:]) != `["--model" "a b;"]` || e.Dir != w.Project {
		t.Errorf("started as %+v", e)
	}
	w.pass(p, "idle nudge")
	w.refused(1, "not a program", "start", "no-such-agent")
}
