package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// endServer sends the test's own tmux server a signal, and waits until its end has been noted.
func (w *world) endServer(signal syscall.Signal, noted string) {
	w.t.Helper()
	pid, _ := strconv.Atoi(w.Do("display-message", "-p", "#{pid}"))
	testenv.Eventually(w.t, "the client that waits for the end", func() bool {
		return noted == "" || strings.Contains(w.sh("ps -eo args"), "tmux -S "+w.Socket+" if-shell")
	})
	time.Sleep(300 * time.Millisecond) // for it to connect
	if err := syscall.Kill(pid, signal); err != nil {
		w.t.Fatal(err)
	}
	testenv.Eventually(w.t, "the server's end", func() bool {
		return w.Tmux.Command("has-session").Run() != nil && w.sh(`cat "$HOME"/.local/state/practice-watch/watched/*/end-* 2>/dev/null; true`) == noted
	})
}

// starts lists each start of a stand-in, in any pane of any server.
func (w *world) starts() (argvs []string) {
	logs, _ := filepath.Glob(filepath.Join(w.Stages, "*.log"))
	for _, log := range logs {
		for _, e := range w.Pane("%" + strings.TrimSuffix(filepath.Base(log), ".log")).Log() {
			if e.What == fakeagent.Started {
				argvs = append(argvs, strings.Join(e.Argv[1:], " "))
			}
		}
	}
	slices.Sort(argvs)
	return argvs
}

// theWatched is the one watched pane.
func (w *world) theWatched() night.Pane {
	w.t.Helper()
	ids := strings.Fields(w.Do("list-panes", "-a", "-f", "#{@watch}", "-F", "#{pane_id}"))
	if len(ids) != 1 {
		w.t.Fatalf("the watched panes are %q", ids)
	}
	return w.Await(ids[0])
}

func TestAfterACrashOfTmuxTheListIsFinished(t *testing.T) {
	w := newWorkWorld(t, "- [ ] Make one\n- [ ] Make two\n")
	p := w.Watched("--revive", "--tasks", "TONIGHT.md", "--check", "true")
	w.Do("rename-window", "-t", p.ID, "my ##1 job")
	w.passUntilMessages(p, 1)
	w.endServer(syscall.SIGKILL, "crashed")
	w.open(cue{Reply: saysDone})
	w.Try("pass", "--apply")
	back := w.theWatched()
	w.each("places", []string{w.Do("list-panes", "-a", "-F", "#{session_name}:#{window_name}.")}, "main:my #1 job.")
	w.passUntilOff(back)
	w.each("starts", w.starts(), "", "--resume")
	w.each("messages", back.Messages()[len(back.Messages())-2:], "because tmux crashed", "Task 2 of 2")
	w.alerts("were watched: shop. those with --revive are being restored", "restored on its session", "2 finished")
}

func TestARebootIsToldByTheBootsID(t *testing.T) {
	w := newWorld(t)
	w.Watched("--revive")
	w.endServer(syscall.SIGKILL, "crashed")
	w.sh(`cd "$HOME"/.local/state/practice-watch/watched/*/ && sed -i 's/"boot":"/&earlier/' *%* && truncate -s0 end-*`)
	w.each("lists", []string{w.Run("restore")}, "the machine restarted")
	w.Try("pass", "--apply")
	w.pass(w.theWatched(), "idle carry-on")
}

func TestWhatStaysDead(t *testing.T) {
	for name, c := range map[string]struct {
		flags  []string
		signal syscall.Signal
		noted  string
		later  time.Duration
	}{
		"killed by the owner": {[]string{"--revive"}, syscall.SIGTERM, "killed", 0},
		"past --until":        {[]string{"--revive", "--until", "1h"}, syscall.SIGKILL, "crashed", 2 * time.Hour},
		"too old":             {[]string{"--revive"}, syscall.SIGKILL, "crashed", 13 * time.Hour},
		"no --revive":         {nil, syscall.SIGKILL, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newChaosWorld(t)
			w.Watched(c.flags...)
			w.endServer(c.signal, c.noted)
			w.skip(c.later)
			w.Try("pass", "--apply")
			w.Try("pass", "--apply")
			w.each("starts", w.starts(), "")
			w.alerts("were watched: shop")

			w.each("lists", []string{w.Run("restore")}, "--resume")
			w.Run("restore", "--apply")
			w.theWatched()
			w.each("lists", []string{w.Run("restore")}, "no watched pane has been lost")
		})
	}
}

func TestAKillAtAnyStepOfARestoreLeavesOneAgent(t *testing.T) {
	for _, point := range []failpoint.Point{failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.BeforeSwap} {
		t.Run(string(point), func(t *testing.T) {
			w := newChaosWorld(t)
			w.Watched("--revive")
			w.endServer(syscall.SIGKILL, "crashed")
			w.at(point, kill)
			for range 3 {
				w.Try("pass", "--apply")
			}
			w.theWatched()
			w.each("starts", w.starts(), "", "--resume")
		})
	}
}

func TestASessionThatTheOwnerResumedIsNotDoubled(t *testing.T) {
	w := newWorld(t)
	w.Watched("--revive")
	w.endServer(syscall.SIGKILL, "crashed")
	files, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	start := w.Tmux.Command("new-session", "-d", "-c", w.Project, "env", w.Agent, "--resume", strings.TrimSuffix(filepath.Base(files[0]), ".jsonl"))
	start.Env, start.Stderr = w.Env, os.Stderr
	if err := start.Run(); err != nil {
		t.Fatal(err)
	}
	mine := w.Await("%0")
	w.Try("pass", "--apply")
	w.each("starts", w.starts(), "", "--resume")
	w.each("panes", []string{w.theWatched().ID}, mine.ID)
}

func TestAnotherProgramInTheFolderIsNotTakenForTheAgent(t *testing.T) {
	w := newWorld(t)
	server := w.Open(w.Project, "sleep", "999")
	p := w.Watched()
	w.Do("kill-pane", "-t", p.ID)
	w.Run("restore", "--apply")
	w.each("labels", []string{w.label(w.after(p).ID) + "," + w.label(server) + "."}, "on,.")
}

func TestARestoreWaitsForItsFolderWithOneAlert(t *testing.T) {
	w := newWorld(t)
	w.Watched("--revive")
	w.endServer(syscall.SIGKILL, "crashed")
	project := w.Project
	w.Project = w.Home // where the commands run
	w.sh("mv shop unmounted")
	for range 5 {
		w.Try("pass", "--apply")
	}
	w.alerts("were watched: shop", "shop was not restored")
	w.sh("mv unmounted " + project)
	w.Try("pass", "--apply")
	w.theWatched()
}
