package codex

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Events reads a rollout. Codex records most things twice, once as the model saw
// them (response_item) and once as the interface did (event_msg), so each kind
// of event is taken from one side only: prompts from the interface, which has
// no injected context, and replies and tools from the model.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	d := decoder{path: s.Path, dir: readHeader(s.Path).Dir, forward: order != agent.NewestFirst, running: newRunning()}
	switch order {
	case agent.NewestFirst:
		limit := heldLimit{decoder: &d, yield: yield}
		skipped, err = transcript.Read(s.Path, order, d.decode, limit.pass)
		limit.flush()
	case agent.Skim:
		d.subagents = &transcript.Subagents{Records: Agent{}, Yield: yield}
		skipped, err = transcript.Read(s.Path, order, d.decode, d.subagents.Pass)
		d.subagents.Flush()
	default:
		skipped, err = transcript.Read(s.Path, order, d.decode, yield)
	}
	return skipped, err
}

// heldLimit holds back a usage limit that is read from the end of a rollout,
// because the exact time of its reset stands a few lines before it.
type heldLimit struct {
	decoder *decoder
	yield   func(agent.Event) bool
	// events are the limit and those that were read after it.
	events []agent.Event
}

func (h *heldLimit) pass(e agent.Event) bool {
	const mostHeld = 32
	if len(h.events) == 0 && e.Cause != agent.UsageLimit {
		return h.yield(e)
	}
	h.events = append(h.events, e)
	if h.decoder.exhausted.IsZero() && !h.decoder.turnStarted && len(h.events) < mostHeld {
		return true
	}
	h.events[0].ResetsAt = exactReset(h.events[0].ResetsAt, h.decoder.exhausted)
	return h.flush()
}

func (h *heldLimit) flush() bool {
	events := h.events
	h.events = nil
	for _, e := range events {
		if !h.yield(e) {
			return false
		}
	}
	return true
}

// decoder turns lines into events.
type decoder struct {
	path    string
	forward bool
	// paginated means that the rollout records each command that a script runs.
	paginated bool
	// events, payload and at are those of the line being read.
	events  []agent.Event
	payload transcript.Object
	at      time.Time
	// dir is what relative paths start from.
	dir string
	// exhausted is when the spent allowance that this turn has recorded resets.
	exhausted time.Time
	// turnStarted means that the start of a turn was read since the last usage limit.
	turnStarted bool
	running     running
	// subagents is nil unless their work is wanted.
	subagents *transcript.Subagents
}

func (d *decoder) add(e agent.Event) {
	e.At = d.at
	d.events = append(d.events, e)
}

func (d *decoder) decode(record transcript.Object) ([]agent.Event, bool) {
	d.events, d.at = d.events[:0], record.Get("timestamp").Time()
	payload, ok := record.Get("payload"), true
	switch recordType := record.Text("type"); recordType {
	case "":
		ok = false
	case "event_msg":
		ok = d.interfaceEvent(payload)
	case "response_item":
		ok = d.modelItem(payload)
	case "session_meta":
		d.paginated = payload.Get("history_mode").Str == "paginated"
		d.add(agent.Event{Dir: payload.Get("cwd").Str, Branch: payload.Get("git.branch").Str, Version: payload.Get("cli_version").Str})
	case "turn_context":
		d.settings(transcript.Members(payload))
	case "compacted":
		d.add(agent.Event{Kind: agent.Compaction, Text: payload.Get("message").Str})
	case "token_usage_record", "world_state", "retained_context", "security_risk_score", "realtime_item",
		"inter_agent_communication", "inter_agent_communication_metadata", "dynamic_tools_updated", "id_allocation":
	default:
		d.add(transcript.Unfamiliar(recordType))
	}
	return d.events, ok
}

// settings reads what a turn runs under.
func (d *decoder) settings(settings transcript.Object) {
	policy := settings.Get("approval_policy")
	e := agent.Event{Dir: settings.Text("cwd"), Model: settings.Text("model"), Mode: policy.Str}
	if policy.IsObject() {
		// A policy with options is an object whose one key is its name.
		e.Mode = transcript.Members(policy).FirstKey()
	}
	if sandbox := recordedSandbox(settings); e.Mode != "" && sandbox != "" {
		e.Mode += " " + sandbox
	}
	if d.forward && e.Dir != "" {
		d.dir = e.Dir
	}
	d.add(e)
}

func (d *decoder) interfaceEvent(payload gjson.Result) bool {
	switch payload.Get("type").Str {
	case "user_message":
		d.prompt(payload.Get("message").Str)
	case "item_completed":
		d.completedItem(payload.Get("item"))
	case "patch_apply_end":
		if id := payload.Get("call_id").Str; isNested(id) {
			d.nestedPatch(id, payload, payload.Get("success").Bool())
		}
	case "thread_settings_applied":
		d.settings(transcript.Members(payload.Get("thread_settings")))
	case "token_count":
		d.rateLimits(payload.Get("rate_limits"))
		d.tokenCount(payload.Get("info"))
	case "task_started", "turn_started":
		d.turnStarted = true
		if d.forward {
			d.exhausted = time.Time{}
		}
		d.add(agent.Event{Window: transcript.Count(payload.Get("model_context_window"))})
	case "task_complete", "turn_complete":
		if problem := payload.Get("error"); problem.IsObject() {
			d.failure(problem)
		} else {
			d.add(agent.Event{Kind: agent.TurnEnd})
		}
	case "error":
		d.failure(payload)
	case "turn_aborted":
		if payload.Get("reason").Str == "interrupted" {
			d.add(agent.Event{Kind: agent.Interrupt})
		} else {
			d.add(agent.Event{Kind: agent.TurnEnd})
		}
	case "":
		return false
	}
	return true
}

func (d *decoder) completedItem(item gjson.Result) {
	switch id := item.Get("id").Str; item.Get("type").Str {
	case "UserMessage":
		d.prompt(joinTexts(item.Get("content")))
	case "CommandExecution":
		if isNested(id) {
			d.nestedCommand(transcript.Members(item))
		}
	case "FileChange":
		if isNested(id) {
			d.nestedPatch(id, item, item.Get("status").Str == "completed")
		}
	}
}

func (d *decoder) prompt(message string) {
	// An editor puts its open files, selection and attachments in front of what was typed.
	if wording.Starts(strings.TrimSpace(message), "# Context from my IDE", "# Files mentioned by the user") {
		if _, typed, found := strings.Cut(message, "## My request for Codex:"); found {
			message = strings.TrimSpace(typed)
		}
	}
	if wording.Starts(message, "<send_user_message_question_reply>", "<hook_prompt", "<heartbeat>", "<subagent_notification>", "<environment_context>", "<user_instructions>") {
		return
	}
	d.add(agent.Event{Kind: agent.Prompt, Text: message})
}

func (d *decoder) tokenCount(info gjson.Result) {
	last := info.Get("last_token_usage")
	if !last.IsObject() {
		return
	}
	e := agent.Event{
		Context: transcript.Count(last.Get("input_tokens")),
		Output:  transcript.Count(last.Get("output_tokens")),
		Window:  transcript.Count(info.Get("model_context_window")),
		// The count is repeated whenever the rate limits change. The running total tells responses apart.
		Response: info.Get("total_token_usage.total_tokens").Raw,
	}
	if e.Context == 0 {
		e.Context = transcript.Count(last.Get("total_tokens")) // the estimate that follows a compaction
	}
	d.add(e)
}

// rateLimits notes when the last of the spent allowances resets.
func (d *decoder) rateLimits(limits gjson.Result) {
	var resets time.Time
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		if window.Get("used_percent").Float() < 100 {
			continue
		}
		due := window.Get("resets_at").Int()
		if seconds := window.Get("resets_in_seconds").Int(); seconds > 0 {
			due = d.at.UnixMilli() + seconds*1000
		}
		if at := transcript.Deadline(due, d.at); at.After(resets) && at.After(d.at) {
			resets = at
		}
	}
	// From either end, the count that is nearest to the failure decides.
	if !resets.IsZero() && (d.forward || d.exhausted.IsZero()) {
		d.exhausted = resets
	}
}

// exactReset prefers the rate limits' time, which has seconds and no zone to
// guess, unless the message is about a later limit than they are.
func exactReset(fromMessage, fromLimits time.Time) time.Time {
	if fromMessage.Sub(fromLimits) > 24*time.Hour || fromLimits.IsZero() {
		return fromMessage
	}
	return fromLimits
}

func (d *decoder) failure(problem gjson.Result) {
	e := agent.Event{Kind: agent.Failure, Text: problem.Get("message").Str}
	e.Cause = failure.Cause(e.Text)
	switch problem.Get("codex_error_info").Str {
	case "usage_limit_exceeded": // empty credit is filed under this too
		if e.Cause == agent.Passing {
			e.Cause = agent.UsageLimit
		}
	case "unauthorized", "bad_request", "context_window_exceeded", "cyber_policy":
		e.Cause = agent.Fatal
	}
	switch {
	case e.Cause != agent.UsageLimit:
	case !d.forward:
		d.exhausted, d.turnStarted = time.Time{}, false
	case !d.exhausted.IsZero():
		fromMessage, _ := failure.ResetTime(e.Text, d.at.Local())
		e.ResetsAt = exactReset(fromMessage, d.exhausted)
	}
	d.add(e)
}

// joinTexts joins the text parts of a message's content.
func joinTexts(content gjson.Result) string {
	var parts []string
	for _, part := range content.ForEach {
		if s := part.Get("text").Str; s != "" {
			parts = append(parts, s)
		}
	}
	return strings.Join(parts, "\n")
}
