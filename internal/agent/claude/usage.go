package claude

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

var _ agent.Metered = Agent{}

// Reports names the status line, which is the only place where Claude Code gives cost and weekly use.
func (Agent) Reports() agent.Reports {
	const fix = "run `practice-watch hook install --usage`, and let the agent answer once"
	return agent.Reports{Cost: true, Week: true, CostFix: fix, WeekFix: fix + "; only a subscription has a weekly limit"}
}

// Usage reads the transcript, and those of subagents in the folder of the same name.
// A forked session's copied lines keep their ids and times.
func (Agent) Usage(s agent.Session, since time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	usage := statusLineUsage(s.ID)
	subagents := jsonl.WrittenSince(strings.TrimSuffix(s.Path, ".jsonl")+"/subagents", since)
	for _, path := range append(subagents, s.Path) {
		err := jsonl.Follow(path, &cursor.File(path).Offset, func(line []byte) {
			if response, ok := meteredResponse(line); ok {
				usage.Responses = append(usage.Responses, response)
			}
		})
		if err != nil {
			return usage, err
		}
	}
	return usage, nil
}

func statusLineUsage(sessionID string) agent.Usage {
	var usage agent.Usage
	note, _ := panenote.ReadUsage(sessionID)
	if note.CostUSD != nil {
		usage.Total = agent.CostTotal{USD: *note.CostUSD, At: note.At}
	}
	if note.Week != nil {
		usage.Week = agent.Week{Percent: note.Week.Percent, At: note.At, ResetsAt: note.Week.Resets}
	}
	return usage
}

func meteredResponse(line []byte) (agent.Response, bool) {
	if !bytes.Contains(line, []byte(`"assistant"`)) {
		return agent.Response{}, false
	}
	entry := gjson.ParseBytes(line)
	message := entry.Get("message")
	// Claude Code writes its own errors as replies of a made-up model.
	if entry.Get("type").Str != "assistant" || message.Get("model").Str == "<synthetic>" {
		return agent.Response{}, false
	}
	response := agent.Response{ID: cmp.Or(message.Get("id").Str, entry.Get("uuid").Str), At: entry.Get("timestamp").Time()}
	counts := message.Get("usage")
	for _, key := range []string{"input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		response.Tokens += counts.Get(key).Int()
	}
	return response, true
}
