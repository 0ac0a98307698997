package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// anthropic is the Messages API, which Claude Code and opencode use.
type anthropic struct{}

// blocks is a message's content, which may also be a bare string.
type blocks []struct {
	Type, Text string
	Content    blocks
}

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
			case block.Type == "tool_result":
				into.Results = append(into.Results, block.Content.text())
			default:
				into.said(block.Text, replied)
				replied = false
			}
		}
	}
	return nil
}

func (anthropic) refuse(w http.ResponseWriter, reply Reply) {
	kind, message := "api_error", http.StatusText(reply.Status)
	switch reply.Status {
	case http.StatusTooManyRequests:
		kind, message = "rate_limit_error", "This request would exceed your account's rate limit. Please try again later."
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reply.ResetsAt.Unix(), 10))
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Until(reply.ResetsAt).Seconds())+1))
	case http.StatusUnauthorized:
		kind, message = "authentication_error", "Invalid authentication credentials"
	case 529:
		kind, message = "overloaded_error", "Overloaded"
	}
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, fill(`{"type":"error","error":{"type":$,"message":$}}`, kind, message))
}

func (anthropic) answer(out stream, request Request, reply Reply) {
	shell, write, path := "Bash", "Write", "file_path"
	if slices.Contains(request.Tools, "bash") {
		shell, write, path = "bash", "write", "filePath" // opencode's names
	}
	switch {
	case reply.Command != "":
		reply.Tool, reply.Input = shell, fill(`{"command":$,"description":"Run the next step"}`, reply.Command)
	case reply.File != "":
		reply.Tool, reply.Input = write, fill(`{$:$,"content":$}`, path, reply.File, reply.Text)
	}
	var call struct{ Model string }
	_ = json.Unmarshal([]byte(request.Body), &call)
	out.event("message_start", `{"type":"message_start","message":{"id":$,"type":"message","role":"assistant","model":$,"content":[],"stop_reason":null,"usage":{"input_tokens":1000,"cache_read_input_tokens":$,"cache_creation_input_tokens":0,"output_tokens":1}}}`,
		"msg_"+out.id, call.Model, reply.Tokens-1000)
	stop := "end_turn"
	if reply.Tool != "" {
		stop = "tool_use"
		out.event("content_block_start", `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":$,"name":$,"input":{}}}`, "toolu_"+out.id, reply.Tool)
		out.event("content_block_delta", `{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":$}}`, reply.Input)
	} else {
		out.event("content_block_start", `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
		for word := range reply.words {
			out.event("content_block_delta", `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":$}}`, word)
		}
	}
	out.event("content_block_stop", `{"type":"content_block_stop","index":0}`)
	out.event("message_delta", `{"type":"message_delta","delta":{"stop_reason":$,"stop_sequence":null},"usage":{"output_tokens":20}}`, stop)
	out.event("message_stop", `{"type":"message_stop"}`)
}
