//go:build guest

package realagents

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

var list = home + "/TONIGHT.md"

// check fails while a test of discounts has no code.
const check = "test ! -e discount.test.js || cat discount.js"

// giveList adds the list and its check to some orders.
func (n *night) giveList(orders ...string) {
	n.write(list, "- [ ] "+strings.Join(tasks, "\n- [ ] ")+"\n")
	n.watcher(append([]string{"on", n.pane, "--tasks", list, "--check", check, "--budget", "50M"}, orders...)...)
}

func numbered(number int) string { return fmt.Sprintf("Task %d of 3: %s", number, tasks[number-1]) }

func code(name string) mock.Reply {
	return mock.Reply{File: shop + "/" + name, Text: "exports.rate = 1\n"}
}

var done = mock.Reply{Text: "It is finished.\n\n[practice-watch] done"}

func (n *night) workThroughTheList() {
	n.step("a false done is sent back")
	before, _ := n.model.Used()
	n.giveList("--decline-after", "20s")
	n.reply(n.next(numbered(1)), code("discount.test.js")).reply <- done
	c := n.next("[practice-watch] Not done yet", "discount.js: No such file")
	n.ticked(0)
	n.reply(c, code("discount.js")).reply <- done
	claimed := time.Now()
	c = n.next(numbered(2))
	n.step("the next task reached the model " + c.At.Sub(claimed).Round(time.Second).String() + " after the done")
	n.ticked(1)

	if !n.neverDeclined {
		c = n.decline(c)
	}
	if n.fillsAtRest {
		c = n.fillUpAtRest(c)
	} else {
		c = n.fillUpInMidTurn(c)
	}
	n.reply(n.handOver(c), code("tax.js")).reply <- done

	c = n.next(numbered(3))
	n.ticked(2)
	n.reply(c, code("shipping.js")).reply <- done
	n.endOfList(-before.Tokens())
}

func (n *night) decline(c call) call {
	n.step("a dialog that nobody answers is declined, and the work goes on")
	c = n.reply(c, touch("declined.txt"))
	n.holds("the request", c.Body, "The owner is away, so this was declined")
	if exists(shop + "/declined.txt") {
		n.Error("the declined command ran")
	}
	n.holds("the report", n.watcher("report"), "declined.txt")
	return c
}

func (n *night) ticked(want int) {
	n.Helper()
	if text := n.run("cat", list); strings.Count(text, "[x]") != want {
		n.Errorf("want %d ticks in %q", want, text)
	}
}

// endOfList wants three checked tasks, whose tokens add up to the model's own count plus extra.
func (n *night) endOfList(extra int64) {
	n.step("the list ends")
	n.await("the notice", func() bool { return strings.Contains(strings.Join(n.alerts(), ""), "3 finished, 0 set aside") })
	n.ticked(3)
	if entries := n.entries(); len(entries) > 0 {
		n.Errorf("still watched: %+v", entries)
	}
	n.watcher("explain", n.pane, "--save", results+"/screens/idle-night-done.ansi")
	events, err := history.Read()
	n.must(err)
	var counted int64
	for _, e := range events {
		if e.Kind == history.TaskEnded && e.Task.Result == history.Checked {
			counted += e.Task.Tokens
		}
	}
	turns, chores := n.model.Used()
	n.step(fmt.Sprintf("the watcher counted %d tokens, and the model %d; its chores took %d", counted, turns.Tokens()+extra, chores.Tokens()))
	if counted != turns.Tokens()+extra {
		n.Error("the counts differ")
	}
}

// full is a context just past the mark.
func (n *night) full() int { return n.mark + 2000 }

// handOver plays a model that does as a handover request says, and returns the successor's first call.
func (n *night) handOver(c call) call {
	last := mock.Reply{Text: handoff + "\n\n[practice-watch] handover", Tokens: n.full()}
	if files := regexp.MustCompile(`Write a handoff to (\S+)`).FindStringSubmatch(c.Body); files != nil {
		n.step("the handoff is asked for in a file")
		c = n.reply(c, mock.Reply{File: files[1], Text: handoff + "\n", Tokens: n.full()})
		last.Text = "The handoff is written.\n\n[practice-watch] handover"
	}
	c.reply <- last

	c = n.next("[practice-watch] Handover", handoff, "Your task now: "+numbered(2))
	old := n.pane
	n.follow()
	if n.tmux("display", "-p", "-t", old, "#{pane_dead}") != "0" {
		n.Error("the old pane has died")
	}
	if n.proof != "" {
		n.holds("the successor's request", c.Body, n.proof)
		return c
	}
	n.holds("the successor's command line", n.run("ps", "-o", "args=", strconv.Itoa(n.pid())), strings.Join(n.options, " "), n.gains)
	return c
}

func (n *night) pid() int {
	pid, err := strconv.Atoi(n.tmux("display", "-p", "-t", n.pane, "#{pane_pid}"))
	n.must(err)
	return pid
}

func (n *night) fillUpAtRest(c call) call {
	n.step("a session that is full at the end of a turn is asked for a handoff")
	c.reply <- mock.Reply{Text: "I have begun on the tax.", Tokens: n.full()}
	return n.next(fmt.Sprintf("Your context is at %d tokens", n.full()))
}

func (n *night) fillUpInMidTurn(c call) call {
	n.step("a hook carries the request to a session that fills up in mid-turn")
	for calls := 0; !strings.Contains(c.Body, "so it is time for a handover"); calls++ {
		if calls == 3 {
			n.Fatalf("no request came: %+v", n.entry())
		}
		if calls > 0 {
			n.passes(2)
		}
		c = n.reply(c, mock.Reply{File: fmt.Sprint(shop, "/rate", calls, ".js"), Text: "exports.rate = 2\n", Tokens: n.full()})
	}
	return c
}
