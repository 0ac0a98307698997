// Package phones gives tests an owner with a phone: the real ntfy server on
// loopback, and a server that holds to Telegram's documented Bot API.
package phones

import (
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Phone is what the owner can see and do.
type Phone interface {
	// Setting is the value for WATCH_PHONE.
	Setting() string
	// Messages lists what the phone has got, oldest first.
	Messages() []Message
	// Tap presses a button.
	Tap(b Button)
	// Say answers a message in words, as the message says to.
	Say(to Message, words string)
}

// Message is one notification.
type Message struct {
	Text    string
	Silent  bool
	Buttons []Button
}

// Button is one of a message's buttons.
type Button struct {
	Label, Code string
	// url and headers are where ntfy's app posts the code.
	url     string
	headers map[string]string
}

// Labels joins the labels of the buttons.
func (m Message) Labels() string {
	var labels []string
	for _, b := range m.Buttons {
		labels = append(labels, b.Label)
	}
	return strings.Join(labels, ",")
}

// Each runs a test once with each service.
func Each(t *testing.T, test func(t *testing.T, phone Phone)) {
	t.Run("ntfy", func(t *testing.T) { test(t, NewNtfy(t)) })
	t.Run("telegram", func(t *testing.T) { test(t, NewTelegram(t)) })
}

// Await waits for a message that holds text, and returns the first.
func Await(t testing.TB, phone Phone, text string) (found Message) {
	t.Helper()
	testenv.Eventually(t, "a message with "+text, func() bool {
		all := phone.Messages()
		i := slices.IndexFunc(all, func(m Message) bool { return strings.Contains(m.Text, text) })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}
