package gemini

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

var _ agent.Metered = Agent{}

// Reports is empty: Gemini CLI records only tokens.
func (Agent) Reports() agent.Reports { return agent.Reports{} }

// Usage reads the recording, and those of subagents. Each is in a folder that is named after the session that started it.
func (Agent) Usage(s agent.Session, since time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	var usage agent.Usage
	if filepath.Ext(s.Path) != ".jsonl" {
		return usage, fmt.Errorf("%s is in the format of an old Gemini CLI; upgrade it", s.Path)
	}
	paths := []string{s.Path}
	for i := 0; i < len(paths); i++ {
		err := jsonl.Follow(paths[i], &cursor.File(paths[i]).Offset, func(line []byte) {
			if response, ok := meteredResponse(line); ok {
				usage.Responses = append(usage.Responses, response)
			}
		})
		if err != nil {
			return usage, err
		}
		id := strings.TrimSuffix(filepath.Base(paths[i]), ".jsonl")
		if i == 0 {
			id = s.ID
		}
		if !filepath.IsLocal(id) || id == "." {
			continue
		}
		for _, child := range jsonl.WrittenSince(filepath.Join(filepath.Dir(s.Path), id), since) {
			if !slices.Contains(paths, child) {
				paths = append(paths, child)
			}
		}
	}
	return usage, nil
}

// meteredResponse reads a message, which is written again at each change.
func meteredResponse(line []byte) (agent.Response, bool) {
	if !bytes.Contains(line, []byte(`"gemini"`)) {
		return agent.Response{}, false
	}
	message := gjson.ParseBytes(line)
	// A reply that names no model is a copy from the history.
	if message.Get("type").Str != "gemini" || !message.Get("model").Exists() && !message.Get("tokens").IsObject() {
		return agent.Response{}, false
	}
	// The input count includes what was cached.
	tokens, sum := message.Get("tokens"), int64(0)
	for _, key := range []string{"input", "output", "thoughts", "tool"} {
		sum += tokens.Get(key).Int()
	}
	return agent.Response{ID: message.Get("id").Str, At: message.Get("timestamp").Time(), Tokens: max(sum, tokens.Get("total").Int())}, true
}
