package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/nudge/message"
)

// The rules for `answer` and --decline-after. Only the owner approves, and only through the agent's own channel.

// Answers is the ledger's part for dialogs and waits.
type Answers struct {
	// Words go to the agent once its box is empty.
	Words *Words `json:"words,omitempty"`
	// Last is the dialog that was answered last, for as long as it stays on the screen.
	Last string `json:"answered,omitempty"`
	// Declines are the times of the last hour's refusals under --decline-after.
	Declines []time.Time `json:"declines,omitempty"`
}

// Words is an answer, and the message that goes with it.
type Words struct {
	Text   string         `json:"text"`
	At     time.Time      `json:"at"`
	Answer history.Answer `json:"answer"`
	// Dialog is the dialog on the screen that they answer. It is empty for a wait.
	Dialog string `json:"dialog,omitempty"`
	// Drawn is the fingerprint of what that dialog shows.
	Drawn string `json:"drawn,omitempty"`
	// Record is the fingerprint of the end of the transcript, as the dialog was answered.
	Record string `json:"record,omitempty"`
	// Receipt is set until the Escape that must come first is known to have been sent.
	Receipt string `json:"receipt,omitempty"`
}

// lasting is nil for words about a dialog, which ends with its process. The answer to a wait is about the work.
func (w *Words) lasting() *Words {
	if w == nil || w.Dialog != "" {
		return nil
	}
	return new(*w)
}

// Answering is how a plan answers a dialog.
type Answering struct {
	// Request and Verdict are for the agent's own channel.
	Request string
	Verdict requests.Verdict
	Words   Words
}

// Dialog is an open permission, question or plan. docs/reference/commands.md describes the fields.
type Dialog struct {
	ID      string           `json:"id"`
	Kind    agent.DialogKind `json:"kind"`
	Text    string           `json:"text"`
	Choices []string         `json:"choices"`
	// Answerable means that the agent's own channel takes an answer. Declinable means that `no` works, through that or by Escape.
	Answerable bool `json:"answerable"`
	Declinable bool `json:"declinable"`
}

// DialogOf is nil unless a dialog of a kind that may be answered is open. Keys in it are masked.
func DialogOf(ledger Ledger, seen Observation) *Dialog {
	shown := seen.Dialog
	if seen.State != agent.Blocked || shown == nil || shown.Kind == agent.OtherDialog {
		return nil
	}
	if request := seen.Request; request != nil {
		open := &Dialog{ID: request.ID, Kind: request.Kind, Text: mask.Secrets(request.Text), Choices: []string{}, Answerable: true, Declinable: true}
		for _, choice := range request.Choices {
			open.Choices = append(open.Choices, mask.Secrets(choice))
		}
		return open
	}
	id := shownDialog(ledger, seen)
	return &Dialog{
		ID: id, Kind: shown.Kind, Text: seen.Question, Choices: append([]string{}, shown.Choices...),
		Declinable: shown.Escapable && shown.Kind != agent.PlanDialog && id != ledger.Answers.Last,
	}
}

// drawnWithin is how long a busy agent may take to draw the dialog that its hook has offered.
const drawnWithin = 30 * time.Second

// RequestIsOver reports whether a request has outlived its dialog. An agent may not tell its hook of an answer at the keyboard.
func RequestIsOver(seen Observation, now time.Time) bool {
	gone := seen.Box != nil && (seen.State == agent.Working || seen.State.Typable())
	return seen.Request != nil && gone && now.Sub(seen.Request.At) > drawnWithin
}

// shownDialog names the dialog on the screen. The same words in another pane, or after our next message, are another dialog.
func shownDialog(ledger Ledger, seen Observation) string {
	// A busy agent records our Escape before it takes the dialog down, and that changes the turn.
	if words := ledger.Answers.Words; words != nil && words.Dialog != "" && words.Drawn == seen.Dialog.Fingerprint {
		return words.Dialog
	}
	return fingerprint.Of(fmt.Sprint(seen.Pane.ID, seen.Pane.PID, seen.Turn, seen.Dialog.Fingerprint, timeKey(ledger.Delivery.Sent)))
}

// summary is the dialog for an alert: a question with its options, or the opening of anything else.
func (g Dialog) summary() string {
	most := 420
	var options string
	if g.Kind == agent.QuestionDialog {
		most = 220
		for i, choice := range g.Choices {
			options += fmt.Sprintf(" %d. %.40s", i+1, choice)
		}
	}
	return mask.Start(g.Text, most) + options
}

func (g Dialog) verdicts() string {
	if g.Kind == agent.QuestionDialog {
		return "N"
	}
	return "yes|no"
}

// WaitID names the wait that the agent has asked for, or is empty if there is none.
func (l Ledger) WaitID() string {
	if l.Watch.Label != Waits || !l.Watch.ByAgent {
		return ""
	}
	return "w" + fingerprint.Of(l.Orders.WorkID+timeKey(l.Watch.Since))
}

// IsAboutDialog and IsAboutWait tell the alerts that can be answered.
func (a Alert) IsAboutDialog() bool { return a.Topic == aboutDialog || a.Topic == aboutRequest }

// IsAboutWait is described at IsAboutDialog.
func (a Alert) IsAboutWait() bool { return a.Topic == aboutWaits }

// declinable means that --decline-after will deal with the dialog. A plan is left for the owner.
func (d decision) declinable() bool {
	open := DialogOf(d.ledger, d.seen)
	return d.ledger.Orders.DeclineAfter != nil && d.keptGoing() && open != nil && open.Declinable && open.Kind != agent.PlanDialog
}

func (d decision) declinedTooOften() bool {
	answers := d.ledger.Answers
	return max(len(answers.Declines), d.ledger.Work.Task.Declines) >= maxDeclines && answers.Words == nil
}

func (d decision) decline(row Row) Plan {
	open, words := DialogOf(d.ledger, d.seen), message.OwnerAway
	if open.Kind == agent.QuestionDialog {
		words = message.NobodyToAsk
	}
	plan := d.answerDialog(*open, requests.Verdict{Deny: true, Words: words}, history.Answer{Verdict: "no", From: history.FromWatcher})
	plan.Row, plan.Reason = row, "nobody has answered: "+open.summary()
	return plan
}

// answerDialog uses the agent's own channel. With none, the verdict must be a refusal, which is one Escape and a message.
func (d decision) answerDialog(open Dialog, verdict requests.Verdict, logged history.Answer) Plan {
	const most = 8000
	logged.Kind, logged.Question = open.Kind, fmt.Sprintf("%.*s", most, d.asked(open))
	words := Words{At: d.now, Answer: logged, Dialog: shownDialog(d.ledger, d.seen), Drawn: d.seen.Dialog.Fingerprint}
	words.Record = d.seen.Record.Fingerprint
	if open.Answerable {
		return Plan{Step: Answer, Answer: Answering{Request: open.ID, Verdict: verdict, Words: words}}
	}
	words.Text, words.Receipt = message.Declined(verdict.Words), "decline "+d.seen.NewID
	return Plan{Step: Decline, Answer: Answering{Words: words}}
}

// asked is what a dialog is about. A screen wraps a command and puts words around it,
// so the transcript's pending command stands in for it, if the screen shows its opening.
func (d decision) asked(open Dialog) string {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	opening := fmt.Sprintf("%.60s", unspaced(d.seen.Past.PendingCommand))
	if open.Answerable || opening == "" || !strings.Contains(unspaced(open.Text), opening) {
		return open.Text
	}
	return d.seen.Past.PendingCommand
}

// Reply is the owner's answer to the dialog or the wait with an id.
type Reply struct {
	ID      string
	Verdict requests.Verdict
	From    history.Source
}

// ErrStale is for an id that is not that of the pane's open dialog.
var ErrStale = errors.New("nothing with that id waits in the pane: it is over, has been answered, or is another pane's")

// PlanAnswer is `answer`.
func PlanAnswer(ledger Ledger, seen Observation, reply Reply, now time.Time) (Plan, error) {
	d, open, verdict := newDecision(ledger, seen, Policy{}, now), DialogOf(ledger, seen), reply.Verdict
	if open == nil || open.ID != reply.ID || !open.Answerable && open.ID == ledger.Answers.Last {
		return Plan{}, ErrStale
	}
	logged := history.Answer{Verdict: "yes", Words: verdict.Words, From: reply.From}
	switch {
	case open.Answerable:
		if err := seen.Request.Fits(verdict); err != nil {
			return Plan{}, err
		}
	case !verdict.Deny:
		return Plan{}, errors.New("no key ever approves anything, and the agent has not offered this dialog through a channel of its own: " +
			"answer it in the pane, or say no")
	case !open.Declinable:
		return Plan{}, errors.New("this dialog is not one that Escape is known to decline: answer it in the pane")
	case mask.Holds(verdict.Words):
		return Plan{}, errHoldsKey
	case seen.Pane.Typist > 0:
		return Plan{}, errors.New(message.TypedLately)
	}
	if verdict.Choice > 0 {
		logged.Verdict = open.Choices[verdict.Choice-1]
	}
	if verdict.Deny {
		logged.Verdict, verdict.Words = "no", cmp.Or(strings.TrimSpace(verdict.Words), message.OwnerSaidNo)
	}
	plan := d.answerDialog(*open, verdict, logged)
	plan.Turn = seen.Turn
	return plan, nil
}

var errHoldsKey = errors.New("the words hold a key, which would have to be stored: type them in the pane")

// AnswerWait is `answer` for an agent's wait. The words go once the box is empty, and the wait is over.
func AnswerWait(ledger Ledger, seen Observation, reply Reply, now time.Time) (Ledger, []Event, error) {
	words := strings.TrimSpace(reply.Verdict.Words)
	switch {
	case reply.ID != ledger.WaitID() || seen.Project.Replied:
		return ledger, nil, ErrStale
	case words == "":
		return ledger, nil, errors.New("a wait is answered in words")
	case mask.Holds(words):
		return ledger, nil, errHoldsKey
	}
	u := newUpdate(ledger, seen, now)
	answer := Words{Text: message.OwnersAnswer(words), At: now, Answer: history.Answer{Question: ledger.Watch.Why, Words: words, From: reply.From}}
	u.answered(answer)
	u.setLabel(On)
	u.ledger.Answers.Words = &answer
	return u.ledger, u.events, nil
}

// trackAnswers finds out whether a killed pass sent its Escape, and drops words that have been overtaken.
func (u *update) trackAnswers() {
	answers := &u.ledger.Answers
	switch words := answers.Words; {
	case words == nil:
	case words.Receipt != "" && words.Receipt == u.seen.Pane.Receipt:
		u.escapedDialog()
	case words.Receipt != "":
		answers.Words = nil
	case words.Dialog != "" && u.now.Sub(words.At) > rest && !u.mayStandStopped():
		answers.Words = nil // the agent went on without them
	case words.Dialog != "" && u.laterTurnComesFirst(*words):
		answers.Words = nil
	}
}

// laterTurnComesFirst means that a turn has begun since the dialog, and that a person has stopped it,
// or the agent has ended it with `waits`, `done` or `handover`. Sending the words now would hide that.
func (u *update) laterTurnComesFirst(words Words) bool {
	seen := u.seen
	begun := u.ledger.Delivery.Sent.After(words.At) || seen.Project != nil && seen.Project.PromptedSinceWords
	answer, _ := message.ReadAnswer(seen.LastWords)
	return begun && (seen.Interrupted || seen.State == agent.Idle && answer != message.NoAnswer)
}

// mayStandStopped means that the agent has done nothing since an Escape, or that something hides whether it has.
func (u *update) mayStandStopped() bool {
	state := u.seen.State
	return u.seen.Interrupted || state == agent.Overlay || state == agent.Unknown || state == agent.Draft
}

func (u *update) escapedDialog() {
	words := u.ledger.Answers.Words
	words.Receipt = ""
	u.answered(*words)
}

func (u *update) answered(words Words) {
	l := &u.ledger
	l.Answers.Last = words.Dialog
	if words.Answer.From == history.FromWatcher {
		l.Answers.Declines = append(l.Answers.Declines, u.now)
		if l.Work.Task.ID != "" {
			l.Work.Task.Declines++
		}
	}
	u.events = append(u.events, Event{At: u.now, Kind: history.Answered, State: u.seen.State, Text: words.Answer.Question, Answer: &words.Answer})
}
