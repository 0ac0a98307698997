package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// post is a call of opencode's own API. The hook prints it, and the plugin makes it.
type post struct {
	URL  string `json:"url"`
	Body struct {
		Reply   string     `json:"reply,omitempty"`
		Message string     `json:"message,omitempty"`
		Answers [][]string `json:"answers,omitempty"`
	} `json:"body"`
}

// hookDialogs offers the request that the plugin passes on. The input has the
// event's type and properties, and the tool call that raised it.
func hookDialogs(ctx context.Context, call agent.HookCall, offer agent.Offer) error {
	request := call.Input.Get("request")
	id := url.PathEscape(request.Get("id").Str)
	var dialog agent.OpenDialog
	var answer func(agent.DialogReply) post
	switch call.Input.Get("event").Str {
	case "permission.asked":
		dialog = permissionRequest(request, call.Input.Get("tool_input"))
		answer = func(reply agent.DialogReply) post { return permissionPost(id, reply) }
	case "question.asked":
		questions := request.Get("questions").Array()
		dialog = questionRequest(call.Input.Get("tool_name").Str, questions)
		answer = func(reply agent.DialogReply) post { return questionPost(id, len(questions), dialog, reply) }
	default:
		return errors.New("the hook was given no request")
	}
	dialog.Reply = func(reply agent.DialogReply) error { return json.NewEncoder(call.Out).Encode(answer(reply)) }
	return offer(ctx, dialog)
}

// permissionRequest prefers the tool's own input, which is whole. The request's
// patterns are only the parts that a rule would match.
func permissionRequest(request, input gjson.Result) agent.OpenDialog {
	permission := request.Get("permission").Str
	dialog := agent.OpenDialog{Kind: agent.PermissionDialog, Tool: permission}
	// A model can give two calls one id, so a command that the request itself names comes first.
	command := request.Get("metadata.command")
	if !input.IsObject() || command.Exists() && command.Str != input.Get("command").Str {
		input = request.Get("metadata")
	}
	dialog.Text = agent.DescribeInput(input, "command", "description", "timeout")
	if dialog.Text == "" {
		dialog.CannotAllow = "opencode did not pass on the tool's input"
	}
	if dialog.Text == "" || permission == "external_directory" {
		dialog.Text += "\n" + permission + ": " + request.Get("patterns").Raw
	}
	return dialog
}

func permissionPost(id string, reply agent.DialogReply) post {
	p := post{URL: "/permission/" + id + "/reply"}
	p.Body.Reply = "once"
	if !reply.Allow {
		p.Body.Reply, p.Body.Message = "reject", reply.Refusal()
	}
	return p
}

// questionRequest tells a plan from a question. The plan_exit tool asks through
// a question, takes any answer but "No" as approval, and then switches to the
// agent that may edit. So it is never answered, only dismissed.
func questionRequest(tool string, questions []gjson.Result) agent.OpenDialog {
	dialog := agent.QuestionsDialog(tool, questions)
	dialog.OnlyChoices = slices.ContainsFunc(questions, func(q gjson.Result) bool { return q.Get("custom").Type == gjson.False })
	if tool == "plan_exit" || tool == "" && dialog.OnlyChoices {
		dialog.Kind, dialog.Choices, dialog.OnlyChoices = agent.PlanDialog, nil, true
		dialog.CannotAllow = "opencode does not pass on the plan's text, and approving it would change the mode"
	}
	return dialog
}

// questionPost gives a denial as the answer where it can, since dismissing a question ends the turn.
func questionPost(id string, questions int, dialog agent.OpenDialog, reply agent.DialogReply) post {
	words := reply.Words
	if !reply.Allow {
		if dialog.OnlyChoices {
			return post{URL: "/question/" + id + "/reject"}
		}
		words = reply.Refusal()
	}
	p := post{URL: "/question/" + id + "/reply"}
	p.Body.Answers = slices.Repeat([][]string{{words}}, questions)
	return p
}
