package opencode

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// addTool adds a call and, once there is one, its result.
func (m *message) addTool(part transcript.Object, created time.Time) {
	state := transcript.Members(part.Get("state"))
	input, metadata, status := state.Get("input"), state.Get("metadata"), state.Get("status").Str
	m.callsTools = m.callsTools || !part.Get("metadata").Get("providerExecuted").Bool()
	call := agent.Tool{ID: part.Get("callID").Str, Name: part.Get("tool").Str}
	result := call
	switch call.Name {
	case "bash", "shell":
		call.Command, call.Dir = input.Get("command").Str, input.Get("workdir").Str
	case "edit", "multiedit", "write":
		call.Files = paths(input.Get("filePath"))
	case "task":
		call.Delegates = true
	case "apply_patch":
		for _, file := range metadata.Get("files").ForEach {
			call.Files = append(call.Files, paths(file.Get("filePath"), file.Get("movePath"))...)
		}
	}
	started := timeOr(state.Get("time").Get("start"), created)
	m.add(agent.ToolCall, started, "").Tool = call
	if status != "completed" && status != "error" {
		return
	}

	// A command that timed out has a null exit code. One run in shell mode has none at all.
	switch exited := metadata.Get("exit").Exists(); {
	case status == "error" || exited && metadata.Get("exit").Raw != "0":
		result.Outcome = agent.Failed
	case metadata.Get("background").Bool() || call.Command != "" && !exited:
		result.Outcome = agent.Unsettled
	default:
		result.Outcome = agent.Succeeded
	}
	output, problem := state.Get("output"), state.Get("error")
	if status == "error" {
		output = problem
	}
	m.add(agent.ToolResult, timeOr(state.Get("time").Get("end"), started), output.Str).Tool = result
	// A refusal that comes with feedback reads otherwise, and the turn goes on.
	m.refused = m.refused || wording.Has(problem.Str, "The user rejected permission to use this specific tool call.", "The user dismissed this question")
}

func paths(values ...gjson.Result) []string {
	var found []string
	for _, value := range values {
		if path := value.Str; path != "" {
			found = append(found, path)
		}
	}
	return found
}
