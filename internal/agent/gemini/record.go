package gemini

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// record is one line of a recording. It has no id if it is only bookkeeping.
type record struct {
	id     string
	at     time.Time
	events []agent.Event
	// prompt marks a user's message, replayed a copy of a reply from the
	// history, and compressed the notice that the history was summarised.
	prompt, replayed, compressed bool
}

// parseRecord reports false if the record is damaged.
func parseRecord(f transcript.Object) (record, bool) {
	if set := f.Get("$set"); set.Exists() {
		return checkpoint(set), true
	}
	r := record{id: f.Text("id"), at: f.Get("timestamp").Time()}
	if r.id == "" {
		// A patch or a rewind changes what the model remembers, and not what happened.
		switch key := f.FirstKey(); {
		case key == "$patch", key == "$rewindTo", f.Get("sessionId").Exists():
			return record{}, true
		case strings.HasPrefix(key, "$"):
			return record{events: []agent.Event{transcript.Unfamiliar(key)}}, true
		default:
			return record{}, false
		}
	}
	switch content := f.Get("content"); f.Get("type").Str {
	case "user":
		r.prompt, r.events = true, userEvents(f, r.at)
	case "gemini":
		r.replayed = f.Get("model").Str == "" && content.IsArray() && !f.Get("toolCalls").IsArray()
		if !r.replayed {
			r.events = responseEvents(f, r.at)
		}
	case "info", "warning", "error":
		text := wordsOf(content)
		r.compressed = content.Type == gjson.String && text == "" || wording.Starts(text, "Context compressed from", "IMPORTANT: This conversation approached")
		r.events = noticeEvents(text, r.at)
	case "":
		return record{}, false
	default:
		r.events = []agent.Event{transcript.Unfamiliar(f.Text("type"))}
	}
	return r, true
}

// checkpoint reads a replacement of the whole history, which repeats what the
// lines before it say. It is news only if it starts with a summary made just now.
func checkpoint(set gjson.Result) record {
	update, seen := transcript.Members(set), 0
	for _, f := range update.Get("messages").ForEach {
		at := f.Get("timestamp").Time()
		if text := wordsOf(f.Get("content")); isSummary(text) && update.Get("lastUpdated").Time().Sub(at) < 2*time.Second {
			return record{id: "summary " + f.Get("id").Str, at: at, events: []agent.Event{{Kind: agent.Compaction, At: at, Text: text}}}
		}
		// The summary follows the message that describes the workspace, if there is one.
		if seen++; seen == 2 {
			break
		}
	}
	return record{}
}

func isSummary(text string) bool {
	return wording.Starts(text, "<", "```") && strings.Contains(text, "<state_snapshot>") && strings.Contains(text, "</state_snapshot>")
}

func userEvents(f transcript.Object, at time.Time) []agent.Event {
	// What was typed differs from what was sent where a file or a custom command was expanded.
	text := wordsOf(f.Get("displayContent"))
	if text == "" {
		text, _, _ = strings.Cut(wordsOf(f.Get("content")), "\n--- Content from referenced files ---")
	}
	event := agent.Event{Kind: agent.Prompt, At: at, Text: strings.TrimSpace(text)}
	switch {
	case event.Text == "" || wording.Starts(text, "<session_context>", "System: ", "[System", "This is the Gemini CLI. We are setting up", "Here is the user's editor context", "Here is a summary of changes in the user's editor"):
		return nil
	case isSummary(text):
		event.Kind = agent.Compaction
	case strings.HasPrefix(text, "I ran the following shell command:\n```sh\n"):
		_, command, _ := strings.Cut(text, "```sh\n")
		command, _, _ = strings.Cut(command, "\n```")
		event.Kind, event.Text = agent.Command, "!"+command
	}
	return []agent.Event{event}
}

// window is the context window of every Gemini model since 2.0.
const window = 1 << 20

func responseEvents(f transcript.Object, at time.Time) []agent.Event {
	base := agent.Event{At: at, Response: f.Text("id"), Model: f.Text("model")}
	// The input count includes what was cached.
	tokens := f.Get("tokens")
	base.Context, base.Output = transcript.Count(tokens.Get("input")), transcript.Count(tokens.Get("output"))+transcript.Count(tokens.Get("thoughts"))
	if wording.Starts(base.Model, "gemini-2", "gemini-3") {
		base.Window = window
	}
	var events []agent.Event
	if text := wordsOf(f.Get("content")); text != "" {
		reply := base
		reply.Kind, reply.Text = agent.Reply, text
		events = append(events, reply)
	}
	for _, call := range f.Get("toolCalls").ForEach {
		events = append(events, toolEvents(transcript.Members(call), base)...)
	}
	if events == nil {
		return []agent.Event{base}
	}
	return events
}

func noticeEvents(text string, at time.Time) []agent.Event {
	if isCancellation(text) {
		return []agent.Event{{Kind: agent.Interrupt, At: at}}
	}
	cause, failed := turnFailure(text)
	if !failed {
		return nil
	}
	return []agent.Event{{Kind: agent.Failure, At: at, Text: text, Cause: cause}}
}

// wordsOf is the text of a string, a part or a list of parts, less thoughts and what hooks added.
func wordsOf(content gjson.Result) string {
	if !content.IsArray() {
		return strings.TrimSpace(partText(content))
	}
	var text strings.Builder
	for _, part := range content.ForEach {
		text.WriteString(partText(part))
	}
	return strings.TrimSpace(text.String())
}

func partText(part gjson.Result) string {
	if part.Type == gjson.String {
		return part.Str
	}
	if text := part.Get("text").Str; !strings.HasPrefix(text, "<hook_context>") && !part.Get("thought").Bool() {
		return text
	}
	return ""
}
