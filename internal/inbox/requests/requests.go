// Package requests carries the owner's answer to an agent's open dialog.
//
// While the dialog is open, a hook of the agent's holds the request in memory
// and listens on a unix socket in the state folder. Nothing about the request is
// written to disk, and it is pending exactly as long as that process listens.
//
// An agent can write to the state folder, so no file there is trusted. The hook
// asks the kernel which process is answering, and a request's id is a hash of
// its content, so an id cannot be shown with any other text.
package requests

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Request is one dialog that waits for an answer.
type Request struct {
	// ID is twelve lower-case letters and digits.
	ID   string           `json:"id"`
	Kind agent.DialogKind `json:"kind"`
	// Tool is the agent's name for the tool that asks.
	Tool string `json:"tool"`
	// Text is the whole command, input, question or plan. It is neither masked
	// nor cut, and may hold control characters.
	Text string `json:"text"`
	// Choices are a question's options. A dialog of several questions has none.
	Choices []string `json:"choices,omitempty"`
	// OnlyChoices is set for a question that takes no answer in other words.
	OnlyChoices bool `json:"only_choices,omitempty"`
	// CannotAllow, if set, says why this request can only be denied.
	CannotAllow string    `json:"cannot_allow,omitempty"`
	At          time.Time `json:"at"`

	SessionID string `json:"session_id"`
	// Socket and Pane name the tmux pane. They are empty where the agent's hooks
	// cannot know it, and the request is then found by its session.
	Socket string `json:"socket,omitempty"`
	Pane   string `json:"pane,omitempty"`
	// Call tells the agent's later hooks which tool call this is.
	Call string `json:"call,omitempty"`
	// Subagent is set if a subagent asks.
	Subagent bool `json:"subagent,omitempty"`
	// Nonce is random, so that nobody can work out the id.
	Nonce string `json:"nonce"`
}

// Verdict is an answer. Exactly one of Allow, Deny and Choice is set.
type Verdict struct {
	// Allow permits the request this once. For a question it needs Words, which are the answer.
	Allow bool `json:"allow,omitempty"`
	// Deny refuses the request, and gives the agent Words if there are any.
	Deny bool `json:"deny,omitempty"`
	// Choice picks one of the request's Choices, counting from 1.
	Choice int    `json:"choice,omitempty"`
	Words  string `json:"words,omitempty"`
}

// The reasons why an answer was not taken. After ErrUnfit and ErrFromAgent the request still waits.
var (
	ErrStale     = errors.New("that request is no longer waiting")
	ErrUsed      = errors.New("that request has already been answered")
	ErrUnfit     = errors.New("that answer does not fit the request")
	ErrFromAgent = errors.New("an agent's own process cannot answer a request")
)

// Fits returns an error that wraps ErrUnfit if the verdict is no answer to this request.
func (r Request) Fits(v Verdict) error {
	var problem string
	switch {
	case v.Allow && v.Deny, (v.Allow || v.Deny) == (v.Choice != 0):
		problem = "want one of yes, no and a choice"
	case v.Deny:
		return nil
	case r.CannotAllow != "":
		problem = r.CannotAllow
	case v.Choice != 0 && len(r.Choices) == 0:
		problem = "it has no choices"
	case v.Choice < 0 || v.Choice > len(r.Choices):
		problem = fmt.Sprintf("want a choice from 1 to %d", len(r.Choices))
	case v.Allow && r.OnlyChoices:
		problem = "this question takes only its own choices"
	case v.Allow && r.Kind == agent.QuestionDialog && strings.TrimSpace(v.Words) == "":
		problem = "a question needs a choice or words"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrUnfit, problem)
}

const (
	idLength   = 12
	idAlphabet = "abcdefghijkmnpqrstuvwxyz23456789" // without the look-alikes l, o, 0 and 1
)

// contentID is the id that belongs to everything else in the request.
func (r Request) contentID() string {
	r.ID = ""
	content, _ := json.Marshal(r) // strings and a time always encode
	sum := sha256.Sum256(content)
	return base32.NewEncoding(idAlphabet).EncodeToString(sum[:])[:idLength]
}
