//go:build guest

package realagents

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// spentFile carries the model's count across the reboot.
var spentFile = home + "/spent"

func roleOf(title string) role {
	return cast[slices.IndexFunc(cast, func(r role) bool { return r.title() == title })]
}

// TestRelay stops in mid-list, for the guest to be rebooted. TestAfterReboot plays the rest.
func TestRelay(t *testing.T) {
	n := newNight(t, roleOf("claude"))
	defer n.keep()
	n.install()
	n.furnish(roleOf("codex")) // with no hooks, since it would first ask a person to trust them
	n.start()

	n.step("a weekly limit in mid-task: its own continue is cancelled, and Codex takes over")
	n.giveList("--revive", "--fallback", "codex --sandbox workspace-write", "--fallback-after", "20s")
	c := n.reply(n.next(numbered(1)), code("discount.test.js"))
	first, limit := n.pane, limited(2*time.Minute)
	limit.Weekly = true
	n.refuse(c, limit)
	c = n.next("[practice-watch] Handover", "its usage limit lasts until", "discount.test.js", "Your task now: "+numbered(1))
	n.calledBy(c, "codex")
	n.holds("the first pane", n.shown(), "Automatic continue cancelled")
	n.watcher("explain", first, "--save", results+"/screens/limited-night-weekly-cancelled.ansi")
	n.follow()
	c = n.reply(c, code("discount.js"))

	// Left alone, Claude Code continues about a minute after the reset.
	n.await("the reset", func() bool { return time.Since(limit.ResetsAt) > 90*time.Second })
	n.step("the next task goes back to Claude Code")
	c.reply <- done
	c = n.next("[practice-watch] Handover", "Tasks that are finished: "+tasks[0], "Your task now: "+numbered(2))
	n.calledBy(c, "claude")
	n.follow()
	n.ticked(1)
	n.reply(c, code("tax.js"))
	n.passes(1)
	turns, _ := n.model.Used()
	n.write(spentFile, fmt.Sprint(turns.Tokens()))
}

func (n *night) calledBy(c call, want agent.Name) {
	n.Helper()
	if slices.Contains(c.Tools, "Bash") != (want == "claude") {
		n.Errorf("%s does not have the tools %q", want, c.Tools)
	}
}

func TestAfterReboot(t *testing.T) {
	n := newNight(t, roleOf("claude"))
	defer n.keep()
	n.step("the agent is restored on its session, with nobody logged in")
	c := n.next("[practice-watch] Your session was cut off, because the machine restarted", tasks[1])
	n.calledBy(c, "claude")
	n.holds("the restored session", c.Body, "Your task now: "+numbered(2), "tax.js")
	n.follow()
	c.reply <- done
	n.reply(n.next(numbered(3)), code("shipping.js")).reply <- done
	spent, err := strconv.ParseInt(n.run("cat", spentFile), 10, 64)
	n.must(err)
	n.endOfList(spent)
	if logins := n.run("loginctl", "list-sessions", "--no-legend"); logins != "" {
		n.Errorf("logged in: %s", logins)
	}
}
