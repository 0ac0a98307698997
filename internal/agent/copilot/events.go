package copilot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// Events reads a log, in which each line has a type and its data.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	return transcript.Read(s.Path, order, parser(order), yield)
}

func parser(order agent.Order) transcript.Parser {
	return func(record transcript.Object) ([]agent.Event, bool) {
		recordType, delegated := record.Text("type"), record.Text("agentId") != ""
		if delegated && (order != agent.Skim || !strings.HasPrefix(recordType, "tool.")) {
			return nil, true
		}
		if slices.Contains(silent, recordType) || strings.HasPrefix(recordType, "model.") {
			return nil, true
		}
		at := record.Get("timestamp").Time()
		events := decode(recordType, transcript.Members(record.Get("data")))
		for i := range events {
			events[i].At, events[i].Delegated = at, delegated
		}
		return events, recordType != ""
	}
}

// silent lists the types that say nothing that the watcher needs. A "turn" in them is one call to the model.
var silent = strings.Fields(`assistant.turn_start assistant.turn_end hook.start hook.end permission.requested permission.completed
	session.info session.warning session.mode_changed session.plan_changed session.compaction_start session.truncation session.shutdown
	session.usage_checkpoint session.workspace_file_changed skill.invoked system.message system.notification
	subagent.started subagent.configured subagent.selected subagent.deselected subagent.completed subagent.failed`)

func decode(recordType string, data transcript.Object) []agent.Event {
	var e agent.Event
	switch recordType {
	case "session.start", "session.resume":
		place := data.Get("context")
		e = agent.Event{Dir: place.Get("cwd").Str, Branch: place.Get("branch").Str, Model: data.Text("selectedModel"), Version: data.Text("copilotVersion")}
	case "session.context_changed":
		e = agent.Event{Dir: data.Text("cwd"), Branch: data.Text("branch")}
	case "session.model_change":
		e.Model = data.Text("newModel")
	case "session.permissions_changed":
		e.Mode = manual
		if data.Get("allowAllPermissions").Bool() {
			e.Mode = allowAll
		}
	case "session.usage_record":
		return context(data.Get("usage"))
	case "user.message":
		if data.Text("source") != "" && data.Text("source") != "user" || data.Get("isAutopilotContinuation").Bool() {
			return nil
		}
		e = agent.Event{Kind: agent.Prompt, Text: data.Text("content")}
	case "assistant.message":
		return reply(data)
	case "session.task_complete":
		return []agent.Event{{Kind: agent.Reply, Text: data.Text("summary")}, {Kind: agent.TurnEnd}}
	case "tool.user_requested":
		e = agent.Event{Kind: agent.Command, Text: "!" + data.Get("arguments").Get("command").Str}
	case "tool.execution_start":
		e = agent.Event{Kind: agent.ToolCall, Tool: toolCall(data)}
	case "tool.execution_complete":
		if data.Get("isUserRequested").Bool() {
			return nil
		}
		e = toolResult(data)
	case "abort":
		e.Kind = agent.Interrupt
	case "session.error":
		e = agent.Event{Kind: agent.Failure, Text: data.Text("message"), Cause: failure.Cause(data.Text("message"))}
	case "session.compaction_complete":
		if !data.Get("success").Bool() {
			return nil
		}
		e = agent.Event{Kind: agent.Compaction, Text: data.Text("summaryContent")}
	default:
		e = transcript.Unfamiliar(recordType)
	}
	return []agent.Event{e}
}

// context reads the size of a call that carried the conversation. The input includes the cache.
func context(usage gjson.Result) []agent.Event {
	if usage.Get("interactionType").Str != "conversation-agent" {
		return nil
	}
	return []agent.Event{{
		Response: usage.Get("apiCallId").Str, Model: usage.Get("model").Str, Window: transcript.Count(usage.Get("maxPromptTokens")),
		Context: transcript.Count(usage.Get("inputTokens")), Output: transcript.Count(usage.Get("outputTokens")),
	}}
}

// reply reads one answer of the model's. One that calls no tool ends the turn.
func reply(data transcript.Object) []agent.Event {
	var events []agent.Event
	if text := data.Text("content"); strings.TrimSpace(text) != "" {
		events = append(events, agent.Event{Kind: agent.Reply, Text: text})
	}
	if !data.Get("toolRequests").Get("0").Exists() && data.Text("phase") != "commentary" {
		events = append(events, agent.Event{Kind: agent.TurnEnd})
	}
	return events
}

func toolCall(data transcript.Object) agent.Tool {
	tool := agent.Tool{ID: data.Text("toolCallId"), Name: data.Text("toolName")}
	switch arguments := data.Get("arguments"); tool.Name {
	case "bash":
		tool.Command = arguments.Get("command").Str
	case "create", "edit":
		if path := arguments.Get("path").Str; path != "" {
			tool.Files = []string{path}
		}
	case "apply_patch":
		tool.Files, tool.Deleted = transcript.PatchedFiles(cmp.Or(arguments.Str, arguments.Get("input").Str), "")
	case "task":
		tool.Delegates = true
	}
	return tool
}

// hookNote starts what Copilot CLI adds to a result when a hook has something to say.
const hookNote = "\n\nTool \""

// toolResult goes by a command's exit status, since its "success" only means that the command was started.
func toolResult(data transcript.Object) agent.Event {
	text := cmp.Or(data.Get("result").Get("content").Str, data.Get("error").Get("message").Str)
	if i := strings.LastIndex(text, hookNote); i >= 0 && strings.Contains(text[i:], "guidance from postToolUse hooks") {
		text = text[:i]
	}
	tool := agent.Tool{ID: data.Text("toolCallId"), Outcome: agent.Succeeded}
	switch status := data.Get("shellExecution").Get("exitCode"); {
	case !data.Get("success").Bool() || status.Int() != 0:
		tool.Outcome = agent.Failed
	case !status.Exists() && data.Get("toolTelemetry").Get("properties.executionMode").Exists():
		tool.Outcome = agent.Unsettled // the command still runs
	}
	return agent.Event{Kind: agent.ToolResult, Tool: tool, Text: text}
}

// Reports nothing but tokens: Copilot CLI counts cost in credits, not in dollars.
func (Agent) Reports() agent.Reports { return agent.Reports{} }

// Usage adds up every call to a model, those of subagents and compactions too.
func (Agent) Usage(s agent.Session, _ time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	var found agent.Usage
	var record transcript.Object
	err := jsonl.Follow(s.Path, &cursor.File(s.Path).Offset, func(line []byte) {
		if !record.Read(string(line)) || record.Text("type") != "session.usage_record" {
			return
		}
		usage := record.Get("data").Get("usage")
		found.Responses = append(found.Responses, agent.Response{
			ID: cmp.Or(usage.Get("apiCallId").Str, record.Text("id")), At: record.Get("timestamp").Time(),
			Tokens: int64(transcript.Count(usage.Get("inputTokens")) + transcript.Count(usage.Get("outputTokens"))),
		})
	})
	return found, err
}
