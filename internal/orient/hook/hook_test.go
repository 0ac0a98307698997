package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/agent/gemini"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/orient/hook/debt"
	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

// desktop has no battery, no network, no sync and no watcher.
func desktop() Runner {
	return Runner{
		Agent:        claude.Agent{}.Hooks(),
		Now:          time.Date(2026, 8, 5, 7, 57, 0, 0, time.FixedZone("CEST", 7200)),
		Battery:      func(context.Context) (none machine.Battery) { return none },
		Gateway:      func(context.Context) (none machine.Gateway) { return none },
		IsAgent:      func(argv []string) bool { return slices.Equal(argv, []string{"node", "bot"}) },
		Watched:      func(context.Context) (bool, error) { return false, nil },
		Summary:      func(context.Context, Input) (string, error) { return "the summary", nil },
		SyncConflict: func() (string, bool) { return "", false },
		SyncTrouble:  func() []string { return nil },
		StartSync:    func() error { return nil },
	}
}

// say is the text of a hook's answer.
func say(t *testing.T, r Runner, name Name, in Input) string {
	t.Helper()
	var a answer
	if out := r.Run(name, in); out != "" {
		if err := json.Unmarshal([]byte(out), &a); err != nil {
			t.Fatal(err)
		}
	}
	return a.Reason + a.Specific.Context
}

func TestABareContextStandsAtTheTop(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	r := desktop()
	r.Agent.BareContext = true
	if out := r.Run(agent.PromptHook, Input{Dir: t.TempDir()}); !strings.HasPrefix(out, `{"additionalContext":"<ctx>`) || strings.Contains(out, "hookSpecificOutput") {
		t.Errorf("got %s", out)
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestStampsOfOneSession(t *testing.T) {
	in := Input{SessionID: "../../s", Dir: gittest.Home(t)}
	host := gittest.Sh(t, in.Dir, "uname -n | cut -d. -f1")
	r := desktop()
	for _, step := range []struct {
		after             time.Duration
		battery           machine.Charging
		gateway, mac      string
		conflict, compact bool
		want              string
	}{
		{0, machine.Full, "10.0.0.1", "aa", false, false, "2026-08-05 07:57 CEST Wed | H | 77% full | net unknown (gw aa)</ctx>\n" + legend},
		{599 * time.Second, machine.Discharging, "172.20.10.1", "", true, false, ""},
		{time.Second, machine.Full, "10.0.0.1", "aa", false, false, "2026-08-05 08:07 CEST Wed, +10m | H</ctx>"},
		{65 * time.Minute, "", "10.0.0.1", "", true, false, "2026-08-05 09:12 CEST Wed, +1h05m | H | CONFIG-SYNC CONFLICT in /sync</ctx>"},
		{24026 * time.Minute, machine.Discharging, "172.20.10.1", "", false, false, "2026-08-22 01:38 CEST Sat, +400h26m | H | 77% discharging | net hotspot (phone)</ctx>"},
		{-time.Hour, machine.Discharging, "172.20.10.1", "", false, false, "2026-08-22 00:38 CEST Sat | H | 77% discharging</ctx>"},
		{time.Minute, "", "172.20.10.1", "", false, true, ""},
		{9 * time.Minute, "", "172.20.10.1", "", false, false, "2026-08-22 00:48 CEST Sat, +10m | H | net hotspot (phone)</ctx>\n" + legend},
	} {
		r.Now = r.Now.Add(step.after)
		r.Battery = func(context.Context) machine.Battery { return machine.Battery{Percent: 77, State: step.battery} }
		r.Gateway = func(context.Context) machine.Gateway {
			return machine.Gateway{IP: netip.MustParseAddr(step.gateway), MAC: step.mac}
		}
		r.SyncConflict = func() (string, bool) { return "/sync", step.conflict }
		if step.compact {
			r.Run(agent.SessionStartHook, Input{SessionID: in.SessionID, Dir: in.Dir, Compacted: true})
		}
		same(t, strings.TrimPrefix(say(t, r, agent.PromptHook, in), "<ctx>"), strings.Replace(step.want, "| H", "| "+host, 1))
	}
	if say(t, r, agent.PromptHook, Input{SessionID: "another"}) == "" {
		t.Error("another session's first prompt has no stamp")
	}
}

func TestTheStampsGitField(t *testing.T) {
	for _, c := range [][3]string{
		{"true", ".", "shop@main clean"},
		{"git init -q ../new; touch ../new/f", "../new", "new@main 1 dirty"},
		{"git checkout -q --detach", ".", "shop@detached clean"},
		{"git checkout -qb '(detached)'", ".", "shop@(detached) clean"},
		{"git branch side; git branch -qu side; git branch -qD side", ".", "shop@main clean, upstream gone"},
		{"git worktree add -q ../fix", "../fix", "shop@fix [worktree] clean"},
		{gittest.Diverge + "git commit -q --allow-empty -m x; git branch -qu side; touch b c; rm a.txt", ".", "shop@main 3 dirty, ahead 2, behind 1"},
		{gittest.Diverge + "git rebase side || true", ".", "shop@main REBASING 1 dirty"},
		{gittest.Diverge + "git rebase --apply side || true", ".", "shop@main REBASING 1 dirty"},
		{gittest.Diverge + "git worktree add -q ../wt side; git -C ../wt rebase main || true", "../wt", "shop@side [worktree] REBASING 1 dirty"},
		{gittest.Diverge + "git merge side || true", ".", "shop@main MERGING 1 dirty"},
		{gittest.Diverge + "git cherry-pick side || true", ".", "shop@main CHERRY-PICKING 1 dirty"},
		{"git checkout -qb 'x</ctx>|y\u00a0z\u2028\u202e'", ".", "shop@x_/ctx__y_z__ clean"},
		{"git init -q '../a | b\n>'", "../a | b\n>", "a _ b__@main clean"},
	} {
		t.Run(c[2], func(t *testing.T) {
			shop := gittest.Shop(t)
			gittest.Sh(t, shop, c[0])
			line, _, _ := strings.Cut(say(t, desktop(), agent.PromptHook, Input{Dir: shop + "/" + c[1]}), "\n")
			if fields := strings.Split(line, " | "); len(fields) != 3 || fields[2] != c[2]+"</ctx>" {
				t.Error(line)
			}
		})
	}
}

func TestAFailedProbeOnlyShortensTheStamp(t *testing.T) {
	r := desktop()
	r.Battery = func(context.Context) machine.Battery { panic("broken") }
	r.Gateway = func(context.Context) (none machine.Gateway) { <-t.Context().Done(); return none }
	if got := say(t, r, agent.PromptHook, Input{Dir: gittest.Shop(t)}); !strings.Contains(got, " | shop@main clean</ctx>") {
		t.Error(got)
	}
}

func TestBriefing(t *testing.T) {
	shop := gittest.Shop(t)
	head := func(dir string) string {
		return "[Git State]\nWorking directory: " + dir + "\nKeep file operations inside this directory."
	}
	gittest.Sh(t, shop, "mkdir ../plain; git init -q ../new")
	same(t, say(t, desktop(), agent.SessionStartHook, Input{Dir: shop + "/../plain"}), head(shop+"/../plain"))
	same(t, say(t, desktop(), agent.SessionStartHook, Input{Dir: shop + "/../new"}),
		head(shop+"/../new")+"\nBranch: main (no commits yet)\nChanges: none, the working tree is clean")

	gittest.Sh(t, shop, `echo b >b; git add b; git commit -qm second; git checkout -q --detach; git config color.ui always
		rm b; echo two >a.txt; echo '// TODO: pay' >c.go; git add c.go; mkdir d; touch d/1 d/2`)
	state := head(shop) + `
Branch: detached HEAD at ID
Changes: 1 modified, 1 added, 1 deleted, 2 untracked
Status:
 M a.txt
 D b
A  c.go
?? d/1
?? d/2
Recent commits:
ID second
ID first
Diffstat:
 a.txt | 2 +-
 b     | 1 -
 c.go  | 1 +
 3 files changed, 2 insertions(+), 2 deletions(-)`
	marks := "[Tech Debt] 1 TODO/FIXME item found across 1 file\nc.go:1: // TODO: pay"
	for off, want := range map[string]string{
		"":                  state + "\n\n" + marks + "\n\nthe summary",
		"Git_State, wake":   marks,
		"tech-debt,unknown": state + "\n\nthe summary",
		"session-start":     "",
		"all":               "",
	} {
		r := desktop()
		r.Off, _ = ParseOff(off)
		got := say(t, r, agent.SessionStartHook, Input{Dir: shop, Compacted: true})
		same(t, regexp.MustCompile(`\b[0-9a-f]{7}\b`).ReplaceAllString(got, "ID"), want)
	}
}

func TestBriefingKeepsItsLimits(t *testing.T) {
	for _, name := range []string{"f", strings.Repeat("🙂long", 25)} {
		shop := gittest.Shop(t)
		gittest.Sh(t, shop, `for i in 1 2 3 4 5 6; do git commit -q --allow-empty -m "commit `+name+`"; done
			for i in $(seq 40); do echo "# TODO `+strings.Repeat("word ", 60)+`" >`+name+`$i.py; done; git add .`)
		state, marks, _ := strings.Cut(say(t, desktop(), agent.SessionStartHook, Input{Dir: shop}), "\n\n")
		status, stat, items := strings.Count(state, "\nA  "), strings.Count(state, " | "), strings.Count(marks, "\n")
		if name == "f" && (status != 20 || stat != 15 || items != 10) || min(status, stat, items) == 0 ||
			strings.Count(state, " commit ") != 5 || !strings.Contains(state, "40 files changed") || length(state) > 2000 ||
			!strings.HasPrefix(marks, "[Tech Debt] 40 TODO/FIXME items found across 40 files\n") || length(marks) > 800 {
			t.Errorf("%s\n\n%s", state, marks)
		}
	}
	if got := techDebt(debt.Report{CutShort: true}); !strings.Contains(got, "cut short") {
		t.Error(got)
	}
}

func TestStopIsBlockedOncePerChange(t *testing.T) {
	shop := gittest.Shop(t)
	for _, step := range [][2]string{
		{"true", ""},
		{"echo two >a.txt", "1 file with changes (0 staged, 1 unstaged)."},
		{"true", ""},
		{"touch -t 200101010000 a.txt; git add a.txt", ""},
		{"echo six >a.txt", "1 file with changes (1 staged, 1 unstaged)."},
		{"git add .; mkdir d; touch b d/1 d/2 e; git add b", "5 files with changes (2 staged, 3 unstaged)."},
		{"git stash -qu", ""},
		{"git stash pop -q --index", "5 files with changes (2 staged, 3 unstaged)."},
	} {
		gittest.Sh(t, shop, step[0])
		for _, err := range []error{nil, errors.New("tmux does not answer")} {
			r := desktop()
			r.Watched = func(context.Context) (bool, error) { return err == nil, err }
			same(t, say(t, r, agent.StopHook, Input{Dir: shop}), "")
		}
		same(t, say(t, desktop(), agent.StopHook, Input{Dir: shop, Continuing: true}), "")
		got, _, _ := strings.Cut(say(t, desktop(), agent.StopHook, Input{Dir: shop}), " Consider asking")
		same(t, strings.TrimPrefix(got, "[Uncommitted Changes] "), step[1])
	}
	same(t, gittest.Sh(t, shop, "git rev-list --count HEAD"), "1")
}

func TestARequestGoesToTheMainThreadOnce(t *testing.T) {
	home := gittest.Home(t)
	ask := func() {
		if err := panenote.Handover.Ask("/socket", "%1", "s", "hand over"); err != nil {
			t.Fatal(err)
		}
	}
	r, in := desktop(), Input{SessionID: "s", Dir: home, Transcript: home + "/main.jsonl"}
	ask()
	same(t, say(t, r, agent.ToolHook, Input{SessionID: "other"}), "")
	same(t, say(t, r, agent.ToolHook, Input{SessionID: "s", Subagent: true}), "")
	same(t, say(t, r, agent.ToolHook, in), "hand over")
	same(t, say(t, r, agent.ToolHook, in), "")

	ask()
	r.Run(agent.SessionStartHook, Input{SessionID: "s", Dir: home, Compacted: true})
	same(t, say(t, r, agent.ToolHook, in), "")

	ask()
	r.Agent = gemini.Agent{}.Hooks()
	gittest.Sh(t, home, "mkdir s; touch -t 200101010000 main.jsonl; touch -t 200101010001 s/helper.jsonl")
	same(t, say(t, r, agent.ToolHook, in), "")
	gittest.Sh(t, home, "touch main.jsonl")
	same(t, say(t, r, agent.ToolHook, in), "hand over")
}

func TestOnlyAPanesOwnAgentOwnsIt(t *testing.T) {
	shell := proc.Info{Argv: []string{"sh", "-c", "node bot"}, Group: 1}
	bot := func(group int, args ...string) proc.Info {
		return proc.Info{Argv: append([]string{"node", "bot"}, args...), Group: group}
	}
	for name, c := range map[string]struct {
		chain        []proc.Info
		inPane, want bool
	}{
		"started from a shell":    {[]proc.Info{shell, bot(2), shell}, true, true},
		"under its launcher":      {[]proc.Info{bot(2), bot(2), shell}, true, true},
		"an unknown agent":        {[]proc.Info{shell}, true, true},
		"nested, not interactive": {[]proc.Info{shell, bot(2, "-p", "x"), shell, bot(2)}, true, false},
		"nested through exec":     {[]proc.Info{bot(3), bot(2)}, true, false},
		"gone to the background":  {[]proc.Info{shell, bot(3)}, false, false},
	} {
		if desktop().ownsPane(c.chain, c.inPane) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestSessionEndStartsASyncAndOldStateGoes(t *testing.T) {
	r, in, syncs := desktop(), Input{SessionID: "s", Dir: gittest.Home(t)}, 0
	r.StartSync = func() error { syncs++; return os.ErrPermission }
	if out := r.Run(agent.SessionEndHook, in); out != "" || syncs != 1 {
		t.Errorf("%d syncs, and the answer %q", syncs, out)
	}
	r.Run(agent.PromptHook, in)
	for _, step := range []struct {
		age   time.Duration
		files string
	}{{keepState - time.Hour, "1"}, {keepState + time.Hour, "0"}} {
		r.Now = time.Now().Add(step.age)
		r.Run(agent.SessionStartHook, in)
		same(t, strings.TrimSpace(gittest.Sh(t, in.Dir, "find .local -type f | wc -l")), step.files)
	}
}

func TestASlowStatusLeavesTheBranch(t *testing.T) {
	shop := gittest.Shop(t)
	bin := t.TempDir()
	gittest.Sh(t, bin, `printf '#!/bin/sh\ncase " $* " in *" status "*) exec sleep 60;; esac\nexec %s "$@"\n' "$(command -v git)" >git; chmod +x git`)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for name, want := range map[Name]string{agent.PromptHook: " | shop@main</ctx>", agent.SessionStartHook: "\nBranch: main\n"} {
		if got := say(t, desktop(), name, Input{Dir: shop}); !strings.Contains(got, want) {
			t.Error(got)
		}
	}
}

func TestAGitThatNeverAnswersLeavesWhatNeedsNoGit(t *testing.T) {
	shop := gittest.Shop(t)
	bin := t.TempDir()
	gittest.Sh(t, bin, `printf '#!/bin/sh\nsleep 4\n' >git; chmod +x git`)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for name, want := range map[Name]string{agent.PromptHook: " | shop@main</ctx>", agent.SessionStartHook: "[Git State]\nWorking directory: "} {
		if got := say(t, desktop(), name, Input{Dir: shop}); !strings.Contains(got, want) {
			t.Error(got)
		}
	}
}

func TestTheStampShowsSyncTrouble(t *testing.T) {
	r := desktop()
	r.SyncTrouble = func() []string { return []string{"held back: a|b", "the remote fails"} }
	if got := say(t, r, agent.PromptHook, Input{Dir: gittest.Home(t)}); !strings.Contains(got, " | CONFIG-SYNC: held back: a_b; the remote fails</ctx>") {
		t.Error(got)
	}
}

func TestKeysAreMaskedBeforeALineIsCut(t *testing.T) {
	shop := gittest.Shop(t)
	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	for pad := 125; pad < 150; pad += 8 {
		gittest.Sh(t, shop, fmt.Sprintf("echo '# TODO %s %s' >>a.py; git commit -q --allow-empty -m '%s %[2]s'", strings.Repeat(".", pad), key, strings.Repeat(".", pad-60)))
	}
	if got := say(t, desktop(), agent.SessionStartHook, Input{Dir: shop}); strings.Contains(got, "ghp_") || !strings.Contains(got, "a.py:4: # TODO") {
		t.Error(got)
	}
}

func TestStopAdvisesNoCommitInAMerge(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, gittest.Diverge+"git merge side || true")
	same(t, say(t, desktop(), agent.StopHook, Input{Dir: shop}),
		"[Unfinished Git Operation] MERGING: 1 file with unresolved conflicts. Consider telling the user before you stop.")
}

func TestAWatchedOrFinishedTurnIsLetGo(t *testing.T) {
	r, in := desktop(), Input{SessionID: "s", Dir: gittest.Shop(t)}
	gittest.Sh(t, in.Dir, "echo two >a.txt")
	if err := panenote.MarkDone("s"); err != nil {
		t.Fatal(err)
	}
	same(t, say(t, r, agent.StopHook, in), "")
	r.Run(agent.PromptHook, in)
	if _, err := os.Stat(dirs.Changed()); err == nil || say(t, r, agent.StopHook, in) == "" {
		t.Error("on a pane that is not watched, the watcher was woken, or the next turn got no reminder")
	}
	r.Watched = func(context.Context) (bool, error) { return true, nil }
	r.Run(agent.StopHook, Input{Continuing: true})
	if _, err := os.Stat(dirs.Changed()); err != nil {
		t.Errorf("the watcher was not woken: %v", err)
	}
}
