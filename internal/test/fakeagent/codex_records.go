package fakeagent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

// rollout is a session's file in Codex's form, which it begins at the first
// message and then holds open. With no path it writes nothing.
type rollout struct {
	id, path, policy string
	file             *os.File
	total            tokens
}

type payload struct {
	Type      string    `json:"type,omitempty"`
	ID        string    `json:"id,omitempty"`
	Began     time.Time `json:"timestamp,omitzero"`
	Dir       string    `json:"cwd,omitempty"`
	Version   string    `json:"cli_version,omitempty"`
	Source    string    `json:"source,omitempty"`
	Model     string    `json:"model,omitempty"`
	Policy    string    `json:"approval_policy,omitempty"`
	Window    int       `json:"model_context_window,omitempty"`
	Message   string    `json:"message,omitempty"`
	Role      string    `json:"role,omitempty"`
	Content   []block   `json:"content,omitempty"`
	Name      string    `json:"name,omitempty"`
	CallID    string    `json:"call_id,omitempty"`
	Arguments string    `json:"arguments,omitempty"`
	Output    string    `json:"output,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Info      *counts   `json:"info,omitempty"`
	Error     *payload  `json:"error,omitempty"`
}

type counts struct {
	Total  tokens `json:"total_token_usage"`
	Last   tokens `json:"last_token_usage"`
	Window int    `json:"model_context_window"`
}

type tokens struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

const codexWindow = 258_400

// openRollout writes under CODEX_HOME, and never to a real ~/.codex.
func openRollout(wanted bool) *rollout {
	r := &rollout{id: cmp.Or(argumentAfter("resume"), newSessionID()), policy: "on-request"}
	home := os.Getenv("CODEX_HOME")
	if !wanted || home == "" {
		return r
	}
	r.path = filepath.Join(home, "sessions", time.Now().Format("2006/01/02/rollout-2006-01-02T15-04-05-")+r.id+".jsonl")
	if earlier, _ := filepath.Glob(filepath.Join(home, "sessions/*/*/*/rollout-*-"+r.id+".jsonl")); len(earlier) > 0 {
		r.path, r.file = earlier[0], openRecord(earlier[0], os.O_APPEND)
		r.total = lastTotal(r.path)
	}
	return r
}

type rolloutLine struct {
	At      time.Time `json:"timestamp"`
	Type    string    `json:"type"`
	Payload payload   `json:"payload"`
}

// lastTotal is the running total from which a resumed session counts on.
func lastTotal(path string) (total tokens) {
	for _, line := range readLines[rolloutLine](path) {
		if line.Payload.Info != nil {
			total = line.Payload.Info.Total
		}
	}
	return total
}

func (r *rollout) session() (id, path string) { return r.id, r.path }

func (r *rollout) add(lineType string, p payload) {
	if r.file != nil {
		_ = json.NewEncoder(r.file).Encode(rolloutLine{timestamp(), lineType, p})
	}
}

func (r *rollout) prompt(text string) {
	dir, _ := os.Getwd()
	if r.file == nil && r.path != "" {
		r.file = openRecord(r.path, os.O_APPEND)
		r.add("session_meta", payload{ID: r.id, Began: timestamp(), Dir: dir, Version: "0.169.0", Source: "cli"})
	}
	r.add("event_msg", payload{Type: "task_started", Window: codexWindow})
	r.add("turn_context", payload{Dir: dir, Model: "gpt-6.1-sol", Policy: r.policy})
	r.add("event_msg", payload{Type: "user_message", Message: text})
}

func (r *rollout) count(context int) {
	last := tokens{context, outputTokens, context + outputTokens}
	r.total = tokens{r.total.Input + last.Input, r.total.Output + last.Output, r.total.Total + last.Total}
	r.add("event_msg", payload{Type: "token_count", Info: &counts{r.total, last, codexWindow}})
}

func (r *rollout) call(call *request, context int) {
	name := "request_user_input"
	if call.tool == shellTool {
		name = "shell_command"
	}
	r.add("response_item", payload{Type: "function_call", Name: name, CallID: "call_" + call.id, Arguments: string(call.input)})
	r.count(context)
}

func (r *rollout) result(call *request, output string, failed bool) {
	code := "0"
	if failed {
		code = "1"
	}
	r.add("response_item", payload{Type: "function_call_output", CallID: "call_" + call.id, Output: "Exit code: " + code + "\nWall time: 0 seconds\nOutput:\n" + output})
}

func (r *rollout) reply(text string, context int) {
	if text != "" {
		r.add("response_item", payload{Type: "message", Role: "assistant", Content: []block{{Type: "output_text", Text: text}}})
		r.count(context)
	}
	r.add("event_msg", payload{Type: "task_complete"})
}

func (r *rollout) failure(text string, _ time.Time) {
	r.add("event_msg", payload{Type: "task_complete", Error: &payload{Message: text}})
}

func (r *rollout) interrupt() {
	r.add("event_msg", payload{Type: "turn_aborted", Reason: "interrupted"})
}
func (r *rollout) mode(name string) { r.policy = name }

// Codex keeps no record of these two.
func (*rollout) notice(string) {}
func (*rollout) status(Scene)  {}
