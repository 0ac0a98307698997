//go:build guest

package realagents

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/phones"
)

// TestGuide is a new user's first night. It runs the commands of docs/guide.md, and sets nothing else.
func TestGuide(t *testing.T) {
	n := newNight(t, roleOf("claude"))
	defer n.keep()
	n.openShop()

	n.step("once: the timer, the hooks and the phone")
	n.watcher("install")
	n.watcher("hook", "install")
	phone := n.setUpPhone()

	n.step("at bedtime: the agent is opened in a shell, and gets a list")
	n.pane = n.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "120", "-y", "40")
	n.press("claude", "Enter")
	n.await("the agent's box", func() bool {
		explained, _ := try("practice-watch", "explain", "shop") // it fails until an agent runs there
		return strings.HasPrefix(explained, agent.Idle.String())
	})
	n.write(shop+"/TONIGHT.md", "Do not push.\n\n- [ ] "+strings.Join(tasks, "\n- [ ] ")+"\n")
	n.watcher("on", "shop", "--tasks", "TONIGHT.md", "--check", check, "--budget", "20M", "--until", "7am")
	ordered := time.Now()
	n.holds("doctor", n.watcher("doctor"), "no check failed")

	c := n.next(numbered(1), "Do not push.")
	n.step("in the night: the first task came " + c.At.Sub(ordered).Round(time.Second).String() + " after the order")
	n.reply(c, code("discount.test.js")).reply <- done
	n.reply(n.next("[practice-watch] Not done yet"), code("discount.js")).reply <- done
	n.reply(n.next(numbered(2)), code("tax.js")).reply <- touch("allowed.txt")
	n.tap(phone, "allowed.txt", "Allow,Deny", 0).reply <- done
	n.reply(n.next(numbered(3)), code("shipping.js")).reply <- done
	n.await("the notice on the phone", func() bool {
		return slices.ContainsFunc(phone.Messages(), func(m phones.Message) bool { return strings.Contains(m.Text, "3 finished, 0 set aside") })
	})

	n.step("in the morning: the report")
	report := n.watcher("report")
	n.Log("\n" + report)
	n.holds("the report", report, "3 checked", "sent back 1 time")
	n.holds("the second task's change", n.watcher("report", "--diff", "2"), "tax.js", "allowed.txt")
	if ticks := strings.Count(n.run("cat", "TONIGHT.md"), "[x]"); ticks != len(tasks) {
		n.Errorf("%d boxes are ticked", ticks)
	}
}

// setUpPhone subscribes to the topic that the command prints, and taps its test message.
func (n *night) setUpPhone() *phones.Ntfy {
	phone := phones.NewNtfy(n)
	printed, err := os.Create(home + "/printed")
	n.must(err)
	defer printed.Close()
	setUp := exec.Command("practice-watch", "phone", "--server", "http://"+phone.Address)
	setUp.Stdout, setUp.Stderr = printed, printed
	n.must(setUp.Start())
	n.await("the test message", func() bool {
		phone.Topic = regexp.MustCompile(`pw-\w+`).FindString(n.run("cat", printed.Name()))
		return phone.Topic != "" && len(phone.Messages()) > 0
	})
	phone.Tap(phone.Messages()[0].Buttons[0])
	n.must(setUp.Wait())
	return phone
}
