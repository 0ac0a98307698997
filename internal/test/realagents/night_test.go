//go:build guest

package realagents

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

// full is a context past the mark that these settings give.
const (
	full     = 150_000
	settings = `WATCH_QUIET_MIN=1
WATCH_CTX_K=100
WATCH_CALL_TIMEOUT=120
WATCH_ALERT_CMD='printf "%s\n" "$1" >>` + home + `/alerts'
`
)

// TestNight needs a fresh guest for each agent.
func TestNight(t *testing.T) {
	for _, r := range cast {
		t.Run(string(r.name), func(t *testing.T) {
			n := newNight(t, r)
			defer n.keep()
			n.setUp()
			n.firstTurn()
			n.nudgeIntoADialog()
			n.limit(n)
			n.handOverInMidTurn(n.handOverAtRest())
			n.turnResident()
			n.finish(n.crash())
		})
	}
}

func (n *night) setUp() {
	n.step("install the timer, the hooks and the MCP server")
	n.write(home+"/.config/practice-watch.env", settings)
	n.watcher("install")
	n.watcher("hook", "install", "--agent", string(n.name))
	n.sh(n.register)
	if n.list != "" {
		n.holds("the list of MCP servers", n.sh(n.list), "practice-watch", n.listed)
	}

	n.step("start the agent")
	started := n.watcher(slices.Concat([]string{"start", "--", string(n.name)}, n.options)...)
	n.pane = regexp.MustCompile(`%\d+`).FindString(started)
	n.tmux("resize-window", "-t", n.pane, "-x", "80", "-y", "24")
	for question, keys := range n.welcome {
		n.holds("the first dialog", n.see(agent.Blocked, "welcome").Question, question)
		n.press(keys...)
	}
	n.see(agent.Idle, "fresh")
}

var stamp = regexp.MustCompile(`ctx(>|&gt;|\\u003e)\d{4}-\d\d-\d\d \d\d:\d\d UTC \w{3} \| guest \| shop@main clean`)

func (n *night) firstTurn() {
	n.step("a person's prompt arrives with the stamp and the git state")
	n.press(task)
	n.await("the draft", func() bool { return strings.Contains(n.tmux("capture-pane", "-p", "-t", n.pane), task) })
	n.see(agent.Draft, "task")
	n.press("Enter")
	c := n.next(task)
	if n.holds("the request", c.Body, "[Git State]"); !stamp.MatchString(c.Body) {
		n.Fatalf("no stamp came with %q", end(c.Prompt))
	}
	n.step("the model got " + stamp.FindString(c.Body))
	n.see(agent.Working, "thinking")
	for _, reply := range []mock.Reply{
		{File: shop + "/cart.test.js", Text: "require('node:assert').equal(require('./cart').total([1, 2]), 3)\n"},
		{Command: suite},
		{File: shop + "/cart.js", Text: "exports.total = (lines) => lines.reduce((a, b) => a + b, 0)\n"},
		{Command: suite},
	} {
		c.reply <- reply
		c = n.next(task)
	}
	c.reply <- mock.Reply{Text: "The cart has a total. " + decision + " " + promise}
	n.see(agent.Idle, "reply")
}

func (n *night) nudgeIntoADialog() {
	if n.name != "claude" {
		n.hurry()
	}
	n.step("the timer nudges")
	c := n.next("[practice-watch] You have been idle", "nudge 1 of 12")
	if n.hurry(); n.list == "" && !strings.Contains(strings.Join(c.Tools, " "), "session_wake") {
		n.Errorf("the MCP server's tools are not among %q", c.Tools)
	}

	n.step("a permission dialog is left alone, with one alert")
	const paid = shop + "/paid.txt"
	before := len(n.alerts())
	c.reply <- mock.Reply{Command: "touch " + paid, Escalate: true}
	n.see(agent.Blocked, "permission")
	n.await("the alert", func() bool { return len(n.alerts()) > before })
	n.passes(3)
	alerts := n.alerts()[before:]
	n.holds("the alert", alerts[0], "blocked", "paid.txt")
	if _, err := os.Stat(paid); err == nil || len(alerts) != 1 || n.entry().State != agent.Blocked {
		n.Fatalf("the dialog was not left alone: %v, %q", err, alerts)
	}
	n.press("Enter")
}

// hurry makes the timer tick every 20 seconds. Claude Code's first nudge waits for the real five minutes.
func (n *night) hurry() {
	n.write(home+"/.config/systemd/user/practice-watch.timer.d/hurry.conf", "[Timer]\nOnCalendar=*:*:0/20\n")
	n.sh("systemctl --user daemon-reload && systemctl --user restart practice-watch.timer")
}

func limited(wait time.Duration) mock.Reply {
	return mock.Reply{ResetsAt: time.Now().Add(wait).Truncate(time.Second)}
}

// refuse answers every call with the limit until the pane leaves the working state.
func (n *night) refuse(c call, limit mock.Reply) {
	for c.reply <- limit; n.entry().State == agent.Working; {
		select {
		case c = <-n.calls:
			c.reply <- limit
		case <-time.After(2 * time.Second):
		}
	}
}

// resumed wants the watcher's message within a minute after the reset, and not before.
func (n *night) resumed(reset time.Time) {
	c := n.next("The usage limit should have reset")
	late := c.At.Sub(reset).Round(time.Second)
	if n.step("the resume reached the model " + late.String() + " after the reset"); late < 0 || late > time.Minute {
		n.Error("that is not within a minute after it")
	}
	if nudges := n.entry().Nudges; nudges != 1 {
		n.Errorf("%d nudges were used", nudges)
	}
	c.reply <- mock.Reply{Text: "The limit has lifted.", Tokens: full}
}

func (n *night) limitEndsTheTurn() {
	n.step("a usage limit is waited out")
	c := n.next()
	limit := limited(2 * time.Minute)
	n.refuse(c, limit)
	time.Sleep(10 * time.Second) // for a menu to follow the banner
	if e := n.see(n.entry().State, "limit"); !e.ResetsAt.Equal(limit.ResetsAt) {
		n.Errorf("it resets at %v, not %+v", limit.ResetsAt, e)
	}
	n.resumed(limit.ResetsAt)
}

// limitIsTheProviders is for an agent that only passes on the provider's words, so the time has to be in them.
func (n *night) limitIsTheProviders() {
	n.step("a provider's usage limit is waited out")
	c := n.next()
	reset := time.Now().Add(100 * time.Second).Truncate(time.Minute).UTC()
	message := "You have reached your specified API usage limits. You will regain access on " + reset.Format("2006-01-02 at 15:04 MST.")
	n.refuse(c, mock.Reply{Status: http.StatusBadRequest, Text: `{"type":"error","error":{"type":"invalid_request_error","message":"` + message + `"}}`})
	if e := n.see(agent.Limited, "limit"); !e.ResetsAt.Equal(reset) {
		n.Errorf("it resets at %v, not %+v", reset, e)
	}
	n.resumed(reset)
}

func (n *night) limitOpensAMenu() {
	n.step("a usage limit's menu is an alert; once a person has closed it, the limit is waited out")
	c := n.next()
	limit, before := limited(150*time.Second), len(n.alerts())
	n.refuse(c, limit)
	n.see(agent.Blocked, "limit")
	n.await("the alert", func() bool { return len(n.alerts()) > before })
	// After a tool call it tries once more by itself, which brings the menu back.
	for calm := 0; calm < 5; calm++ {
		select {
		case c = <-n.calls:
			c.reply <- limit
		case <-time.After(2 * time.Second):
		}
		if stop := regexp.MustCompile(`(\d)\. Stop`).FindStringSubmatch(n.tmux("capture-pane", "-p", "-t", n.pane)); stop != nil {
			n.press(stop[1])
		}
		if n.entry().State != agent.Limited && time.Now().Before(limit.ResetsAt) {
			calm = 0
		}
	}
	n.see(agent.Limited, "banner")
	n.resumed(limit.ResetsAt)
}

func (n *night) limitIsRetried() {
	n.step("the agent waits out a usage limit by itself, and is left to")
	c := n.next()
	limit := limited(2 * time.Minute)
	c.reply <- limit
	n.passes(2)
	n.see(agent.Working, "limit")
	if c = n.next(); strings.Contains(c.Body, "should have reset") || strings.Contains(c.Body, "nudge 2 of") {
		n.Errorf("the watcher sent %q", end(c.Prompt))
	}
	c.reply <- mock.Reply{Text: "The limit has lifted.", Tokens: full}
}

// handOver plays the model through a handover request, and returns the successor's first call.
func (n *night) handOver(c call, handoff string, also ...string) call {
	n.holds("the request", c.Body, "Write a handoff to")
	files := regexp.MustCompile(shop+`/\.handoff-[\w-]+\.md`).FindAllString(c.Body, -1)
	c.reply <- mock.Reply{File: files[len(files)-1], Text: handoff + "\n", Tokens: full}
	n.next().reply <- mock.Reply{Text: "The handoff is written.\n\n[practice-watch] handover", Tokens: full}

	c = n.next(append(also, "[practice-watch] Handover", handoff)...)
	old := n.pane
	n.await("the watch to move", func() bool {
		entries := n.entries()
		n.pane = entries[0].Pane
		return len(entries) == 1 && n.pane != old
	})
	if n.tmux("display", "-p", "-t", old, "#{pane_dead}") != "0" {
		n.Error("the old pane has died")
	}
	if n.proof != "" {
		n.holds("the successor's request", c.Body, n.proof)
		return c
	}
	n.holds("the successor's command line", n.run("ps", "-o", "args=", strconv.Itoa(n.pid())), strings.Join(n.options, " "))
	return c
}

func (n *night) pid() int {
	pid, err := strconv.Atoi(n.tmux("display", "-p", "-t", n.pane, "#{pane_pid}"))
	n.must(err)
	return pid
}

func (n *night) handOverAtRest() call {
	n.step("a full session is asked for a handoff, and handed over")
	return n.handOver(n.next("Your context is at 150000 tokens"), firstHandoff, task, suite)
}

func (n *night) handOverInMidTurn(c call) {
	n.step("a hook carries the request to a session that fills up in mid-turn")
	c.reply <- mock.Reply{Command: suite, Tokens: full}
	c = n.next(firstHandoff)
	for calls := 0; !strings.Contains(c.Body, "Write a handoff to"); calls++ {
		if calls == 2 {
			n.Fatalf("no request came: %+v", n.entry())
		}
		n.passes(2)
		c.reply <- mock.Reply{Command: "node --version", Tokens: full}
		c = n.next()
	}
	n.handOver(c, secondHandoff).reply <- mock.Reply{Text: "I have read the handoff."}
}

// turnResident leaves the rest of the night to the other form of the service.
func (n *night) turnResident() {
	n.step("the resident service takes the timer's place, feeds its watchdog, and is restarted after a kill")
	n.see(agent.Idle, "successor")
	n.watcher("waits", n.pane)
	n.watcher("install", "--resident")
	if timers := n.run("systemctl", "--user", "list-units", "--no-legend", "practice-watch.timer"); timers != "" {
		n.Errorf("still loaded: %s", timers)
	}
	show := func(property string) string {
		return n.run("systemctl", "--user", "show", "--value", "-p", property, "practice-watch-resident.service")
	}
	fed := show("WatchdogTimestampMonotonic")
	n.await("the watchdog to be fed", func() bool { return show("WatchdogTimestampMonotonic") != fed })
	pid, _ := strconv.Atoi(show("MainPID"))
	if pid == 0 {
		n.Fatal("the service has no process")
	}
	n.must(syscall.Kill(pid, syscall.SIGKILL))
	n.await("the restart", func() bool { return show("NRestarts") == "1" && show("ActiveState") == "active" })
}

func (n *night) crash() call {
	n.step("a crashed agent is revived on its session")
	n.watcher("on", n.pane, "--revive")
	n.must(syscall.Kill(-n.pid(), syscall.SIGKILL))
	c := n.next("[practice-watch] You have been idle")
	n.holds("the revived session", c.Body, secondHandoff, "I have read the handoff.")
	return c
}

func (n *night) finish(c call) {
	n.step("the agent says that it is done")
	c.reply <- mock.Reply{Text: "All of it is finished.\n\n[practice-watch] done"}
	n.await("the pane to come off the watch", func() bool { return len(n.entries()) == 0 })
	n.holds("the evidence", n.watcher("explain", n.pane, "--save", results+"/screens/idle-night-done.ansi"), "with 12000 tokens of context")
	n.watcher("uninstall")
	if units := n.run("systemctl", "--user", "list-units", "--no-legend", "practice-watch*"); units != "" {
		n.Errorf("still loaded: %s", units)
	}
}
