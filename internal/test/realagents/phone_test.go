//go:build guest

package realagents

import (
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/phones"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
	"github.com/practice-watch/practice-watch/nudge/message"
)

func (n *night) answerByPhone() {
	phone := phones.NewNtfy(n)
	n.set("WATCH_PHONE=" + phone.Setting())
	defer n.set("WATCH_PHONE=")
	n.hurry()

	n.step("a tap allows a command")
	n.prompt(carryOn).reply <- touch("allowed.txt")
	c := n.tap(phone, "allowed.txt", "Allow,Deny", 0)
	if !exists(shop + "/allowed.txt") {
		n.Error("the command did not run")
	}

	n.step("a tap answers a question")
	c.reply <- mock.Reply{Text: "Which database?", Choices: []string{"Postgres", "SQLite"}}
	n.see(agent.Blocked, "question")
	n.narrow("question")
	n.widen()
	c = n.tap(phone, "Which database?", "Postgres,SQLite", 1)
	if strings.Count(c.Body, "SQLite") <= strings.Count(c.Body, "Postgres") {
		n.Errorf("the model was not given the answer: %q", end(c.Body))
	}

	n.step("a tap denies a command")
	c.reply <- touch("denied.txt")
	c = n.tap(phone, "denied.txt", "Allow,Deny", 1)
	n.holds("the request", c.Body, message.OwnerSaidNo)
	n.rest(c, "I will leave that.", "denied")
	if exists(shop + "/denied.txt") {
		n.Error("the command ran")
	}
}

// tap waits for an alert with these buttons, presses one, and returns the call that follows.
func (n *night) tap(phone phones.Phone, words, labels string, button int) call {
	var alert phones.Message
	n.await("the alert about "+words, func() bool {
		all := phone.Messages()
		i := slices.IndexFunc(all, func(m phones.Message) bool { return strings.Contains(m.Text, words) })
		if i >= 0 {
			alert = all[i]
		}
		return i >= 0
	})
	if alert.Labels() != labels {
		n.Errorf("the alert %q has the buttons %q", alert.Text, alert.Labels())
		n.press("Enter")
		return n.next()
	}
	tapped := time.Now()
	phone.Tap(alert.Buttons[button])
	c := n.next()
	n.step("the model was called " + c.At.Sub(tapped).Round(time.Second).String() + " after the tap")
	return c
}
