package codex

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

var _ agent.Metered = Agent{}

// Reports has no cost: Codex records none.
func (Agent) Reports() agent.Reports {
	return agent.Reports{Week: true, WeekFix: "sign in to Codex with a ChatGPT plan, and let it answer once"}
}

// Usage reads the rollout, and those of the threads that descend from it.
func (Agent) Usage(s agent.Session, since time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	var usage agent.Usage
	others := laterRollouts(s.Path, since)
	for _, path := range append(others, s.Path) {
		readLineage(path, cursor.File(path))
	}
	family := []string{s.Path}
	for i := 0; i < len(family); i++ {
		file := cursor.File(family[i])
		if err := jsonl.Follow(family[i], &file.Offset, func(line []byte) { meterLine(line, file, &usage) }); err != nil {
			return usage, err
		}
		for _, path := range others {
			if file.Thread != "" && cursor.File(path).Parent == file.Thread && !slices.Contains(family, path) {
				family = append(family, path)
			}
		}
	}
	return usage, nil
}

// laterRollouts lists the files written since then, in the folders of a rollout's own day and of later ones.
func laterRollouts(path string, since time.Time) []string {
	day := filepath.Dir(path)
	root := filepath.Dir(filepath.Dir(filepath.Dir(day)))
	days, _ := fs.Glob(os.DirFS(root), "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]")
	var paths []string
	for _, other := range days {
		if other := filepath.Join(root, other); other >= day {
			paths = append(paths, jsonl.WrittenSince(other, since)...)
		}
	}
	return paths
}

// readLineage notes what a file's first line says, once.
func readLineage(path string, file *agent.FileCursor) {
	if file.Thread != "" {
		return
	}
	_, _ = jsonl.Forward(path, func(line []byte) bool {
		if gjson.ValidBytes(line) && gjson.GetBytes(line, "type").Str == "session_meta" {
			meta := gjson.GetBytes(line, "payload")
			file.Thread, file.Began = meta.Get("id").Str, meta.Get("timestamp").Time()
			file.Parent = cmp.Or(meta.Get("parent_thread_id").Str, meta.Get("source.subagent.thread_spawn.parent_thread_id").Str)
			file.Copying = meta.Get("forked_from_id").Str != ""
		}
		return false
	})
}

func meterLine(line []byte, file *agent.FileCursor, usage *agent.Usage) {
	// A line's kind stands near its start, and the long lines are all of other kinds.
	head := line[:min(len(line), 200)]
	if !bytes.Contains(head, []byte(`"token_`)) && !bytes.Contains(head, []byte(`_started"`)) && !bytes.Contains(head, []byte(`"turn_context"`)) {
		return
	}
	entry := gjson.ParseBytes(line)
	payload, at := entry.Get("payload"), entry.Get("timestamp").Time()
	switch cmp.Or(payload.Get("type").Str, entry.Get("type").Str) {
	case "task_started", "turn_started", "turn_context":
		// A fork copies its parent's history under new timestamps. Only a turn's id still says when it began.
		if began, ok := timeInID(payload.Get("turn_id").Str); ok {
			file.Copying = began.Before(file.Began.Add(-time.Second)) || file.Copying && began.Before(file.Began)
		} else if at.Sub(file.Began) > time.Second {
			file.Copying = false
		}
	case "token_usage_record":
		file.Itemised = true
		if thread := payload.Get("thread_id").Str; thread == file.Thread && !file.Copying {
			id := cmp.Or(payload.Get("response_id").Str, thread+payload.Get("thread_token_usage").Raw)
			usage.Responses = append(usage.Responses, agent.Response{ID: id, At: at, Tokens: tokensIn(payload.Get("usage"))})
		}
	case "token_count":
		if file.Copying {
			return
		}
		if week := weeklyUse(payload.Get("rate_limits"), at); week.At.After(usage.Week.At) {
			usage.Week = week
		}
		// This line is repeated when only the limits change, so the running total is what names a response.
		if info := payload.Get("info"); info.IsObject() && !file.Itemised {
			id := file.Thread + info.Get("total_token_usage").Raw
			usage.Responses = append(usage.Responses, agent.Response{ID: id, At: at, Tokens: tokensIn(info.Get("last_token_usage"))})
		}
	}
}

// tokensIn adds input and output, which include the cache and the reasoning.
// total_tokens is no count of what was used: after a compaction it is an estimate of the context.
func tokensIn(counts gjson.Result) int64 {
	return counts.Get("input_tokens").Int() + counts.Get("output_tokens").Int()
}

// timeInID reads the time that a version 7 UUID starts with.
func timeInID(id string) (time.Time, bool) {
	if len(id) != 36 || id[14] != '7' {
		return time.Time{}, false
	}
	ms, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(ms), err == nil
}

// weeklyUse finds the window that lasts a week, which on some plans is the primary one.
func weeklyUse(limits gjson.Result, at time.Time) agent.Week {
	const day = 24 * 60
	// Some models have an allowance of their own, under another id.
	if id := limits.Get("limit_id").Str; id != "" && id != "codex" {
		return agent.Week{}
	}
	for _, key := range []string{"primary", "secondary"} {
		window := limits.Get(key)
		if minutes := window.Get("window_minutes").Int(); minutes > 6*day && minutes < 8*day {
			week := agent.Week{Percent: window.Get("used_percent").Num, At: at}
			if seconds := window.Get("resets_at").Int(); seconds > 0 {
				week.ResetsAt = time.Unix(seconds, 0)
			}
			return week
		}
	}
	return agent.Week{}
}
