package gemini

import (
	"cmp"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const shellTool = "run_shell_command"

// toolEvents reads a call, which is recorded together with its result once it is over.
func toolEvents(f transcript.Object, base agent.Event) []agent.Event {
	tool, args := agent.Tool{ID: f.Get("id").Str, Name: f.Get("name").Str}, f.Get("args")
	ended := cmp.Or(f.Get("timestamp").Time(), base.At)
	call, result := base, base
	call.Kind, call.Tool = agent.ToolCall, tool
	result.Kind, result.Tool, result.At = agent.ToolResult, tool, ended

	response := transcript.Members(f.Get("result").Get("0.functionResponse.response"))
	output := cmp.Or(response.Text("output"), response.Text("error"))
	output = strings.TrimSuffix(strings.TrimPrefix(output, "<untrusted_context>\n"), "\n</untrusted_context>")
	result.Text, result.Tool.Outcome = output, agent.Succeeded
	call.Tool.Delegates = f.Text("agentId") != ""
	switch tool.Name {
	case shellTool:
		call.Tool.Command = args.Get("command").Str
		call.Tool.Dir = cmp.Or(args.Get("dir_path").Str, args.Get("directory").Str)
		result.Text, result.Tool.Outcome = shellResult(output)
		if args.Get("is_background").Bool() && result.Tool.Outcome == agent.Succeeded {
			result.Tool.Outcome = agent.Unsettled
		}
	case "replace", "write_file":
		if path := args.Get("file_path").Str; path != "" {
			call.Tool.Files = []string{path}
		}
	}

	switch f.Get("status").Str {
	case "success":
	case "error":
		result.Tool.Outcome = agent.Failed
	case "cancelled":
		result.Tool.Outcome = agent.Unsettled
		return []agent.Event{call, result, {Kind: agent.Interrupt, At: ended}}
	default:
		return []agent.Event{call}
	}
	return []agent.Event{call, result}
}

// shellResult parts a command's output from the lines that Gemini CLI adds
// under it. A call's status is "success" whatever the command's exit code, and
// newer versions leave out a code of 0.
func shellResult(text string) (string, agent.Outcome) {
	start := text
	// Without its usual start or end it was summarised, or is still running.
	outcome := agent.Unsettled
	if wording.Starts(start, "Output: ", "Command: ") {
		outcome = agent.Succeeded
	}
	var failed, detached bool
	for _, label := range []string{"Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"} {
		cut := strings.LastIndexByte(text, '\n')
		detail, found := strings.CutPrefix(text[cut+1:], label)
		if !found {
			continue
		}
		text, outcome = text[:max(cut, 0)], agent.Succeeded
		if detail != "(none)" && detail != "0" {
			failed = failed || label == "Signal: " || label == "Exit Code: "
			detached = detached || label == "Background PIDs: "
		}
	}
	if strings.HasPrefix(text, "Command: ") {
		if _, output, found := strings.Cut(text, "\nOutput: "); found {
			text = output
		}
	}
	switch text = strings.TrimPrefix(text, "Output: "); {
	case failed || strings.HasPrefix(start, "Command was automatically cancelled"):
		return text, agent.Failed
	case detached || wording.Starts(start, "Command was cancelled", "Command is running", "Command moved"):
		return text, agent.Unsettled
	default:
		return text, outcome
	}
}
