package opencode

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// place is where a message stands in its session.
type place struct {
	id      string
	created int64
}

// Events reads a session a few messages at a time, and holds no lock while yield runs.
func (Agent) Events(s agent.Session, order agent.Order, yield func(agent.Event) bool) (skipped int, err error) {
	db, err := open(s.Path)
	if err != nil {
		return 0, err
	}
	defer db.close()
	r := reader{db: db}
	end, err := r.start(s.ID)
	if err != nil {
		return 0, err
	}
	if order == agent.Skim {
		subagents := transcript.Subagents{Records: Agent{}, Yield: yield}
		var children []string
		err := db.query(`SELECT id FROM session WHERE parent_id = ?`, func(row *sqlite3.Stmt) { children = append(children, row.ColumnText(0)) }, s.ID)
		if err != nil {
			return 0, err
		}
		for _, id := range children {
			subagents.Add(agent.Session{ID: id, Path: s.Path})
		}
		yield = subagents.Pass
		defer subagents.Flush()
	}
	page, from := `AND (time_created, id) > (?, ?) ORDER BY time_created, id`, place{created: math.MinInt64}
	if order == agent.NewestFirst {
		// The window costs a read of the catalogue, and only the watcher, which reads from the end, needs it.
		page, from, r.windows = `AND (time_created, id) < (?, ?) ORDER BY time_created DESC, id DESC`, place{created: math.MaxInt64}, map[string]int{}
	}
	// The end of a session is all that a pass reads of most, so the pages start small.
	for size := 2; ; size = min(2*size, 32) {
		messages, last, err := r.page(s.ID, page, size, from, end)
		if err != nil || last == from {
			return r.skipped, err
		}
		for _, events := range messages {
			if !transcript.Yield(events, order, yield) {
				return r.skipped, nil
			}
		}
		from = last
	}
}

// page reads the events of some messages beyond a place, under one lock. It passes over those from end on.
// The plus keeps SQLite from planning the query again for each limit.
func (r *reader) page(session, clauses string, size int, from place, end int64) (messages [][]agent.Event, last place, err error) {
	var rowErr error
	last = from
	err = r.db.query(`SELECT id, time_created, data FROM message WHERE session_id = ? `+clauses+` LIMIT +?`, func(row *sqlite3.Stmt) {
		last = place{row.ColumnText(0), row.ColumnInt64(1)}
		if last.created < end && rowErr == nil {
			var events []agent.Event
			events, rowErr = r.message(last, gjson.Parse(row.ColumnText(2)))
			messages = append(messages, events)
		}
	}, session, strconv.FormatInt(from.created, 10), from.id, strconv.Itoa(size))
	return messages, last, cmp.Or(err, rowErr)
}

// reader turns one session's messages into events.
type reader struct {
	db           *database
	dir, version string
	skipped      int
	// windows holds each model's context window. It is nil if none is wanted.
	windows map[string]int
}

// start reads the session's own row, and returns the time from which /undo took messages back.
func (r *reader) start(id string) (end int64, err error) {
	found := false
	err = r.db.query(`SELECT directory, version, coalesce((SELECT time_created FROM message WHERE id = session.revert ->> 'messageID'), 1e18)
		FROM session WHERE id = ?`, func(row *sqlite3.Stmt) {
		found, r.dir, r.version, end = true, row.ColumnText(0), row.ColumnText(1), row.ColumnInt64(2)
	}, id)
	if err == nil && !found {
		err = fmt.Errorf("%s has no session %s", r.db.path, id)
	}
	return end, err
}

// message is one prompt or one response, with the events of the parts read so far.
type message struct {
	data gjson.Result
	// base has what all its events share.
	base   agent.Event
	events []agent.Event
	// words are the texts that make up a prompt or a summary.
	words []string
	// summary means that it is the response to a compaction, and callsTools that the turn goes on after it.
	summary, callsTools bool
	// refused means that a person turned a tool down, which ends the turn.
	refused bool
}

func (m *message) add(kind agent.Kind, at time.Time, text string) *agent.Event {
	event := m.base
	event.Kind, event.At, event.Text = kind, at, text
	m.events = append(m.events, event)
	return &m.events[len(m.events)-1]
}

func (r *reader) message(at place, data gjson.Result) ([]agent.Event, error) {
	m := message{data: data, base: agent.Event{At: moment(at.created), Dir: r.dir, Version: r.version}}
	addPart, finish := m.addPromptPart, m.finishPrompt
	switch role := m.data.Get("role").Str; role {
	case "user":
		m.base.Model, m.base.Mode = m.data.Get("model.modelID").Str, m.data.Get("agent").Str
	case "assistant":
		r.describeResponse(&m, at.id)
		addPart, finish = m.addResponsePart, m.finishResponse
	case "":
		r.skipped++
		return nil, nil
	default:
		return []agent.Event{transcript.Unfamiliar(role)}, nil
	}
	var unfamiliar []agent.Event
	err := r.db.query(`SELECT time_created, data FROM part WHERE message_id = ? ORDER BY id`, func(row *sqlite3.Stmt) {
		created, part := moment(row.ColumnInt64(0)), gjson.Parse(row.ColumnText(1))
		switch kind := part.Get("type").Str; kind {
		case "tool":
			if tool := transcript.Members(part); tool != nil {
				m.addTool(tool, created)
			} else {
				r.skipped++
			}
		case "text", "subtask", "compaction":
			addPart(kind, part, created)
		case "reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry":
		case "":
			r.skipped++
		default:
			unfamiliar = append(unfamiliar, transcript.Unfamiliar(kind))
		}
	}, at.id)
	finish()
	if len(m.events) == 0 {
		m.add(agent.Note, m.base.At, "")
	}
	return append(m.events, unfamiliar...), err
}

func (m *message) addPromptPart(kind string, part gjson.Result, _ time.Time) {
	switch text := part.Get("text").Str; {
	case kind == "compaction" && !part.Get("auto").Bool():
		m.add(agent.Command, m.base.At, "/compact")
	case kind == "subtask":
		m.add(agent.Command, m.base.At, "/"+part.Get("command").Str)
	case text != "" && !part.Get("synthetic").Bool() && !part.Get("ignored").Bool():
		m.words = append(m.words, text)
	}
}

func (m *message) finishPrompt() {
	if len(m.words) > 0 {
		m.add(agent.Prompt, m.base.At, strings.Join(m.words, "\n\n"))
	}
}

func (r *reader) describeResponse(m *message, id string) {
	m.base.Response, m.base.Dir = id, cmp.Or(m.data.Get("path.cwd").Str, r.dir)
	// opencode's agents, such as build and plan, are its sets of permissions.
	m.base.Model, m.base.Mode = m.data.Get("modelID").Str, m.data.Get("agent").Str
	tokens := m.data.Get("tokens")
	m.base.Output = int(tokens.Get("output").Int() + tokens.Get("reasoning").Int())
	// A summary's input is the context that it does away with.
	if m.summary = m.data.Get("summary").Type == gjson.True; !m.summary {
		m.base.Context = int(tokens.Get("input").Int() + tokens.Get("cache.read").Int() + tokens.Get("cache.write").Int())
	}
	if r.windows != nil && m.base.Context > 0 {
		provider, model := m.data.Get("providerID").Str, m.data.Get("modelID").Str
		key := provider + "/" + model
		if _, known := r.windows[key]; !known {
			r.windows[key] = window(r.db.path, r.dir, provider, model)
		}
		m.base.Window = r.windows[key]
	}
}

func (m *message) addResponsePart(_ string, part gjson.Result, created time.Time) {
	switch text := part.Get("text").Str; {
	case strings.TrimSpace(text) == "" || part.Get("synthetic").Bool():
	case m.summary:
		m.words = append(m.words, text)
	default:
		m.add(agent.Reply, timeOr(part.Get("time.end"), created), text)
	}
}

func timeOr(ms gjson.Result, fallback time.Time) time.Time {
	if ms.Type != gjson.Number {
		return fallback
	}
	return moment(ms.Int())
}

func (m *message) finishResponse() {
	completed, problem, reason := m.data.Get("time.completed"), m.data.Get("error"), m.data.Get("finish").Str
	at := timeOr(completed, m.base.At)
	switch {
	case m.refused || problem.Get("name").Str == "MessageAbortedError":
		m.add(agent.Interrupt, at, "")
	case problem.IsObject():
		m.addFailure(problem, at)
	case !completed.Exists():
	case m.summary:
		m.add(agent.Compaction, at, strings.Join(m.words, "\n\n"))
		m.add(agent.TurnEnd, at, "")
	// A command that a person ran in shell mode has no reason for finishing.
	// Some providers say "stop" after calling a tool, and opencode carries on.
	case reason == "" || reason != "tool-calls" && !m.callsTools:
		m.add(agent.TurnEnd, at, "")
	}
}

func (m *message) addFailure(problem gjson.Result, at time.Time) {
	name := problem.Get("name").Str
	event := m.add(agent.Failure, at, cmp.Or(problem.Get("data.message").Str, name))
	described := event.Text
	if status := problem.Get("data.statusCode"); status.Exists() {
		described = "status " + status.Raw + ": " + described
	}
	switch event.Cause = failure.Cause(described); {
	case name == "ProviderAuthError" || name == "ContextOverflowError" || name == "ContentFilterError":
		event.Cause = agent.Fatal
	case event.Cause == agent.UsageLimit:
		if seconds := problem.Get("data.responseHeaders.retry-after").Int(); seconds > 0 {
			event.ResetsAt = transcript.Deadline(at.UnixMilli()+seconds*1000, at)
		}
	}
}
