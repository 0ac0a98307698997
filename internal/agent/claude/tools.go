package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

func (t *translator) call(block gjson.Result) {
	e := t.add(agent.ToolCall, "")
	e.Tool = agent.Tool{ID: block.Get("id").Str, Name: block.Get("name").Str}
	switch e.Tool.Name {
	case "Bash", "PowerShell":
		e.Tool.Command = block.Get("input.command").Str
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		if file := cmp.Or(block.Get("input.file_path").Str, block.Get("input.notebook_path").Str); file != "" {
			e.Tool.Files = []string{file}
		}
		t.leaveOut(e.Tool.ID)
	case "Read", "Grep", "Glob", "WebFetch":
		t.leaveOut(e.Tool.ID)
	case "Agent", "Task":
		e.Tool.Delegates = true
	// /loop works through these three.
	case "ScheduleWakeup":
		scheduleWakeup(e, block.Get("input"))
	case "CronCreate":
		scheduleCron(e, block.Get("input"))
	case "CronDelete":
		e.CancelsWake = true
	}
}

// leaveOut notes that a skim has no use for a call's output.
func (t *translator) leaveOut(id string) {
	if t.skim {
		t.unwanted[t.calls%len(t.unwanted)] = id
		t.calls++
	}
}

// scheduleWakeup keeps the delay within Claude Code's own bounds. The result
// has the exact time.
func scheduleWakeup(e *agent.Event, input gjson.Result) {
	const shortest, longest = 60, 3600
	if input.Get("stop").Bool() {
		e.CancelsWake = true
	} else if !e.At.IsZero() {
		seconds := min(max(input.Get("delaySeconds").Int(), shortest), longest)
		e.WakesAt = e.At.Add(time.Duration(seconds) * time.Second)
	}
}

// scheduleCron reads a schedule of five fields, which is in local time.
func scheduleCron(e *agent.Event, input gjson.Result) {
	line := input.Get("cron").Str
	if len(strings.Fields(line)) != 5 || e.At.IsZero() {
		return
	}
	schedule, err := cron.ParseStandard(strings.Join(strings.Fields(line), " "))
	if err != nil {
		return
	}
	e.WakesAt = schedule.Next(e.At.Local()).UTC()
	if input.Get("recurring").Type != gjson.False && !e.WakesAt.IsZero() {
		e.WakesEvery = schedule.Next(e.WakesAt.Local()).Sub(e.WakesAt)
	}
}

func (t *translator) result(block gjson.Result) {
	e := t.add(agent.ToolResult, "")
	e.Tool = agent.Tool{ID: block.Get("tool_use_id").Str, Outcome: agent.Succeeded}
	failed := block.Get("is_error").Bool()
	if !failed && e.Tool.ID != "" && slices.Contains(t.unwanted[:], e.Tool.ID) {
		return
	}
	e.Text = wordsOf(block.Get("content"))
	start := e.Text[:min(len(e.Text), 160)]
	switch {
	case failed:
		e.Tool.Outcome = agent.Failed
	case strings.HasPrefix(start, "Async agent launched"), strings.HasPrefix(start, "Command ") && strings.Contains(start, "background"):
		e.Tool.Outcome = agent.Unsettled
	case e.Text == "(Bash completed with no output)":
		e.Text = ""
	}
	// Claude Code keeps its own notes on a result beside what the model saw.
	notes := t.record.Get("toolUseResult")
	if git := notes.Get("gitOperation"); git.Exists() {
		e.Tool.Commit, e.Tool.Pushed = git.Get("commit.sha").Str, git.Get("push").Exists()
	} else if due := notes.Get("scheduledFor"); due.Exists() {
		e.WakesAt = transcript.Deadline(due.Int(), e.At)
		e.CancelsWake = e.WakesAt.IsZero()
	}
	if failed && wording.Starts(start, "The user doesn't want to", "[Request interrupted by user") {
		_, advice, advised := strings.Cut(e.Text, "the user said:\n")
		t.add(agent.Interrupt, "")
		if advised {
			// Claude Code may add a paragraph of its own.
			advice, _, _ = strings.Cut(advice, "\n\nNote: ")
			t.add(agent.Prompt, advice)
		}
	}
}

// backgroundEnded reads the notice that a command in the background has an exit status.
func (t *translator) backgroundEnded(notice string) {
	summary := element(notice, "summary")
	i := strings.LastIndex(summary, "exit code ")
	if i < 0 {
		return
	}
	tool := agent.Tool{ID: element(notice, "tool-use-id"), Outcome: agent.Failed}
	if strings.HasPrefix(summary[i:], "exit code 0") {
		tool.Outcome = agent.Succeeded
	}
	t.add(agent.Note, "").Tool = tool
}
