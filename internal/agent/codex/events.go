package codex

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/rawjson"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// Events reads a rollout. Codex records most things twice, once as the model saw
// them (response_item) and once as the interface did (event_msg), so each kind
// of event is taken from one side only: prompts from the interface, which has
// no injected context, and replies and tools from the model.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	d := decoder{dir: recordedDir(s.Path, make([]byte, headBytes)), forward: order != agent.NewestFirst}
	walk := jsonl.Backward
	if d.forward {
		walk = jsonl.Forward
	}
	stopped := false
	flush := func() bool {
		stopped = slices.ContainsFunc(d.events, func(e agent.Event) bool { return !yield(e) })
		d.events, d.lookBack = d.events[:0], 0
		return !stopped
	}
	tooLong, err := walk(s.Path, func(line []byte) bool {
		from := len(d.events)
		if !d.decode(bytes.TrimSpace(line)) {
			skipped++
		}
		if !d.forward {
			slices.Reverse(d.events[from:])
		}
		if d.lookBack > 0 {
			d.lookBack--
			return true
		}
		return flush()
	})
	if !stopped {
		flush()
	}
	return skipped + tooLong, err
}

// decoder turns lines into events.
type decoder struct {
	forward bool
	events  []agent.Event
	// payload and timestamp are those of the line being read.
	payload   rawjson.Object
	timestamp rawjson.Text
	// dir is what relative paths start from.
	dir string
	// exhausted is when the spent allowance that this turn has recorded resets.
	exhausted time.Time
	// lookBack is how many more lines, going backward, a usage limit at the head
	// of events is held for, in case one of them has the exact reset time.
	lookBack int
	// started maps a terminal that is still running to the call that began it, and
	// polls maps a call that reads such a terminal to the same.
	started, polls map[string]string
}

func (d *decoder) add(e agent.Event) {
	e.At = d.timestamp.Time()
	d.events = append(d.events, e)
}

// text is a string of the payload, or "".
func (d *decoder) text(key string) string { return d.payload.Get(key).String() }

// split takes a line apart in one pass.
func split(line []byte, payload *rawjson.Object) (kind, timestamp rawjson.Text, ok bool) {
	*payload = (*payload)[:0]
	s := rawjson.Scan(line)
	for key := range s.Members {
		switch string(key) {
		case "type":
			kind = s.Text()
		case "timestamp":
			timestamp = s.Text()
		case "payload":
			payload.Read(&s)
		default:
			s.Value()
		}
	}
	return kind, timestamp, !s.Broken()
}

// decode reports whether the line made sense.
func (d *decoder) decode(line []byte) bool {
	kind, timestamp, ok := split(line, &d.payload)
	if !ok {
		return len(line) == 0
	}
	d.timestamp = timestamp
	switch string(kind) {
	case "event_msg":
		return d.interfaceEvent()
	case "response_item":
		return d.modelItem()
	case "session_meta":
		d.add(agent.Event{Dir: d.text("cwd"), Branch: d.payload.Get("git").Get("branch").String(), Version: d.text("cli_version")})
	case "turn_context":
		dir := d.text("cwd")
		if d.add(agent.Event{Dir: dir}); d.forward && dir != "" {
			d.dir = dir
		}
	case "compacted":
		d.add(agent.Event{Kind: agent.Compaction, Text: d.text("message")})
	case "token_usage_record", "world_state", "retained_context", "security_risk_score", "realtime_item",
		"inter_agent_communication", "inter_agent_communication_metadata":
	default:
		return false
	}
	return true
}

func (d *decoder) interfaceEvent() bool {
	switch string(d.payload.Get("type").Text()) {
	case "user_message":
		d.prompt(d.text("message"))
	case "item_completed":
		d.completedItem(d.payload.Get("item"))
	case "patch_apply_end":
		if id := d.payload.Get("call_id"); isNested(id) {
			d.nestedPatch(id.String(), d.payload, d.payload.Get("success").True())
		}
	case "token_count":
		d.tokenCount(d.payload.Get("info"))
		d.rateLimits(d.payload.Get("rate_limits"))
	case "task_started", "turn_started":
		d.exhausted, d.lookBack = time.Time{}, 0
		d.add(agent.Event{Window: d.payload.Get("model_context_window").Count()})
	case "task_complete", "turn_complete":
		if problem := d.payload.Get("error"); problem.Starts('{') {
			d.failure(problem.Object())
		} else {
			d.add(agent.Event{Kind: agent.TurnEnd})
		}
	case "error":
		d.failure(d.payload)
	case "turn_aborted":
		if d.text("reason") == "interrupted" {
			d.add(agent.Event{Kind: agent.Interrupt})
		} else {
			d.add(agent.Event{Kind: agent.TurnEnd})
		}
	case "":
		return false
	}
	return true
}

func (d *decoder) completedItem(item rawjson.Value) {
	switch string(item.Get("type").Text()) {
	case "UserMessage":
		d.prompt(joinTexts(item.Get("content")))
	case "CommandExecution":
		if isNested(item.Get("id")) {
			d.nestedCommand(item.Object())
		}
	case "FileChange":
		if id := item.Get("id"); isNested(id) {
			d.nestedPatch(id.String(), item.Object(), item.Get("status").Text().Is("completed"))
		}
	}
}

func (d *decoder) prompt(message string) {
	// An editor puts its open files and selection in front of what was typed.
	if strings.HasPrefix(message, "# Context from my IDE") {
		if _, typed, found := strings.Cut(message, "## My request for Codex:"); found {
			message = strings.TrimSpace(typed)
		}
	}
	if wording.Starts(message, "<send_user_message_question_reply>", "<hook_prompt", "<subagent_notification>", "<environment_context>", "<user_instructions>") {
		return
	}
	d.add(agent.Event{Kind: agent.Prompt, Text: message})
}

func (d *decoder) tokenCount(info rawjson.Value) {
	last := info.Get("last_token_usage")
	if last == nil {
		return
	}
	e := agent.Event{
		Context: last.Get("input_tokens").Count(),
		Output:  last.Get("output_tokens").Count(),
		Window:  info.Get("model_context_window").Count(),
		// The count is repeated whenever the rate limits change. The running total tells responses apart.
		Response: string(info.Get("total_token_usage", "total_tokens")),
	}
	if e.Context == 0 {
		e.Context = last.Get("total_tokens").Count() // the estimate that follows a compaction
	}
	d.add(e)
}

func (d *decoder) rateLimits(limits rawjson.Value) {
	var resets time.Time
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		if used, _ := strconv.ParseFloat(string(window.Get("used_percent")), 64); used < 100 {
			continue
		}
		now, at := d.timestamp.Time(), time.Unix(int64(window.Get("resets_at").Count()), 0)
		if seconds := window.Get("resets_in_seconds").Count(); seconds > 0 {
			at = now.Add(time.Duration(seconds) * time.Second)
		}
		if at.After(resets) && at.After(now) {
			resets = at
		}
	}
	switch {
	case resets.IsZero():
	case d.forward:
		d.exhausted = resets
	case d.lookBack > 0:
		d.events[0].ResetsAt, d.lookBack = exactReset(d.events[0].ResetsAt, resets), 0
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

func (d *decoder) failure(problem rawjson.Object) {
	e := agent.Event{Kind: agent.Failure, Text: problem.Get("message").String()}
	e.Cause = causeOf(e.Text)
	switch problem.Get("codex_error_info").String() {
	case "usage_limit_exceeded": // empty credit is filed under this too
		if e.Cause == agent.Passing {
			e.Cause = agent.UsageLimit
		}
	case "unauthorized", "bad_request", "context_window_exceeded", "cyber_policy":
		e.Cause = agent.Fatal
	}
	if e.Cause == agent.UsageLimit {
		e.ResetsAt, _ = failure.ResetTime(e.Text, d.timestamp.Time().Local())
		e.ResetsAt = exactReset(e.ResetsAt, d.exhausted)
		if !d.forward && len(d.events) == 0 {
			d.lookBack = 32
		}
	}
	d.add(e)
}

// joinTexts joins the text parts of a message's content.
func joinTexts(content rawjson.Value) string {
	var parts []string
	for part := range content.Elements {
		if s := part.Get("text").String(); s != "" {
			parts = append(parts, s)
		}
	}
	return strings.Join(parts, "\n")
}
