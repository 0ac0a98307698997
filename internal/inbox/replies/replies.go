// Package replies lets the owner answer an alert from their phone, through ntfy
// or Telegram. It makes the single-use codes that an alert's buttons carry, and
// turns a code that comes back into a Reply. It never knows what a reply means.
package replies

import "errors"

// ErrTooLate is a handler's word that the request has been answered already, or is gone.
var ErrTooLate = errors.New("too late")

// Ask is what the owner may answer to an alert.
type Ask struct {
	// Subject names the request. It comes back in the Reply, and never leaves this machine.
	Subject string
	Buttons []Button
	// Words allows an answer in words.
	Words bool
	// Whole is the full command that an approving button would allow.
	Whole string
}

// Button is one answer that takes a single tap.
type Button struct {
	Label, Value string
	// Approves marks a button that allows Ask.Whole. It is left off unless the
	// phone shows all of Whole exactly as it is. A button whose Value is "yes"
	// always counts as approving.
	Approves bool
}

func (b Button) approves() bool { return b.Approves || b.Value == "yes" }

// Source is the service that a reply came through.
type Source string

// The services.
const (
	Ntfy     Source = "ntfy"
	Telegram Source = "telegram"
)

// Reply is the owner's answer to an Ask. It has a button's Value or else the owner's Text.
type Reply struct {
	Subject, Value, Text string
	Source               Source
}
