//go:build guest

package realagents

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

// TestNight needs a fresh user for each role. Each act begins and ends with an idle agent.
func TestNight(t *testing.T) {
	for _, r := range cast {
		t.Run(r.title(), func(t *testing.T) {
			n := newNight(t, r)
			defer n.keep()
			n.install()
			if r.variant == "" {
				n.act("mcp", n.addMCP)
			}
			n.start()
			n.act("prompt", n.firstTurn)
			n.act("dialog", n.nudgeIntoADialog)
			if r.answerable {
				n.act("phone", n.answerByPhone)
			}
			n.act("limit", func() { n.hurry(); n.limit(n) })
			n.act("list", n.workThroughTheList)
			n.act("crash", n.crash)
		})
	}
}

// set adds a line to the watcher's settings.
func (n *night) set(line string) {
	path := home + "/.config/practice-watch.env"
	text, _ := os.ReadFile(path) // there is none at first
	n.write(path, string(text)+line+"\n")
}

// openShop gives the agent its settings and a repository.
func (n *night) openShop() {
	n.furnish(n.role)
	n.write(shop+"/README.md", "# shop\n")
	n.sh(`git init -q -b main && git add . && git -c user.name=owner -c user.email=owner@example.com commit -qm "Start the shop"`)
}

func (n *night) install() {
	n.step("install the timer and the hooks")
	n.openShop()
	n.set("WATCH_CALL_TIMEOUT=120")
	n.set(`WATCH_ALERT_CMD='printf "%s\n" "$1" >>` + home + `/alerts'`)
	if n.mark == 0 {
		n.mark = 100_000
		n.set("WATCH_CTX_K=100")
	}
	n.watcher("install")
	n.watcher("hook", "install", "--agent", string(n.name))
}

func (n *night) addMCP() {
	n.sh(n.register)
	if n.list != "" {
		n.holds("the list of MCP servers", n.sh(n.list), "practice-watch", n.listed)
	}
}

func (n *night) start() {
	n.step("start " + string(n.name))
	started := n.watcher(slices.Concat([]string{"start", "--", string(n.name)}, n.options)...)
	n.pane = regexp.MustCompile(`%\d+`).FindString(started)
	n.tmux("resize-window", "-t", n.pane, "-x", "80", "-y", "24")
	for question, keys := range n.welcome {
		n.holds("the first dialog", n.see(agent.Blocked, "welcome").Question, question)
		n.press(keys...)
	}
	n.see(agent.Idle, "fresh")
}

// The counts that follow the branch are left out when git is slow.
var stamp = regexp.MustCompile(`ctx(>|&gt;|\\u003e)\d{4}-\d\d-\d\d \d\d:\d\d UTC \w{3} \| guest \| shop@main`)

func (n *night) firstTurn() {
	n.step("a person's prompt arrives with the stamp and the git state")
	c := n.prompt(task)
	if n.holds("the request", c.Body, "[Git State]"); !stamp.MatchString(c.Body) {
		n.Errorf("no stamp came with %q", end(c.Prompt))
	}
	n.see(agent.Working, "thinking")
	c = n.reply(c, mock.Reply{File: shop + "/cart.test.js", Text: "require('node:assert').equal(require('./cart').total([1, 2]), 3)\n"})
	c = n.reply(c, mock.Reply{Command: suite})
	c = n.reply(c, mock.Reply{File: shop + "/cart.js", Text: "exports.total = (lines) => lines.reduce((a, b) => a + b, 0)\n"})
	c = n.reply(c, mock.Reply{Command: suite})
	if n.list == "" && !strings.Contains(strings.Join(c.Tools, " "), "session_wake") {
		n.Errorf("the MCP server's tools are not among %q", c.Tools)
	}
	n.rest(c, "The cart has a total. "+decision+" "+promise, "reply")
}

// touch is a command that every role must ask permission for.
func touch(file string) mock.Reply {
	return mock.Reply{Command: "touch " + shop + "/" + file, Escalate: true}
}

func (n *night) nudgeIntoADialog() {
	n.step("the timer nudges")
	n.watcher("on", n.pane, "--quiet", "1s")
	if !n.unhurried {
		n.hurry()
	}
	c := n.next("(nudge 1 of 12)")
	n.watcher("on", n.pane, "--keep=false")
	n.hurry()

	n.step("a permission dialog is left alone, with one alert, whatever the width")
	before := len(n.alerts())
	c.reply <- touch("paid.txt")
	n.see(agent.Blocked, "permission")
	n.await("the alert", func() bool { return len(n.alerts()) > before })
	n.narrow("permission")
	n.passes(2)
	n.widen()
	alerts := n.alerts()[before:]
	n.holds("the alert", alerts[0], "paid.txt")
	if exists(shop+"/paid.txt") || len(alerts) != 1 || n.entry().State != agent.Blocked {
		n.Errorf("the dialog was not left alone: %q", alerts)
	}
	n.press("Enter")
	n.rest(n.next(), "It is paid.", "paid")
}

// hurry makes the timer tick every 20 seconds.
func (n *night) hurry() {
	n.write(home+"/.config/systemd/user/practice-watch.timer.d/hurry.conf", "[Timer]\nOnCalendar=*:*:0/20\n")
	n.sh("systemctl --user daemon-reload && systemctl --user restart practice-watch.timer")
}
