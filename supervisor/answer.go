package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// Answers from the command line, the board and the phone.

// ParseVerdict reads yes, no, or the number of a choice.
func ParseVerdict(word, text string) (requests.Verdict, error) {
	switch choice, err := strconv.Atoi(word); {
	case strings.EqualFold(word, "yes"):
		return requests.Verdict{Allow: true, Words: text}, nil
	case strings.EqualFold(word, "no"):
		return requests.Verdict{Deny: true, Words: text}, nil
	case err == nil && choice > 0:
		return requests.Verdict{Choice: choice}, nil
	}
	return requests.Verdict{}, fmt.Errorf("%q is no answer: want yes, no, or the number of a choice", word)
}

// Answer gives the answer of whoever runs this process to a pane's dialog or wait.
func (w *Watcher) Answer(ctx context.Context, pane string, reply rules.Reply) error {
	if startedByAgent() || w.caller(ctx, pane) != (caller{}) {
		return requests.ErrFromAgent
	}
	return w.answer(ctx, pane, reply)
}

func (w *Watcher) answer(ctx context.Context, pane string, reply rules.Reply) error {
	err := w.with(ctx, pane, "", func(j *job) error {
		j.consider()
		if j.ledger.Watch.Label == rules.Off {
			j.events = nil
			return rules.ErrStale
		}
		err := j.takeAnswer(ctx, reply)
		// Words that cannot go now stay in the ledger, for the next pass.
		if err == nil && j.ledger.Answers.Words != nil && j.reconsider(ctx) == nil && j.plan.Step == rules.Relay {
			_ = j.apply(ctx)
		}
		return cmp.Or(err, notRecorded(j.save(ctx)))
	})
	return unlessDone(err)
}

func (j *job) takeAnswer(ctx context.Context, reply rules.Reply) error {
	if id := j.ledger.WaitID(); id != "" && id == reply.ID {
		ledger, events, err := rules.AnswerWait(j.ledger, j.seen, reply, j.now)
		if err != nil {
			return err
		}
		j.keep(ledger, events)
		return j.save(ctx, terminal.SetLabel(j.pane(), string(rules.On)))
	}
	j.lookBack()
	plan, err := rules.PlanAnswer(j.ledger, j.seen, reply, j.now)
	if err != nil {
		return err
	}
	j.plan = plan
	return j.apply(ctx)
}

func (j *job) answerRequest(ctx context.Context) error {
	failpoint.Reach(failpoint.BeforeAnswer, j.pane().ID)
	if err := requests.Answer(j.plan.Answer.Request, j.plan.Answer.Verdict); err != nil {
		return err
	}
	return notRecorded(j.recordAndSave(ctx, rules.Outcome{What: rules.Answered}))
}

// subject binds a code on the phone to one request in one pane.
func (j *job) subject(id string) string { return j.pane().ID + " " + id + " " + j.server.Socket }

// ask is what the phone may answer to an alert, or nil.
func (j *job) ask(a rules.Alert) *alert.Ask {
	if id := j.ledger.WaitID(); a.IsAboutWait() && id != "" {
		return &alert.Ask{Subject: j.subject(id), Words: true}
	}
	open, request := rules.DialogOf(j.ledger, j.seen), j.seen.Request
	if !a.IsAboutDialog() || open == nil || !open.Declinable {
		return nil
	}
	ask, deny := &alert.Ask{Subject: j.subject(open.ID)}, alert.Button{Label: "Deny", Value: "no"}
	switch {
	case !open.Answerable || request.CannotAllow != "":
		ask.Buttons = []alert.Button{deny}
	case open.Kind == agent.QuestionDialog:
		for i, choice := range open.Choices {
			ask.Buttons = append(ask.Buttons, alert.Button{Label: choice, Value: strconv.Itoa(i + 1)})
		}
		ask.Words = !request.OnlyChoices
	default:
		ask.Whole, ask.Buttons = request.Text, []alert.Button{{Label: "Allow", Value: "yes"}, deny}
	}
	return ask
}

// expireCodes ends the codes of the requests that are over. Where something covers a pane, that cannot be told.
func (w *Watcher) expireCodes(surveys []*survey) error {
	if !w.alerts.Awaited() || slices.ContainsFunc(surveys, (*survey).unreachable) {
		return nil
	}
	return w.alerts.Expire(func(subject string) bool {
		return slices.ContainsFunc(jobsOf(surveys), func(j *job) bool {
			open := rules.DialogOf(j.ledger, j.seen)
			covered := j.seen.State == agent.Overlay || j.seen.State == agent.Unknown
			return subject == j.subject(j.ledger.WaitID()) || open != nil && subject == j.subject(open.ID) ||
				covered && strings.HasPrefix(subject, j.pane().ID+" ")
		})
	})
}

// listen takes replies from the phone until the function that it returns is called.
func listen(ctx context.Context, warn func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		alert.Listen(ctx, func(reply alert.Reply) error { return answerFromPhone(context.WithoutCancel(ctx), reply) }, warn)
	}()
	return func() {
		cancel()
		<-done
	}
}

func answerFromPhone(ctx context.Context, reply alert.Reply) error {
	parts := strings.SplitN(reply.Subject, " ", 3)
	verdict, err := ParseVerdict(reply.Value, "")
	if reply.Value == "" {
		// Only a question and a wait take words, and for those they are the answer.
		verdict, err = requests.Verdict{Allow: true, Words: reply.Text}, nil
	}
	if err != nil || len(parts) != 3 {
		return alert.ErrTooLate
	}
	w, _, _ := Load() // a bad setting is told by the passes
	err = w.On(parts[2]).answer(ctx, parts[0], rules.Reply{ID: parts[1], Verdict: verdict, From: history.Source(reply.Source)})
	for _, late := range []error{rules.ErrStale, requests.ErrStale, requests.ErrUsed, terminal.ErrNoPane, terminal.ErrDown} {
		if errors.Is(err, late) {
			return alert.ErrTooLate
		}
	}
	return err
}
