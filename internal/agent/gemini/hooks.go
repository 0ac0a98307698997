package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

// Hooks describes Gemini CLI's hooks.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "BeforeAgent"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "AfterAgent"},
			{Hook: agent.ToolHook, Event: "AfterTool"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
		},
		File:         "settings.json",
		Comments:     true,
		MustSucceed:  true,
		SwitchedOff:  hooksSwitchedOff,
		Block:        "deny",
		SessionID:    hookSessionID,
		SubagentRuns: subagentRuns,
	}
}

func hooksSwitchedOff(folder string) (setting, path string) {
	setting, path = "hooksConfig.enabled", filepath.Join(folder, "settings.json")
	if agent.ReadJSON(path).Get(setting).Type == gjson.False {
		return setting, path
	}
	return "", ""
}

// hookSessionID is the id that the recording starts with. When Gemini CLI falls
// back on another model it reports a new id to its hooks, but it goes on with
// the same recording, and can be resumed only by the old id.
func hookSessionID(reported, transcript string) string {
	return cmp.Or(gjson.Get(locate.Head(transcript, 8<<10), "sessionId").Str, reported)
}

// subagentRuns goes by the records: while a subagent works, its record is newer than its parent's.
func subagentRuns(reported, transcript string) bool {
	parent, err := os.Stat(transcript)
	if err != nil {
		return true
	}
	records, _ := os.ReadDir(filepath.Join(filepath.Dir(transcript), filepath.Base(reported)))
	return slices.ContainsFunc(records, func(record os.DirEntry) bool {
		info, err := record.Info()
		return err != nil || !info.ModTime().Before(parent.ModTime())
	})
}
