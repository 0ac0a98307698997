package mock

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// anthropic is the Messages API, which Claude Code, opencode, pi and Copilot CLI use.
type anthropic struct{}

// blocks is a message's content, which may also be a bare string.
type blocks []struct{ Type, Text string }

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(fill(`[{"type":"text","text":$}]`, json.RawMessage(data)))
	}
	type plain blocks
	return json.Unmarshal(data, (*plain)(b))
}

func (b blocks) text() (all string) {
	for _, block := range b {
		all += block.Text
	}
	return all
}

func (anthropic) read(body []byte, into *Request) error {
	var call struct {
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content blocks
		}
	}
	if err := json.Unmarshal(body, &call); err != nil {
		return err
	}
	for _, tool := range call.Tools {
		into.Tools = append(into.Tools, tool.Name)
	}
	replied := false
	for _, message := range call.Messages {
		for _, block := range message.Content {
			switch {
			case message.Role == "assistant":
				replied = block.Type == "text"
			case block.Type != "tool_result":
				into.said(block.Text, replied)
				replied = false
			}
		}
	}
	return nil
}

func (anthropic) limit(header http.Header, reply Reply) string {
	resetsAt, window := reply.ResetsAt, "five_hour"
	if reply.Weekly {
		window = "seven_day"
	}
	header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", window)
	header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(resetsAt.Unix(), 10))
	header.Set("Retry-After", strconv.Itoa(int(time.Until(resetsAt).Seconds())+1))
	return `{"type":"error","error":{"type":"rate_limit_error","message":"This request would exceed your account's rate limit. Please try again later."}}`
}

// toolCall words a reply as a call to one of the tools on offer, which each agent names in its own way.
func toolCall(offered []string, reply Reply) (tool, input string) {
	shell, write, path, content, ask := "bash", "write", "filePath", "content", "question" // opencode
	switch {
	case slices.Contains(offered, "Bash"): // Claude Code
		shell, write, path, ask = "Bash", "Write", "file_path", "AskUserQuestion"
	case slices.Contains(offered, "create"): // Copilot CLI
		write, path, content = "create", "path", "file_text"
	case !slices.Contains(offered, "glob"): // pi
		path = "path"
	}
	switch {
	case reply.Command != "":
		return shell, fill(`{"command":$,"description":"Run the next step"}`, reply.Command)
	case reply.File != "":
		return write, fill(`{$:$,$:$}`, path, reply.File, content, reply.Text)
	case reply.Choices != nil:
		return ask, fill(`{"questions":[{"question":$,"header":"Choice","multiSelect":false,"options":$}]}`, reply.Text, reply.options())
	}
	return reply.Tool, string(reply.Input)
}

func (anthropic) answer(out stream, request Request, reply Reply) {
	tool, input := toolCall(request.Tools, reply)
	var call struct{ Model string }
	_ = json.Unmarshal([]byte(request.Body), &call)
	out.event("message_start", `{"type":"message_start","message":{"id":$,"type":"message","role":"assistant","model":$,"content":[],"stop_reason":null,"usage":{"input_tokens":$,"cache_read_input_tokens":$,"cache_creation_input_tokens":0,"output_tokens":1}}}`,
		"msg_"+out.id, call.Model, freshTokens, reply.Tokens-freshTokens)
	stop := "end_turn"
	if tool != "" {
		stop = "tool_use"
		out.event("content_block_start", `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":$,"name":$,"input":{}}}`, "toolu_"+out.id, tool)
		out.event("content_block_delta", `{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":$}}`, input)
	} else {
		out.event("content_block_start", `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
		out.event("content_block_delta", `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":$}}`, reply.Text)
	}
	out.event("content_block_stop", `{"type":"content_block_stop","index":0}`)
	// Claude Code's auto mode wants the server's verdict on each tool call.
	safe := fill(`[{"type":"dangerous_tool_use","status":{"type":"available","tool_uses":{$:{"type":"evaluated","outcome":"not_flagged"}}}}]`, "toolu_"+out.id)
	out.event("message_delta", `{"type":"message_delta","delta":{"stop_reason":$,"stop_sequence":null,"safeguard_results":$},"usage":{"output_tokens":$}}`,
		stop, json.RawMessage(safe), outputTokens)
	out.event("message_stop", `{"type":"message_stop"}`)
}
