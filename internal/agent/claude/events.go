package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Events reads a transcript, or a subagent's.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	t := translator{skim: order.Skims(), subagent: isSubagent(s.Path)}
	out := compactions{yield: yield}
	subagents := transcript.Subagents{Records: Agent{}, Yield: yield}
	if order == agent.Skim {
		addSubagents(&subagents, s.Path)
		out.yield = subagents.Pass
	}
	skipped, err = transcript.Read(s.Path, order, t.translate, out.pass)
	out.flush()
	subagents.Flush()
	// A session has no file until its first message.
	if errors.Is(err, fs.ErrNotExist) && s.ID != "" && s.Written.IsZero() {
		err = nil
	}
	return skipped, err
}

func isSubagent(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "agent-") && strings.HasSuffix(path, ".jsonl")
}

// addSubagents finds the transcripts in the folder that is named after a session's own.
func addSubagents(subagents *transcript.Subagents, path string) {
	folder := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if isSubagent(path) {
			subagents.Add(agent.Session{Path: path})
		}
		return nil
	})
}

// compactions makes one event of the two records that a compaction leaves, a
// boundary and a summary, whichever is read first.
type compactions struct {
	yield func(agent.Event) bool
	half  *agent.Event
}

func (c *compactions) pass(e agent.Event) bool {
	switch {
	case e.Kind != agent.Compaction:
		return c.flush() && c.yield(e)
	case c.half != nil && (c.half.Text == "") != (e.Text == ""):
		c.half.Text += e.Text
		return c.flush()
	case !c.flush():
		return false
	}
	c.half = new(e)
	return true
}

func (c *compactions) flush() bool {
	half := c.half
	c.half = nil
	return half == nil || c.yield(*half)
}

// translator turns one record at a time into events.
type translator struct {
	skim, subagent bool
	// record is the one being read, base is what all its events share, and
	// events are those found in it so far.
	record transcript.Object
	base   agent.Event
	events []agent.Event
	// unwanted holds the ids of the latest calls whose output a skim leaves out.
	unwanted [8]string
	calls    int
}

func (t *translator) translate(record transcript.Object) ([]agent.Event, bool) {
	t.record, t.events = record, t.events[:0]
	t.base = agent.Event{
		At: record.Get("timestamp").Time(), Mode: record.Text("permissionMode"),
		Dir: record.Text("cwd"), Branch: record.Text("gitBranch"), Version: record.Text("version"),
	}
	if record.Get("isSidechain").Bool() && !t.subagent {
		return nil, true
	}
	switch recordType := record.Text("type"); recordType {
	case "":
		return nil, false
	case "user":
		t.user(record.Get("message").Get("content"), record)
	case "assistant":
		t.assistant(transcript.Members(record.Get("message")))
	case "system":
		t.system()
	case "attachment":
		t.attachment(record.Get("attachment"))
	case "progress":
		t.progress(record.Get("data"))
	case "permission-mode":
		t.add(agent.Note, "")
	case "relocated", "worktree-state":
		dir := cmp.Or(record.Text("relocatedCwd"), record.Get("worktreeSession").Get("worktreePath").Str)
		if dir != "" {
			t.add(agent.Note, "").Dir = dir
		}
	case "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route",
		"api-request-shape", "artifact-autoreact-ledger", "artifact-comment-monitor", "atis-latch", "attribution-snapshot",
		"bridge-session", "call-started", "content-replacement", "cost-state", "custom-title", "declined-call", "file-history-delta",
		"file-history-snapshot", "frame-link", "last-prompt", "mode", "pr-link", "queue-operation",
		"saved_hook_context", "session-owner", "summary", "tag", "task-summary", "tools-used":
	default:
		t.events = append(t.events, transcript.Unfamiliar(recordType))
	}
	return t.events, true
}

func (t *translator) add(kind agent.Kind, text string) *agent.Event {
	e := t.base
	e.Kind, e.Text = kind, text
	t.events = append(t.events, e)
	return &t.events[len(t.events)-1]
}

func (t *translator) system() {
	switch t.record.Text("subtype") {
	case "turn_duration":
		t.add(agent.TurnEnd, "")
	case "compact_boundary":
		t.add(agent.Compaction, "")
	case "local_command":
		if kind, text := typed(t.record.Text("content")); kind != agent.Note {
			t.add(agent.Command, text)
		}
	}
}

// progress reads a subagent's step, which some versions copy into the main transcript.
func (t *translator) progress(data gjson.Result) {
	if !t.skim || data.Get("type").Str != "agent_progress" {
		return
	}
	t.base.Delegated = true
	for _, block := range data.Get("message.message.content").ForEach {
		switch block.Get("type").Str {
		case "tool_use":
			t.call(block)
		case "tool_result":
			t.result(block)
		}
	}
}

// attachment reads a message that was queued while the agent worked.
func (t *translator) attachment(value gjson.Result) {
	if value.Get("type").Str != "queued_command" {
		return
	}
	queued := transcript.Members(value)
	if mode := queued.Text("commandMode"); mode == "" || mode == "prompt" || mode == "task-notification" {
		t.user(queued.Get("prompt"), queued)
	}
}

// user reads what is filed under the user's name. envelope says who sent it.
func (t *translator) user(content gjson.Result, envelope transcript.Object) {
	var texts []string
	for _, block := range content.ForEach {
		switch {
		case block.Type == gjson.String:
			texts = append(texts, block.Str)
		case block.Get("type").Str == "text":
			texts = append(texts, block.Get("text").Str)
		case block.Get("type").Str == "tool_result":
			t.result(block)
		}
	}
	words, origin := strings.Join(texts, "\n"), envelope.Get("origin").Get("kind").Str
	switch {
	case envelope.Get("isCompactSummary").Bool():
		t.add(agent.Compaction, words)
	case strings.HasPrefix(words, "<task-notification>"):
		t.backgroundEnded(words)
	case envelope.Get("isMeta").Bool(), origin != "" && origin != "human":
	default:
		// Text beside a tool's result is what a person added to their approval.
		if kind, text := typed(words); kind != agent.Note {
			t.add(kind, text)
		}
	}
}

// wordsOf joins the text of a string or a list of blocks.
func wordsOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, block := range content.ForEach {
		if text := block.Get("text").Str; text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func (t *translator) assistant(message transcript.Object) {
	if t.record.Get("isApiErrorMessage").Bool() {
		t.failure(wordsOf(message.Get("content")))
		return
	}
	model := message.Text("model")
	if model == "<synthetic>" {
		return
	}
	t.base.Response, t.base.Model, t.base.Window = message.Text("id"), model, window(model)
	for key, tokens := range message.Get("usage").ForEach {
		switch key.Str {
		case "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens":
			t.base.Context += transcript.Count(tokens)
		case "output_tokens":
			t.base.Output = transcript.Count(tokens)
		}
	}
	for _, block := range message.Get("content").ForEach {
		if block.Get("type").Str == "tool_use" {
			t.call(block)
		} else if text := cmp.Or(block.Str, block.Get("text").Str); strings.TrimSpace(text) != "" {
			t.add(agent.Reply, text)
		}
	}
	// Each block of a response has a line of its own and may repeat the stop
	// reason, so thinking does not end a turn.
	switch {
	case len(t.events) == 0:
		t.add(agent.Note, "")
	case message.Text("stop_reason") == "end_turn":
		t.add(agent.TurnEnd, "")
	}
}

func (t *translator) failure(text string) {
	e := t.add(agent.Failure, text)
	e.Cause = failure.Cause(text)
	errorKind, resetsAt := t.record.Text("error"), t.record.Get("quotaLimits").Get("resetsAt").Int()
	switch {
	case resetsAt > 0 && errorKind == "rate_limit":
		e.Cause = agent.UsageLimit
	case e.Cause == agent.Passing && slices.Contains(fatalKinds, errorKind):
		e.Cause = agent.Fatal
	}
	if e.Cause == agent.UsageLimit {
		e.ResetsAt = transcript.Deadline(resetsAt, e.At)
	}
}

// window is known only for models that come in one size: a transcript names
// the others the same way at 200,000 tokens and at a million.
func window(model string) int {
	if wording.Starts(model, "claude-3-", "claude-haiku-4-5", "claude-opus-4-2025", "claude-opus-4-1-", "claude-opus-4-5") {
		return 200_000
	}
	return 0
}
