package pi

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// Events reads a session file in the order of its lines. A branch that a person
// left with /tree is read too, because what it did to the files still stands.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	d := decoder{forward: order != agent.NewestFirst, dir: readHeader(s.Path).Dir}
	stopped := false
	skipped, err = transcript.Read(s.Path, order, d.decode, func(e agent.Event) bool {
		stopped = !yield(e)
		return !stopped
	})
	if !stopped {
		transcript.Yield(d.held, order, yield)
	}
	return skipped, err
}

// decoder turns lines into events.
type decoder struct {
	forward bool
	// dir is what relative paths start from.
	dir string
	// pi records every failed call. Before it tries again, it adds a line that takes that call
	// out of the context. held is a failure that waits for the next line to show whether it
	// stands. From the end, withdrawn is the id that the last such line named.
	held              []agent.Event
	heldID, withdrawn string
}

func (d *decoder) decode(record transcript.Object) ([]agent.Event, bool) {
	if record.Text("type") == "context_edit" {
		d.withdrawn = record.Text("targetId")
		if d.withdrawn == d.heldID {
			d.held = nil
		}
	}
	before := d.held
	d.held = nil

	events, ok := d.entry(record)
	at := record.Get("timestamp").Time()
	for i := range events {
		events[i].At = at
	}
	if n := len(events) - 1; n >= 0 && events[n].Kind == agent.Failure {
		switch id := record.Text("id"); {
		case d.forward:
			d.held, d.heldID, events = events[n:], id, events[:n]
		case id == d.withdrawn:
			events = events[:n]
		}
	}
	return append(before, events...), ok
}

func (d *decoder) entry(record transcript.Object) ([]agent.Event, bool) {
	switch entryType := record.Text("type"); entryType {
	case "":
		return nil, false
	case "session":
		return []agent.Event{{Dir: record.Text("cwd")}}, true
	case "message":
		message := transcript.Members(record.Get("message"))
		return d.message(message, record.Text("id")), message != nil
	case "model_change":
		return []agent.Event{{Model: record.Text("modelId")}}, true
	case "compaction":
		return []agent.Event{{Kind: agent.Compaction, Text: record.Text("summary")}}, true
	case "thinking_level_change", "usage", "context_edit", "branch_summary", "custom", "custom_message", "label", "session_info":
		return nil, true
	default:
		return []agent.Event{transcript.Unfamiliar(entryType)}, true
	}
}

func (d *decoder) message(message transcript.Object, id string) []agent.Event {
	switch role := message.Text("role"); role {
	case "user":
		return []agent.Event{{Kind: agent.Prompt, Text: textOf(message.Get("content"))}}
	case "assistant":
		return d.response(message, id)
	case "toolResult":
		tool := agent.Tool{ID: message.Text("toolCallId"), Name: message.Text("toolName"), Outcome: agent.Succeeded}
		if message.Get("isError").Bool() {
			tool.Outcome = agent.Failed
		}
		return []agent.Event{{Kind: agent.ToolResult, Tool: tool, Text: textOf(message.Get("content"))}}
	case "bashExecution":
		return []agent.Event{{Kind: agent.Command, Text: "!" + message.Text("command")}}
	case "system":
		// Only the first one lists every tool. Later ones say what has changed.
		if !message.Get("sections").Get("preamble").Exists() {
			return nil
		}
		var tools []string
		for _, tool := range message.Get("toolsAdded").ForEach {
			tools = append(tools, tool.Get("name").Str)
		}
		return []agent.Event{{Mode: modeOf(tools)}}
	case "custom", "branchSummary", "compactionSummary":
		return nil
	default:
		return []agent.Event{transcript.Unfamiliar("message/" + role)}
	}
}

// response reads one answer of the model's, and how it ended.
func (d *decoder) response(message transcript.Object, id string) []agent.Event {
	usage := message.Get("usage")
	base := agent.Event{Response: id, Model: message.Text("model"), Context: inputOf(usage), Output: transcript.Count(usage.Get("output"))}
	var events []agent.Event
	add := func(kind agent.Kind, text string, tool agent.Tool) {
		e := base
		e.Kind, e.Text, e.Tool = kind, text, tool
		if kind == agent.Failure {
			e.Cause = failure.Cause(text)
		}
		events = append(events, e)
	}
	if text := textOf(message.Get("content")); strings.TrimSpace(text) != "" {
		add(agent.Reply, text, agent.Tool{})
	}
	for _, block := range message.Get("content").ForEach {
		if block.Get("type").Str == "toolCall" {
			add(agent.ToolCall, "", d.toolCall(block))
		}
	}
	switch message.Text("stopReason") {
	case "stop", "length":
		add(agent.TurnEnd, "", agent.Tool{})
	case "aborted":
		add(agent.Interrupt, "", agent.Tool{})
	case "error":
		add(agent.Failure, cmp.Or(message.Text("errorMessage"), "Unknown error"), agent.Tool{})
	}
	return events
}

func (d *decoder) toolCall(block gjson.Result) agent.Tool {
	tool := agent.Tool{ID: block.Get("id").Str, Name: block.Get("name").Str}
	switch path := block.Get("arguments.path").Str; {
	case tool.Name == "bash":
		tool.Command = block.Get("arguments.command").Str
	case (tool.Name == "edit" || tool.Name == "write") && path != "":
		tool.Files = []string{agent.Within(d.dir, path)}
	}
	return tool
}

// textOf reads a message's content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, block := range content.ForEach {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		}
	}
	return strings.Join(texts, "\n")
}

func inputOf(usage gjson.Result) int {
	return transcript.Count(usage.Get("input")) + transcript.Count(usage.Get("cacheRead")) + transcript.Count(usage.Get("cacheWrite"))
}

// Reports has the cost, which pi works out from its list of prices.
func (Agent) Reports() agent.Reports {
	return agent.Reports{Cost: true, CostFix: "give the model a cost in pi's models.json"}
}

// Usage adds up every line that has one: replies, compactions, and tools that call a model themselves.
func (Agent) Usage(s agent.Session, _ time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	var found agent.Usage
	var record transcript.Object
	err := jsonl.Follow(s.Path, &cursor.File(s.Path).Offset, func(line []byte) {
		if !record.Read(string(line)) {
			return
		}
		usage := record.Get("usage")
		if !usage.Exists() {
			usage = record.Get("message").Get("usage")
		}
		if tokens := inputOf(usage) + transcript.Count(usage.Get("output")); tokens > 0 {
			// A fork copies lines with their ids and times, so those count once.
			found.Responses = append(found.Responses, agent.Response{
				ID: record.Text("id") + record.Text("timestamp"), At: record.Get("timestamp").Time(),
				Tokens: int64(tokens), USD: usage.Get("cost.total").Num,
			})
		}
	})
	return found, err
}
