package claude

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// The two tools whose dialogs are not permissions.
const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"
)

// hookDialogs offers the one dialog that a PermissionRequest hook is run for.
func hookDialogs(ctx context.Context, call agent.HookCall, offer agent.Offer) error {
	tool, input := call.Input.Get("tool_name").Str, call.Input.Get("tool_input")
	if tool == "" || !input.IsObject() {
		return errors.New("the hook was given no tool call")
	}
	dialog := agent.OpenDialog{Kind: agent.PermissionDialog, Tool: tool, Text: agent.DescribeInput(input, "")}
	switch tool {
	case "Bash":
		dialog.Text = agent.DescribeInput(input, "command", "description", "timeout")
	case questionTool:
		dialog = agent.QuestionsDialog(tool, input.Get("questions").Array())
	case planTool:
		dialog.Kind, dialog.Text = agent.PlanDialog, input.Get("plan").Str
		if dialog.Text == "" {
			dialog.CannotAllow = "Claude Code did not pass on the plan's text"
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closed := dialogClosed(call)
	go func() {
		for ctx.Err() == nil && !closed() {
			time.Sleep(agent.DialogPoll)
		}
		cancel()
	}()
	dialog.Call = hookCall(call.Input)
	dialog.Reply = func(reply agent.DialogReply) error {
		if closed() {
			return errors.New("the dialog was answered at the keyboard")
		}
		var answer permissionAnswer
		answer.Output.Event, answer.Output.Decision = permissionEvent, decide(tool, input, reply)
		return json.NewEncoder(call.Out).Encode(answer)
	}
	return offer(ctx, dialog)
}

// dialogClosed returns a check of whether the status file has said "waiting" and
// now says something else. After a Yes at the keyboard that is the only sign,
// until the tool has finished.
func dialogClosed(call agent.HookCall) func() bool {
	var waited atomic.Bool
	return func() bool {
		before := waited.Load()
		st, _ := statusOf(configDir(call.Env), call.Agent)
		if st.live == agent.Blocked {
			waited.Store(true)
		}
		return before && (st.live == agent.Working || st.live == agent.Idle)
	}
}

// hookCall names a tool call, since a PermissionRequest has no id for it.
func hookCall(in gjson.Result) string {
	tool, input := in.Get("tool_name").Str, in.Get("tool_input").Value()
	if tool == questionTool || tool == planTool {
		input = nil // the answer changes it
	}
	sorted, _ := json.Marshal(input)
	return fmt.Sprintf("%s %s %x", in.Get("agent_id").Str, tool, sha256.Sum256(sorted))
}

type permissionAnswer struct {
	Output struct {
		Event    string   `json:"hookEventName"`
		Decision decision `json:"decision"`
	} `json:"hookSpecificOutput"`
}

type decision struct {
	Behavior string                     `json:"behavior"`
	Message  string                     `json:"message,omitempty"`
	Input    map[string]json.RawMessage `json:"updatedInput,omitempty"`
	Updates  json.RawMessage            `json:"updatedPermissions,omitempty"`
}

// toManualMode goes with a plan's approval, which would otherwise let every edit through unasked.
const toManualMode = `[{"type":"setMode","mode":"default","destination":"session"}]`

func decide(tool string, input gjson.Result, reply agent.DialogReply) decision {
	if !reply.Allow {
		return decision{Behavior: "deny", Message: reply.Refusal()}
	}
	d := decision{Behavior: "allow"}
	// These two tools ignore an allow that does not hand their input back.
	switch tool {
	case questionTool:
		answers := map[string]string{}
		for _, question := range input.Get("questions.#.question").Array() {
			answers[question.Str] = reply.Words
		}
		d.Input = members(input)
		d.Input["answers"], _ = json.Marshal(answers)
	case planTool:
		d.Input, d.Updates = members(input), json.RawMessage(toManualMode)
		delete(d.Input, "allowedPrompts") // rules that the plan asks to have added
	}
	return d
}

func members(object gjson.Result) map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	for key, value := range object.ForEach {
		all[key.Str] = json.RawMessage(value.Raw)
	}
	return all
}
