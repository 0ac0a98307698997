package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
)

// Topic is a kind of alert. The ledger remembers the last Key of each.
type Topic string

// The topics.
const (
	aboutDamage   Topic = "damage"
	aboutState    Topic = "state"
	aboutDialog   Topic = "dialog"
	aboutWaits    Topic = "waits"
	aboutDone     Topic = "done"
	aboutCap      Topic = "cap"
	aboutUntil    Topic = "until"
	aboutChain    Topic = "chain"
	aboutCircling Topic = "circling"
	aboutLimit    Topic = "limit"
	aboutTrouble  Topic = "trouble"
	// aboutConf is followed by a fingerprint of the problem.
	aboutConf Topic = "conf:"
)

// Notice is an alert about one pane. It is given once for each Key.
type Notice struct {
	Topic Topic  `json:"topic"`
	Key   string `json:"key,omitempty"`
	What  string `json:"what"`
	Do    string `json:"do,omitempty"`
	Quiet bool   `json:"quiet,omitempty"`
}

func timeKey(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 36) }

// episode is a notice keyed on the state and when it began.
func (d decision) episode(what, do string) Notice {
	return Notice{Topic: aboutState, Key: d.State.String() + timeKey(d.Ledger.Since), What: what, Do: do}
}

const runOn = "run `practice-watch on` for this pane"

func damaged() Notice {
	return Notice{Topic: aboutDamage, What: "its ledger cannot be read, so nothing will be typed", Do: runOn}
}

func waits(why string) Notice {
	return Notice{Topic: aboutWaits, What: "waits for you: " + cmp.Or(why, "nudges are held"), Do: "answer it, then " + runOn}
}

func done() Notice {
	return Notice{Topic: aboutDone, What: "done: the agent says that the work is finished, and is off the watch", Quiet: true}
}

func chainEnds() Notice {
	return Notice{
		Topic: aboutChain, What: fmt.Sprintf("its context is full again after %d handovers, so there will be no more", maxChain),
		Do: "check that the work is getting somewhere, then " + runOn,
	}
}

func circling() Notice {
	return Notice{
		Topic: aboutCircling, What: fmt.Sprintf("%d nudges in a row led to no tool call and no file change", fruitless),
		Do: "give it something to do, or run `practice-watch off` for this pane",
	}
}

func trouble(key, what, do string) *Notice {
	return &Notice{Topic: aboutTrouble, Key: key, What: what, Do: do}
}

func (d decision) ended() Notice {
	what, l := "ended: "+d.Reason, d.Ledger
	switch {
	case !l.Revive || !d.crashed():
	case len(l.Revivals) >= maxRevivals:
		what += fmt.Sprintf("; it has been revived %d times already", maxRevivals)
	case l.Tenant.SessionID == "" || len(l.Tenant.Command) == 0:
		what += "; it cannot be revived, because its session or its command is not known"
	}
	return d.episode(what, "start it again, or run `practice-watch off` for this pane")
}

func (d decision) stalled() Notice {
	n := d.episode(fmt.Sprintf("stalled: working, but nothing has changed for %s", span(d.now.Sub(d.Ledger.Moved))), "look at it; it has not been interrupted")
	n.Key += timeKey(d.Ledger.Moved)
	return n
}

func (d decision) blocked() Notice {
	if d.Screen.Box != nil {
		return Notice{Topic: aboutDialog, Key: d.Turn, What: `blocked: "` + cmp.Or(d.Question, d.Reason) + `"`, Do: "see to it in the pane"}
	}
	return Notice{Topic: aboutDialog, Key: d.Turn, What: `blocked on a dialog: "` + cmp.Or(d.Question, d.Reason) + `"`, Do: "answer it in the pane"}
}

func (d decision) held() Notice {
	what := fmt.Sprintf("%s for %s: %s", d.State, span(d.now.Sub(d.Ledger.Since)), d.Reason)
	switch {
	case d.State == agent.Draft:
		return d.episode(what, "send the draft or clear it; nothing is typed until then")
	case d.State == agent.Overlay:
		return d.episode(what, "close it; nothing is typed until then")
	case d.Agent == nil:
		return d.episode(what, "look at the pane")
	}
	return d.episode(fmt.Sprintf("%s (%s, version %s)", what, d.Agent.Name(), cmp.Or(d.Version, "not known")),
		fmt.Sprintf("if the agent looks normal, report it as a bug with `practice-watch explain %s --save screen.ansi`", d.Pane.ID))
}

func (d decision) interrupted() Notice {
	return d.episode("a person interrupted it, so it is not nudged", "give it a prompt, or "+runOn)
}

func (d decision) tooLate() Notice {
	return Notice{Topic: aboutUntil, What: "nudges have stopped: it is past --until " + d.clock(d.Ledger.Until), Do: "to go on, " + runOn}
}

func (d decision) outOfNudges() Notice {
	return Notice{Topic: aboutCap, What: fmt.Sprintf("out of nudges: it has stopped again after %d of %d", d.Ledger.Nudges, d.MaxNudges), Do: "to go on, " + runOn}
}

// asides are the notices that stand beside whichever row was chosen.
func (d decision) asides(plan Plan) []Notice {
	l := d.Ledger
	var notices []Notice
	if l.Trouble != nil {
		notices = append(notices, *l.Trouble)
	}
	if d.Limit != nil && (plan.Next == Resume || plan.Next == CloseMenu) && plan.At.Equal(d.resumeAt()) {
		n := Notice{Topic: aboutLimit, Key: timeKey(l.Limit.ResetsAt), What: fmt.Sprintf(`limited: "%s"; it will be resumed at %s`, d.Limit.Banner, d.clock(plan.At))}
		switch {
		case l.Limit.ResetsAt.Sub(l.Limit.Seen) > longWait:
			n.Do = "that is more than six hours away, so move the work if it cannot wait"
			notices = append(notices, n)
		case plan.Next == CloseMenu:
			n.What, n.Quiet = fmt.Sprintf(`blocked on the usage-limit menu: "%s"; it will be closed with Escape at %s`, d.Question, d.clock(plan.At)), true
			notices = append(notices, n)
		}
	}
	for _, problem := range d.problems() {
		notices = append(notices, Notice{Topic: confTopic(problem), What: problem})
	}
	return notices
}

func (f Facts) problems() []string { return slices.Concat(f.Bells.Problems, f.Poll.Problems) }

func confTopic(problem string) Topic { return aboutConf + Topic(witness.Hash(problem)) }

func (d decision) clock(t time.Time) string { return t.In(d.now.Location()).Format("Mon 15:04 MST") }

func span(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%d s", int(d.Seconds()))
	}
	return fmt.Sprintf("%d min", int(d.Minutes()))
}
