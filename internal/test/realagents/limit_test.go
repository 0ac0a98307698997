//go:build guest

package realagents

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

func limited(wait time.Duration) mock.Reply {
	return mock.Reply{ResetsAt: time.Now().Add(wait).Truncate(time.Second)}
}

// refuse answers every call with the limit until the pane leaves the working state.
func (n *night) refuse(c call, limit mock.Reply) {
	for c.reply <- limit; n.entry().State == agent.Working; {
		select {
		case c = <-n.calls:
			c.reply <- limit
		case <-time.After(pause):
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
	if nudges := n.entry().Nudges; nudges != 0 {
		n.Errorf("%d nudges were used", nudges)
	}
	n.rest(c, "The limit has lifted.", "lifted")
}

func (n *night) limitEndsTheTurn() {
	n.step("a usage limit is waited out")
	c := n.prompt(carryOn)
	limit := limited(75 * time.Second)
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
	c := n.prompt(carryOn)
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
	c := n.prompt(carryOn)
	limit, before := limited(150*time.Second), len(n.alerts())
	n.refuse(c, limit)
	n.see(agent.Blocked, "limit")
	n.await("the alert", func() bool { return len(n.alerts()) > before })
	// It may try once more by itself, which brings the menu back.
	for calm := 0; calm < 2; calm++ {
		select {
		case c = <-n.calls:
			c.reply <- limit
		case <-time.After(pause):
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
	c := n.prompt(carryOn)
	limit := limited(75 * time.Second)
	c.reply <- limit
	n.passes(2)
	n.see(agent.Working, "limit")
	if c = n.next(); strings.Contains(c.Prompt, agent.Prefix) {
		n.Errorf("the watcher sent %q", end(c.Prompt))
	}
	n.rest(c, "The limit has lifted.", "lifted")
}

func (n *night) limitIsContinued() {
	n.step("the agent says that it will continue after a usage limit, and is left to")
	limit := limited(time.Minute)
	n.refuse(n.prompt(carryOn), limit)
	if e := n.see(agent.Limited, "continues"); !e.ResetsAt.Equal(limit.ResetsAt) {
		n.Errorf("it resets at %v, not %+v", limit.ResetsAt, e)
	}
	n.narrow("continues")
	n.widen()
	c := n.next()
	if strings.Contains(c.Prompt, agent.Prefix) {
		n.Errorf("the watcher sent %q", end(c.Prompt))
	}
	n.rest(c, "The limit has lifted.", "lifted")
}
