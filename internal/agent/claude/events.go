package claude

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/rawjson"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// Events reads a transcript's main thread.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	out := compactions{yield: yield}
	var translators []*translator
	newParser := func() jsonl.Parser[agent.Event] {
		t := &translator{skim: order == agent.Skim}
		translators = append(translators, t)
		return t.translate
	}
	if order == agent.NewestFirst {
		var events []agent.Event
		translate := newParser()
		skipped, err = jsonl.Backward(s.Path, func(line []byte) bool {
			events = translate(events[:0], line)
			for i := range slices.Backward(events) {
				if !out.pass(&events[i]) {
					return false
				}
			}
			return true
		})
	} else {
		skipped, err = jsonl.Parallel(s.Path, newParser, out.pass)
	}
	for _, t := range translators {
		skipped += t.skipped
	}
	out.flush()
	// A session has no file until its first message.
	if errors.Is(err, fs.ErrNotExist) && s.ID != "" && s.Written.IsZero() {
		err = nil
	}
	return skipped, err
}

// compactions makes one event of the two records that a compaction leaves, a
// boundary and a summary, whichever is read first.
type compactions struct {
	yield func(agent.Event) bool
	half  *agent.Event
}

func (c *compactions) pass(e *agent.Event) bool {
	switch {
	case e.Kind != agent.Compaction:
		return c.flush() && c.yield(*e)
	case c.half != nil && (c.half.Text == "") != (e.Text == ""):
		c.half.Text += e.Text
		return c.flush()
	case !c.flush():
		return false
	}
	c.half = new(*e)
	return true
}

func (c *compactions) flush() bool {
	half := c.half
	c.half = nil
	return half == nil || c.yield(*half)
}

// translator turns one line at a time into events.
type translator struct {
	record
	// events ends with those of this line, which start at from.
	events        []agent.Event
	from, skipped int
	// These repeat from line to line, so they are decoded only when they change.
	lastDir, lastBranch, lastVersion, lastResponse string
	// plain holds, when skimming, the ids of the latest calls that ran no command.
	skim  bool
	plain [8]string
	calls int
}

// translate appends a line's events.
func (t *translator) translate(events []agent.Event, line []byte) []agent.Event {
	if t.events, t.from = events, len(events); !t.read(line) {
		t.skipped++
	}
	return t.events
}

// read reports whether it could make sense of the line.
func (t *translator) read(line []byte) bool {
	if !t.parse(line) {
		return len(line) < 8 && len(bytes.TrimSpace(line)) == 0
	}
	if t.sidechain {
		return true
	}
	switch string(t.kind) {
	case "user":
		t.user()
	case "assistant":
		t.assistant()
	case "system":
		t.system()
	case "attachment":
		if t.attachment.Is("queued_command") && (t.attachmentMode.Is("") || t.attachmentMode.Is("prompt")) {
			t.user()
		}
	default:
		return isBookkeeping(t.kind)
	}
	return true
}

func isBookkeeping(kind rawjson.Text) bool {
	switch string(kind) {
	case "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-shape",
		"artifact-autoreact-ledger", "artifact-comment-monitor", "atis-latch", "attribution-snapshot", "bridge-session",
		"content-replacement", "cost-state", "custom-title", "file-history-delta", "file-history-snapshot", "frame-link",
		"last-prompt", "mode", "permission-mode", "pr-link", "progress", "queue-operation", "relocated",
		"saved_hook_context", "session-owner", "summary", "tag", "task-summary", "tools-used", "worktree-state":
		return true
	}
	return false
}

func (t *translator) add(kind agent.Kind, text string) *agent.Event {
	t.events = append(t.events, agent.Event{
		Kind: kind, At: t.timestamp.Time(), Text: text,
		Dir: reuse(&t.lastDir, t.cwd), Branch: reuse(&t.lastBranch, t.branch), Version: reuse(&t.lastVersion, t.version),
	})
	return &t.events[len(t.events)-1]
}

func reuse(last *string, q rawjson.Text) string {
	if *last != string(q) {
		*last = q.String()
	}
	return *last
}

func (t *translator) system() {
	switch string(t.subtype) {
	case "turn_duration":
		t.add(agent.TurnEnd, "")
	case "compact_boundary":
		t.add(agent.Compaction, "")
	case "local_command":
		if kind, text := typed(t.words()); kind != agent.Note {
			t.add(agent.Command, text)
		}
	}
}

// words joins a record's text.
func (r *record) words() string {
	var text string
	for _, b := range r.blocks {
		if !b.kind.Is("text") || len(text) > rawjson.MaxText {
			continue
		}
		if text != "" {
			text += "\n"
		}
		text += b.text.String()
	}
	return text
}

func (t *translator) user() {
	for _, b := range t.blocks {
		if b.kind.Is("tool_result") {
			t.result(b)
		}
	}
	switch {
	case t.summary:
		t.add(agent.Compaction, t.words())
	case t.meta:
	case len(t.origin) > 0 && !t.origin.Is("human"):
	default:
		// Text beside a tool's result is a hook's or a reminder.
		if kind, text := typed(t.words()); kind == agent.Interrupt || kind != agent.Note && len(t.events) == t.from {
			t.add(kind, text)
		}
	}
}

func (t *translator) result(b block) {
	tool := agent.Tool{ID: b.id.String(), Outcome: agent.Succeeded}
	refused := b.isError && b.text.HasPrefix("The user doesn't want to", "[Request interrupted by user")
	switch {
	case b.isError:
		tool.Outcome = agent.Failed
	case b.text.HasPrefix("Async agent launched"),
		b.text.HasPrefix("Command ") && strings.Contains(b.text.Head(160), "background"):
		tool.Outcome = agent.Unsettled
	}
	e := t.add(agent.ToolResult, "")
	if e.Tool = tool; tool.Outcome != agent.Succeeded || tool.ID == "" || !slices.Contains(t.plain[:], tool.ID) {
		e.Text = b.text.Tail(agent.MaxOutput)
	}
	if refused {
		t.add(agent.Interrupt, "")
	}
}

func (t *translator) assistant() {
	if t.failed {
		t.failure()
		return
	}
	if t.model.Is("<synthetic>") {
		return
	}
	for _, b := range t.blocks {
		switch string(b.kind) {
		case "text":
			if text := b.text.Tail(rawjson.MaxText); strings.TrimSpace(text) != "" {
				t.add(agent.Reply, text)
			}
		case "tool_use":
			tool := b.tool()
			if t.add(agent.ToolCall, "").Tool = tool; t.skim && tool.Command == "" {
				t.plain[t.calls%len(t.plain)] = tool.ID
				t.calls++
			}
		}
	}
	// Each block of a response has a line of its own and may repeat the stop
	// reason, so thinking does not end a turn.
	switch {
	case len(t.events) == t.from:
		t.add(agent.Note, "")
	case t.stop.Is("end_turn"):
		t.add(agent.TurnEnd, "")
	}
	for i := t.from; i < len(t.events); i++ {
		e := &t.events[i]
		e.Context, e.Output, e.Response, e.Window = t.context, t.output, reuse(&t.lastResponse, t.response), window(t.model)
	}
}

func (b block) tool() agent.Tool {
	tool := agent.Tool{ID: b.id.String(), Name: b.name.String()}
	switch string(b.name) {
	case "Bash", "PowerShell":
		tool.Command = b.command.String()
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		if len(b.file) > 0 {
			tool.Files = []string{b.file.String()}
		}
	}
	return tool
}

func (t *translator) failure() {
	e := t.add(agent.Failure, t.words())
	e.Cause = failure.Cause(e.Text)
	switch {
	case t.resetsAt > 0 && t.errorKind.Is("rate_limit"):
		e.Cause = agent.UsageLimit
	case e.Cause == agent.Passing && (t.errorKind.Is("authentication_failed") || t.errorKind.Is("billing_error")):
		e.Cause = agent.Fatal
	}
	if e.Cause != agent.UsageLimit {
		return
	}
	if t.resetsAt > 0 {
		e.ResetsAt = time.Unix(int64(t.resetsAt), 0).UTC()
	} else if at, ok := failure.ResetTime(e.Text, e.At.Local()); ok && !e.At.IsZero() {
		e.ResetsAt = at
	}
}

// window is known only for models that come in one size: a transcript names
// the others the same way at 200,000 tokens and at a million.
func window(model rawjson.Text) int {
	if model.HasPrefix("claude-3-", "claude-haiku-4-5", "claude-opus-4-2025", "claude-opus-4-1-", "claude-opus-4-5") {
		return 200_000
	}
	return 0
}
