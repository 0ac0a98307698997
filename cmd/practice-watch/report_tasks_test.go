package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/internal/view/report"
)

const saysDone = "[practice-watch] done"

func (n *fastNight) sh(script string) {
	n.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = n.Project, n.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %s", err, out)
	}
}

// repository makes the project one, with a test and a list.
func (n *fastNight) repository(list string) {
	n.put("shop/TONIGHT.md", list)
	n.sh(`git init -qb main; git config user.name Me; git config user.email me@example.com
echo old >cart_test.go; echo old >tax_test.go; git add .; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -qm Begin`)
}

func (n *fastNight) passUntil(what string, done func() bool) {
	n.t.Helper()
	testenv.Eventually(n.t, what, func() bool {
		n.Try("pass", "--apply")
		return done()
	})
}

func (n *fastNight) passUntilMessages(p night.Pane, count int) {
	n.t.Helper()
	n.passUntil(fmt.Sprint(count, " messages"), func() bool { return len(p.Messages()) >= count })
}

// onScreen is what a command prints on a terminal of 80 columns.
func (n *fastNight) onScreen(args ...string) string {
	n.t.Helper()
	cmd := n.Command(args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		n.t.Fatal(err)
	}
	defer terminal.Close()
	out, _ := io.ReadAll(terminal) // it ends in an error, as the command lets go
	if err := cmd.Wait(); err != nil {
		n.t.Fatalf("%v: %s", err, out)
	}
	return strings.ReplaceAll(string(out), "\r\n", "\n")
}

func fits(t *testing.T, text string, width, height int) {
	t.Helper()
	rows := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if len(rows) > height || slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > width }) {
		t.Errorf("this does not fit %d by %d:\n%s", width, height, text)
	}
}

func TestTheViewsFollowAList(t *testing.T) {
	const key = "sk-ant-api03-Zk3Qw8Lm2Xv7Tb9Rc4Yh6Nd1Js5Pg0Fa"
	n := newFastNight(t)
	n.repository("- [ ] Add the cart\n- [ ] Pick a currency\n- [ ] Charge sales tax on every order that ships abroad\n- [ ] Send the receipt\n- [ ] Use \x1b[2J " + key + "\n")
	p := n.Watched("--tasks", "TONIGHT.md", "--check", `test -f cart.go && while [ -f "$HOME/slow" ]; do sleep 0.1; done`, "--budget", "20M")
	p.Play(fakeagent.Cue{Turns: []fakeagent.Turn{
		{Reply: saysDone},
		{Run: `printf 'one\n\ttwo \033[2J\n' >cart.go`, Reply: saysDone},
		{Reply: "[practice-watch] waits: euros or dollars?"},
		{Run: "echo new >cart_test.go; rm tax_test.go", Reply: saysDone},
		{Run: "touch ~/slow; echo sent >receipt.go", Reply: saysDone},
	}})
	for count := 1; count <= 5; count++ {
		n.passUntilMessages(p, count)
		p.Rest()
		n.skip(3*time.Minute + 2*time.Second) // the report drops parts of a second
	}
	n.passUntil("the check", func() bool { return answerOf[overview.Machine](n, "status").Panes[0].Checking() })
	overviewtest.InOrder(t, n.onScreen("status"), "task: 4 of 5, for 3m: Send the receipt", "check: running for", "budget: ", "of 20M tokens")
	overviewtest.InOrder(t, n.onScreen("status", p.ID), "orders --tasks", "--budget", "task 4 of 5")

	text := n.onScreen("report")
	fits(t, text, 80, 24)
	overviewtest.InOrder(t, text, "1 line of work, 1 needs you", "WORK RESULT TIME TOKENS BRANCH DIFFSTAT", "! shop "+p.ID+" checking",
		"1 Add the cart checked 6m", "k main +2 -0", "the check was already failing before it; sent back 1 time",
		"! 2 Pick a currency set aside 3m", "euros or dollars?",
		"3 Charge sales tax", "… checked 3m", "main +1 -2", "deleted existing tests: tax_test.go", "changed existing tests: cart_test.go",
		"4 Send the receipt checking", "5 Use", "not begun",
		"Total: 2 checked, 1 set aside, 1 checking, 1 not begun", "+3 -2", "Needs you", "task 2 was set aside")
	full := n.onScreen("report", "--full")
	overviewtest.InOrder(t, full, "timeline", "task given: Add the cart", "sent back: its check failed", "checked: Add the cart", "set aside: Pick a currency")
	if all := full + n.Run("report") + n.Run("report", "--json"); strings.Contains(all, key[:20]) || strings.Contains(all, "\x1b") {
		t.Errorf("a key or an escape is in %q", all)
	}

	for _, name := range []string{"1", "shop:1", "add the CART"} {
		if diff := n.Run("report", "--diff", name); !strings.HasSuffix(diff, "+one\n+\ttwo \\x1b[2J\n") || strings.Contains(diff, "TONIGHT") {
			t.Errorf("--diff %s printed %q", name, diff)
		}
	}
	for name, why := range map[string]string{"5": "it is not begun", "shop": "say 1 or 2 or", "gone": "has no task"} {
		if stdout, stderr, code := n.Try("report", "--diff", name); code != 1 || stdout != "" || !strings.Contains(stderr, why) {
			t.Errorf("--diff %s exited %d: %s%s", name, code, stdout, stderr)
		}
	}

	n.Run("off", p.ID)
	var results []history.Result
	for _, task := range answerOf[report.Night](n, "report").Lines[0].Tasks {
		results = append(results, task.Result)
	}
	if want := []history.Result{history.Checked, history.SetAside, history.Checked, report.Unfinished, report.NotBegun}; !slices.Equal(results, want) {
		t.Errorf("got %q", results)
	}
}

func TestADoneOverAFailedTestNeedsTheOwner(t *testing.T) {
	for name, c := range map[string]struct {
		flags []string
		run   string
		want  string
	}{
		"in words":   {nil, "", "it said done, but `sh run_tests.sh` failed"},
		"by command": {nil, "off", "it said done, but `sh run_tests.sh` failed"},
		"in a list":  {[]string{"--tasks", "TONIGHT.md"}, "", "task 1 is ticked, but `sh run_tests.sh` failed"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newFastNight(t)
			n.repository("- [ ] Add the cart\n")
			n.put("shop/run_tests.sh", "echo FAIL; exit 1")
			n.Set("WATCH_QUIET_MIN=0")
			p := n.Watched(c.flags...)
			p.Play(fakeagent.Cue{Patient: true})
			n.passUntilMessages(p, 1)
			p.Play(fakeagent.Cue{Run: "sh run_tests.sh"})
			if c.run != "" {
				p.Play(fakeagent.Cue{Run: asAgent(n.Night, c.run)})
			}
			p.Play(fakeagent.Cue{End: saysDone})
			n.passUntil("the end", func() bool { return len(n.Pass()) == 0 })
			overviewtest.InOrder(t, n.Run("report"), "! shop", "done unchecked", "Needs you", c.want)
			if l := answerOf[report.Night](n, "report").Lines[0]; !l.NeedsPerson {
				t.Errorf("got %+v", l)
			}
		})
	}
}

func TestACheckWithNoListIsOneRow(t *testing.T) {
	n := newFastNight(t)
	n.repository("")
	p := n.Watched("--check", "true")
	p.Play(fakeagent.Cue{Run: "echo new >cart.go", Say: saysDone})
	n.passUntil("the end", func() bool { return len(n.Pass()) == 0 })
	overviewtest.InOrder(t, n.onScreen("report"), "shop "+p.ID+" checked", "main +1 -0\nTotal: 1 checked", "Nothing needs you")
	overviewtest.InOrder(t, n.Run("report", "--diff", "shop"), "+++ b/cart.go\n", "+new")

	// The verdict does not vouch for later work.
	n.Run("on", p.ID, "--agent", "claude", "--keep=false")
	p.Play(fakeagent.Cue{Run: "echo more >>cart.go", Say: saysDone})
	n.passUntil("the second end", func() bool { return len(n.Pass()) == 0 })
	overviewtest.InOrder(t, n.Run("report"), "shop "+p.ID+" done unchecked")
}

func TestTheViewsShowWhoHasTheWork(t *testing.T) {
	n := newFastNight(t)
	n.repository("- [ ] Add the cart\n- [ ] Add tax\n")
	first := n.Watched("--tasks", "TONIGHT.md", "--fallback", "codex:"+n.Agent+" "+fakeagent.OtherOption)
	n.passUntilMessages(first, 1)
	first.Rest()
	first.Play(fakeagent.Cue{Scene: fakeagent.Limited, ResetsAt: time.Now().Add(3 * time.Hour)})
	var second night.Pane
	n.passUntil("the fallback", func() bool {
		for id, e := range n.Pass() {
			if e.Fallback != "" {
				second = n.Await(id)
			}
		}
		return second.ID != ""
	})
	overviewtest.InOrder(t, n.Run("status"), second.ID+" shop codex", "fallback: `", "has the work")
	second.Rest()
	second.Play(fakeagent.Cue{Say: saysDone, Reply: saysDone})
	n.passUntil("the end", func() bool { return len(n.Pass()) == 0 })
	overviewtest.InOrder(t, n.onScreen("report"), "list ended", "codex took over from claude: its usage limit",
		"1 Add the cart done unchecked", "by claude, then codex\n", "2 Add tax done unchecked", "by codex\n", "Total: 2 done unchecked")
}

func TestTheViewsShowADialogAndItsRefusal(t *testing.T) {
	const command = "cat >.env <<END\nPORT=80\nEND"
	n := newFastNight(t)
	hooked, plain := withHook(t, n.Night, "shop", "--decline-after", "10m"), watchIn(t, n.Night, "api", "--decline-after", "10m")
	hooked.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: command})
	plain.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy", Hook: "true"}) // recorded, but not offered
	var id string
	n.passUntil("the request", func() bool {
		open := n.Pass()[hooked.ID].Dialog
		id = open.ID
		return open.Answerable
	})
	n.Pass("--apply")
	overviewtest.InOrder(t, n.onScreen("status"), "decline at", "permission: cat >.env <<END ↵ PORT=80 ↵ END", "answer "+hooked.ID+" "+id+" yes|no",
		"decline at", "make deploy", "answer "+plain.ID, " no (anything else")
	n.skip(11 * time.Minute)
	n.Pass("--apply")
	overviewtest.InOrder(t, n.onScreen("report"), "Answers", "no, by --decline-after", "\n"+command+"\n", "no, by --decline-after", "\n make deploy\n")
}

func TestSevenLinesOfWorkFitOneScreen(t *testing.T) {
	n := newFastNight(t)
	n.repository("")
	n.sh("git worktree add -q ../a/fix; git clone -q . ../api; git -C ../api worktree add -q ../b/fix")
	var panes []night.Pane
	for _, project := range []string{"a/fix", "b/fix", "shop", "a-project-with-a-very-long-name-indeed", "注文", "docs", "billing"} {
		panes = append(panes, watchIn(t, n.Night, project))
	}
	panes[0].Play(fakeagent.Cue{Run: "echo new >cart.go; git add cart.go; git commit -m 'Add the cart'", Say: "It is committed."})
	for i, p := range panes {
		p.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: fmt.Sprint("make deploy-", i, strings.Repeat(" --and-more", 20))})
	}
	n.Pass("--apply")
	n.skip(time.Minute)
	text := n.onScreen("report")
	fits(t, text, 80, 23)
	overviewtest.InOrder(t, text, "7 lines of work, 7 need you", "! shop/fix %1 blocked", "k fix +1 -0\n", "! api/fix %2 blocked", "Needs you", "deploy-0", "deploy-6")
	overviewtest.InOrder(t, n.Run("status"), "shop/fix", "api/fix")
	overviewtest.InOrder(t, n.Run("report", "--diff", "shop/fix"), "Add the cart", "+new")

	n.Do("kill-server")
	n.Try("pass", "--apply")
	text = n.onScreen("report")
	fits(t, text, 1000, 23)
	overviewtest.InOrder(t, text, "shop/fix %1 lost", "Needs you", "7 panes: ", "cd "+filepath.Join(n.Home, "a/fix")+" && ", "--resume", "cd "+filepath.Join(n.Home, "billing")+" && ", "restore --apply")
}
