package agent

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// DialogTimeout is how long a hook waits for an answer: a night, and the day after it.
	DialogTimeout = 24 * time.Hour
	// DialogPoll is how often a waiting hook checks that its agent still waits too.
	DialogPoll = 500 * time.Millisecond
)

// HookCall is one run of the permission hook.
type HookCall struct {
	Input gjson.Result
	Env   Env
	// Agent has the PID and the start time of the process that runs the hook.
	Agent Process
	// Out is the hook's standard output.
	Out io.Writer
}

// Offer puts a dialog before the owner. It returns when the dialog has been
// answered or withdrawn, or when ctx ends. It may be called concurrently.
type Offer func(ctx context.Context, dialog OpenDialog) error

// OpenDialog is a dialog as the agent itself reports it, with the way to answer it.
type OpenDialog struct {
	Kind DialogKind
	Tool string
	// Text is all that a person needs to decide, neither masked nor cut.
	Text string
	// Choices are a question's options. With OnlyChoices it takes no other answer.
	Choices     []string
	OnlyChoices bool
	// CannotAllow, if set, says why the dialog can only be denied.
	CannotAllow string
	// Call is what Hooks.Call gives for the same tool call.
	Call string
	// Reply answers through the agent's own channel, for this once. It is called at most once.
	Reply func(DialogReply) error
}

// DialogReply is the owner's answer. To a question, Allow comes with the answer in Words.
type DialogReply struct {
	Allow bool
	Words string
}

// Refusal is what the model is told of a denial. With no words at all, an agent may end its turn.
func (r DialogReply) Refusal() string { return cmp.Or(r.Words, "The user declined this.") }

// DescribeInput spells out a tool's input: the text of its main field, then a
// line for every other field that has a value and is not among those omitted.
func DescribeInput(input gjson.Result, main string, omit ...string) string {
	if !input.IsObject() {
		return input.String()
	}
	var lines []string
	for key, value := range input.ForEach {
		switch {
		case value.Type == gjson.Null || slices.Contains(omit, key.Str):
		case key.Str == main:
			lines = slices.Insert(lines, 0, value.String())
		default:
			lines = append(lines, key.Str+": "+value.String())
		}
	}
	return strings.Join(lines, "\n")
}

// QuestionsDialog describes the list of questions that the agents' question
// tools all take: each has a question, and options with a label and a description.
// Only a single question has choices. Words answer all questions at once.
func QuestionsDialog(tool string, questions []gjson.Result) OpenDialog {
	dialog := OpenDialog{Kind: QuestionDialog, Tool: tool}
	var lines []string
	for _, question := range questions {
		lines = append(lines, question.Get("question").Str)
		for _, option := range question.Get("options").Array() {
			label, description := option.Get("label").Str, option.Get("description").Str
			if description == "" {
				lines = append(lines, "- "+label)
			} else {
				lines = append(lines, "- "+label+": "+description)
			}
			if len(questions) == 1 {
				dialog.Choices = append(dialog.Choices, label)
			}
		}
	}
	dialog.Text = strings.Join(lines, "\n")
	return dialog
}
