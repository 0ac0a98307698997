//go:build guest

package realagents

import (
	"strconv"
	"strings"
	"syscall"

	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

// turnResident moves the watch to the other form of the service.
func (n *night) turnResident() {
	n.step("the resident service takes the timer's place, feeds its watchdog, and is restarted after a kill")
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

func (n *night) crash() {
	n.watcher("on", n.pane, "--keep=false", "--revive")
	n.turnResident()

	n.step("a crashed agent is revived on its session")
	c := n.reply(n.prompt(carryOn), code("coupon.js"))
	n.passes(1)
	n.must(syscall.Kill(-n.pid(), syscall.SIGKILL))
	// Codex's shared server outlives the pane and goes on with the turn, so that turn has to end.
	for !strings.Contains(c.Prompt, "[practice-watch] Your session was cut off") {
		c = n.reply(c, mock.Reply{Text: "The coupon is begun."})
	}
	n.holds("the revived session", c.Body, carryOn, "coupon.js")
	c.reply <- done
	n.await("the pane to come off the watch", func() bool { return len(n.entries()) == 0 })
	if alerts := strings.Join(n.alerts(), ""); strings.Contains(alerts, "at work again") {
		n.Errorf("a false alert is among these:\n%s", alerts)
	}
	n.watcher("uninstall")
	if units := n.run("systemctl", "--user", "list-units", "--no-legend", "practice-watch*"); units != "" {
		n.Errorf("still loaded: %s", units)
	}
}
