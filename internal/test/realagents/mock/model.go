// Package mock is a model that follows a script. It speaks enough of the Anthropic,
// OpenAI and Gemini streaming APIs for a real agent to take it for its own.
package mock

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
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
	// Choices makes Text a question for the person. The Gemini API does not support it.
	Choices []string
	// Tool calls any other tool, by the agent's own name for it. Only the Anthropic API supports it.
	Tool  string
	Input json.RawMessage
	// Tokens is the context to report.
	Tokens int
	// ResetsAt refuses the call with a usage limit that ends then. The limit is
	// the five-hour one unless Weekly is set.
	ResetsAt time.Time
	Weekly   bool
	// Status refuses the call with this HTTP status, and Text as the body.
	Status int
}

// Every reply reports these tokens. The rest of its context is reported as read from the cache.
const (
	freshTokens  = 1000
	outputTokens = 20
	leastContext = 12000
)

// Usage is a count of the tokens that the model has reported.
type Usage struct {
	Calls int
	// Input leaves out what was read from the cache.
	Input, Cached, Output int
}

// Tokens is all of them.
func (u Usage) Tokens() int64 { return int64(u.Input + u.Cached + u.Output) }

// Model is an http.Handler that asks Script for each reply, except to a chore.
type Model struct {
	Script func(Request) Reply

	mu            sync.Mutex
	turns, chores Usage
}

// Used is the model's own count, for checking what the watcher counts from an agent's
// records. Chores are apart, because most agents leave them out of their records.
func (m *Model) Used() (turns, chores Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.turns, m.chores
}

func (m *Model) count(request Request, reply Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	used := &m.turns
	if len(request.Tools) == 0 {
		used = &m.chores
	}
	used.Calls++
	used.Input += freshTokens
	used.Cached += reply.Tokens - freshTokens
	used.Output += outputTokens
}

// dialect is one vendor's API.
type dialect interface {
	read(body []byte, into *Request) error
	limit(header http.Header, reply Reply) (body string)
	answer(out stream, request Request, reply Reply)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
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
		reply = m.Script(request)
	}
	if !reply.ResetsAt.IsZero() {
		reply.Status, reply.Text = http.StatusTooManyRequests, api.limit(w.Header(), reply)
	}
	if reply.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Text)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply.Tokens = max(reply.Tokens, leastContext)
	m.count(request, reply)
	api.answer(stream{w, fmt.Sprintf("%x", request.At.UnixNano())}, request, reply)
}

// options is the choices of a question, as every agent's tool takes them.
func (r Reply) options() (options []map[string]string) {
	for _, choice := range r.Choices {
		options = append(options, map[string]string{"label": choice, "description": "Use it"})
	}
	return options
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
