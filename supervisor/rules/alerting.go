package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// Alert is something for the owner to hear about one pane. It is given once for each Key.
type Alert struct {
	Topic Topic  `json:"topic"`
	Key   string `json:"key,omitempty"`
	Code  string `json:"code,omitempty"`
	What  string `json:"what"`
	Do    string `json:"do,omitempty"`
	Quiet bool   `json:"quiet,omitempty"`
	due   time.Time
}

// about raises an alert that comes once for each subject.
func (k kind) about(subject string, args ...any) Alert {
	return Alert{Topic: k.topic, Key: subject, Code: k.code, What: mask.Secrets(fmt.Sprintf(k.text, args...)), Do: k.advice, Quiet: k.quiet}
}

// alert raises an alert about the pane as it is now.
func (d decision) alert(k kind, args ...any) Alert {
	turn := d.ledger.Turn
	state := d.seen.State.String() + timeKey(turn.Since)
	keys := map[again]string{newState: state, newProgress: state + timeKey(turn.Moved), newTurn: d.seen.Turn}
	a := k.about(keys[k.again], args...)
	a.Do = strings.ReplaceAll(a.Do, "PANE", d.seen.Pane.ID)
	switch k.delay {
	case atOnce:
	case afterMinute:
		a.due = turn.Since.Add(time.Minute)
	case afterQuiet:
		a.due = turn.Since.Add(d.policy.Quiet)
	case afterStall:
		a.due = turn.Moved.Add(d.policy.Stall)
	case withNextNudge:
		a.due = d.nudgeAt()
	}
	return a
}

func (a Alerts) isNew(alert Alert) bool {
	key, given := a.Alerted[alert.Topic]
	return !given || key != alert.Key
}

func (d decision) isNew(alert Alert) bool { return d.ledger.Alerts.isNew(alert) }

// Owed is the plan's alerts, and any trouble that came of applying it.
func (l Ledger) Owed(plan Plan) []Alert {
	owed := slices.Concat(l.Alerts.News, plan.Alerts)
	if t := l.Alerts.Trouble; t != nil && l.Alerts.isNew(*t) && !slices.Contains(plan.Alerts, *t) {
		return append(owed, *t)
	}
	return owed
}

// report keeps a notice until it has gone out. If none can, the oldest give way.
func (u *update) report(alert Alert) {
	const most = 10
	news := &u.ledger.Alerts.News
	*news = append((*news)[max(0, len(*news)-most+1):], alert)
}

// ToldCircling reports whether the owner has heard that the agent goes in circles.
func (l Ledger) ToldCircling() bool {
	_, told := l.Alerts.Alerted[aboutCircling]
	return told
}

// MayRepeat reports whether a reply is the one that the nudge before last got, and the owner has yet to hear of that.
func (l Ledger) MayRepeat(reply string) bool {
	_, told := l.Alerts.Alerted[aboutRepeating]
	return !told && l.Nudges.Reply == fingerprint.Of(reply)
}

// question is an agent's reason for a wait, with the end of its reply.
func (d decision) question(why string) string {
	reply := closingWords(cmp.Or(d.seen.Past.LastReply, d.seen.LastWords))
	switch why = mask.Secrets(why); {
	case reply == "":
		return cmp.Or(why, "it gave no reason")
	case why == "":
		return `"` + reply + `"`
	}
	return why + `: "` + reply + `"`
}

// closingWords is the end of a reply, masked, on one line.
func closingWords(reply string) string {
	const most = 300
	masked := mask.Secrets(message.WithoutAnswer(reply)) // first, since a key's line breaks help to find it
	return mask.End(strings.Join(strings.Fields(masked), " "), most)
}

func (d decision) doneAlert() Alert {
	switch {
	case d.ledger.Work.Accepted:
		return d.alert(doneChecked)
	case d.seen.Past.Unmended != "":
		return d.alert(doneUnmended, d.seen.Past.Unmended)
	}
	return d.alert(done)
}

// EndIsKnown reports whether the agent has ended, and the owner has heard so.
func (l Ledger) EndIsKnown() bool {
	return l.Turn.State == agent.Ended && l.Alerts.Alerted[aboutState] == agent.Ended.String()+timeKey(l.Turn.Since)
}

func (d decision) waitsAlert(why string) Alert { return d.alert(waits, cmp.Or(why, "nudges are held")) }

func (d decision) endedAlert() Alert {
	if why := d.whyNotRevived(); d.ledger.Orders.Revive && d.crashed() && why != "" {
		return d.alert(ended, d.seen.Reason+"; "+why)
	}
	return d.alert(ended, d.seen.Reason)
}

func (d decision) blockedAlert() Alert {
	if d.seen.Box != nil {
		return d.alert(blocked, cmp.Or(d.seen.Question, d.seen.Reason))
	}
	open := DialogOf(d.ledger, d.seen)
	if open == nil {
		return d.alert(dialog, cmp.Or(d.seen.Question, d.seen.Reason))
	}
	alert := d.alert(dialog, open.summary())
	if open.Answerable {
		alert = d.alert(request, open.summary())
		alert.Key, alert.Do = open.ID, strings.Replace(alert.Do, "ID", open.ID+" "+open.verdicts(), 1)
	}
	if d.declinable() {
		alert.Do += "; it is declined at " + d.clock(d.ledger.Turn.Since.Add(*d.ledger.Orders.DeclineAfter))
	}
	return alert
}

func (d decision) heldAlert() Alert {
	seen := d.seen
	what := fmt.Sprintf("%s for %s: %s", seen.State, span(d.idle()), seen.Reason)
	switch {
	case seen.State == agent.Draft:
		return d.alert(draft, what)
	case seen.State == agent.Overlay:
		return d.alert(overlay, what)
	case seen.Agent == nil:
		return d.alert(noAgent, what)
	}
	return d.alert(unreadable, what, seen.Agent.Name, cmp.Or(seen.Version, "not known"))
}

// withExtraNotices adds the alerts that stand beside whichever row was chosen.
func (d decision) withExtraNotices(plan Plan) Plan {
	var extra []Alert
	if trouble := d.ledger.Alerts.Trouble; trouble != nil {
		extra = append(extra, *trouble)
	}
	extra = append(extra, d.limitNotices(plan)...)
	if d.share() >= 1 && plan.Row != RowSpent && plan.Step != Release {
		extra = append(extra, d.alert(spent, d.spending()))
	}
	extra = append(extra, d.fallbackNotices()...)
	extra = append(extra, d.repeatNotices(plan)...)
	extra = append(extra, d.capNotices(plan)...)
	for _, problem := range d.seen.Project.Problems() {
		extra = append(extra, confAlert(problem))
	}
	for _, alert := range extra {
		if !d.isNew(alert) {
			continue
		}
		plan.Alerts = append(plan.Alerts, alert)
		if plan.Step == Nothing {
			plan.Step, plan.Reason = Tell, alert.What
		}
	}
	return plan
}

// limitNotices tells of a wait for a limit's reset, where the owner would want to know.
func (d decision) limitNotices(plan Plan) []Alert {
	if d.seen.Limit == nil {
		return nil
	}
	waiting := (plan.Next == Resume || plan.Next == CloseMenu) && plan.At.Equal(d.resumeAt())
	switch deadline := d.ledger.Limit.Deadline; {
	// A stated time may be only a little early, so that gets a second resume first.
	case plan.Row == RowLimited && d.outlastedResume() && (deadline.ResetsAt.IsZero() || d.ledger.Limit.Resumes > 1):
		return []Alert{d.alert(endlessLimit, d.seen.Limit.Banner, d.clock(d.resumeAt()))}
	case !waiting:
	case deadline.ResetsAt.Sub(deadline.Seen) > longWait:
		return []Alert{longLimit.about(timeKey(deadline.ResetsAt), d.seen.Limit.Banner, d.clock(plan.At))}
	case plan.Next == CloseMenu:
		return []Alert{limitMenu.about(timeKey(deadline.ResetsAt), d.seen.Question, d.clock(plan.At))}
	}
	return nil
}

// repeatNotices tells of a repeated reply that a ring, a mark or a handover is about to put out of sight. It may be a question.
func (d decision) repeatNotices(plan Plan) []Alert {
	covered := slices.Contains([]Row{RowFull, RowDoorbell, RowContextMark, RowIdleMark}, plan.Row)
	leftToItself := d.wakesItself() || d.seen.Driven
	if !covered || leftToItself || d.seen.State != agent.Idle || !d.keptGoing() || d.ledger.Orders.Tasks != "" || !d.repeats() {
		return nil
	}
	alert := d.alert(repeating, closingWords(d.seen.Record.Reply))
	alert.Do = "see whether it needs you; it is due another message, and nudges go on after that"
	return []Alert{alert}
}

// capNotices tells that a pane is out of nudges, if that is due and a ring or a mark has taken its row.
// A handover needs no such alert, since the successor has all its nudges.
func (d decision) capNotices(plan Plan) []Alert {
	covered := slices.Contains([]Row{RowDoorbell, RowContextMark, RowIdleMark}, plan.Row)
	if !covered || d.nextWork().Row != "" {
		return nil
	}
	if hidden := d.nudges(); hidden.Row == RowOutOfNudges && hidden.Step == Tell {
		return hidden.Alerts
	}
	return nil
}

// confAlert gives each problem a topic of its own, since there can be several at once.
func confAlert(problem string) Alert {
	alert := badConf.about("", problem)
	alert.Topic += Topic(fingerprint.Of(problem))
	return alert
}

func (t Topic) isConf() bool { return strings.HasPrefix(string(t), string(aboutConf)) }

func timeKey(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 36) }

func (d decision) clock(t time.Time) string { return t.In(d.now.Location()).Format("Mon 15:04 MST") }

func span(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%d s", int(d.Seconds()))
	}
	return fmt.Sprintf("%d min", int(d.Minutes()))
}
