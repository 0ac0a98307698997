// Package mock is a model that follows a script. It speaks enough of the Anthropic,
// OpenAI and Gemini streaming APIs for a real agent to take it for its own.
package mock

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Request is one call for the next step of a turn.
type Request struct {
	At time.Time
	// Prompt is the text of the turn's first message, with whatever the agent and its hooks put beside it.
	Prompt string
	// Tools names the tools on offer. A call with none is a chore, such as a title for the session.
	Tools []string
	Body  string
}

// Reply is the model's next step: a refusal, a command to run, a file to write, or the end of the turn.
type Reply struct {
	Text string
	// Command is run through the agent's shell tool. With Escalate it asks to leave the sandbox.
	Command  string
	Escalate bool
	// File is created, with Text in it.
	File string
	// Tokens is the context to report.
	Tokens int
	// ResetsAt refuses the call with a usage limit that ends then.
	ResetsAt time.Time
}

// Model is an http.Handler that asks itself for each reply, except to a chore.
type Model func(Request) Reply

// dialect is one vendor's API.
type dialect interface {
	read(body []byte, into *Request) error
	limit(header http.Header, resetsAt time.Time) (body string)
	answer(out stream, request Request, reply Reply)
}

func (m Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var api dialect
	switch path := r.URL.Path; {
	case r.Method == http.MethodPost && strings.HasSuffix(path, "/messages"):
		api = anthropic{}
	case r.Method == http.MethodPost && strings.HasSuffix(path, "/responses"):
		api = openai{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		api = gemini{}
	default:
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	request := Request{At: time.Now(), Body: string(body)}
	if err == nil {
		err = api.read(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply := Reply{Text: "Checkout work"}
	if len(request.Tools) > 0 {
		reply = m(request)
	}
	if !reply.ResetsAt.IsZero() {
		w.Header().Set("Content-Type", "application/json")
		problem := api.limit(w.Header(), reply.ResetsAt)
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, problem)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply.Tokens = max(reply.Tokens, 12000)
	api.answer(stream{w, fmt.Sprintf("%x", request.At.UnixNano())}, request, reply)
}

// said adds a user's text to the request. Text after a reply starts a new turn.
func (r *Request) said(text string, afterReply bool) {
	if afterReply {
		r.Prompt = ""
	}
	r.Prompt += text + "\n"
}

// stream writes server-sent events.
type stream struct {
	w  http.ResponseWriter
	id string
}

func (s stream) event(name, template string, values ...any) {
	if name != "" {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", fill(template, values...))
	_ = http.NewResponseController(s.w).Flush()
}

// fill puts a value, as JSON, in place of each $.
func fill(template string, values ...any) string {
	pieces := strings.Split(template, "$")
	for i, value := range values {
		encoded, _ := json.Marshal(value)
		pieces[i] += string(encoded)
	}
	return strings.Join(pieces, "")
}
