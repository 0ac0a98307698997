package codex

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

func (d *decoder) modelItem(payload gjson.Result) bool {
	switch payload.Get("type").Str {
	case "message":
		if payload.Get("role").Str == "assistant" {
			if reply := joinTexts(payload.Get("content")); reply != "" {
				d.add(agent.Event{Kind: agent.Reply, Text: reply})
			}
		}
	case "function_call", "custom_tool_call", "local_shell_call":
		return d.payload.Read(payload.Raw) && d.call()
	case "function_call_output", "custom_tool_call_output":
		return d.payload.Read(payload.Raw) && d.result()
	case "web_search_call":
		d.add(agent.Event{Kind: agent.ToolCall, Tool: agent.Tool{ID: payload.Get("id").Str, Name: "web_search"}})
	case "":
		return false
	}
	return true
}

// arguments are JSON inside a string.
func (d *decoder) arguments() gjson.Result {
	if text := d.payload.Text("arguments"); text != "" {
		return gjson.Parse(text)
	}
	return d.payload.Get("action")
}

func (d *decoder) call() bool {
	tool := agent.Tool{ID: d.payload.Text("call_id"), Name: cmp.Or(d.payload.Text("name"), "local_shell")}
	if tool.ID == "" {
		return false
	}
	switch tool.Name {
	case "apply_patch":
		tool.Files, tool.Deleted = transcript.PatchedFiles(cmp.Or(d.payload.Text("input"), d.arguments().Get("input").Str), d.dir)
	case "exec_command", "shell", "shell_command", "container.exec", "local_shell":
		args := d.arguments()
		tool.Command = cmp.Or(args.Get("cmd").Str, args.Get("command").Str, commandLine(args.Get("command")))
		tool.Dir = cmp.Or(args.Get("workdir").Str, args.Get("working_directory").Str)
		if strings.Contains(tool.Command, "apply_patch") {
			tool.Files, tool.Deleted = transcript.PatchedFiles(tool.Command, agent.Within(d.dir, tool.Dir))
		}
	case "exec":
		if d.forward && !d.paginated {
			d.script(&tool, d.payload.Text("input"))
		}
	case "write_stdin":
		d.running.expect(tool.ID, d.running.byTerminal[d.arguments().Get("session_id").String()])
	case "wait":
		d.running.expect(tool.ID, d.running.byCell[d.arguments().Get("cell_id").String()])
	case "spawn_agent":
		tool.Delegates = true
	}
	d.add(agent.Event{Kind: agent.ToolCall, Tool: tool})
	return true
}

func (d *decoder) script(tool *agent.Tool, script string) {
	commands, dir := scriptCommands(script)
	if len(commands) == 0 {
		d.running.expect(tool.ID, d.running.byTerminal[polledTerminal(script)])
		return
	}
	tool.Command, tool.Dir = strings.Join(commands, "\n"), dir
	d.running.expect(tool.ID, &command{callID: strings.Clone(tool.ID), scripted: len(commands)})
}

// commandLine reads an argument list, less any shell around it.
func commandLine(list gjson.Result) string {
	var argv []string
	for _, word := range list.ForEach {
		argv = append(argv, word.Str)
	}
	if len(argv) == 3 && strings.HasSuffix(argv[0], "sh") && (argv[1] == "-lc" || argv[1] == "-c") {
		return argv[2]
	}
	return shellquote.Join(argv...)
}

func (d *decoder) result() bool {
	id, output := d.payload.Text("call_id"), d.payload.Get("output")
	if id == "" || !output.Exists() {
		return false
	}
	said := readOutput(output)
	if d.subagents != nil && strings.HasPrefix(said.output, `{"agent_id":`) {
		d.addSubagent(gjson.Get(said.output, "agent_id").Str)
	}
	switch {
	case d.forward:
		if result, isNews := d.running.settle(id, said); isNews {
			d.add(result)
		}
	case said.terminal == "":
		d.add(agent.Event{Kind: agent.ToolResult, Text: said.output, Tool: agent.Tool{ID: id, Outcome: said.outcome()}})
	}
	return true
}

// addSubagent finds a subagent's rollout, which is filed under the day that it began.
func (d *decoder) addSubagent(id string) {
	sessions := filepath.Join(d.path, "../../../..")
	for _, day := range []string{filepath.Join(sessions, d.at.Local().Format("2006/01/02")), filepath.Dir(d.path)} {
		entries, _ := os.ReadDir(day)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), "-"+id+".jsonl") {
				d.subagents.Add(agent.Session{Path: filepath.Join(day, entry.Name())})
			}
		}
	}
}

// isNested knows the id of a tool that a script called. The model's side records
// only the script, so these are taken from the interface's side.
func isNested(id string) bool { return strings.HasPrefix(id, "exec-") }

func (d *decoder) nestedCommand(item transcript.Object) {
	outcome := agent.Unsettled
	switch code, status := item.Get("exit_code"), item.Text("status"); {
	case code.Raw == "0" && status != "failed":
		outcome = agent.Succeeded
	case code.Type == gjson.Number || status == "failed" || status == "declined":
		outcome = agent.Failed
	}
	tool := agent.Tool{ID: item.Get("id").Str, Name: "exec_command", Command: commandLine(item.Get("command")), Dir: item.Get("cwd").Str}
	if uri, err := url.Parse(tool.Dir); err == nil && uri.Scheme == "file" {
		tool.Dir = uri.Path
	}
	d.callAndResult(tool, outcome, item.Get("aggregated_output").Str)
}

func (d *decoder) nestedPatch(id string, patch gjson.Result, applied bool) {
	tool := agent.Tool{ID: id, Name: "apply_patch"}
	for path, change := range patch.Get("changes").ForEach {
		tool.Files = append(tool.Files, agent.Within(d.dir, path.Str))
		if change.Get("type").Str == "delete" {
			tool.Deleted = append(tool.Deleted, agent.Within(d.dir, path.Str))
		}
		if moved := change.Get("move_path").Str; moved != "" {
			tool.Files = append(tool.Files, agent.Within(d.dir, moved))
		}
	}
	outcome := agent.Failed
	if applied {
		outcome = agent.Succeeded
	}
	d.callAndResult(tool, outcome, patch.Get("stdout").Str+patch.Get("stderr").Str)
}

func (d *decoder) callAndResult(tool agent.Tool, outcome agent.Outcome, output string) {
	belated := tool.Command != "" // a command may be left running in a background terminal
	d.add(agent.Event{Kind: agent.ToolCall, Belated: belated, Tool: tool})
	d.add(agent.Event{Kind: agent.ToolResult, Belated: belated, Text: output, Tool: agent.Tool{ID: tool.ID, Outcome: outcome}})
}
