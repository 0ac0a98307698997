package mock

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// anthropic is the Messages API, which Claude Code and opencode use.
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

func (anthropic) limit(header http.Header, resetsAt time.Time) string {
	header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(resetsAt.Unix(), 10))
	header.Set("Retry-After", strconv.Itoa(int(time.Until(resetsAt).Seconds())+1))
	return `{"type":"error","error":{"type":"rate_limit_error","message":"This request would exceed your account's rate limit. Please try again later."}}`
}

func (anthropic) answer(out stream, request Request, reply Reply) {
	shell, write, path := "Bash", "Write", "file_path"
	if slices.Contains(request.Tools, "bash") {
		shell, write, path = "bash", "write", "filePath" // opencode's names
	}
	var tool, input string
	switch {
	case reply.Command != "":
		tool, input = shell, fill(`{"command":$,"description":"Run the next step"}`, reply.Command)
	case reply.File != "":
		tool, input = write, fill(`{$:$,"content":$}`, path, reply.File, reply.Text)
	}
	var call struct{ Model string }
	_ = json.Unmarshal([]byte(request.Body), &call)
	out.event("message_start", `{"type":"message_start","message":{"id":$,"type":"message","role":"assistant","model":$,"content":[],"stop_reason":null,"usage":{"input_tokens":1000,"cache_read_input_tokens":$,"cache_creation_input_tokens":0,"output_tokens":1}}}`,
		"msg_"+out.id, call.Model, reply.Tokens-1000)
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
	out.event("message_delta", `{"type":"message_delta","delta":{"stop_reason":$,"stop_sequence":null},"usage":{"output_tokens":20}}`, stop)
	out.event("message_stop", `{"type":"message_stop"}`)
}
