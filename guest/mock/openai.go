package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// openai is the Responses API, which Codex uses.
type openai struct{}

func (openai) read(body []byte, into *Request) error {
	var call struct {
		Text  struct{ Format *struct{} }
		Input []struct {
			Type, Role      string
			Content, Output blocks
			Tools           []struct{ Name string }
		}
	}
	// A chore is offered the tools too, but asks for JSON.
	if err := json.Unmarshal(body, &call); err != nil || call.Text.Format != nil {
		return err
	}
	replied := false
	for _, item := range call.Input {
		switch {
		case item.Type == "additional_tools":
			for _, tool := range item.Tools {
				into.Tools = append(into.Tools, tool.Name)
			}
		case item.Role == "assistant":
			replied = true
		case strings.HasSuffix(item.Type, "_call_output"):
			into.Results = append(into.Results, item.Output.text())
		case item.Role != "":
			into.said(item.Content.text(), replied)
			replied = false
		}
	}
	return nil
}

func (openai) refuse(w http.ResponseWriter, reply Reply) {
	problem := fill(`{"error":{"type":"server_error","message":$}}`, http.StatusText(reply.Status))
	if reply.Status == http.StatusTooManyRequests {
		w.Header().Set("X-Codex-Primary-Used-Percent", "100")
		w.Header().Set("X-Codex-Primary-Window-Minutes", "300")
		w.Header().Set("X-Codex-Primary-Reset-At", strconv.FormatInt(reply.ResetsAt.Unix(), 10))
		problem = fill(`{"error":{"type":"usage_limit_reached","message":"The usage limit has been reached","plan_type":"plus","resets_at":$}}`, reply.ResetsAt.Unix())
	}
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, problem)
}

func (openai) answer(out stream, _ Request, reply Reply) {
	// Codex's shell and patch tools are called from a script.
	var script string
	switch {
	case reply.Escalate:
		script = fill(`text(await tools.exec_command({cmd: $, sandbox_permissions: "require_escalated", justification: "May I run this outside the sandbox?"}))`, reply.Command)
	case reply.Command != "":
		script = fill(`text(await tools.exec_command({cmd: $}))`, reply.Command)
	case reply.File != "":
		added := strings.ReplaceAll(strings.TrimSuffix(reply.Text, "\n"), "\n", "\n+")
		script = fill(`text(await tools.apply_patch($))`, "*** Begin Patch\n*** Add File: "+reply.File+"\n+"+added+"\n*** End Patch")
	}
	out.event("response.created", `{"type":"response.created","response":{"id":$}}`, "resp_"+out.id)
	switch {
	case script != "":
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":$,"name":"exec","input":$}}`, "call_"+out.id, script)
	case reply.Tool != "":
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"function_call","call_id":$,"name":$,"arguments":$}}`, "call_"+out.id, reply.Tool, reply.Input)
	default:
		out.event("response.output_item.added", `{"type":"response.output_item.added","item":{"type":"message","role":"assistant","phase":"final_answer","id":$,"content":[]}}`, "msg_"+out.id)
		for word := range reply.words {
			out.event("response.output_text.delta", `{"type":"response.output_text.delta","delta":$}`, word)
		}
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"message","role":"assistant","phase":"final_answer","id":$,"content":[{"type":"output_text","text":$}]}}`, "msg_"+out.id, reply.Text)
	}
	out.event("response.completed", `{"type":"response.completed","response":{"id":$,"usage":{"input_tokens":$,"input_tokens_details":{"cached_tokens":$},"output_tokens":20,"total_tokens":$}}}`,
		"resp_"+out.id, reply.Tokens, reply.Tokens-1000, reply.Tokens+20)
}
