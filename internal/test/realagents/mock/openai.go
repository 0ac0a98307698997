package mock

import (
	"encoding/json"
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
			Type, Role string
			Content    blocks
			Tools      []struct{ Name string }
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
		case item.Role != "":
			into.said(item.Content.text(), replied)
			replied = false
		}
	}
	return nil
}

func (openai) limit(header http.Header, reply Reply) string {
	resetsAt, minutes := reply.ResetsAt, "300"
	if reply.Weekly {
		minutes = "10080"
	}
	header.Set("X-Codex-Primary-Used-Percent", "100")
	header.Set("X-Codex-Primary-Window-Minutes", minutes)
	header.Set("X-Codex-Primary-Reset-At", strconv.FormatInt(resetsAt.Unix(), 10))
	return fill(`{"error":{"type":"usage_limit_reached","message":"The usage limit has been reached","plan_type":"plus","resets_at":$}}`, resetsAt.Unix())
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
	case reply.Choices != nil:
		arguments := fill(`{"questions":[{"id":"choice","header":"Choice","question":$,"options":$}]}`, reply.Text, reply.options())
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"function_call","call_id":$,"name":"request_user_input","arguments":$}}`, "call_"+out.id, arguments)
	case script != "":
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":$,"name":"exec","input":$}}`, "call_"+out.id, script)
	default:
		out.event("response.output_item.added", `{"type":"response.output_item.added","item":{"type":"message","role":"assistant","phase":"final_answer","id":$,"content":[]}}`, "msg_"+out.id)
		out.event("response.output_text.delta", `{"type":"response.output_text.delta","delta":$}`, reply.Text)
		out.event("response.output_item.done", `{"type":"response.output_item.done","item":{"type":"message","role":"assistant","phase":"final_answer","id":$,"content":[{"type":"output_text","text":$}]}}`, "msg_"+out.id, reply.Text)
	}
	out.event("response.completed", `{"type":"response.completed","response":{"id":$,"usage":{"input_tokens":$,"input_tokens_details":{"cached_tokens":$},"output_tokens":$,"total_tokens":$}}}`,
		"resp_"+out.id, reply.Tokens, reply.Tokens-freshTokens, outputTokens, reply.Tokens+outputTokens)
}
