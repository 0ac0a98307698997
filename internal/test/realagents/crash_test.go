//go:build guest

package realagents

import (
	"slices"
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

// keepKey follows the advice of `doctor` for a key that only the shell has.
func (n *night) keepKey() {
	i := slices.IndexFunc(n.env, func(entry string) bool { return strings.Contains(entry, "_KEY=") })
	if i < 0 {
		return
	}
	n.step("doctor says that a revival would lack the key")
	name, _, _ := strings.Cut(n.env[i], "=")
	advice, _ := try("practice-watch", "doctor") // its status is about other checks too
	n.holds("doctor", advice, "it would come back without "+name, home+"/.config/environment.d")
	n.write(home+"/.config/environment.d/key.conf", n.env[i]+"\n")
	n.sh("systemctl --user daemon-reload")
}

func (n *night) crash() {
	n.watcher("on", n.pane, "--keep=false", "--revive")
	n.keepKey()
	n.turnResident()

	n.step("a crashed agent is revived on its session")
	c := n.reply(n.prompt(carryOn), code("coupon.js"))
	n.passes(1)
	n.killed = true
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
