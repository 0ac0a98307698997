package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/inbox/replies"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

// ErrTooLate is a handler's word that the request has been answered already, or is gone.
var ErrTooLate = replies.ErrTooLate

const (
	maxLabel = 60
	// settingsPoll is how soon a listener follows a change of phone.
	settingsPoll = 2 * time.Second
)

func (s *Sender) addPhone(setting string) error {
	phone, err := replies.Parse(setting)
	if err != nil {
		return fmt.Errorf("WATCH_PHONE: %w", err)
	}
	s.phone = phone
	s.tokens = append(s.tokens, slices.DeleteFunc(phone.Secrets(), func(secret string) bool { return len(secret) < tokenLength })...)
	send := func(ctx context.Context, m message) error {
		title := cmp.Or(m.about.Title, Alert{}.title())
		return Without(phone.Send(ctx, replies.Message{Title: title, Text: m.text, Silent: m.level != loud, Ask: m.ask}), phone.Secrets()...)
	}
	s.channels = append(s.channels, channel{name: "phone", kind: Phone, id: digest(setting), send: send})
	return nil
}

// Without is the error of a call to a service, in one line and with the secrets taken out.
func Without(err error, secrets ...string) error {
	return tokenFree(err, &url.URL{Path: strings.Join(secrets, "/")})
}

// maskedAsk makes an Ask fit to leave the machine. Whole is masked but never
// cut: the phone gives no Allow to a command that it cannot show as it is.
func (s *Sender) maskedAsk(ask Ask) *Ask {
	ask.Whole, ask.Buttons = s.withoutTokens(ask.Whole), slices.Clone(ask.Buttons)
	for i, b := range ask.Buttons {
		ask.Buttons[i].Label = cmp.Or(line(s.withoutTokens(b.Label), maxLabel), fmt.Sprint(i+1))
	}
	return &ask
}

// Awaited reports whether some alert can still be answered from the phone.
func (s *Sender) Awaited() bool { return s.phone != nil && s.phone.Awaited() }

// Expire ends the codes of the requests that are gone. A later tap hears "too late".
func (s *Sender) Expire(stillOpen func(subject string) bool) error {
	if s.phone == nil {
		return nil
	}
	return s.phone.Expire(stillOpen)
}

// Listen calls handle once for each valid reply from the phone, until ctx ends.
// The owner hears "done", "too late" for ErrTooLate, or the words of any other
// error. Such an error must mean that nothing changed, for the buttons work again.
//
// Listen follows WATCH_PHONE in the settings file. One process listens at a time,
// and reads first what came while none did. report gets each new trouble.
func Listen(ctx context.Context, handle func(Reply) error, report func(error)) {
	for ctx.Err() == nil {
		setting := settings.Lookup("WATCH_PHONE")
		thisPhone, stop := context.WithCancel(ctx)
		var listener sync.WaitGroup
		if phone, err := replies.Parse(setting); err == nil { // a pass reports a bad setting
			listener.Go(func() { phone.Listen(thisPhone, fitToSend(handle), eachOnce(phone, report)) })
		}
		for ctx.Err() == nil && settings.Lookup("WATCH_PHONE") == setting {
			select {
			case <-ctx.Done():
			case <-time.After(settingsPoll):
			}
		}
		stop()
		listener.Wait()
	}
}

// fitToSend masks and cuts the words of a handler's error.
func fitToSend(handle func(Reply) error) func(Reply) error {
	return func(r Reply) error {
		err := handle(r)
		if err == nil || errors.Is(err, ErrTooLate) {
			return err
		}
		return errors.New(line(err.Error(), MaxWhat))
	}
}

// eachOnce reports a trouble unless it is the same as the last.
func eachOnce(phone *replies.Phone, report func(error)) func(error) {
	last := ""
	return func(err error) {
		err = fmt.Errorf("answers from the phone: %w", Without(err, phone.Secrets()...))
		if err.Error() != last {
			last = err.Error()
			report(err)
		}
	}
}

// TestPhone sends a message with a button to the phone that setting names, and
// waits until it is tapped or ctx ends.
func TestPhone(ctx context.Context, setting string, report func(error)) error {
	phone, err := replies.Parse(setting)
	if err != nil {
		return err
	}
	return Without(phone.Test(ctx, Alert{Host: hostName()}.title(), eachOnce(phone, report)), phone.Secrets()...)
}
